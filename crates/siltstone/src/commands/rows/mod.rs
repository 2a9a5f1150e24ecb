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
use siltstone_plan::{RowChange, TableRef};
use siltstone_rules::write::Idempotence;
use siltstone_rules::{Class, Error, Options, Result};

use crate::change::Change;
use crate::resolve::{Named, OpenTable, Resolver};

pub(super) async fn plan(resolver: &Resolver, change: &RowChange) -> Result<Change> {
    match change {
        RowChange::Delete(statement) => delete::plan(resolver, statement).await,
        RowChange::Update(statement) => update::plan(resolver, statement).await,
        RowChange::Merge(statement) => {
            merge::plan(resolver, statement, resolver.analyzer().query(&statement.source).await?).await
        }
    }
}

const ALREADY_DONE: &str = "the table already has this version of the session's txnAppId";

/// Starts the command's transaction, unless the session's `txnAppId` and `txnVersion` say that it has been done.
async fn begin(resolver: &Resolver, table: &OpenTable) -> Result<Option<Transaction>> {
    let mut transaction = resolver.begin(&table.log).await?;
    siltstone_rules::other_readers::ensure_files_may_change(table.snapshot.metadata())?;
    Ok(match Idempotence::find(&Options::default(), &resolver.env.settings)? {
        Some(once) if !resolver.env.claim(&mut transaction, &once).await? => None,
        _ => Some(transaction),
    })
}

/// The table that a command changes, and what may stand before the names of its columns.
async fn open(
    resolver: &Resolver,
    table: &TableRef,
    alias: Option<&String>,
    command: &str,
) -> Result<(OpenTable, Vec<String>)> {
    let behind_view = resolver.find_view(table).and_then(|view| view.table());
    let open = match resolver.named(behind_view.as_ref().unwrap_or(table)).await? {
        Named::Table(target) => resolver.open_target(*target, command).await?,
        Named::View(view) if command != "TRUNCATE" => {
            return Err(Error::new(
                Class::DELTA_UNSUPPORTED_SOURCE,
                format!("{command} needs a Delta table, and {} is a view", view.id),
            )
            .with_help("name the table that the view reads"));
        }
        _ => resolver.open_delta(behind_view.as_ref().unwrap_or(table), command).await?,
    };
    let qualifier = match (alias, open.entry.as_ref().filter(|_| behind_view.is_none()), table) {
        (Some(alias), ..) => vec![alias.clone()],
        (None, Some(entry), _) => entry.id.parts().to_vec(),
        (None, None, TableRef::Path { format, path }) => vec![format.clone(), path.clone()],
        (None, None, TableRef::Name(name)) => vec![name.name.clone()],
    };
    Ok((open, qualifier))
}
