//! Steps that change the fields of structs: `withField`, `dropFields`, `to(schema)` and a union by name.

use siltstone_rules::names::{fold, same_name};
use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::Place;
use super::binder::Binder;
use super::rows::{Item, Rows};
use super::statement::Surroundings;
use crate::cast::can_assign;
use crate::expression::Typed;
use crate::expression::conditions::is_null;

impl Binder<'_> {
    /// The struct with a new value at this path, or without that field.
    pub(super) fn with_field(&self, value: Typed, path: &[String], new: Option<Typed>) -> Result<Typed> {
        let (DataType::Struct(shape), Some((name, rest))) = (value.data_type.clone(), path.split_first()) else {
            let message =
                format!("withField and dropFields need a STRUCT and a field's name, and got {}", value.data_type);
            return Err(Error::new(Class::DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE, message));
        };
        self.builder.once(value, |value| {
            let new =
                if rest.is_empty() { new } else { Some(self.with_field(value.clone().field(name)?, rest, new)?) };
            let new = new.map(|new| (name.clone(), new));
            let field = |(at, field): (usize, &StructField)| match same_name(&field.name, name) {
                true => new.clone(),
                false => Some((field.name.clone(), value.clone().field_at(at, field).nullable_if(field.nullable))),
            };
            let mut fields: Vec<_> = shape.fields.iter().enumerate().filter_map(field).collect();
            fields.extend(new.filter(|_| shape.field(name).is_none()));
            if fields.is_empty() {
                return Err(Error::new(
                    Class::DATATYPE_MISMATCH__CANNOT_DROP_ALL_FIELDS,
                    "a struct must keep one field",
                ));
            }
            let changed = Typed::structure(fields)?;
            if value.nullable { changed.null_where(is_null(value).expr) } else { Ok(changed) }
        })
    }
}

impl Surroundings<'_> {
    pub(super) fn conform_to(self, input: Rows, schema: &StructType) -> Result<Rows> {
        let (columns, given) = (input.items(), fields_of(&input));
        let item = |wanted: &StructField| {
            let (found, field) = reconciled(&given, wanted)?;
            let Some(column) = found.map(|at| columns[at].clone()) else {
                return Ok(Item::new(&field.name, Typed { metadata: field.metadata, ..Typed::null(field.data_type)? }));
            };
            let is_unchanged = column.value.data_type == field.data_type && column.name == field.name;
            let value = Typed {
                metadata: field.metadata,
                ..column.value.clone().by_field_names(&field.data_type, &self.context)?
            };
            let value = value.nullable_if(field.nullable);
            Ok(if is_unchanged { Item { value, ..column } } else { Item::new(field.name, value) })
        };
        let items = schema.fields.iter().map(item).collect::<Result<_>>()?;
        input.project(items, self.builder())
    }

    /// Both sides with the same columns and fields, in the order of the left.
    pub(super) fn aligned(self, left: Rows, right: Rows, fills_missing: bool) -> Result<(Rows, Rows)> {
        let (ours, theirs) = (fields_of(&left), fields_of(&right));
        [&ours, &theirs].into_iter().try_for_each(|side| ensure_distinct(side.names()))?;
        if !fills_missing && let Some(name) = ours.names().find(|name| theirs.field(name).is_none()) {
            let error =
                Place::Anywhere.missing_column(format!("the second DataFrame has no column {name}"), theirs.names());
            return Err(error.with_help("allowMissingColumns=True fills it with NULL"));
        }
        let all = merged_fields(&ours, &theirs, fills_missing)?;
        let side = |rows: Rows, own: &StructType| {
            let (columns, places) = (rows.items(), own.positions());
            let item = |field: &StructField| match places.get(&fold(&field.name)).map(|at| columns[*at].clone()) {
                Some(column) => {
                    let wanted = in_shape(&column.value.data_type, &field.data_type);
                    Ok(Item { value: column.value.by_field_names(&wanted, &self.context)?, ..column })
                }
                None => Ok(Item::new(&field.name, Typed::null(field.data_type.clone())?)),
            };
            let fields = all.fields.iter().filter(|field| fills_missing || own.field(&field.name).is_some());
            rows.project(fields.map(item).collect::<Result<_>>()?, self.builder())
        };
        Ok((side(left, &ours)?, side(right, &theirs)?))
    }
}

fn fields_of(rows: &Rows) -> StructType {
    rows.scope.visible().map(|column| column.field.clone()).collect()
}

pub(super) fn ensure_distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    names.into_iter().find(|name| !seen.insert(fold(name))).map_or(Ok(()), |name| {
        Err(Error::new(Class::COLUMN_ALREADY_EXISTS, format!("there are two columns {name}")).with_help("rename one"))
    })
}

