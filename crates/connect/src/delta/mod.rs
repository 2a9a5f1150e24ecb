//! Delta Connect: the calls of `DeltaTable` that change a table.

mod commands;
mod relations;

pub(crate) use commands::command;
pub(crate) use relations::change;
use siltstone::DataFrame;
use siltstone_plan::{Command, Maintenance};
use siltstone_rules::Result;

use crate::session::ClientSession;

async fn maintain(session: &ClientSession, command: Maintenance) -> Result<DataFrame> {
    session.run(Command::Maintenance(Box::new(command))).await
}
