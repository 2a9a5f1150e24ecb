//! What every table's definition must satisfy.

use super::Definition;
use crate::dependents::Expressions;
use crate::error::{Error, Result};
use crate::features::Feature;
use crate::merge::ensure_no_duplicates;
use crate::metadata::Metadata;
use crate::names::{ColumnPath, same_name};
use crate::properties::{self as property, MATERIALIZED_ROW_COMMIT_VERSION, MATERIALIZED_ROW_ID};
use crate::settings::{ALLOW_UNENFORCED_NOT_NULL, Settings};
use crate::types::{DataType, StructField, StructType};
use crate::{CheckedBy, Class, MappingMode, identity};

const CHARACTERS_NEEDING_MAPPING: [char; 10] = [' ', ',', ';', '{', '}', '(', ')', '\n', '\t', '='];
const CHANGE_FEED_COLUMNS: [&str; 3] = ["_change_type", "_commit_version", "_commit_timestamp"];

pub(super) fn ensure_valid(table: &Definition, old: Option<&Metadata>, expressions: &dyn Expressions) -> Result<()> {
    let metadata = &table.metadata;
    ensure_no_duplicates(&metadata.schema, CheckedBy::Delta)?;
    if metadata.mapping_mode() == MappingMode::None {
        ensure_plain_names(metadata)?;
    }
    for field in &metadata.schema.fields {
        identity::ensure_valid(field, metadata.is_partition_column(&field.name))?;
        ensure_storable(field)?;
    }
    if old.is_none_or(|old| old.schema != metadata.schema) {
        ensure_generated_columns_compute(&metadata.schema, expressions)?;
    }
    ensure_properties_agree(metadata)?;
    ensure_no_reserved_names(metadata, old)
}

/// The first field whose name a table can only have under column mapping.
pub fn find_invalid_name(schema: &StructType) -> Option<ColumnPath> {
    schema.all_fields().into_iter().map(|(path, _)| path).find(|path| path.name().contains(CHARACTERS_NEEDING_MAPPING))
}

fn ensure_plain_names(table: &Metadata) -> Result<()> {
    let classes = [Class::DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES, Class::DELTA_INVALID_PARTITION_COLUMN_NAME];
    for (class, columns) in classes.into_iter().zip([table.data_schema(), table.partition_schema()]) {
        if let Some(path) = find_invalid_name(&columns) {
            let message = format!("the column name {path} has a space, a tab, a line break or one of ,;{{}}()=");
            return Err(Error::new(class, message)
                .with_help("rename the column, or set the table property delta.columnMapping.mode to name"));
        }
    }
    Ok(())
}

fn ensure_storable(field: &StructField) -> Result<()> {
    let is_interval = |kind: &DataType| matches!(kind, DataType::Interval { .. } | DataType::CalendarInterval);
    let values = match &field.data_type {
        kind if kind.contains(&is_interval) => "intervals",
        kind if kind.contains(&DataType::is_time) => "times of day",
        _ => return Ok(()),
    };
    let message = format!("column {} is {}, and a Delta table cannot store {values}", field.name, field.data_type);
    Err(Error::new(Class::DELTA_UNSUPPORTED_DATA_TYPES, message).with_help("cast it to a number or to text"))
}

/// Refuses partition columns that repeat, are nested, or leave no data column. They are known to be in the schema.
pub fn ensure_partitionable(schema: &StructType, columns: &[String], by: CheckedBy) -> Result<()> {
    for (at, name) in columns.iter().enumerate() {
        if columns[..at].iter().any(|earlier| same_name(earlier, name)) {
            return Err(Error::new(
                by.class(Class::COLUMN_ALREADY_EXISTS, Class::DELTA_DUPLICATE_COLUMNS_FOUND),
                format!("the partitioning names {name} twice"),
            ));
        }
        let kind = schema.field(name).map(|field| &field.data_type);
        if let Some(kind) = kind.filter(|kind| kind.is_nested() || matches!(kind, DataType::Variant | DataType::Null)) {
            return Err(Error::new(
                by.class(Class::INVALID_PARTITION_COLUMN_DATA_TYPE, Class::DELTA_INVALID_PARTITION_COLUMN_TYPE),
                format!("cannot partition by {name}, which is {kind}"),
            )
            .with_help("partition by a column of single values, such as a date or a text"));
        }
    }
    if !columns.is_empty() && columns.len() == schema.fields.len() {
        return Err(Error::new(
            by.class(Class::ALL_PARTITION_COLUMNS_NOT_ALLOWED, Class::DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION),
            "every column would be a partition column",
        )
        .with_help("leave at least one column out of the partitioning"));
    }
    Ok(())
}

/// What Spark checks of the columns and the layout of a named table, before its format sees them.
pub fn ensure_spark_accepts(schema: &StructType, partition_by: &[String], cluster_by: &[ColumnPath]) -> Result<()> {
    ensure_no_duplicates(schema, CheckedBy::Spark)?;
    if partition_by.iter().all(|name| schema.field(name).is_some()) {
        ensure_partitionable(schema, partition_by, CheckedBy::Spark)?;
    }
    crate::clustering::ensure_columns_exist(schema, cluster_by, CheckedBy::Spark)
}

