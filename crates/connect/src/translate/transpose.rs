//! `transpose`, whose columns are the rows of its input. So it is computed when it is first analysed.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray};
use siltstone::{DataFrame, Session};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_plan::{Expression, Relation, Reshape, SortKey};
use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};
use siltstone_spark::Supplies;

use super::Translator;
use crate::errors::invalid;
use crate::proto;

const MOST_ROWS: &str = "spark.sql.transposeMaxValues";

impl Translator<'_> {
    pub(super) async fn transpose(&mut self, whole: &proto::Relation, given: &proto::Transpose) -> Result<Relation> {
        let input = self.input(&given.input).await?;
        let index = match self.expressions(&given.index_columns)?.as_slice() {
            [] => {
                let first = self.analyzed(&input).await?.schema().names().next().map(|name| Expression::column([name]));
                first.ok_or_else(|| invalid("a DataFrame without columns cannot be transposed"))?
            }
            [one] => one.clone(),
            _ => return Err(invalid("transpose() takes one index column")),
        };
        let (engine, supplies) = (&self.session.engine, self.supplies.clone());
        self.pinned(whole, transposed(engine, &supplies, input, index)).await
    }
}

async fn transposed(engine: &Session, supplies: &Supplies, input: Relation, index: Expression) -> Result<DataFrame> {
    let others = engine.query(&input.clone().reshape(Reshape::DropColumns(vec![index.clone()])), supplies).await?;
    let others = others.schema();
    // An array would read texts as numbers.
    let kinds = || others.fields.iter().map(|column| &column.data_type).filter(|kind| **kind != DataType::Null);
    if kinds().any(DataType::is_string) && !kinds().all(DataType::is_string) {
        let message = format!("the columns to transpose have no common type: {others}");
        return Err(Error::new(Class::TRANSPOSE_NO_LEAST_COMMON_TYPE, message).with_help("cast them to one type"));
    }
    let most = engine.conf(MOST_ROWS).and_then(|text| text.parse::<u32>().ok()).unwrap_or(0) as usize;
    let values = Expression::call("array", others.names().map(|name| Expression::column([name])).collect());
    let rows = input
        .filter(Expression::call("isnotnull", vec![index.clone()]))
        .reshape(Reshape::Sort(vec![SortKey { value: index.clone(), is_ascending: true, nulls_first: true }]))
        .select(vec![index.cast(DataType::String), values]);
    let rows = engine.query(&rows.limit(most + 1), supplies).await?;
    let Some(DataType::Array { element, .. }) = rows.schema().fields.last().map(|column| &column.data_type) else {
        return Err(Error::internal("transposed values are no array"));
    };

    let mut columns = vec![StructField::new("key", DataType::String).not_null()];
    let mut arrays: Vec<ArrayRef> = vec![Arc::new(others.names().map(Some).collect::<StringArray>())];
    for batch in rows.collect().await? {
        let names = batch.column(0).as_string::<i32>().iter().flatten();
        columns.extend(names.map(|name| StructField::new(name, (**element).clone())));
        arrays.extend(batch.column(1).as_list::<i32>().iter().flatten());
    }
    if columns.len() > most + 1 {
        return Err(Error::new(Class::TRANSPOSE_EXCEED_ROW_LIMIT, format!("transpose() got more than {most} rows"))
            .with_help(format!("filter them, or raise {MOST_ROWS}")));
    }
    let columns = StructType::new(columns);
    let batch = RecordBatch::try_new(to_arrow_schema(&columns), arrays).map_err(Error::wrap)?;
    engine.from_batches_as(columns, vec![batch])
}
