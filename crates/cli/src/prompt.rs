//! The SQL prompt: line editing, history between runs, and completion of keywords, tables and columns.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper, Highlighter, Hinter};
use siltstone::rules::names::quote_if_needed;
use siltstone::{Error, Result, Session};
use tokio::runtime::Handle;

use crate::commands::App;
use crate::{Status, messages, results, signals};

const KEYWORDS: &str = "ADD AFTER ALTER ALWAYS AND APPLY ARRAY AS BETWEEN BIGINT BINARY BOOLEAN BY CASCADE CASE CAST \
    CHECK CLONE CLUSTER COLUMN COLUMNS COMMENT CONSTRAINT CONVERT COPY COPY_OPTIONS CREATE DATABASE DATABASES DATE \
    DECIMAL DEFAULT DELETE DELTA DESC DESCRIBE DETAIL DISTINCT DOUBLE DROP ELSE END EXISTS EXPLAIN FEATURE FILEFORMAT \
    FIRST FLOAT FORMAT_OPTIONS FROM GENERATED GROUP HAVING HISTORY IDENTITY IF INSERT INT INTO JOIN LEFT LIKE LIMIT \
    LOCATION MAP MATCHED MERGE NOT NULL OPTIMIZE ORDER OVERWRITE PARTITIONED PURGE RENAME REORG REPLACE RESTORE RETAIN \
    SCHEMA SELECT SET SHALLOW SHOW STRING STRUCT TABLE TABLES TBLPROPERTIES THEN TIMESTAMP TYPE UNION UNSET UPDATE USE \
    USING VACUUM VALIDATE VALUES VERSION WHEN WHERE WITH ZORDER";

pub fn run(app: &App, runtime: &Handle) -> Result<Status> {
    let config = Config::builder().completion_type(CompletionType::List).history_ignore_space(true);
    let config = config.max_history_size(1000).map_err(Error::wrap)?.build();
    let mut editor = Editor::<Sql, FileHistory>::with_config(config).map_err(Error::wrap)?;
    editor.set_helper(Some(Sql { session: app.session.clone(), runtime: runtime.clone() }));
    // The prompt works without its history, so failures to load and save that are passed over.
    let history = history_file();
    if let Some(file) = &history {
        editor.load_history(file).ok();
    }
    messages::note("End a statement with ; and leave with Ctrl-D. Tab completes keywords, tables and columns.");
    loop {
        let text = match editor.readline("siltstone> ") {
            Ok(text) if is_farewell(&text) => return Ok(Status::Done),
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(Status::Done),
            Err(error) => return Err(Error::wrap(error)),
        };
        if siltstone::rules::secrets::quotable_part(&text).is_none()
            && let (Ok(true), Some(file)) = (editor.add_history_entry(&text), &history)
        {
            editor.append_history(file).ok();
        }
        if let Err(error) = runtime.block_on(signals::interruptible(app.run_script(&text))) {
            if signals::is_terminated() {
                return Err(error);
            }
            messages::error(&error);
        }
    }
}

fn history_file() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let folder = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("siltstone");
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

fn is_farewell(text: &str) -> bool {
    ["exit", "quit", "\\q"].contains(&text.trim().trim_end_matches(';').to_lowercase().as_str())
}

#[derive(Helper, Highlighter, Hinter)]
struct Sql {
    session: Session,
    runtime: Handle,
}

impl Sql {
    /// The tables, and the columns of those that the text mentions.
    async fn names(&self, text: &str) -> Result<Vec<String>> {
        let tables = results::text_column(&self.session.sql("SHOW TABLES").await?, "tableName").await?;
        let mut names = Vec::new();
        for table in tables.iter().map(|table| quote_if_needed(table)) {
            if text.split(|c| !is_word_character(c)).any(|word| word.eq_ignore_ascii_case(&table))
                && let Ok(frame) = self.session.table(&table).await
            {
                names.extend(frame.schema().names().map(quote_if_needed));
            }
            names.push(table);
        }
        Ok(names)
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Completer for Sql {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..cursor].trim_end_matches(is_word_character).len();
        let typed = &line[start..cursor];
        let in_lower_case = typed.starts_with(char::is_lowercase);
        let keyword = |word: &str| if in_lower_case { word.to_lowercase() } else { word.to_owned() };
        let keywords = KEYWORDS.split(' ').filter(|_| !typed.is_empty()).map(keyword);
        let names = self.runtime.block_on(self.names(line)).unwrap_or_default();
        let fits = |word: &String| {
            word.trim_start_matches('`').to_lowercase().starts_with(&typed.to_lowercase())
                && messages::escaped(word) == *word
        };
        Ok((start, keywords.chain(names).filter(fits).collect::<BTreeSet<_>>().into_iter().collect()))
    }
}

impl Validator for Sql {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let text = context.input();
        let ready = text.trim().is_empty() || is_farewell(text) || siltstone::sql::is_complete(text);
        Ok(if ready { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}
