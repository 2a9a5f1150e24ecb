//! DELETE, UPDATE and MERGE, and the change data feed.
//!
//! Each first finds the positions of its rows, reading only the columns that decide. An [`edit::Edit`] then takes
//! those rows out of their files and writes the new ones.

mod assign;
mod changes;
mod condition;
mod delete;
mod edit;
mod merge;
mod positions;
mod typed;
mod update;

pub(crate) use changes::{read_changes, table_function};
pub(crate) use condition::Matching;
pub(crate) use delete::remove_matching;
pub(super) use delete::truncate;
pub(crate) use edit::Tracking;
pub(crate) use merge::MatchingData;
pub(crate) use positions::FindOrder;
use siltstone_log::Transaction;
use siltstone_rules::write::Idempotence;
use siltstone_rules::{Options, Result};
use siltstone_sql::{RowChange, TableRef};
pub use typed::MergeBuilder;

use crate::outcome::Outcome;
use crate::resolve::OpenTable;
use crate::run::Run;

pub(super) async fn run(run: Run, change: &RowChange) -> Result<Outcome> {
    match change {
        RowChange::Delete(statement) => delete::run(&run, statement).await,
        RowChange::Update(statement) => update::run(&run, statement).await,
        RowChange::Merge(statement) => merge::run(&run, statement, run.planner().query(&statement.source).await?).await,
    }
}

const ALREADY_DONE: &str = "the table already has this version of the session's txnAppId";

/// Starts the command's transaction, unless the session's `txnAppId` and `txnVersion` say that it has been done.
async fn begin(run: &Run, table: &OpenTable) -> Result<Option<Transaction>> {
    let mut transaction = run.begin(&table.log).await?;
    siltstone_rules::other_readers::ensure_files_may_change(table.snapshot.metadata())?;
    Ok(match Idempotence::find(&Options::default(), run.settings())? {
        Some(once) if !transaction.claim(&once.app_id, once.version).await? => None,
        _ => Some(transaction),
    })
}

/// What may stand before the names of the table's columns.
fn qualifier(table: &TableRef, alias: Option<&String>, open: &OpenTable) -> Vec<String> {
    match (alias, &open.entry, table) {
        (Some(alias), ..) => vec![alias.clone()],
        (None, Some(entry), _) => vec![entry.id.database.clone(), entry.id.name.clone()],
        (None, None, TableRef::Path { format, path }) => vec![format.clone(), path.clone()],
        (None, None, TableRef::Name(name)) => vec![name.name.clone()],
    }
}
