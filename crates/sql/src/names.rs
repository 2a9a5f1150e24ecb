//! What a dotted name stands for: a table, files or a database.

use siltstone_plan::{DatabaseName, Identifier, SESSION_CATALOG, TableName, TableRef};
use siltstone_rules::names::{quote_if_needed, same_name};
use siltstone_rules::{Class, Error, Result};

const FILE_FORMATS: [&str; 9] = ["delta", "parquet", "csv", "json", "orc", "avro", "text", "xml", "binaryfile"];

pub(crate) fn table_ref(parts: &[Identifier]) -> Result<TableRef> {
    let named = |database: Option<DatabaseName>, name: &Identifier| {
        TableRef::Name(TableName { database, name: name.value.clone() })
    };
    let is_own = |catalog: &Identifier| same_name(&catalog.value, SESSION_CATALOG);
    match parts {
        [name] => Ok(named(None, name)),
        [catalog, name] if is_own(catalog) => {
            let message = format!("the name {SESSION_CATALOG}.{} has no database", quote_if_needed(&name.value));
            Err(Error::new(Class::REQUIRES_SINGLE_PART_NAMESPACE, message).with_help("write catalog.database.table"))
        }
        [format, path] if is_path(format, path) => {
            Ok(TableRef::Path { format: format.value.to_lowercase(), path: path.value.clone() })
        }
        [catalog, format, path] if is_own(catalog) && is_path(format, path) => table_ref(&parts[1..]),
        [database @ .., name] if database.len() <= 2 => Ok(named(Some(database_name(database)?), name)),
        _ => Err(too_many_parts(parts)
            .with_help("name a table as table, database.table, catalog.database.table or delta.`path`")),
    }
}

/// ``delta.`events` `` is a relative path. `delta.events` and `` `delta`.`events` `` are in a database called delta.
pub(crate) fn is_path(format: &Identifier, path: &Identifier) -> bool {
    let could_be_name = path.value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    FILE_FORMATS.iter().any(|known| same_name(known, &format.value))
        && (!could_be_name || (path.is_quoted && !format.is_quoted))
}

pub(crate) fn database_name(parts: &[Identifier]) -> Result<DatabaseName> {
    match parts {
        [name] => Ok(DatabaseName::new(name.value.clone())),
        [catalog, name] => Ok(DatabaseName::in_catalog(catalog.value.clone(), name.value.clone())),
        _ => Err(too_many_parts(parts).with_help("name a database as database or catalog.database")),
    }
}

fn too_many_parts(parts: &[Identifier]) -> Error {
    let name = parts.iter().map(|part| quote_if_needed(&part.value)).collect::<Vec<_>>().join(".");
    Error::new(Class::REQUIRES_SINGLE_PART_NAMESPACE, format!("the name {name} has too many parts"))
}
