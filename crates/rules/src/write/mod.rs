//! Decides a write: what becomes of the table's definition, of each column, and of the rows already there.

mod action;
mod assign;
mod columns;
mod mismatch;
mod options;
mod removal;

pub use action::{Overwritten, WriteAction};
pub use assign::Matching;
pub use columns::ColumnFate;
pub use options::{Idempotence, SaveMode, V1_OVERWRITE_MARKER, WriteOptions, chooses_rows, is_write_option};
pub use removal::{Removal, ReplaceBy};

use crate::definition::{Definition, MetadataChange, Rules, ensure_partitionable, update_from_data, update_metadata};
use crate::dependents::{self, find_dependents};
use crate::error::{Error, Result};
use crate::merge::{MergeRules, merge_schemas};
use crate::metadata::Metadata;
use crate::names::{ColumnPath, did_you_mean};
use crate::properties::APPEND_ONLY;
use crate::types::StructType;
use crate::{CheckedBy, Class, MappingMode, identity, widening};

/// A write, as far as the rules need to know it.
#[derive(Debug, Clone, Copy)]
pub struct WriteRequest<'a> {
    pub input: &'a StructType,
    pub matching: Matching,
    pub action: &'a WriteAction,
    pub options: &'a WriteOptions,
    /// The partitioning asked for and, if the write defines the table, its properties and comment. Its schema is unused.
    pub declared: &'a Metadata,
}

impl WriteRequest<'_> {
    fn defines_anew(&self) -> bool {
        self.options.defines_anew(self.action)
    }
}

#[derive(Debug, Clone)]
pub struct WritePlan {
    /// The table after the write.
    pub table: Definition,
    /// The input's columns in their own order and shape, with the names and types that they are cast to.
    pub assigned: StructType,
    pub removal: Removal,
}

pub fn plan_write(current: Option<&Definition>, request: &WriteRequest, rules: &Rules) -> Result<WritePlan> {
    let kept = current.filter(|_| !request.defines_anew());
    let assigned = match kept {
        Some(table) => assign::assign(request.input, table, request.matching, request.options)?,
        None => request.input.clone(),
    };
    if let Some(table) = current.filter(|_| !request.action.only_adds()) {
        ensure_removable(&table.metadata)?;
    }
    let data = assigned.as_nullable().without_table_rules();
    let table = match kept {
        Some(table) => evolve(table, data, request, rules)?,
        None => define(current, data, request, rules)?,
    };
    crate::other_readers::ensure_files_may_change(&table.metadata)?;
    current.iter().try_for_each(|old| ensure_feed_shows_old_rows(&old.metadata, &table.metadata))?;
    let removal = removal::decide(current.map(|old| &old.metadata), &table.metadata, request)?;
    columns::ensure_complete(&assigned, &table.metadata, request.matching, rules.expressions)?;
    Ok(WritePlan { table, assigned, removal })
}

/// Refuses to remove rows from an append-only table.
pub fn ensure_removable(table: &Metadata) -> Result<()> {
    if !APPEND_ONLY.is_on(table) {
        return Ok(());
    }
    Err(Error::new(
        Class::DELTA_CANNOT_MODIFY_APPEND_ONLY,
        "the table is append-only, and this would remove or change rows",
    )
    .with_help(format!("append instead, or first set the table property {} to false", APPEND_ONLY.key)))
}

/// The change data feed reads the rows that a commit removes by the physical names that the commit leaves.
fn ensure_feed_shows_old_rows(old: &Metadata, new: &Metadata) -> Result<()> {
    let (was, mode) = (old.mapping_mode(), new.mapping_mode());
    if !new.change_data_feed_enabled() || mode == MappingMode::None || removal::keeps_physical_names(old, new) {
        return Ok(());
    }
    let what = if was == mode { "drop or retype a column" } else { "change the column mapping" };
    Err(Error::new(
        Class::DELTA_BLOCK_COLUMN_MAPPING_AND_CDC_OPERATION,
        format!("a write cannot {what} of a table with column mapping and a change data feed"),
    )
    .with_help("change the columns with ALTER TABLE first, or switch the feed off"))
}

