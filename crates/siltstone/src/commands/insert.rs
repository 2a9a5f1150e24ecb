//! INSERT: lines the query's columns up with the table's, and hands them to the write.

use siltstone_plan::{Expression, Insert, InsertColumns, InsertMode, PartitionValue, Relation, Step};
use siltstone_rules::names::{did_you_mean, quote, same_name};
use siltstone_rules::write::{Matching, Overwritten, WriteAction};
use siltstone_rules::{Class, Error, Options, Result, StructField, StructType};
use siltstone_spark::{Frame, constant};
use siltstone_sql::parse_expression;

use crate::catalog::DELTA;
use crate::change::Change;
use crate::commands::write::Save;
use crate::environment::Environment;
use crate::resolve::Resolver;
use crate::write::default_value;

pub(super) async fn plan(resolver: &Resolver, insert: &Insert) -> Result<Change> {
    let (schema, partitioning) = columns_of(resolver, insert).await?;
    let fixed = fixed_partitions(insert, &schema, &partitioning)?;
    let is_fixed = |column: &&StructField| fixed.iter().any(|(fixed, _)| fixed.name == column.name);
    let targets: Vec<&StructField> = match &insert.columns {
        InsertColumns::Listed(names) => listed(names, &schema)?,
        _ => schema.fields.iter().filter(|column| !is_fixed(column)).collect(),
    };
    let mut query = insert.query.clone();
    if insert.columns != InsertColumns::ByName {
        spell_defaults(&resolver.env, &mut query, &targets)?;
    }
    let data = resolver.analyzer().query(&query).await?;
    let mut columns: Vec<_> =
        data.schema.names().enumerate().map(|(at, name)| (name.to_owned(), data.column(at))).collect();
    if let InsertColumns::Listed(_) = insert.columns {
        if columns.len() != targets.len() {
            let class = if columns.len() < targets.len() {
                Class::INSERT_COLUMN_ARITY_MISMATCH__NOT_ENOUGH_DATA_COLUMNS
            } else {
                Class::INSERT_COLUMN_ARITY_MISMATCH__TOO_MANY_DATA_COLUMNS
            };
            return Err(Error::new(
                class,
                format!("the statement lists {} columns, and the data has {}", targets.len(), columns.len()),
            ));
        }
        columns.iter_mut().zip(&targets).for_each(|((name, _), target)| name.clone_from(&target.name));
    }
    let is_by_name = insert.columns != InsertColumns::ByPosition;
    let mut conditions = Vec::new();
    for (position, column) in schema.fields.iter().enumerate() {
        let Some((_, text)) = fixed.iter().find(|(fixed, _)| fixed.name == column.name) else { continue };
        if is_by_name && columns.iter().any(|(name, _)| same_name(name, &column.name)) {
            return Err(Error::new(
                Class::STATIC_PARTITION_COLUMN_IN_INSERT_COLUMN_LIST,
                format!("column {} is given in PARTITION and in the data", column.name),
            ));
        }
        let literal = text.map_or(Expression::NULL, Expression::string).cast(column.data_type.clone());
        columns.insert(
            position.min(columns.len()),
            (column.name.clone(), constant(&literal, &resolver.env.spark.with_ansi(true))?.typed()),
        );
        // The table's history keeps the condition as text.
        conditions.push(format!("{} <=> {literal}", quote(&column.name)));
    }
    let data: Frame = if is_by_name || !fixed.is_empty() { data.project(columns)? } else { data };
    let options: Options = insert.options.iter().collect();
    let action = match &insert.mode {
        InsertMode::Append => WriteAction::Append,
        InsertMode::Overwrite => {
            WriteAction::Overwrite(Overwritten::ByOptions((!conditions.is_empty()).then(|| conditions.join(" AND "))))
        }
        InsertMode::ReplaceWhere(condition) => WriteAction::Overwrite(Overwritten::matching(&condition.text)),
    };
    let matching = match insert.columns {
        InsertColumns::ByPosition => Matching::InsertByPosition,
        InsertColumns::ByName => Matching::InsertByName,
        InsertColumns::Listed(_) => Matching::InsertIntoListed,
    };
    Save { options, matching, ..Save::new(insert.table.clone(), action, Some(data)) }.plan(resolver).await
}

/// The table's columns, and the names of those that partition it.
async fn columns_of(resolver: &Resolver, insert: &Insert) -> Result<(StructType, Vec<String>)> {
    let target = resolver.described_target(&insert.table).await?;
    if target.format == DELTA {
        let table = resolver.open_target(target, "INSERT").await?.snapshot;
        return Ok((table.metadata().schema.clone(), table.metadata().partition_columns.clone()));
    }
    let columns = resolver.schema_of(&insert.table).await?;
    Ok((columns, target.entry.map(|entry| entry.described.partition_columns).unwrap_or_default()))
}

/// The columns that PARTITION gives a value, each with that value as text.
fn fixed_partitions<'a>(
    insert: &'a Insert,
    schema: &'a StructType,
    partitioning: &[String],
) -> Result<Vec<(&'a StructField, Option<&'a str>)>> {
    let mut fixed = Vec::new();
    for (name, value) in &insert.partition {
        let column = schema.field(name).filter(|_| partitioning.iter().any(|known| same_name(known, name)));
        let column = column.ok_or_else(|| {
            Error::new(Class::NON_PARTITION_COLUMN, format!("the table is not partitioned by {name}"))
        })?;
        match value {
            PartitionValue::Dynamic => {}
            PartitionValue::Null => fixed.push((column, None)),
            PartitionValue::Text(text) => fixed.push((column, Some(text.as_str()))),
        }
    }
    Ok(fixed)
}

fn listed<'a>(names: &[String], schema: &'a StructType) -> Result<Vec<&'a StructField>> {
    let column = |(at, name): (usize, &String)| match schema.field(name) {
        _ if names[..at].iter().any(|earlier| same_name(earlier, name)) => {
            Err(Error::new(Class::COLUMN_ALREADY_EXISTS, format!("the statement lists {name} twice")))
        }
        Some(column) => Ok(column),
        None => Err(Error::new(
            Class::UNRESOLVED_COLUMN__WITH_SUGGESTION,
            format!("the table has no column {name}{}", did_you_mean(name, schema.names())),
        )),
    };
    names.iter().enumerate().map(column).collect()
}

/// Puts each column's default where a row or the SELECT says DEFAULT.
fn spell_defaults(env: &Environment, query: &mut Relation, targets: &[&StructField]) -> Result<()> {
    let spell = |(item, column): (&mut Expression, &&StructField)| {
        let value = if let Expression::Alias(value, _) = item { value } else { item };
        if value.is_default() {
            *value = default_expression(env, column)?;
        }
        Ok(())
    };
    match query.step_mut() {
        Step::Values(rows) => rows.iter_mut().try_for_each(|row| row.iter_mut().zip(targets).try_for_each(spell)),
        Step::With(_, inner) | Step::Limit { input: inner, .. } => spell_defaults(env, inner, targets),
        Step::Select(_, select) => {
            let known = select.items.iter_mut().take_while(|item| !matches!(item, Expression::Star { .. }));
            known.zip(targets).try_for_each(spell)
        }
        _ => Ok(()),
    }
}

fn default_expression(env: &Environment, column: &StructField) -> Result<Expression> {
    match (default_value(column, &env.spark)?, column.default_expression()) {
        (Some(_), Some(text)) => Ok(parse_expression(text)?.cast(column.data_type.clone())),
        _ => Ok(Expression::NULL),
    }
}
