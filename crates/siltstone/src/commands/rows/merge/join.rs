//! The join of a MERGE: its source, the part of the target that it can match, and a row that it matches twice.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use datafusion::common::{Column, ScalarValue};
use datafusion::functions_aggregate::expr_fn::{max, min};
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable, JoinType, LogicalPlanBuilder, Operator, lit};
use futures::TryStreamExt;
use roaring::RoaringTreemap;
use siltstone_log::actions::Add;
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::{Frame, engine_error, value_text};

use super::{SOURCE, TARGET};
use crate::executor::{Executor, Flow};
use crate::scan::DeltaScan;
use crate::table::{FoundRows, Positions, Spool};

/// Up to this many keys are looked for one by one. Beyond, only the least and the greatest narrow the search.
const MOST_LISTED_KEYS: usize = 256;
const HASH_BYTES_PER_ROW: usize = 48;

pub(super) struct MergeSource {
    pub spool: Spool,
    rows: Frame,
}

/// The rows of some files that the source may match, each with its file and position.
pub(super) struct Targets {
    files: Positions,
    rows: Frame,
}

impl Targets {
    pub fn new(scan: DeltaScan, files: Vec<Arc<Add>>, filters: Vec<Expr>) -> Result<Self> {
        let files = Positions::none_of(files);
        let all = files.numbered(scan)?.aliased(TARGET)?;
        Ok(Self { rows: filters.into_iter().try_fold(all, |rows, filter| rows.filter(filter))?, files })
    }
}

/// Those of the rows that join one of the others.
fn joining(rows: &Frame, others: &Frame, on: &[Expr]) -> Result<Frame> {
    let plan =
        LogicalPlanBuilder::from(rows.plan.clone()).join_on(others.plan.clone(), JoinType::LeftSemi, on.to_vec());
    Ok(Frame::new(plan.and_then(LogicalPlanBuilder::build).map_err(engine_error)?, rows.schema.clone()))
}

/// Whether the expression reads columns, and only those of one side.
pub(super) fn reads_only(expr: &Expr, side: &str) -> bool {
    expr.any_column_refs()
        && expr
            .column_refs()
            .iter()
            .all(|column| column.relation.as_ref().is_some_and(|relation| relation.table() == side))
}

async fn rows_of(executor: &Executor, plan: datafusion::error::Result<LogicalPlanBuilder>) -> Result<Vec<RecordBatch>> {
    executor.stream(&plan.and_then(LogicalPlanBuilder::build).map_err(engine_error)?).await?.try_collect().await
}

impl MergeSource {
    pub async fn of(executor: &Executor, rows: &Frame) -> Result<Self> {
        let spool = Spool::of(executor, rows).await?;
        Ok(Self { rows: spool.except(RoaringTreemap::new())?.aliased(SOURCE)?, spool })
    }

    /// That of a plan which joins it to the target.
    pub fn flow(&self) -> Flow {
        Flow::Joined(self.spool.bytes + self.spool.rows as usize * HASH_BYTES_PER_ROW)
    }

    /// About what so many of its rows take in a file.
    pub fn stored_bytes(&self, rows: u64) -> u64 {
        self.spool.bytes as u64 / self.spool.rows.max(1) * rows / 4
    }

    pub fn join(&self, target: &Frame, on: &[Expr]) -> Result<Frame> {
        let plan =
            LogicalPlanBuilder::from(self.rows.plan.clone()).join_on(target.plan.clone(), JoinType::Inner, on.to_vec());
        let schema = self.rows.schema.fields.iter().chain(&target.schema.fields).cloned().collect();
        Ok(Frame::new(plan.and_then(LogicalPlanBuilder::build).map_err(engine_error)?, schema))
    }

    /// The targets that join a source row, each under the first clause that is true. It ends at a second match.
    pub async fn single_matches(
        &self,
        executor: &Executor,
        targets: &Targets,
        on: &[Expr],
        clauses: Vec<Expr>,
    ) -> Result<FoundRows> {
        FoundRows::of(executor, &self.join(&targets.rows, on)?, &targets.files, clauses, self.flow()).await
    }