fn ensure_generated_columns_compute(schema: &StructType, expressions: &dyn Expressions) -> Result<()> {
    let mut generated =
        schema.fields.iter().filter_map(|field| Some((field, field.generation_expression()?))).peekable();
    if generated.peek().is_none() {
        return Ok(());
    }
    let sources: StructType =
        schema.fields.iter().filter(|field| field.generation_expression().is_none()).cloned().collect();
    for (field, text) in generated {
        let (name, declared) = (&field.name, &field.data_type);
        if *declared == DataType::Variant {
            return Err(Error::new(
                Class::DELTA_UNSUPPORTED_DATA_TYPE_IN_GENERATED_COLUMN,
                format!("the generated column {name} cannot be a VARIANT"),
            ));
        }
        let computed = expressions
            .generated_type(text, &sources)
            .map_err(|error| error.context(format!("the generated column {name}")))?;
        if !computed.same_type(declared) {
            let message =
                format!("the generated column {name} is {declared}, and its expression {text} gives {computed}");
            return Err(Error::new(Class::DELTA_GENERATED_COLUMNS_EXPR_TYPE_MISMATCH, message)
                .with_help(format!("declare it {computed}, or write CAST({text} AS {declared})")));
        }
    }
    Ok(())
}

/// Refuses a DEFAULT that is new to a table without the feature. A field in a struct gets one only by ALTER.
pub(crate) fn ensure_defaults_supported(table: &Definition, altered: Option<&Metadata>) -> Result<()> {
    let had = altered.map(|old| old.schema.all_fields()).unwrap_or_default();
    let is_new = |(path, field): &(ColumnPath, &StructField)| {
        let is_same = |(_, was): &(ColumnPath, &StructField)| {
            (was.column_id(), was.default_expression()) == (field.column_id(), field.default_expression())
                && (was.column_id().is_some() || was.name == field.name)
        };
        field.default_expression().is_some()
            && (altered.is_some() || path.parts().len() == 1)
            && !had.iter().any(is_same)
    };
    let with_default = table.metadata.schema.all_fields().into_iter().find(is_new).map(|(_, field)| field);
    match with_default.filter(|_| !table.protocol.supports(Feature::AllowColumnDefaults)) {
        None => Ok(()),
        Some(field) => Err(Error::new(
            Class::WRONG_COLUMN_DEFAULTS_FOR_DELTA_FEATURE_NOT_ENABLED,
            format!("column {} has a DEFAULT, and the table lacks the feature allowColumnDefaults", field.name),
        )
        .with_help("set the table property 'delta.feature.allowColumnDefaults' = 'supported'")),
    }
}

fn ensure_properties_agree(table: &Metadata) -> Result<()> {
    let exclusive = [
        (
            property::ENABLE_DELETION_VECTORS,
            property::SYMLINK_MANIFEST,
            Class::DELTA_VIOLATE_TABLE_PROPERTY_VALIDATION_FAILED,
        ),
        (
            property::ENABLE_ROW_TRACKING,
            property::ROW_TRACKING_SUSPENDED,
            Class::DELTA_ROW_TRACKING_ILLEGAL_PROPERTY_COMBINATION,
        ),
    ];
    match exclusive.iter().find(|(one, other, _)| one.is_on(table) && other.is_on(table)) {
        None => Ok(()),
        Some((one, other, class)) => {
            Err(Error::new(*class, format!("{} and {} cannot both be true", one.key, other.key))
                .with_help("switch one of them off"))
        }
    }
}

fn ensure_no_reserved_names(table: &Metadata, old: Option<&Metadata>) -> Result<()> {
    let row_tracking = [MATERIALIZED_ROW_ID, MATERIALIZED_ROW_COMMIT_VERSION].map(|key| table.configuration.get(key));
    for field in &table.schema.fields {
        let (class, owner) = if row_tracking.contains(&Some(&field.name)) {
            (Class::DELTA_ADDING_COLUMN_WITH_INTERNAL_NAME_FAILED, "row tracking")
        } else if !CHANGE_FEED_COLUMNS.contains(&field.name.as_str()) || !table.change_data_feed_enabled() {
            continue;
        } else if old.is_some_and(Metadata::change_data_feed_enabled) {
            (Class::RESERVED_CDC_COLUMNS_ON_WRITE, "the change data feed")
        } else {
            (Class::DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS, "the change data feed")
        };
        return Err(Error::new(class, format!("the column name {} is kept for {owner}", field.name))
            .with_help("rename the column"));
    }
    Ok(())
}

/// Spark cannot enforce NOT NULL inside an array or a map, so it refuses it, or drops it where a setting says so.
pub(super) fn drop_unenforceable_not_nulls(schema: &mut StructType, settings: &Settings) -> Result<()> {
    let mut first = None;
    schema.edit_fields(&mut |path, field| {
        let inside = match &mut field.data_type {
            DataType::Array { element, .. } => vec![element],
            DataType::Map { key, value, .. } => vec![key, value],
            _ => return,
        };
        for kind in inside {
            let relaxed = kind.as_nullable();
            if **kind != relaxed {
                **kind = relaxed;
                first.get_or_insert_with(|| path.clone());
            }
        }
    });
    match first.filter(|_| !settings.is_on(&ALLOW_UNENFORCED_NOT_NULL)) {
        None => Ok(()),
        Some(path) => Err(Error::new(
            Class::DELTA_NESTED_NOT_NULL_CONSTRAINT,
            format!("column {path} has NOT NULL inside an array or a map"),
        )
        .with_help(format!("leave NOT NULL out, or set {} to true to have it dropped", ALLOW_UNENFORCED_NOT_NULL.key))),
    }
}
