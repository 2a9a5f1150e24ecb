//! Each kind of relation, and in full those that SQL has too.

use std::collections::VecDeque;

use futures::future::BoxFuture;
use futures::{FutureExt, TryStreamExt};
use siltstone_plan::{Call, Expression, JoinCondition, JoinKind, Relation, Reshape, SetOperator, Step};
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::Context;

use super::{Translator, plan_id};
use crate::errors::{invalid, required, unsupported};
use crate::proto;
use crate::proto::join::JoinType;
use crate::proto::relation::RelType;
use crate::proto::set_operation::SetOpType;
use crate::show::Cells;

impl Translator<'_> {
    /// Each kind has a future of its own, so that a long chain takes little stack.
    pub(super) fn step<'b>(&'b mut self, given: &'b proto::Relation) -> BoxFuture<'b, Result<Relation>> {
        let refuse = |what: &str| std::future::ready(Err(unsupported(what))).boxed();
        let Some(kind) = &given.rel_type else { return refuse("a relation that is newer than this server") };
        match kind {
            RelType::Read(read) => self.read(given, read).boxed(),
            RelType::Sql(sql) => self.sql(given, sql).boxed(),
            RelType::Extension(packed) => self.delta(packed).boxed(),
            RelType::LocalRelation(rows) => std::future::ready(self.local_rows(rows)).boxed(),
            RelType::ChunkedCachedLocalRelation(rows) => std::future::ready(self.uploaded_rows(rows)).boxed(),
            RelType::CachedRemoteRelation(rows) => std::future::ready(self.checkpointed_rows(rows)).boxed(),
            RelType::Range(range) => {
                let numbers =
                    [range.start(), range.end, range.step].into_iter().chain(range.num_partitions.map(i64::from));
                std::future::ready(Ok(table_function("range", numbers.map(Expression::integer).collect()))).boxed()
            }
            RelType::UnresolvedTableValuedFunction(call) => std::future::ready(
                self.expressions(&call.arguments).map(|all| table_function(&call.function_name, all)),
            )
            .boxed(),
            RelType::WithRelations(with) => self.with_references(given, with).boxed(),
            RelType::Project(project) => self.project(project).boxed(),
            RelType::Filter(it) => {
                self.over(&it.input, |own, input| Ok(input.filter(own.operand(it.condition.as_ref())?)))
            }
            RelType::Limit(it) => {
                self.over(&it.input, |_, input| Ok(Step::Limit { input, limit: count(it.limit), offset: None }.into()))
            }
            RelType::Offset(it) => {
                self.over(&it.input, |_, input| Ok(Step::Limit { input, limit: None, offset: count(it.offset) }.into()))
            }
            RelType::SubqueryAlias(it) => self.over(&it.input, |_, input| Ok(input.alias(&it.alias))),
            RelType::ToDf(it) => {
                self.over(&it.input, |_, input| Ok(Step::NameColumns(input, it.column_names.clone()).into()))
            }
            RelType::Drop(it) => self.over(&it.input, |own, input| {
                let input = match it.columns.is_empty() {
                    true => input,
                    false => input.reshape(Reshape::DropColumns(own.expressions(&it.columns)?)),
                };
                Ok(if it.column_names.is_empty() { input } else { Step::Drop(input, it.column_names.clone()).into() })
            }),
            RelType::WithColumnsRenamed(it) => self.over(&it.input, |_, input| {
                let rename = |input, pair: &proto::with_columns_renamed::Rename| {
                    Step::Rename { input, from: pair.col_name.clone(), to: pair.new_col_name.clone() }.into()
                };
                Ok(it.renames.iter().fold(input, rename))
            }),
            RelType::Hint(it) => self.over(&it.input, |_, input| Ok(input)),
            RelType::WithWatermark(it) => {
                self.over(&it.input, |_, input| Ok(input.reshape(super::streams::watermark(it)?)))
            }
            RelType::Join(join) => self.join(join).boxed(),
            RelType::LateralJoin(join) => self.lateral_join(join).boxed(),
            RelType::SetOp(operation) => self.set_operation(operation).boxed(),

            RelType::Aggregate(aggregate) => self.aggregate(plan_id(given), aggregate).boxed(),
            RelType::Crosstab(crosstab) => self.crosstab(plan_id(given), crosstab).boxed(),
            RelType::Transpose(transpose) => self.transpose(given, transpose).boxed(),
            RelType::Tail(tail) => self.tail(tail).boxed(),
            RelType::ShowString(it) => self
                .shown(&it.input, it.num_rows, it.truncate, if it.vertical { Cells::records } else { Cells::table })
                .boxed(),
            RelType::HtmlString(it) => self.shown(&it.input, it.num_rows, it.truncate, Cells::html).boxed(),
            RelType::CollectMetrics(metrics) => self.observe(given, metrics).boxed(),
            RelType::MapPartitions(map) => self.map_partitions(map).boxed(),
            RelType::GroupMap(map) if map.state_schema.is_none() && map.transform_with_state_info.is_none() => {
                self.map_groups(vec![(&map.input, &map.grouping_expressions)], map.func.as_ref()).boxed()
            }
            RelType::CoGroupMap(map) => {
                let sides = vec![
                    (&map.input, &*map.input_grouping_expressions),
                    (&map.other, &*map.other_grouping_expressions),
                ];
                self.map_groups(sides, map.func.as_ref()).boxed()
            }

            RelType::GroupMap(_) | RelType::ApplyInPandasWithState(_) => {
                refuse("applyInPandasWithState() and transformWithState()")
            }
            RelType::Parse(_) => refuse("reading JSON or CSV from a DataFrame; use from_json or from_csv"),
            RelType::CommonInlineUserDefinedTableFunction(_) => refuse("Python table functions; use mapInPandas"),
            RelType::CommonInlineUserDefinedDataSource(_) => refuse("Python data sources"),
            RelType::AsOfJoin(_) => refuse("as-of joins"),
            RelType::NearestByJoin(_) => refuse("nearestByJoin()"),

            RelType::RelationChanges(_) => refuse("read.changes(); use the option readChangeFeed"),
            RelType::CachedLocalRelation(_) => refuse("large DataFrames from clients before PySpark 4.1"),
            RelType::MlRelation(_) => refuse("Spark ML"),
            RelType::Catalog(call) => match crate::catalog::created_table(call) {
                Some(name) => async move { Ok(self.held(&self.session.engine.table(name).await?)) }.boxed(),
                None => refuse("the result of a call on spark.catalog as a DataFrame"),
            },
            other => self.reshape_or_statistic(other),
        }
    }

    /// A step over one input.
    pub(super) fn over<'b>(
        &'b mut self,
        input: &'b Option<Box<proto::Relation>>,
        step: impl FnOnce(&mut Self, Relation) -> Result<Relation> + Send + 'b,
    ) -> BoxFuture<'b, Result<Relation>> {
        async move {
            let input = self.input(input).await?;
            step(self, input)
        }
        .boxed()
    }

    async fn project(&mut self, given: &proto::Project) -> Result<Relation> {
        let input = if given.input.is_some() { self.input(&given.input).await? } else { Step::OneRow.into() };
        Ok(input.select(self.expressions(&given.expressions)?))
    }

    /// Subqueries, or the DataFrames that an SQL query names.
    async fn with_references(&mut self, whole: &proto::Relation, given: &proto::WithRelations) -> Result<Relation> {
        let mut named = Vec::new();
        for reference in &given.references {
            let plan = self.relation(reference).await?;
            if let Some(RelType::SubqueryAlias(alias)) = &reference.rel_type {
                named.push((alias.alias.clone(), plan.clone()));
            }
            self.references.extend(plan_id(reference).map(|id| (id, plan)));
        }
        let root = required(given.root.as_deref(), "a relation's input")?;
        match &root.rel_type {
            Some(RelType::Sql(sql)) => {
                let (plan, session, supplies) =
                    (Step::With(named, self.query(sql)?).into(), self.session, self.supplies.clone());
                self.pinned(whole, session.engine.query(&plan, &supplies)).await
            }
            _ => self.relation(root).await,
        }
    }

    async fn join(&mut self, given: &proto::Join) -> Result<Relation> {
        let (left, right) = (self.input(&given.left).await?, self.input(&given.right).await?);
        let on = match given.using_columns.is_empty() {
            true => self.join_condition(given.join_condition.as_ref())?,
            false => JoinCondition::Using(given.using_columns.clone()),
        };
        Ok(Step::Join { left, right, kind: join_kind(given.join_type())?, on }.into())
    }

    async fn lateral_join(&mut self, given: &proto::LateralJoin) -> Result<Relation> {
        let (left, right) = (self.input(&given.left).await?, self.input(&given.right).await?);
        let on = self.join_condition(given.join_condition.as_ref())?;
        Ok(Step::LateralJoin { left, right, kind: join_kind(given.join_type())?, on }.into())
    }

    fn join_condition(&mut self, given: Option<&proto::Expression>) -> Result<JoinCondition> {
        given.map_or(Ok(JoinCondition::Always), |condition| self.expression(condition).map(JoinCondition::On))
    }

    async fn set_operation(&mut self, given: &proto::SetOperation) -> Result<Relation> {
        let (left, right) = (self.input(&given.left_input).await?, self.input(&given.right_input).await?);
        let operator = match given.set_op_type() {
            SetOpType::Union if given.by_name() && given.is_all() => {
                return Ok(Step::UnionByName { left, right, fills_missing: given.allow_missing_columns() }.into());
            }
            _ if given.by_name() => return Err(unsupported("matching by name in other set operations than UNION ALL")),
            SetOpType::Union => SetOperator::Union,
            SetOpType::Intersect => SetOperator::Intersect,
            SetOpType::Except => SetOperator::Except,
            SetOpType::Unspecified => return Err(invalid("a set operation has no kind")),
        };
        Ok(Step::SetOperation { left, right, operator, keeps_duplicates: given.is_all() }.into())
    }

    async fn tail(&mut self, given: &proto::Tail) -> Result<Relation> {
        let wanted = usize::try_from(given.limit).map_err(|_| {
            Error::new(Class::INVALID_LIMIT_LIKE_EXPRESSION, format!("{} is not a number of rows", given.limit))
        })?;
        let input = self.input(&given.input).await?;
        let rows = self.analyzed(&input).await?;
        let (mut batches, mut kept, mut count) = (rows.stream().await?, VecDeque::new(), 0);
        while let Some(batch) = batches.try_next().await? {
            count += batch.num_rows();
            kept.push_back(batch);
            while let Some(first) = kept.pop_front_if(|_| count > wanted) {
                let excess = first.num_rows().min(count - wanted);
                count -= excess;
                if excess < first.num_rows() {
                    kept.push_front(first.slice(excess, first.num_rows() - excess));
                }
            }
        }
        Ok(self.held(&self.session.engine.from_batches_as(rows.schema().clone(), kept.into())?))
    }

    async fn shown(
        &mut self,
        input: &Option<Box<proto::Relation>>,
        count: i32,
        truncate: i32,
        layout: fn(&Cells) -> String,
    ) -> Result<Relation> {
        let (input, zone) = (self.input(input).await?, Context::new(&self.session.engine.settings())?.zone());
        let cells = Cells::of(&self.analyzed(&input).await?, count, truncate, zone).await?;
        Ok(super::single_value("show_string", Expression::string(layout(&cells))))
    }
}

fn count(rows: i32) -> Option<Box<Expression>> {
    Some(Box::new(Expression::integer(rows.into())))
}

fn table_function(name: &str, arguments: Vec<Expression>) -> Relation {
    Step::Function(Box::new(Call::new(name, arguments))).into()
}

fn join_kind(given: JoinType) -> Result<JoinKind> {
    Ok(match given {
        JoinType::Inner | JoinType::Cross => JoinKind::Inner,
        JoinType::FullOuter => JoinKind::Full,
        JoinType::LeftOuter => JoinKind::Left,
        JoinType::RightOuter => JoinKind::Right,
        JoinType::LeftAnti => JoinKind::Anti,
        JoinType::LeftSemi => JoinKind::Semi,
        JoinType::Unspecified => return Err(invalid("a join has no kind")),
    })
}