/// Which of the given fields supplies the wanted one, and what it becomes.
fn reconciled(given: &StructType, wanted: &StructField) -> Result<(Option<usize>, StructField)> {
    let name = &wanted.name;
    let mut found = given.fields.iter().enumerate().filter(|(_, field)| same_name(&field.name, name));
    match (found.next(), found.next()) {
        (None, _) if wanted.nullable => Ok((None, wanted.clone())),
        (None, _) => {
            Err(Place::Anywhere.missing_column(format!("there is no {name}, and it cannot be NULL"), given.names()))
        }
        (Some(_), Some(_)) => {
            Err(Error::new(Class::AMBIGUOUS_COLUMN_OR_FIELD, format!("there is more than one {name}")))
        }
        (Some((at, field)), None) => {
            ensure_fits(name, (&field.data_type, field.nullable), (&wanted.data_type, wanted.nullable))?;
            let metadata = field.metadata.clone().into_iter().chain(wanted.metadata.clone()).collect();
            Ok((Some(at), StructField { metadata, ..wanted.clone() }))
        }
    }
}

/// Each side is a type, and whether it may be NULL.
fn ensure_fits(name: &str, from: (&DataType, bool), to: (&DataType, bool)) -> Result<()> {
    use DataType::{Array, Map, Struct};
    match (from.0, to.0) {
        _ if from.1 && !to.1 => Err(Error::new(
            Class::NULLABLE_COLUMN_OR_FIELD,
            format!("{name} may be NULL, and the schema says NOT NULL"),
        )),
        (Struct(given), Struct(wanted)) => {
            wanted.fields.iter().try_for_each(|field| reconciled(given, field).map(drop))
        }
        (Array { element: a, contains_null: x }, Array { element: b, contains_null: y }) => {
            ensure_fits(name, (a, *x), (b, *y))
        }
        (Map { key: k, value: a, value_contains_null: x }, Map { key: l, value: b, value_contains_null: y }) => {
            ensure_fits(name, (k, false), (l, false)).and_then(|()| ensure_fits(name, (a, *x), (b, *y)))
        }
        (from, to) if can_assign(from, to) => Ok(()),
        (from, to) => Err(Error::new(
            Class::INVALID_COLUMN_OR_FIELD_DATA_TYPE,
            format!("{name} is {from}, and the schema says {to}"),
        )
        .with_help("cast it first")),
    }
}

/// The left's fields, and then those that only the right has, at any depth.
fn merged_fields(left: &StructType, right: &StructType, fills_missing: bool) -> Result<StructType> {
    let ours = left.fields.iter().map(|field| match right.field(&field.name) {
        Some(other) => Ok(field.with_type(merged(&field.data_type, &other.data_type, fills_missing)?)),
        None if fills_missing => Ok(field.clone()),
        None => Err(Error::new(Class::FIELD_NOT_FOUND, format!("there is no field {} in STRUCT<{right}>", field.name))
            .with_help("allowMissingColumns=True fills it with NULL")),
    });
    ours.chain(right.fields.iter().filter(|field| left.field(&field.name).is_none()).cloned().map(Ok)).collect()
}

fn merged(left: &DataType, right: &DataType, fills_missing: bool) -> Result<DataType> {
    Ok(match (left, right) {
        (DataType::Struct(ours), DataType::Struct(theirs))
            if fills_missing || ours.fields.len() >= theirs.fields.len() =>
        {
            DataType::Struct(merged_fields(ours, theirs, fills_missing)?)
        }
        (DataType::Struct(_), DataType::Struct(_)) => {
            let message = format!("one side of the union has {left} where the other has {right}");
            return Err(Error::new(Class::INCOMPATIBLE_COLUMN_TYPE, message)
                .with_help("allowMissingColumns=True fills in NULL"));
        }
        (DataType::Array { element: ours, .. }, DataType::Array { element: theirs, .. }) => {
            DataType::array(merged(ours, theirs, fills_missing)?)
        }
        _ => left.clone(),
    })
}

/// The type with the fields of `shape`, in their order. Its own fields keep their types.
fn in_shape(own: &DataType, shape: &DataType) -> DataType {
    match (own, shape) {
        (DataType::Struct(own), DataType::Struct(shape)) => {
            let field = |wanted: &StructField| match own.field(&wanted.name) {
                Some(field) => field.with_type(in_shape(&field.data_type, &wanted.data_type)),
                None => StructField::new(&wanted.name, wanted.data_type.as_nullable()),
            };
            DataType::Struct(shape.fields.iter().map(field).collect())
        }
        (DataType::Array { element, contains_null }, DataType::Array { element: shape, .. }) => {
            DataType::Array { element: Box::new(in_shape(element, shape)), contains_null: *contains_null }
        }
        _ => own.clone(),
    }
}