fn define(current: Option<&Definition>, data: StructType, request: &WriteRequest, rules: &Rules) -> Result<Definition> {
    crate::merge::ensure_no_duplicates(&data, CheckedBy::Delta)?;
    let partition_columns = partition_columns(&data, &data, request)?;
    if data.fields.is_empty() {
        return Err(Error::new(Class::DELTA_EMPTY_DATA, "the data has no columns, so it cannot define a table"));
    }
    ensure_may_change(request.options, "create or replace a table")?;
    let proposed = Metadata { schema: data, partition_columns, ..request.declared.clone() };
    let is_named = request.action.defines_anew()
        || *request.action == WriteAction::ReplaceData
        || request.options.marked_v1_overwrite;
    let update = if is_named { update_metadata } else { update_from_data };
    update(current, proposed, MetadataChange::Redefine, rules)
}

fn evolve(table: &Definition, data: StructType, request: &WriteRequest, rules: &Rules) -> Result<Definition> {
    let (old, options) = (&table.metadata, request.options);
    old.schema
        .fields
        .iter()
        .filter(|field| data.field(&field.name).is_some())
        .try_for_each(identity::ensure_may_be_given)?;
    if overwrites_schema(request) {
        crate::merge::ensure_no_duplicates(&data, CheckedBy::Delta)?;
        let partition_columns = partition_columns(&data, &data, request)?;
        if (&data, &partition_columns) == (&old.schema, &old.partition_columns) {
            return Ok(table.clone());
        }
        ensure_may_change(options, "overwrite the schema")?;
        let proposed = Metadata { schema: data, partition_columns, ..old.clone() };
        return update_from_data(Some(table), proposed, MetadataChange::OverwriteSchema, rules);
    }
    ensure_dependents_keep_types(table, &data, rules)?;
    let merge_rules = MergeRules { widen: widening::is_enabled(table), ..MergeRules::default() };
    let merged = merge_schemas(&old.schema, &data, merge_rules)
        .map_err(|error| mismatch::with_diff(error, &old.schema, &data))?;
    let partitioning = partition_columns(&data, &merged, request)?;
    if !partitioning.is_empty() && !ColumnPath::new(&partitioning).same(&ColumnPath::new(&old.partition_columns)) {
        return Err(mismatch::other_partitioning(&old.partition_columns, &partitioning));
    }
    if merged == old.schema {
        return Ok(table.clone());
    }
    if !options.merge_schema {
        return Err(mismatch::other_schema(&old.schema, &data, request.action));
    }
    ensure_may_change(options, "change the schema")?;
    update_from_data(Some(table), Metadata { schema: merged, ..old.clone() }, MetadataChange::Alter, rules)
}

fn overwrites_schema(request: &WriteRequest) -> bool {
    !request.action.only_adds()
        && request.options.overwrite_schema == Some(true)
        && request.options.replace_where.is_none()
}

/// The partition columns that the write asks for, as the data spells them.
fn partition_columns(data: &StructType, schema: &StructType, request: &WriteRequest) -> Result<Vec<String>> {
    let spelled = |name: &String| {
        data.field(name).map(|field| field.name.clone()).ok_or_else(|| {
            let message = format!("the data has no column {name} to partition by{}", did_you_mean(name, data.names()));
            Error::new(Class::DELTA_PARTITION_COLUMN_NOT_FOUND, message)
        })
    };
    let columns = request.declared.partition_columns.iter().map(spelled).collect::<Result<Vec<_>>>()?;
    ensure_partitionable(schema, &columns, CheckedBy::Delta)?;
    Ok(columns)
}

/// A column that a constraint or a generated column reads must arrive with the type that it has.
fn ensure_dependents_keep_types(table: &Definition, data: &StructType, rules: &Rules) -> Result<()> {
    for (column, stored, given) in assign::differing_leaves(&table.metadata.schema, data) {
        let found = find_dependents(&column, &table.metadata, rules.expressions)?;
        let (class, kind, readers) = match (found.constraints.is_empty(), found.generated_columns.is_empty()) {
            (false, _) => (Class::DELTA_CONSTRAINT_DATA_TYPE_MISMATCH, "check constraints", found.constraints),
            (_, false) => {
                (Class::DELTA_GENERATED_COLUMNS_DATA_TYPE_MISMATCH, "generated columns", found.generated_columns)
            }
            _ => continue,
        };
        let message =
            format!("column {column} is {stored} in the table and {given} in the data, and these {kind} read it");
        return Err(Error::new(class, message)
            .with_details(dependents::list(&readers))
            .with_help(format!("cast it to {stored}")));
    }
    Ok(())
}

fn ensure_may_change(options: &WriteOptions, what: &str) -> Result<()> {
    if options.data_change {
        return Ok(());
    }
    Err(Error::new(Class::DELTA_DATA_CHANGE_FALSE, format!("a write with dataChange=false cannot {what}"))
        .with_help("leave the option out"))
}
