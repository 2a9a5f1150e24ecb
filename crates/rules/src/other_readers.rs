//! Readers that do not read the log: those of symlink manifests, and those of UniForm's Iceberg and Hudi metadata.
//!
//! A commit that they would not see, or would see wrongly, is refused.

use crate::error::{Error, Result};
use crate::properties::{SYMLINK_MANIFEST, UNIVERSAL_FORMATS};
use crate::{Class, MappingMode, Metadata};

/// Refuses to add or remove files where the table's other readers could not follow.
pub fn ensure_files_may_change(table: &Metadata) -> Result<()> {
    ensure_no_uniform(table)?;
    if SYMLINK_MANIFEST.is_on(table) { ensure_manifest_can_describe(table) } else { Ok(()) }
}

/// Refuses to commit to a table that has UniForm on, or to switch it on.
pub fn ensure_no_uniform(table: &Metadata) -> Result<()> {
    let formats = UNIVERSAL_FORMATS.text(table);
    if formats.split(',').all(|format| format.trim().is_empty()) {
        return Ok(());
    }
    let message =
        format!("Siltstone cannot write UniForm's metadata, so readers of {formats} would not see this change");
    Err(Error::unsupported(message)
        .with_help(format!("make the change with Spark, or do without the table property {}", UNIVERSAL_FORMATS.key)))
}

/// Readers of a manifest find a column in the files by its name.
pub fn ensure_manifest_can_describe(table: &Metadata) -> Result<()> {
    if table.mapping_mode() == MappingMode::None {
        return Ok(());
    }
    Err(Error::new(
        Class::DELTA_UNSUPPORTED_MANIFEST_GENERATION_WITH_COLUMN_MAPPING,
        "a symlink manifest cannot describe a table with column mapping",
    )
    .with_help(format!("set delta.columnMapping.mode to none, or {} to false", SYMLINK_MANIFEST.key)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(properties: &[(&str, &str)]) -> bool {
        let configuration = properties.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        ensure_files_may_change(&Metadata { configuration, ..Metadata::new(Default::default()) }).is_ok()
    }

    #[test]
    fn files_change_only_where_every_reader_follows() {
        let (manifest, mapping) = ((SYMLINK_MANIFEST.key, "true"), ("delta.columnMapping.mode", "name"));
        assert!(allows(&[manifest]) && allows(&[mapping]) && allows(&[(UNIVERSAL_FORMATS.key, "")]));
        assert!(!allows(&[manifest, mapping]) && !allows(&[(UNIVERSAL_FORMATS.key, "hudi")]));
    }
}