    /// The same where a target may have many matches, so the clauses must not read the source.
    pub async fn any_matches(
        &self,
        executor: &Executor,
        targets: &Targets,
        on: &[Expr],
        clauses: Vec<Expr>,
    ) -> Result<FoundRows> {
        let found = self.single_matches(executor, targets, on, clauses.clone()).await?;
        if found.repeated.is_none() {
            return Ok(found);
        }
        // The pairs may be countless, so each side is asked by itself.
        let matched = joining(&targets.rows, &self.rows, on)?;
        let mut found = FoundRows::of(executor, &matched, &targets.files, clauses, Flow::Any).await?;
        let numbers = LogicalPlanBuilder::from(joining(&self.rows, &targets.rows, on)?.plan)
            .project([Expr::Column(Column::from_name(Spool::ROW))]);
        for batch in rows_of(executor, numbers).await? {
            let numbers = batch.column(0).as_primitive::<Int64Type>().values();
            found.sources.extend(numbers.iter().map(|number| number.cast_unsigned()));
        }
        Ok(found)
    }

    /// Conditions that every matched row of the target meets: those that ON states, and those that the keys imply.
    pub async fn target_filters(&self, executor: &Executor, on: &[Expr]) -> Result<Vec<Expr>> {
        let mut filters = Vec::new();
        for part in on {
            match part {
                _ if reads_only(part, TARGET) => filters.push(part.clone()),
                Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::Eq | Operator::IsNotDistinctFrom), right }) => {
                    let mut sides = [(left, right), (right, left)].into_iter();
                    if let Some((target, key)) =
                        sides.find(|(target, key)| reads_only(target, TARGET) && reads_only(key, SOURCE))
                    {
                        let among = self.among_keys(executor, target, key).await?;
                        filters.extend(
                            among.map(
                                |among| if *op == Operator::Eq { among } else { among.or(target.clone().is_null()) },
                            ),
                        );
                    }
                }
                _ => {}
            }
        }
        Ok(filters)
    }

    async fn among_keys(&self, executor: &Executor, target: &Expr, key: &Expr) -> Result<Option<Expr>> {
        if key.get_type(self.rows.plan.schema()).map_or(true, |kind| kind.is_floating()) {
            return Ok(None);
        }
        let keys = || {
            LogicalPlanBuilder::from(self.rows.plan.clone())
                .filter(key.clone().is_not_null())?
                .project([key.clone().alias("key")])
        };
        let value = |batch: &RecordBatch, column: usize, row: usize| {
            ScalarValue::try_from_array(batch.column(column), row).map(lit).map_err(engine_error)
        };
        let listed =
            rows_of(executor, keys().and_then(|keys| keys.distinct()?.limit(0, Some(MOST_LISTED_KEYS + 1)))).await?;
        let listed = listed
            .iter()
            .flat_map(|batch| (0..batch.num_rows()).map(move |row| value(batch, 0, row)))
            .collect::<Result<Vec<_>>>()?;
        if listed.len() <= MOST_LISTED_KEYS {
            return Ok(Some(if listed.is_empty() { lit(false) } else { target.clone().in_list(listed, false) }));
        }
        let column = datafusion::logical_expr::col("key");
        let bounds = rows_of(
            executor,
            keys().and_then(|keys| keys.aggregate(Vec::<Expr>::new(), [min(column.clone()), max(column)])),
        )
        .await?;
        bounds
            .first()
            .map(|bounds| {
                Ok(target.clone().gt_eq(value(bounds, 0, 0)?).and(target.clone().lt_eq(value(bounds, 1, 0)?)))
            })
            .transpose()
    }
}

/// The refusal of a row that several source rows match, with its values in the condition's columns.
pub(super) async fn repeated_match(
    executor: &Executor,
    scan: DeltaScan,
    files: &Positions,
    (file, row): (usize, u64),
    on: &[Expr],
) -> Error {
    let keys = async {
        let mut only = files.cleared();
        only.insert(file, row);
        let rows: Vec<RecordBatch> =
            executor.stream(&scan.with_files(only.chosen()).into_frame()?.plan).await?.try_collect().await?;
        let is_key = |name: &str| {
            on.iter()
                .flat_map(Expr::column_refs)
                .any(|column| column.name == name && reads_only(&column.clone().into(), TARGET))
        };
        let columns = rows
            .iter()
            .flat_map(|batch| batch.schema_ref().fields().iter().zip(batch.columns()))
            .filter(|(field, _)| is_key(field.name()));
        columns
            .map(|(field, values)| {
                Ok(format!(
                    "    {} : {}",
                    field.name(),
                    value_text(values, 0, &executor.env.spark)?.as_deref().unwrap_or("NULL")
                ))
            })
            .collect::<Result<Vec<_>>>()
    };
    Error::new(
        Class::DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE,
        "several rows of the source match one row of the table, so it is unclear which should change it",
    )
    .with_details(keys.await.unwrap_or_default().join("\n"))
    .with_help("keep one source row for each key, for example with row_number()")
}
