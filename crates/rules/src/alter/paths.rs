//! Finds the place that a path names in a schema, to read it or to edit it.

use crate::Class;
use crate::char_varchar::declared_schema;
use crate::error::{Error, Result};
use crate::names::{ColumnPath, did_you_mean};
use crate::types::{DataType, StructField, StructType};

/// The path as the schema spells it. An array's item is `element`, and a map's sides are `key` and `value`.
pub fn locate(schema: &StructType, path: &ColumnPath) -> Result<ColumnPath> {
    let (mut found, mut fields, mut kind) = (ColumnPath::default(), Some(schema), None::<&DataType>);
    for name in path.parts() {
        let (spelled, inner) = match (fields, kind) {
            (Some(fields), _) => match fields.field(name) {
                Some(field) => (field.name.clone(), &field.data_type),
                None => {
                    let message = format!("the table has no column {path}{}", did_you_mean(name, fields.names()));
                    return Err(Error::new(Class::UNRESOLVED_COLUMN__WITH_SUGGESTION, message));
                }
            },
            (None, kind) => {
                (name.to_lowercase(), kind.and_then(|kind| kind.child(name)).ok_or_else(|| no_struct(&found, kind))?)
            }
        };
        (found, fields, kind) = (found.child(spelled), inner.as_struct(), Some(inner));
    }
    Ok(found)
}

fn no_struct(path: &ColumnPath, kind: Option<&DataType>) -> Error {
    let error = Error::new(
        Class::INVALID_FIELD_NAME,
        format!("{path} is {}, which has no fields", kind.unwrap_or(&DataType::Null)),
    );
    match kind {
        Some(DataType::Array { .. }) => error.with_help(format!("the fields of its items are {path}.element.name")),
        Some(DataType::Map { .. }) => error.with_help(format!("the fields of its values are {path}.value.name")),
        _ => error,
    }
}

/// The type at a path that is not empty. Its column gets its CHAR and VARCHAR types back, so that an edit keeps them.
pub(super) fn type_mut<'a>(schema: &'a mut StructType, path: &ColumnPath) -> Result<&'a mut DataType> {
    let lost = || Error::internal(format!("the schema has lost {path}"));
    let (first, rest) = path.parts().split_first().ok_or_else(lost)?;
    let position = schema.index_of(first).ok_or_else(lost)?;
    let column = &mut schema.fields[position];
    *column = declared_schema(&StructType::new([column.clone()])).fields.pop().ok_or_else(lost)?;
    rest.iter().try_fold(&mut column.data_type, |kind, name| match (kind, name.as_str()) {
        (DataType::Struct(inner), _) => inner.index_of(name).map(|at| &mut inner.fields[at].data_type).ok_or_else(lost),
        (DataType::Array { element, .. }, _) => Ok(&mut **element),
        (DataType::Map { key, .. }, "key") => Ok(&mut **key),
        (DataType::Map { value, .. }, _) => Ok(&mut **value),
        _ => Err(lost()),
    })
}

/// The fields of the struct at a path. The empty path is the table.
pub(super) fn fields_mut<'a>(schema: &'a mut StructType, path: &ColumnPath) -> Result<&'a mut StructType> {
    if path.is_empty() {
        return Ok(schema);
    }
    match type_mut(schema, path)? {
        DataType::Struct(fields) => Ok(fields),
        other => Err(no_struct(path, Some(other))),
    }
}

pub(super) fn field_mut<'a>(schema: &'a mut StructType, path: &ColumnPath) -> Result<&'a mut StructField> {
    let siblings = fields_mut(schema, &path.parent())?;
    let position =
        siblings.index_of(path.name()).ok_or_else(|| Error::internal(format!("the schema has lost {path}")))?;
    Ok(&mut siblings.fields[position])
}
