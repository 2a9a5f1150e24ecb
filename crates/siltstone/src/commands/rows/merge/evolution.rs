//! The schema that a MERGE with evolution gives its table: what its clauses write of the source.

use siltstone_plan::{Merge, MergeAction, MergeSchema};
use siltstone_rules::definition::{MetadataChange, Rules, update_from_data};
use siltstone_rules::dependents::find_dependents;
use siltstone_rules::merge::{MergeRules, ensure_no_duplicates, merge_schemas};
use siltstone_rules::settings::AUTO_MERGE;
use siltstone_rules::{
    CheckedBy, Class, ColumnPath, DataType, Definition, Error, Metadata, Result, Settings, StructField, StructType,
    widening,
};

use crate::commands::rows::assign::unqualified;

pub(super) fn is_wanted(merge: &Merge, settings: &Settings) -> bool {
    merge.schema == MergeSchema::Evolve || settings.is_on(&AUTO_MERGE)
}

/// With evolution a clause may name a column that it sets as the source does, by the source's alias.
pub(super) fn without_source_alias(merge: &Merge, table: &StructType) -> Merge {
    let mut merge = merge.clone();
    let alias = merge.source_alias.clone().filter(|alias| table.field(alias).is_none());
    for clause in merge.matched.iter_mut().chain(&mut merge.not_matched) {
        if let MergeAction::Update(list) | MergeAction::Insert(list) = &mut clause.action {
            list.iter_mut().for_each(|one| one.column = unqualified(&one.column, alias.as_slice(), |_| true));
        }
    }
    merge
}

pub(super) fn next_definition(
    merge: &Merge,
    evolves: bool,
    table: &Definition,
    source: &StructType,
    qualifier: &[String],
    rules: &Rules,
) -> Result<Definition> {
    ensure_no_duplicates(source, CheckedBy::Delta).map_err(|error| error.context("the source"))?;
    if !evolves {
        return Ok(table.clone());
    }
    let (old, mut written) = (&table.metadata, Vec::new());
    for clause in merge.matched.iter().chain(&merge.not_matched) {
        match &clause.action {
            MergeAction::UpdateAll | MergeAction::InsertAll => written.extend(source.names().map(ColumnPath::column)),
            MergeAction::Update(assignments) | MergeAction::Insert(assignments) => {
                // As in Spark, the table's name or alias can stand only before what the table has.
                let named = |column: &ColumnPath| {
                    let own = unqualified(column, qualifier, |name| old.schema.field(name).is_some());
                    if old.schema.type_at(&own).is_some() { own } else { column.clone() }
                };
                written.extend(assignments.iter().map(|assignment| named(&assignment.column)));
            }
            MergeAction::Delete => {}
        }
    }
    let offered = source.as_nullable().without_table_rules();
    let merge_rules = MergeRules { widen: widening::is_enabled(table), keep_table_type: true };
    let schema = merge_schemas(&old.schema, &only(&offered, &written, &ColumnPath::default()), merge_rules)?;
    if schema == old.schema {
        return Ok(table.clone());
    }
    let is_new_void = |(path, field): &(ColumnPath, &StructField)| {
        field.data_type == DataType::Null && old.schema.type_at(path).is_none()
    };
    if let Some((path, _)) = schema.all_fields().into_iter().find(is_new_void) {
        return Err(Error::new(Class::DELTA_MERGE_ADD_VOID_COLUMN, format!("the new column {path} has no type"))
            .with_help("give it one with CAST(NULL AS ...)"));
    }
    for (path, field) in old.schema.all_fields().into_iter().filter(|(_, field)| field.data_type.as_struct().is_none())
    {
        if schema
            .type_at(&path)
            .is_some_and(|now| *now != field.data_type && !now.contains(&|kind| kind.as_struct().is_some()))
        {
            let readers = find_dependents(&path, old, rules.expressions)?;
            let class = if readers.constraints.is_empty() {
                Class::DELTA_GENERATED_COLUMNS_DATA_TYPE_MISMATCH
            } else {
                Class::DELTA_CONSTRAINT_DATA_TYPE_MISMATCH
            };
            if let Some(reader) = readers.constraints.iter().chain(&readers.generated_columns).next() {
                return Err(Error::new(class, format!("column {path} would be widened, and {} reads it", reader.name))
                    .with_help(format!("cast it to {}", field.data_type)));
            }
        }
    }
    update_from_data(Some(table), Metadata { schema, ..old.clone() }, MetadataChange::Alter, rules)
}

/// The fields that are written, with the structs that lead to them.
fn only(fields: &StructType, written: &[ColumnPath], parent: &ColumnPath) -> StructType {
    let kept = |field: &StructField| {
        let path = parent.child(&field.name);
        match &field.data_type {
            _ if written.iter().any(|set| set.same(&path)) => Some(field.clone()),
            DataType::Struct(inner) if written.iter().any(|set| set.starts_with(&path)) => {
                Some(field.with_type(DataType::Struct(only(inner, written, &path))))
            }
            _ => None,
        }
    };
    fields.fields.iter().filter_map(kept).collect()
}
