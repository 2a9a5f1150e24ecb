//! What a command would do: the answer of a dry run.

use std::fmt;

use serde::Serialize;
use siltstone_log::actions::Add;
use siltstone_rules::diff::{DefinitionChange, DefinitionDiff};
use siltstone_rules::write::ColumnFate;
use siltstone_rules::{Definition, Error};

const MOST_NAMED_FILES: usize = 5;

/// What a command would do. `Display` gives the text for people, and it serialises as stable JSON.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Plan {
    /// The table's name or path.
    pub table: String,
    /// The operation, as a Delta table's history would name it.
    pub operation: String,
    /// The changes to the schema, partitioning, properties, constraints and protocol.
    pub changes: Vec<DefinitionChange>,
    /// The columns that are cast or filled in.
    pub columns: Vec<ColumnFate>,
    /// What leaves the table.
    pub removes: Option<Removes>,
    /// Anything else that happens, in words.
    pub effects: Vec<String>,
    /// The checks that need the data, and so were not made.
    pub unchecked: Vec<String>,
    /// Why the command would be refused.
    pub refusal: Option<Refusal>,
}

/// The files and rows that a command takes out of the table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Removes {
    /// The number of data files.
    pub files: u64,
    /// Their rows, unless a file lacks statistics.
    pub rows: Option<u64>,
    /// False where the numbers are upper bounds, because only the data can tell.
    pub exact: bool,
}

/// The error that the command would end with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The error class.
    pub class: String,
    /// The cause.
    pub message: String,
    /// Further lines, such as a schema diff.
    pub details: Option<String>,
    /// The next step, such as the option that would allow the command.
    pub help: Option<String>,
}

impl Plan {
    pub(crate) fn new(table: &str, operation: &str) -> Self {
        Self { table: table.to_owned(), operation: operation.to_owned(), ..Self::default() }
    }

    pub(crate) fn changing(mut self, old: Option<&Definition>, new: &Definition) -> Self {
        self.changes.extend(DefinitionDiff::between(old, new).0);
        self
    }

    pub(crate) fn removing(mut self, removes: Removes) -> Self {
        self.removes = Some(removes).filter(|removes| removes.files > 0);
        self
    }

    pub(crate) fn with_effect(mut self, effect: impl Into<String>) -> Self {
        self.effects.push(effect.into());
        self
    }

    pub(crate) fn without_commit(self, reason: &str) -> Self {
        self.with_effect(format!("no commit is made: {reason}"))
    }

    pub(crate) fn with_unchecked(mut self, checks: impl IntoIterator<Item = String>) -> Self {
        self.unchecked.extend(checks);
        self
    }

    pub(crate) fn computing(self, may_fail: bool) -> Self {
        self.with_unchecked(may_fail.then(|| "whether each expression can be computed for every row".to_owned()))
    }

    /// For a load of the files of these names, if it is one.
    pub(crate) fn loading(self, files: Option<Vec<&str>>) -> Self {
        let Some(files) = files else { return self };
        let (named, others) = files.split_at(files.len().min(MOST_NAMED_FILES));
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let count = counted(files.len() as u64, "file");
        self.with_effect(format!("the rows of {count} are added: {}{others}", named.join(", ")))
            .with_unchecked(["whether each value in the files is unambiguous and fits its column".to_owned()])
    }

    pub(crate) fn refused(mut self, error: &Error) -> Self {
        self.refusal = Some(Refusal {
            class: error.class().to_owned(),
            message: error.message().to_owned(),
            details: error.details().map(str::to_owned),
            help: error.help().map(str::to_owned),
        });
        self
    }
}

impl Removes {
    pub(crate) fn all_of<'a>(files: impl IntoIterator<Item = &'a Add>) -> Self {
        files.into_iter().fold(Self { files: 0, rows: Some(0), exact: true }, |sum, file| Self {
            files: sum.files + 1,
            rows: sum.rows.zip(file.num_live_records()).map(|(sum, rows)| sum.saturating_add(rows)),
            exact: true,
        })
    }

    pub(crate) fn at_most<'a>(files: impl IntoIterator<Item = &'a Add>) -> Self {
        Self { exact: false, ..Self::all_of(files) }
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for Removes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = if self.exact { "" } else { "up to " };
        match self.rows {
            Some(rows) => write!(f, "{bound}{} in {}", counted(rows, "row"), counted(self.files, "file")),
            None => write!(f, "the rows of {bound}{}", counted(self.files, "file")),
        }
    }
}

/// Each line below the first starts with a mark: `+` adds, `-` removes, `~` changes, `?` was not checked.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "dry run of {} on {}: ", self.operation, self.table)?;
        if let Some(refusal) = &self.refusal {
            write!(f, "it would be refused\n\nerror[{}]: {}", refusal.class, refusal.message)?;
            refusal.details.iter().try_for_each(|details| write!(f, "\n\n{details}\n"))?;
            return refusal.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"));
        }
        f.write_str("nothing was written\n")?;
        self.changes.iter().try_for_each(|change| write!(f, "\n  {change}"))?;
        self.columns.iter().try_for_each(|column| write!(f, "\n  ~ {column}"))?;
        self.removes.iter().try_for_each(|removes| write!(f, "\n  - {removes}"))?;
        self.effects.iter().try_for_each(|effect| write!(f, "\n  ~ {effect}"))?;
        if self.changes.is_empty() && self.removes.is_none() && self.effects.is_empty() {
            f.write_str("\n    the table keeps its definition and all its rows")?;
        }
        self.unchecked.iter().try_for_each(|check| write!(f, "\n  ? not checked, as it needs the data: {check}"))
    }
}
