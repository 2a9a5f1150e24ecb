//! GENERATE: the symlink manifests of a table's latest version.

use siltstone_plan::Generate;
use siltstone_rules::{Class, Error, Result};

use crate::change::Change;
use crate::plan::Plan;
use crate::resolve::Resolver;

const OPERATION: &str = "GENERATE";
const MANIFEST_MODE: &str = "symlink_format_manifest";

pub(super) async fn plan(resolver: &Resolver, statement: &Generate) -> Result<Change> {
    let table = resolver.open_delta(&statement.table, OPERATION).await?;
    if !statement.mode.eq_ignore_ascii_case(MANIFEST_MODE) {
        return Err(Error::new(Class::DELTA_MODE_NOT_SUPPORTED, format!("GENERATE has no mode {}", statement.mode))
            .with_help(format!("the only one is {MANIFEST_MODE}")));
    }
    table.snapshot.ensure_fits_manifest().await?;
    let effect = format!("the symlink manifests list the files of version {}", table.snapshot.version());
    Ok(Change::without_version(Plan::new(&table.label, OPERATION).with_effect(effect), move |commits| async move {
        table.log.generate_manifest(&table.snapshot, commits.env.durability()).await
    }))
}
