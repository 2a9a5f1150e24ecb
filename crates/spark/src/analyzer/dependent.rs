//! A join whose right side reads the left's columns, for the shapes that DataFusion cannot make a join of.
//!
//! The right side runs once, for all distinct values of those columns together. They are its *arguments*: each of its
//! steps passes them on, and groups, ranks and joins by them too. The result is then joined back by the arguments.

use std::sync::Arc;

use arrow::datatypes::FieldRef;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, NullEquality};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{
    Aggregate, Distinct, Expr, FetchType, Join, JoinType, LogicalPlan, LogicalPlanBuilder, Operator, Projection,
    SkipType, binary_expr, lit, out_ref_col, union, when,
};
use siltstone_log::arrow_types::{from_arrow_type, to_arrow_type};
use siltstone_rules::{Class, Error, Result};

use super::correlation::is_correlated;
use super::left_out::{keeps_rows, passing_on};
use super::order::{ranked, with_sort_keys};
use crate::errors::{Planned, unsupported_subquery};
use crate::expression::comparison::comparable;
use crate::expression::conditions::failing_where;
use crate::expression::{Builder, Typed};

/// The outer rows are computed three times or more, so each such join in a chain multiplies the plan.
const MOST_OUTER_STEPS: usize = 2000;

/// A plan that gives its rows for each of the arguments, and the columns that hold those.
pub(super) struct Applied {
    pub plan: LogicalPlan,
    pub arguments: Vec<Column>,
}

pub(super) struct Dependent<'a> {
    builder: Builder<'a>,
    /// The rows whose columns the right side reads.
    outer: &'a LogicalPlan,
    read: Vec<Typed>,
}

fn values(columns: &[Column]) -> impl Iterator<Item = Expr> {
    columns.iter().cloned().map(Expr::Column)
}

/// With one more column.
pub(super) fn extended(plan: LogicalPlan, kept: &[Column], value: Expr, name: &Column) -> Result<LogicalPlan> {
    let columns = values(kept).chain([value.alias(&name.name)]).collect();
    Projection::try_new(columns, Arc::new(plan)).map(LogicalPlan::Projection).planned()
}

/// The columns of the query around it that a plan reads.
pub(super) fn outer_columns(plan: &LogicalPlan) -> Result<Vec<(Column, FieldRef)>> {
    let mut read = Vec::new();
    let mut note = |expr: &Expr| {
        if let Expr::OuterReferenceColumn(field, column) = expr
            && !read.iter().any(|(known, _)| known == column)
        {
            read.push((column.clone(), field.clone()));
        }
        Ok(TreeNodeRecursion::Continue)
    };
    plan.apply(|step| step.apply_expressions(|expr| expr.apply(&mut note))).planned()?;
    Ok(read)
}

impl<'a> Dependent<'a> {
    pub fn new(outer: &'a LogicalPlan, right: &LogicalPlan, builder: Builder<'a>) -> Result<Self> {
        let read = outer_columns(right)?;
        let mut steps = 0..MOST_OUTER_STEPS;
        if !read.is_empty() && outer.exists(|_| Ok(steps.next().is_none())).planned()? {
            return Err(Error::new(
                Class::FAILED_TO_PARSE_TOO_COMPLEX,
                "too many correlated subqueries follow each other",
            )
            .with_help("put several in one SELECT, or write the rows to a table on the way"));
        }
        if !read.iter().all(|(column, _)| outer.schema().has_column(column)) {
            return Err(unsupported_subquery("that reads a column which is not grouped by"));
        }
        let read =
            read.into_iter().map(|(column, field)| Ok(Typed::new(column.into(), from_arrow_type(field.data_type())?)));
        Ok(Self { builder, outer, read: read.collect::<Result<_>>()? })
    }

    fn fresh(&self, hint: &str) -> Column {
        Column::from_name(self.builder.fresh_name(hint))
    }

    /// The left's rows, each with its rows of the right or else with NULL, and a column that is NULL in that case.
    pub fn join(&self, left: LogicalPlan, right: Applied) -> Result<(LogicalPlan, Column)> {
        let (all, is_matched) = self.for_all_arguments(right)?;
        let is_known = self.fresh("known");
        let right = extended(all.plan.clone(), &all.plan.schema().columns(), lit(true), &is_known)?;
        let (mut left, mut keys) = (left, Vec::new());
        for value in &self.read {
            let (key, columns) = (self.fresh("key"), left.schema().columns());
            left = extended(left, &columns, comparable(value.clone()).expr, &key)?;
            keys.push(key);
        }
        // The left side runs more than once, and without an order a LIMIT may pick other rows each time.
        let message = "a subquery reads rows that differ each time they are computed; write them to a table first";
        let is_unknown = Expr::Column(is_known).is_null();
        let guard =
            failing_where(is_unknown, Typed::condition(lit(true), false), Class::SILTSTONE_UNSUPPORTED, message);
        let joined = LogicalPlanBuilder::from(left_join(left, keys, right, all.arguments)?).filter(guard.expr);
        Ok((joined.and_then(LogicalPlanBuilder::build).planned()?, is_matched))
    }

