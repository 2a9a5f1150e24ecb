//! The steps that the engine carries out around a plan: caches, observations and Python functions over batches.

use std::sync::Arc;

use siltstone::{DataFrame, Kept, Mapped};
use siltstone_plan::{
    Call, Expression, FrameBound, KeySets, Over, Relation, Reshape, SetOperator, SortKey, Step, Window, WindowFrame,
};
use siltstone_rules::{DataType, Result};
use siltstone_spark::Extent;

use super::literals::constant;
use super::{Translator, code_of, plan_id};
use crate::errors::{invalid, locked, required};
use crate::proto;
use crate::proto::execute_plan_response::ObservedMetrics;

/// The metrics are computed after the action, from the rows that it was given.
pub(super) struct Observation {
    name: String,
    plan_id: i64,
    rows: Kept,
    metrics: DataFrame,
}

type Grouped<'a> = (&'a Option<Box<proto::Relation>>, &'a [proto::Expression]);

impl Translator<'_> {
    /// The plan, with its rows kept whenever the DataFrame of this id is cached.
    pub(super) fn through_cache(&mut self, id: i64, plan: Relation) -> Relation {
        let cache = locked(&self.session.holdings).caches.find(id);
        cache.into_iter().fold(plan, |plan, cache| self.supplies.through(plan, cache))
    }

    /// The rows as they are when they are first computed.
    pub async fn checkpoint(&mut self, given: &proto::Relation) -> Result<DataFrame> {
        let (input, rows) = (self.relation(given).await?, Kept::default());
        rows.freeze();
        let plan = self.supplies.through(input, Arc::new(rows));
        self.analyzed(&plan).await?.without_lineage().await
    }

    pub(super) async fn observe(
        &mut self,
        given: &proto::Relation,
        observe: &proto::CollectMetrics,
    ) -> Result<Relation> {
        let input = self.input(&observe.input).await?;
        let Some(earlier) = &self.observations else { return Ok(input) };
        if earlier.iter().any(|other| other.name == observe.name) {
            return Ok(input);
        }
        let rows = Kept::default();
        let plan = self.supplies.through(input, Arc::new(rows.clone()));
        let aggregates = self.expressions(&observe.metrics)?;
        let metrics = plan.clone().reshape(Reshape::Aggregate { keys: Vec::new(), sets: KeySets::Whole, aggregates });
        let (name, plan_id, metrics) =
            (observe.name.clone(), plan_id(given).unwrap_or(0), self.analyzed(&metrics).await?);
        self.observations.get_or_insert_default().push(Observation { name, plan_id, rows, metrics });
        Ok(plan)
    }

    pub async fn observed_metrics(self) -> Result<Vec<ObservedMetrics>> {
        let (observations, mut all) = (self.observations.unwrap_or_default(), Vec::new());
        observations.iter().for_each(|observation| observation.rows.freeze());
        for Observation { name, plan_id, metrics, .. } in observations {
            let (batches, columns) = (metrics.collect().await?, metrics.schema());
            let row = batches
                .iter()
                .filter(|batch| batch.num_rows() > 0)
                .flat_map(|batch| batch.columns())
                .zip(&columns.fields);
            let values = row.map(|(values, column)| constant(values, 0, &column.data_type)).collect::<Result<_>>()?;
            all.push(ObservedMetrics {
                name,
                plan_id,
                values,
                keys: columns.names().map(str::to_owned).collect(),
                ..Default::default()
            });
        }
        Ok(all)
    }

    pub(super) async fn map_partitions(&mut self, given: &proto::MapPartitions) -> Result<Relation> {
        let input = self.input(&given.input).await?;
        self.mapped(input, given.func.as_ref())
    }

    /// The function gets a group's number, a struct of its keys and a struct for each side, sorted by group.
    pub(super) async fn map_groups(
        &mut self,
        sides: Vec<Grouped<'_>>,
        function: Option<&proto::CommonInlineUserDefinedFunction>,
    ) -> Result<Relation> {
        let side_name = |side: usize| format!("side{side}");
        let mut branches = Vec::new();
        for (own, (input, keys)) in sides.iter().enumerate() {
            let (input, keys) = (self.input(input).await?, self.expressions(keys)?);
            let input = self.supplies.with_extent(input, Extent::WholeStream);
            let keys = keys.into_iter().enumerate().map(|(at, key)| key.alias(format!("_{at}"))).collect();
            let row = |side| if side == own { Expression::Row(vec![Expression::STAR]) } else { Expression::NULL };
            let first = [
                Expression::call("monotonically_increasing_id", Vec::new()).alias("place"),
                Expression::Row(keys).alias("key"),
            ];
            branches.push(input.select(
                first.into_iter().chain((0..sides.len()).map(|side| row(side).alias(side_name(side)))).collect(),
            ));
        }
        let union = |left, right| {
            Step::SetOperation { left, right, operator: SetOperator::Union, keeps_duplicates: true }.into()
        };
        let all = required(branches.into_iter().reduce(union), "a function's input")?;

        let ascending =
            |name: &str| SortKey { value: Expression::column([name]), is_ascending: true, nulls_first: true };
        let frame =
            Some(WindowFrame { counts_rows: true, start: FrameBound::Preceding(None), end: FrameBound::CurrentRow });
        let over =
            Some(Over::Window(Window { partition_by: Vec::new(), order_by: vec![ascending("key")], frame }.into()));
        let group = match sides.iter().all(|(_, keys)| keys.is_empty()) {
            true => Expression::integer(1),
            false => Expression::Call(Box::new(Call { over, ..Call::new("dense_rank", Vec::new()) })),
        };
        let numbered = all.select(vec![group.cast(DataType::Long).alias("group"), Expression::STAR]);
        let sorted = numbered.reshape(Reshape::Sort(vec![ascending("group"), ascending("place")]));
        let groups = self.supplies.with_extent(Step::Drop(sorted, vec!["place".to_owned()]).into(), Extent::EachBatch);
        self.mapped(groups, function)
    }

    fn mapped(
        &mut self,
        input: Relation,
        function: Option<&proto::CommonInlineUserDefinedFunction>,
    ) -> Result<Relation> {
        let (code, python) = (code_of(required(function, "the function")?)?, self.session.python.clone());
        let columns =
            code.result.as_struct().cloned().ok_or_else(|| invalid(format!("{} must give a struct", code.name)))?;
        let step = Mapped::new(columns.as_nullable(), move |columns, rows| {
            python.clone().map(code.clone(), columns.clone(), rows)
        });
        Ok(self.supplies.through(input, Arc::new(step)))
    }
}
