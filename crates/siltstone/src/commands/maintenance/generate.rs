//! GENERATE: the symlink manifests of a table's latest version.

use siltstone_rules::{Error, Result};
use siltstone_sql::Generate;

use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::run::Run;

const OPERATION: &str = "GENERATE";
const MANIFEST_MODE: &str = "symlink_format_manifest";

pub(super) async fn run(run: &Run, statement: &Generate) -> Result<Outcome> {
    let table = run.open_delta(&statement.table, OPERATION).await?;
    if !statement.mode.eq_ignore_ascii_case(MANIFEST_MODE) {
        return Err(Error::refused("DELTA_MODE_NOT_SUPPORTED", format!("GENERATE has no mode {}", statement.mode))
            .with_help(format!("the only one is {MANIFEST_MODE}")));
    }
    table.snapshot.ensure_fits_manifest().await?;
    if run.is_dry() {
        let effect = format!("the symlink manifests list the files of version {}", table.snapshot.version());
        return Ok(Plan::new(&table.label, OPERATION).with_effect(effect).into());
    }
    table.log.generate_manifest(&table.snapshot, run.durability()).await?;
    Ok(Outcome::new(&table.label, OPERATION))
}
