//! What a dotted name stands for: a table, files or a database.

use siltstone_plan::{Identifier, TableName, TableRef};
use siltstone_rules::names::{quote_if_needed, same_name};
use siltstone_rules::{Class, Error, Result};

const FILE_FORMATS: [&str; 9] = ["delta", "parquet", "csv", "json", "orc", "avro", "text", "xml", "binaryfile"];
pub(crate) const CATALOG: &str = "spark_catalog";

pub(crate) fn table_ref(parts: &[Identifier]) -> Result<TableRef> {
    let named = |database: Option<&Identifier>, name: &Identifier| {
        TableRef::Name(TableName { database: database.map(|part| part.value.clone()), name: name.value.clone() })
    };
    match parts {
        [name] => Ok(named(None, name)),
        [catalog, name] if same_name(&catalog.value, CATALOG) => Ok(named(None, name)),
        [format, path] if is_path(format, path) => {
            Ok(TableRef::Path { format: format.value.to_lowercase(), path: path.value.clone() })
        }
        [database, name] => Ok(named(Some(database), name)),
        [catalog, rest @ ..] if rest.len() == 2 && same_name(&catalog.value, CATALOG) => table_ref(rest),
        _ => Err(too_many_parts(parts).with_help("name a table as table, database.table or delta.`path`")),
    }
}

/// ``delta.`events` `` is a relative path. `delta.events` and `` `delta`.`events` `` are in a database called delta.
pub(crate) fn is_path(format: &Identifier, path: &Identifier) -> bool {
    let could_be_name = path.value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    FILE_FORMATS.iter().any(|known| same_name(known, &format.value))
        && (!could_be_name || (path.is_quoted && !format.is_quoted))
}

pub(crate) fn database_name(parts: &[Identifier]) -> Result<String> {
    match parts {
        [name] => Ok(name.value.clone()),
        [catalog, name] if same_name(&catalog.value, CATALOG) => Ok(name.value.clone()),
        _ => Err(too_many_parts(parts).with_help("a database has a name of one part")),
    }
}

fn too_many_parts(parts: &[Identifier]) -> Error {
    let name = parts.iter().map(|part| quote_if_needed(&part.value)).collect::<Vec<_>>().join(".");
    Error::new(Class::REQUIRES_SINGLE_PART_NAMESPACE, format!("the name {name} has too many parts"))
}
