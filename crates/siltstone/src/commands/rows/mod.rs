//! DELETE, UPDATE and MERGE.
//!
//! Each first finds the positions of its rows, reading only the columns that decide. An `Edit` then takes
//! those rows out of their files and writes the new ones.

mod assign;
mod condition;
mod delete;
mod merge;
mod update;

pub(crate) use condition::RowCondition;
pub(super) use delete::plan_truncate;
pub(crate) use delete::remove_matching;
pub(crate) use merge::{MatchingData, merge_from};
use siltstone_log::Transaction;
use siltstone_rules::write::Idempotence;
use siltstone_rules::{Options, Result};
use siltstone_sql::{RowChange, TableRef};

use crate::change::Change;
use crate::resolve::{OpenTable, Resolver};

pub(super) async fn plan(resolver: &Resolver, change: &RowChange) -> Result<Change> {
    match change {
        RowChange::Delete(statement) => delete::plan(resolver, statement).await,
        RowChange::Update(statement) => update::plan(resolver, statement).await,
        RowChange::Merge(statement) => {
            merge::plan(resolver, statement, resolver.planner().query(&statement.source).await?).await
        }
    }
}

const ALREADY_DONE: &str = "the table already has this version of the session's txnAppId";

/// Starts the command's transaction, unless the session's `txnAppId` and `txnVersion` say that it has been done.
async fn begin(resolver: &Resolver, table: &OpenTable) -> Result<Option<Transaction>> {
    let mut transaction = resolver.begin(&table.log).await?;
    siltstone_rules::other_readers::ensure_files_may_change(table.snapshot.metadata())?;
    Ok(match Idempotence::find(&Options::default(), &resolver.env.settings)? {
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
