//! The commands that look after a table: its history, its layout, and the files that it no longer needs.

mod clone;

mod describe;
mod generate;
mod optimize;
mod restore;
mod rewrite;
mod vacuum;
mod zorder;

pub(super) use clone::plan as plan_clone;
pub(crate) use describe::{detail, history};
pub(super) use rewrite::rewrite_all;
use siltstone_plan::Maintenance;
use siltstone_rules::{Error, Result};

use crate::change::Change;
use crate::resolve::Resolver;

pub(super) async fn plan(resolver: &Resolver, command: &Maintenance) -> Result<Change> {
    match command {
        Maintenance::Restore(statement) => restore::plan(resolver, statement).await,
        Maintenance::Optimize(statement) => optimize::plan(resolver, statement).await,
        Maintenance::Reorg(statement) => optimize::plan_purge(resolver, statement).await,
        Maintenance::Vacuum(statement) => vacuum::plan(resolver, statement).await,
        Maintenance::Generate(statement) => generate::plan(resolver, statement).await,
        Maintenance::History(_) => Err(Error::internal("DESCRIBE HISTORY was run as a change")),
    }
}