    /// With a row of NULL for the arguments that have none, and a column that is NULL only there.
    fn for_all_arguments(&self, rows: Applied) -> Result<(Applied, Column)> {
        let (all, is_matched) = (self.arguments()?, self.fresh("matched"));
        let marked = extended(rows.plan.clone(), &rows.plan.schema().columns(), lit(true), &is_matched)?;
        Ok((Applied { plan: left_join(all.plan, all.arguments.clone(), marked, rows.arguments)?, ..all }, is_matched))
    }

    /// Each distinct combination of the values that are read, under new names.
    fn arguments(&self) -> Result<Applied> {
        let arguments: Vec<_> = self.read.iter().map(|_| self.fresh("argument")).collect();
        let keys =
            self.read.iter().zip(&arguments).map(|(value, name)| comparable(value.clone()).expr.alias(&name.name));
        let plan = match arguments.is_empty() {
            true => LogicalPlanBuilder::empty(true).build(),
            false => {
                LogicalPlanBuilder::from(self.outer.clone()).project(keys).and_then(|keys| keys.distinct()?.build())
            }
        };
        Ok(Applied { plan: plan.planned()?, arguments })
    }

    #[recursive::recursive]
    pub fn apply(&self, plan: &LogicalPlan) -> Result<Applied> {
        if !is_correlated(plan) {
            let all = self.arguments()?;
            let plan = LogicalPlanBuilder::from(all.plan).cross_join(plan.clone()).and_then(LogicalPlanBuilder::build);
            return Ok(Applied { plan: plan.planned()?, ..all });
        }
        match (plan, plan.inputs().as_slice()) {
            (LogicalPlan::Join(join), _) => self.apply_join(join),
            (LogicalPlan::Union(_), [first, rest @ ..]) => {
                let side = |side: &LogicalPlan| {
                    let Applied { plan, arguments } = self.apply(side)?;
                    let columns = side.schema().columns().into_iter().chain(arguments).map(Expr::Column).collect();
                    Projection::try_new(columns, Arc::new(plan)).map(LogicalPlan::Projection).planned()
                };
                let all = rest.iter().try_fold(side(first)?, |all, next| union(all, side(next)?).planned())?;
                Ok(Applied { arguments: all.schema().columns().split_off(first.schema().fields().len()), plan: all })
            }
            (LogicalPlan::Limit(limit), [input]) => {
                let (Ok(SkipType::Literal(skip)), Ok(FetchType::Literal(fetch))) =
                    (limit.get_skip_type(), limit.get_fetch_type())
                else {
                    return Err(Error::internal("a limit is no number"));
                };
                let (input, order) = with_sort_keys(input).planned()?.unwrap_or_else(|| ((*input).clone(), Vec::new()));
                let Applied { plan, arguments } = self.apply(&input)?;
                let (plan, place) = ranked(plan, values(&arguments).collect(), order, self.builder)?;
                let last = fetch.map_or(u64::MAX, |fetch| skip.saturating_add(fetch) as u64);
                let kept = LogicalPlanBuilder::from(plan)
                    .filter(place.clone().gt(lit(skip as u64)).and(place.lt_eq(lit(last))));
                Ok(Applied { plan: kept.and_then(LogicalPlanBuilder::build).planned()?, arguments })
            }
            (LogicalPlan::Aggregate(step), [input]) => self.apply_aggregate(step, self.apply(input)?),
            (LogicalPlan::Distinct(Distinct::All(_)), [input]) => {
                let Applied { plan, arguments } = self.apply(input)?;
                let columns = input.schema().columns().into_iter().chain(arguments.clone()).map(Expr::Column);
                let plan = LogicalPlanBuilder::from(plan).project(columns).and_then(|rows| rows.distinct()?.build());
                Ok(Applied { plan: plan.planned()?, arguments })
            }
            (LogicalPlan::SubqueryAlias(step), [input]) => {
                let Applied { plan: input, arguments } = self.apply(input)?;
                let arguments = arguments.iter().map(|column| column.with_relation(step.alias.clone())).collect();
                Ok(Applied { plan: passing_on(plan, input, &[]).planned()?, arguments })
            }
            (_, [input]) if keeps_rows(plan) => {
                let Applied { plan: input, arguments } = self.apply(input)?;
                let step = plan.clone().map_expressions(|expr| self.reading(expr, &arguments).map(Transformed::yes));
                Ok(Applied {
                    plan: step.and_then(|step| passing_on(&step.data, input, &arguments)).planned()?,
                    arguments,
                })
            }
            _ => Err(unsupported_subquery("that reads the outer query in this place")),
        }
    }

