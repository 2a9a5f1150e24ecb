//! `DataFrame.write` and `DataFrame.writeTo`.

use siltstone::{Outcome, SaveMode};
use siltstone_plan::Expression;
use siltstone_rules::{Class, Error, Result};

use crate::errors::{invalid, required, unsupported};
use crate::proto;
use crate::proto::write_operation::save_table::TableSaveMethod;
use crate::proto::write_operation::{SaveMode as Mode, SaveType};
use crate::proto::write_operation_v2::Mode as Call;
use crate::translate::Translator;

/// The options, with the one that `withSchemaEvolution` stands for.
fn options<'a>(
    given: impl IntoIterator<Item = (&'a String, &'a String)>,
    evolves: bool,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    given
        .into_iter()
        .map(|(key, value)| (key.as_str(), value.as_str()))
        .chain(evolves.then_some(("mergeSchema", "true")))
}

pub(super) async fn first(translator: &mut Translator<'_>, given: &proto::WriteOperation) -> Result<Outcome> {
    if given.bucket_by.is_some() || !given.sort_column_names.is_empty() {
        return Err(unsupported("bucketBy() and sortBy()"));
    }
    let mode = match given.mode() {
        Mode::Append => SaveMode::Append,
        Mode::Overwrite => SaveMode::Overwrite,
        Mode::Ignore => SaveMode::Ignore,
        Mode::ErrorIfExists | Mode::Unspecified => SaveMode::ErrorIfExists,
    };
    let rows = translator.frame(required(given.input.as_ref(), "the DataFrame")?).await?;
    let writer =
        rows.write().mode(mode).partition_by(&given.partitioning_columns).cluster_by(&given.clustering_columns);
    let writer = given.source.iter().fold(writer, |writer, format| writer.format(format));
    let writer =
        options(&given.options, given.with_schema_evolution).fold(writer, |it, (key, value)| it.option(key, value));
    match &given.save_type {
        None => writer.save("").await,
        Some(SaveType::Path(path)) => writer.save(path).await,
        Some(SaveType::Table(table)) => match table.save_method() {
            TableSaveMethod::SaveAsTable => writer.save_as_table(&table.table_name).await,
            TableSaveMethod::InsertInto => writer.insert_into(&table.table_name).await,
            TableSaveMethod::Unspecified => Err(invalid("a write to a table has no method")),
        },
    }
}

pub(super) async fn second(translator: &mut Translator<'_>, given: &proto::WriteOperationV2) -> Result<Outcome> {
    let rows = translator.frame(required(given.input.as_ref(), "the DataFrame")?).await?;
    let column = |item: Expression| match (&item, item.own_name()) {
        (Expression::Column(parts), Some(name)) if parts.len() == 1 => Ok(name.to_owned()),
        (Expression::OfFrame(_, inner), Some(name)) if matches!(&**inner, Expression::Column(parts) if parts.len() == 1) => {
            Ok(name.to_owned())
        }
        _ => Err(Error::new(Class::DELTA_OPERATION_NOT_ALLOWED, format!("a table cannot be partitioned by {item}"))
            .with_help("add that value as a column, and partition by the column")),
    };
    let partitions =
        translator.expressions(&given.partitioning_columns)?.into_iter().map(column).collect::<Result<Vec<_>>>()?;
    let writer = rows.write_to(&given.table_name).partitioned_by(partitions).cluster_by(&given.clustering_columns);
    let writer = given.provider.iter().fold(writer, |writer, format| writer.using(format));
    let writer =
        options(&given.options, given.with_schema_evolution).fold(writer, |it, (key, value)| it.option(key, value));
    let writer = given.table_properties.iter().fold(writer, |writer, (key, value)| writer.table_property(key, value));
    match given.mode() {
        Call::Create => writer.create().await,
        Call::Replace => writer.replace().await,
        Call::CreateOrReplace => writer.create_or_replace().await,
        Call::Append => writer.append().await,
        Call::OverwritePartitions => writer.overwrite_partitions().await,
        Call::Overwrite => {
            let condition = translator.with_text(required(given.overwrite_condition.as_ref(), "the condition")?)?;
            if condition.expr.descendants().any(|part| matches!(part, Expression::Call(call) if call.code.is_some())) {
                return Err(unsupported("a Python function in the condition of overwrite()"));
            }
            writer.overwrite(&condition.text).await
        }
        Call::Unspecified => Err(invalid("a write has no mode")),
    }
}
