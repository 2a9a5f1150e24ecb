//! Sorts rows along a Z-curve through a sample of them.

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder, ScalarUDF};
use futures::TryStreamExt;
use siltstone_plan::{Binary, Expression};
use siltstone_rules::{ColumnPath, Error, Result};
use siltstone_spark::{Frame, Typed, engine_error};

use crate::executor::Executor;
use crate::write::Curve;

/// A value's place on its axis is its rank in a sample of between this many values and twice as many.
const SAMPLE: usize = 2048;

/// `count` is the number of rows, if the log has it.
pub(super) async fn sorted(
    executor: &Executor,
    rows: &Frame,
    count: Option<u64>,
    columns: &[ColumnPath],
) -> Result<LogicalPlan> {
    let key = |path: &ColumnPath| {
        let position = rows
            .schema
            .index_of(&path.parts()[0])
            .ok_or_else(|| Error::internal(format!("the table has lost {path}")))?;
        path.parts()[1..].iter().try_fold(rows.column(position), |parent, name| parent.field(name))
    };
    let keys = columns.iter().map(key).collect::<Result<Vec<_>>>()?;
    let place = match keys.as_slice() {
        [only] => only.expr.clone(),
        _ => {
            let curve = Curve::through(&sample(executor, rows, count, &keys).await?).map_err(Error::wrap)?;
            ScalarUDF::from(curve).call(keys.into_iter().map(|key| key.expr).collect())
        }
    };
    let plan = LogicalPlanBuilder::from(rows.plan.clone()).sort([place.sort(true, true)]);
    plan.and_then(LogicalPlanBuilder::build).map_err(engine_error)
}

/// Takes every nth row, and doubles n whenever the sample has grown to twice its size.
async fn sample(executor: &Executor, rows: &Frame, count: Option<u64>, keys: &[Typed]) -> Result<RecordBatch> {
    let mut keys = rows.project(keys.iter().map(|key| (String::new(), key.clone())).collect())?;
    // Executors thin the rows out first, so that few of them come to the client.
    if let Some(count) = count.filter(|_| executor.remote().is_some()) {
        let number = |value: u64| Expression::integer(value.cast_signed());
        let drawn = Expression::call("rand", Vec::new()).binary(Binary::Multiply, number(count));
        keys = executor
            .env
            .analyzer()
            .over(keys, |keys| keys.filter(drawn.binary(Binary::Less, number(16 * SAMPLE as u64))))
            .await?;
    }
    let every = |rows: &RecordBatch, first: usize, step: usize| {
        take_record_batch(rows, &UInt32Array::from_iter_values((first as u32..rows.num_rows() as u32).step_by(step)))
    };
    let (mut batches, schema) = (executor.stream(&keys.plan).await?, keys.plan.schema().inner().clone());
    let (mut sample, mut step, mut seen) = (RecordBatch::new_empty(schema.clone()), 1, 0_usize);
    while let Some(batch) = batches.try_next().await? {
        let taken = every(&batch, seen.next_multiple_of(step) - seen, step).map_err(Error::wrap)?;
        sample = concat_batches(&schema, [&sample, &taken]).map_err(Error::wrap)?;
        while sample.num_rows() >= 2 * SAMPLE {
            (sample, step) = (every(&sample, 0, 2).map_err(Error::wrap)?, step * 2);
        }
        seen += batch.num_rows();
    }
    Ok(sample)
}