    /// The expression over the arguments instead of the outer query. Its windows are partitioned by them too.
    fn reading(&self, expr: Expr, arguments: &[Column]) -> EngineResult<Expr> {
        let replaced = expr.transform_up(|expr| match expr {
            Expr::OuterReferenceColumn(_, ref column)
                if let Some(at) = self.read.iter().position(|read| read.expr.try_as_col() == Some(column)) =>
            {
                Ok(Transformed::yes(arguments[at].clone().into()))
            }
            Expr::WindowFunction(mut call) => {
                call.params.partition_by.extend(values(arguments));
                Ok(Transformed::yes(Expr::WindowFunction(call)))
            }
            other => Ok(Transformed::no(other)),
        });
        Ok(replaced?.data)
    }

    fn apply_aggregate(&self, step: &Aggregate, mut input: Applied) -> Result<Applied> {
        let mut is_matched = None;
        if step.group_expr.is_empty() {
            let (all, marker) = self.for_all_arguments(input)?;
            (input, is_matched) = (all, Some(Expr::Column(marker).is_not_null()));
        }
        let of_matches = |expr: Expr| match expr {
            Expr::AggregateFunction(mut call) => {
                let conditions = is_matched.clone().into_iter().chain(call.params.filter.map(|filter| *filter));
                call.params.filter = conjunction(conditions).map(Box::new);
                Ok(Transformed::yes(Expr::AggregateFunction(call)))
            }
            other => Ok(Transformed::no(other)),
        };
        let all = |exprs: &[Expr]| {
            let one = |expr: &Expr| Ok(self.reading(expr.clone(), &input.arguments)?.transform_up(of_matches)?.data);
            exprs.iter().map(one).collect::<EngineResult<Vec<_>>>().planned()
        };
        let (keys, calls) =
            (all(&step.group_expr)?.into_iter().chain(values(&input.arguments)).collect(), all(&step.aggr_expr)?);
        Ok(Applied {
            plan: LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(input.plan), keys, calls).planned()?),
            ..input
        })
    }

    fn apply_join(&self, join: &Join) -> Result<Applied> {
        let left = self.apply(&join.left)?;
        let needs_both = is_correlated(&join.right) || matches!(join.join_type, JoinType::Right | JoinType::Full);
        let right = match needs_both {
            true => self.apply(&join.right)?,
            false => Applied { plan: (*join.right).clone(), arguments: Vec::new() },
        };
        let same = values(&left.arguments).zip(values(&right.arguments));
        let same = same.map(|(left, right)| binary_expr(left, Operator::IsNotDistinctFrom, right));
        let own = join.filter.clone().map(|filter| self.reading(filter, &left.arguments)).transpose().planned()?;
        let step = LogicalPlan::Join(Join { filter: conjunction(own.into_iter().chain(same)), ..join.clone() });
        let mut plan = step.with_new_exprs(step.expressions(), vec![left.plan, right.plan]).planned()?;
        let arguments = match join.join_type {
            JoinType::Right => right.arguments,
            JoinType::Full => {
                let mut either = Vec::new();
                for (left, right) in values(&left.arguments).zip(values(&right.arguments)) {
                    let (name, columns) = (self.fresh("argument"), plan.schema().columns());
                    let value = when(left.clone().is_null(), right).otherwise(left).planned()?;
                    plan = extended(plan, &columns, value, &name)?;
                    either.push(name);
                }
                either
            }
            _ => left.arguments,
        };
        Ok(Applied { plan, arguments })
    }
}

/// NULL matches NULL.
fn left_join(left: LogicalPlan, ours: Vec<Column>, right: LogicalPlan, theirs: Vec<Column>) -> Result<LogicalPlan> {
    let always = ours.is_empty().then(|| lit(true));
    let joined = LogicalPlanBuilder::from(left).join_detailed(
        right,
        JoinType::Left,
        (ours, theirs),
        always,
        NullEquality::NullEqualsNull,
    );
    joined.and_then(LogicalPlanBuilder::build).planned()
}

/// An expression over both sides of a join as the right side sees it: the columns that it lacks are outer ones.
pub(super) fn seen_from(right: &LogicalPlan, expr: Expr, builder: Builder) -> Result<Expr> {
    let seen = expr.transform_up(|expr| match (&expr, builder.type_of_input(&expr)) {
        (Expr::Column(column), Some(kind)) if !right.schema().has_column(column) => {
            Ok(Transformed::yes(out_ref_col(to_arrow_type(&kind), column.clone())))
        }
        _ => Ok(Transformed::no(expr)),
    });
    Ok(seen.planned()?.data)
}
