//! The commands that look after a table: its history, its layout, and the files that it no longer needs.

mod clone;
mod curve;
mod describe;
mod generate;
mod optimize;
mod restore;
mod rewrite;
mod typed;
mod vacuum;

pub(super) use clone::run as clone;
pub(crate) use curve::Curve;
pub(super) use describe::{detail, history};
pub(super) use rewrite::rewrite_all;
use siltstone_rules::{Error, Result};
use siltstone_sql::Maintenance;

use crate::outcome::Outcome;
use crate::run::Run;

pub(super) async fn run(run: Run, command: &Maintenance) -> Result<Outcome> {
    match command {
        Maintenance::Restore(statement) => restore::run(&run, statement).await,
        Maintenance::Optimize(statement) => optimize::run(&run, statement).await,
        Maintenance::Reorg(statement) => optimize::purge(&run, statement).await,
        Maintenance::Vacuum(statement) => vacuum::run(&run, statement).await,
        Maintenance::Generate(statement) => generate::run(&run, statement).await,
        Maintenance::History(_) => Err(Error::internal("DESCRIBE HISTORY was run as a change")),
    }
}
