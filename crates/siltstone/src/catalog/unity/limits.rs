//! What the server is known to refuse. It is refused when planning, so that a dry run foresees it and no file is written.

use std::collections::HashMap;

use siltstone_log::Location;
use siltstone_rules::names::{fold, same_name};
use siltstone_rules::{Class, Error, MappingMode, Metadata, Result, StructField, StructType};

use crate::catalog::TableId;

fn refusal(catalog: &str, what: &str, help: &str) -> Error {
    let message = format!("the catalog {catalog} does not {what}; nothing was changed");
    Error::new(Class::SILTSTONE_CATALOG_REFUSED, message).with_help(help)
}

/// The server knows each store by one scheme.
pub(super) fn spelling(catalog: &str, location: &Location) -> Result<Location> {
    let location = location.with_usual_scheme();
    if ["az://", "azure://", "adl://"].into_iter().any(|scheme| location.origin().starts_with(scheme)) {
        let help = "write it as abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH";
        return Err(refusal(catalog, &format!("take the location {location}"), help));
    }
    Ok(location)
}

pub(super) fn ensure_has_columns(id: &TableId, table: &Metadata) -> Result<()> {
    if table.schema.fields.is_empty() {
        return Err(refusal(&id.catalog, "take a table without columns", &format!("give {id} a column")));
    }
    Ok(())
}

/// A managed table's columns change in the request that ratifies its commit, and one request can do only so much.
pub(super) fn ensure_one_step(id: &TableId, before: &Metadata, after: &Metadata) -> Result<()> {
    let (what, help) = match (before.mapping_mode(), after.mapping_mode()) {
        (MappingMode::None, MappingMode::None) => return Ok(()),
        (_, MappingMode::None) => (
            format!("let the managed table {id} lose its column mapping"),
            format!(
                "restore a version that has column mapping, or bring an older one's rows back with \
                 CREATE OR REPLACE TABLE {id} AS SELECT * FROM {id} VERSION AS OF .., adding its partitioning and \
                 properties"
            ),
        ),
        (MappingMode::None, mode) if renames_any(&before.schema, &after.schema, mode) => (
            format!("let one commit switch column mapping on and rename a column of {id}"),
            "switch it on first, with ALTER TABLE .. SET TBLPROPERTIES".to_owned(),
        ),
        (MappingMode::None, _) => return Ok(()),
        (mode, _) => match renamed_columns(&before.schema, &after.schema, mode).as_slice() {
            [] | [_] => return Ok(()),
            renames => (
                format!("let one commit rename several columns of {id} ({})", renames.join(", ")),
                "first rename them one by one, with ALTER TABLE .. RENAME COLUMN".to_owned(),
            ),
        },
    };
    Err(refusal(&id.catalog, &what, &help))
}

/// At any depth. When mapping is switched on, each field's name becomes its physical one.
fn renames_any(unmapped: &StructType, mapped: &StructType, mode: MappingMode) -> bool {
    mapped.all_fields().into_iter().any(|(path, field)| {
        let former = field.physical_name(mode);
        !same_name(former, &field.name) && unmapped.field_at(&path.parent().child(former)).is_some()
    })
}

/// Each as `old to new`. The server does not count the fields of structs.
fn renamed_columns(before: &StructType, after: &StructType, mode: MappingMode) -> Vec<String> {
    let identity = |field: &StructField| match (mode, field.column_id()) {
        (MappingMode::Id, Some(id)) => id.to_string(),
        _ => fold(field.physical_name(mode)),
    };
    let former: HashMap<String, &String> = before.fields.iter().map(|field| (identity(field), &field.name)).collect();
    let renamed = |field: &StructField| {
        let old = former.get(&identity(field))?;
        (!same_name(old, &field.name)).then(|| format!("{old} to {}", field.name))
    };
    after.fields.iter().filter_map(renamed).collect()
}
