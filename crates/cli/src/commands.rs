//! Each subcommand, as calls to the library.

use std::fmt;
use std::path::Path;

use serde::Serialize;
use siltstone::rules::char_varchar::declared_schema;
use siltstone::rules::names::quote;
use siltstone::unresolved::{Command, Maintenance};
use siltstone::{Class, DataFrame, DeltaTable, Error, ErrorKind, Outcome, Plan, Result, Session, StructField};

use crate::Status;
use crate::args::{Format, Migrate, Shared, TableCommand};
use crate::messages::{self, Progress};
use crate::results::{print, print_reports, print_rows, print_text, text_column};
use crate::script::Script;
use crate::summaries::{print_history, print_record};

/// The rows that `show` prints as a table, unless it is told otherwise.
const SHOWN_ROWS: usize = 20;

pub struct App {
    pub session: Session,
    pub format: Format,
}

impl App {
    pub fn new(shared: Shared) -> Result<Self> {
        let builder = Session::builder().on_warning(messages::warning).on_progress(Progress::update);
        let session = crate::configured(builder, shared.warehouse, shared.conf, shared.cluster.as_deref())?;
        Ok(Self { session, format: shared.output })
    }

    pub async fn run(&self, command: TableCommand) -> Result<Status> {
        match command {
            TableCommand::Write(write) => return crate::write::run(self, write).await,
            TableCommand::Sql { text: Some(text), .. } => return self.run_script(&text).await,
            TableCommand::Sql { file, .. } => {
                return self.run_script(&read_text(file.as_deref().unwrap_or(Path::new("-"))).await?).await;
            }
            TableCommand::Show { table, version, limit } => self.show(&table, version, limit).await?,
            TableCommand::Schema { table, version, log: false } => self.schema(&table, version).await?,
            TableCommand::History { table, limit } => self.history(&table, limit).await?,
            TableCommand::Schema { table, version, log: true } => self.schema_log(&table, version).await?,
            TableCommand::Follow(follow) => crate::follow::run(self, follow).await?,
            TableCommand::Migrate(migrate) => return self.migrate(migrate).await,
            TableCommand::Register { folder, apply } => return self.register(&folder, apply).await,
            TableCommand::Doctor { table } => return self.doctor(&table).await,
        }
        Ok(Status::Done)
    }

    /// Runs statements in turn, and stops at the first that fails.
    pub async fn run_script(&self, script: &str) -> Result<Status> {
        let statements = siltstone::sql::split_statements(script);
        let (mut status, mut script) = (Status::Done, Script::default());
        for (number, statement) in (1..).zip(&statements) {
            let place = |error: Error| match statements.len() {
                1 => error,
                all => error.context(format!("statement {number} of {all}")),
            };
            if self.run_statement(statement, &mut script).await.map_err(place)? == Status::Failed {
                status = Status::Failed;
            }
        }
        Ok(status)
    }

    async fn run_statement(&self, statement: &str, script: &mut Script) -> Result<Status> {
        let _progress = Progress::start();
        let frame =
            self.session.sql(statement).await.map_err(|error| match script.help(error.class(), error.help()) {
                Some(help) => error.with_help(help),
                None => error,
            })?;
        let (plan, columns) = (frame.outcome().and_then(Outcome::plan), frame.schema().names().collect::<Vec<_>>());
        // An INSERT can be megabytes long, and has no columns to print.
        let is_table = self.format == Format::Table && (plan.is_some() || !columns.is_empty());
        if is_table && std::mem::replace(&mut script.has_printed, true) {
            print(b"\n")?;
        }
        if let Some(plan) = plan {
            return self.print_plan(&script.follow(plan.clone()));
        }
        let for_people = is_table.then(|| siltstone::sql::parse_statement(statement).ok()).flatten();
        match (&columns[..], for_people) {
            ([], _) => frame.outcome().iter().for_each(|outcome| messages::aside(&crate::write::committed(outcome))),
            // These hold one text of many lines.
            ([name @ ("createtab_stmt" | "plan")], Some(Command::ShowCreateTable(_) | Command::Explain(_))) => {
                text_column(&frame, name).await?.iter().try_for_each(|text| print_text(text))?;
            }
            (_, Some(Command::Maintenance(upkeep))) => match *upkeep {
                Maintenance::History(_) => print_history(&frame).await?,
                Maintenance::Optimize(_) | Maintenance::Reorg(_) | Maintenance::Restore(_) => {
                    print_record(&frame).await?;
                }
                _ => drop(print_rows(&frame, self.format).await?),
            },
            _ => drop(print_rows(&frame, self.format).await?),
        }
        frame.outcome().and_then(Outcome::lock_out).into_iter().for_each(messages::aside);
        Ok(Status::Done)
    }

    /// A plan that ends in a refusal fails, as the real run would.
    pub fn print_plan(&self, plan: &Plan) -> Result<Status> {
        print_reports(std::slice::from_ref(plan), self.format)?;
        Ok(if plan.refusal.is_some() { Status::Failed } else { Status::Done })
    }

    async fn open(&self, table: &str, version: Option<u64>) -> Result<DataFrame> {
        let reader = version.iter().fold(self.session.read(), |reader, n| reader.option("versionAsOf", n.to_string()));
        if !is_path(table) {
            return reader.table(table).await;
        }
        match reader.format("delta").load(table).await {
            // A folder that has no log may be plain Parquet.
            Err(no_log) if no_log.kind() == ErrorKind::Refused && version.is_none() => {
                match DeltaTable::exists(&self.session, table).await {
                    Ok(false) => self.session.read().format("parquet").load(table).await.map_err(|_| no_log),
                    _ => Err(no_log),
                }
            }
            opened => opened,
        }
    }

    async fn show(&self, table: &str, version: Option<u64>, limit: Option<usize>) -> Result<()> {
        let _progress = Progress::start();
        let frame = self.open(table, version).await?;
        let most = limit.or((self.format == Format::Table).then_some(SHOWN_ROWS));
        let shown = print_rows(&most.map_or_else(|| Ok(frame.clone()), |most| frame.limit(most))?, self.format).await?;
        if limit.is_none() && most == Some(shown) && frame.limit(shown + 1)?.count().await? > shown as u64 {
            messages::note(&format!("these are the first {shown} rows; --limit shows more"));
        }
        Ok(())
    }

    async fn schema(&self, table: &str, version: Option<u64>) -> Result<()> {
        let schema = declared_schema(self.open(table, version).await?.schema());
        let width = schema.names().map(|name| name.chars().count()).max().unwrap_or(0);
        let columns: Vec<_> = schema.fields.iter().map(|field| ColumnLine::new(field, width)).collect();
        print_reports(&columns, self.format)
    }

    async fn schema_log(&self, table: &str, until: Option<u64>) -> Result<()> {
        let mut versions = DeltaTable::for_name(&self.session, &in_sql(table)).await?.schema_log().await?;
        versions.retain(|entry| until.is_none_or(|until| entry.version.unsigned_abs() <= until));
        print_reports(&versions, self.format)
    }

    async fn migrate(&self, Migrate { file, apply, allow_drop, check, dry_run }: Migrate) -> Result<Status> {
        let migration = self.session.migrate(read_text(&file).await?);
        let migration = if allow_drop { migration.allow_drop() } else { migration };
        let tables = if apply && !dry_run { migration.apply().await? } else { migration.plan().await? };
        print_reports(&tables, self.format)?;
        let differs = tables.iter().any(|table| !table.statements.is_empty());
        Ok(if check && differs { Status::FoundChanges } else { Status::Done })
    }

    async fn register(&self, folder: &str, apply: bool) -> Result<Status> {
        let registration = self.session.register(folder);
        let tables = if apply { registration.apply().await? } else { registration.plan().await? };
        print_reports(&tables, self.format)?;
        let has = |status: siltstone::FoundStatus| tables.iter().any(|table| table.status == status);
        if tables.is_empty() {
            messages::note("the folder holds no tables");
        } else if !apply && has(siltstone::FoundStatus::New) {
            messages::note("nothing was changed; --apply registers the new tables");
        }
        Ok(if has(siltstone::FoundStatus::Failed) { Status::Failed } else { Status::Done })
    }

    async fn doctor(&self, table: &str) -> Result<Status> {
        let diagnosis = self.session.doctor(&in_sql(table)).await?;
        print_reports(std::slice::from_ref(&diagnosis), self.format)?;
        Ok(if diagnosis.damage.is_empty() { Status::Done } else { Status::Failed })
    }

    async fn history(&self, table: &str, limit: Option<usize>) -> Result<()> {
        let table = DeltaTable::for_name(&self.session, &in_sql(table)).await?;
        let commits = table.history(limit.map(|it| it as u64)).await?;
        match self.format {
            Format::Table => print_history(&commits).await,
            format => print_rows(&commits, format).await.map(drop),
        }
    }
}

pub fn is_path(table: &str) -> bool {
    table.contains(['/', std::path::MAIN_SEPARATOR])
}

/// A TABLE argument as a name in SQL.
pub fn in_sql(table: &str) -> String {
    if is_path(table) { format!("delta.{}", quote(table)) } else { table.to_owned() }
}

/// A file's text, or standard input's for `-`.
async fn read_text(path: &Path) -> Result<String> {
    let file = path.to_owned();
    let read = move || match file == Path::new("-") {
        true => std::io::read_to_string(std::io::stdin()),
        false => std::fs::read_to_string(file),
    };
    let text = tokio::task::spawn_blocking(read).await.map_err(Error::wrap)?.map_err(|error| {
        let class =
            if error.kind() == std::io::ErrorKind::NotFound { Class::PATH_NOT_FOUND } else { Class::FAILED_READ_FILE };
        Error::new(class, format!("cannot read {}: {error}", path.display()))
    })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// One line of `schema`.
#[derive(Serialize)]
struct ColumnLine {
    name: String,
    r#type: String,
    nullable: bool,
    comment: Option<String>,
    #[serde(skip)]
    line: String,
}

impl ColumnLine {
    fn new(field: &StructField, name_width: usize) -> Self {
        let mut line = format!("{:name_width$}  {}", field.name, field.data_type);
        line.extend((!field.nullable).then_some(" NOT NULL"));
        line.extend(field.generation_expression().map(|sql| format!(" GENERATED ALWAYS AS ({sql})")));
        line.extend(field.default_expression().map(|sql| format!(" DEFAULT {sql}")));
        line.extend(field.comment().map(|text| format!("  -- {text}")));
        Self {
            name: field.name.clone(),
            r#type: field.data_type.catalog_string(),
            nullable: field.nullable,
            comment: field.comment().map(str::to_owned),
            line: siltstone_formats::output::escape_controls(&line).into_owned(),
        }
    }
}

impl fmt::Display for ColumnLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line)
    }
}
