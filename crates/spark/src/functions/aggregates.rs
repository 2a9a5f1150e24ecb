//! Aggregate functions. Each becomes one or more of DataFusion's aggregates, and an expression over their results.

use std::sync::Arc;

use datafusion::functions_aggregate::{array_agg, bit_and_or_xor, bool_and_or, count, min_max};
use datafusion::functions_window::nth_value;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{AggregateUDF, Expr, expr_fn};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Boolean, Double, Integer, Long};
use siltstone_rules::{Class, Error, Result};

use super::fold::{Fold, Keep};
use super::{Call, Function, MANY};
use crate::expression::comparison::{comparable, ensure_orderable};
use crate::expression::{Builder, Typed, conditions};
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    let of_one = |name| Function::named(name).arguments(1..=1);
    let picked = |name| Function::named(name).arguments(1..=2);
    vec![
        Function::named("count").arguments(1..=MANY).returns(Long).aggregate(|all, call| all.count_rows(call)),
        of_one("count_if").returns(Long).aggregate(|all, call| {
            all.only_where(call.builder.boolean(call.get(0), call.name)?.expr).count(call.get(0))
        }),
        of_one("min").aggregate(|all, call| all.extreme(call.get(0), call.name)),
        of_one("max").aggregate(|all, call| all.extreme(call.get(0), call.name)),
        Function::named("min_by").arguments(2..=3).aggregate(|all, call| by_other_value(all, call, Keep::LeastKeys)),
        Function::named("max_by").arguments(2..=3).aggregate(|all, call| by_other_value(all, call, Keep::GreatestKeys)),
        picked("first")
            .alias("first_value")
            .over_window(nth_value::first_value_udwf)
            .aggregate(|all, call| by_position(all, call, Keep::First)),
        picked("last")
            .alias("last_value")
            .over_window(nth_value::last_value_udwf)
            .aggregate(|all, call| by_position(all, call, Keep::Last)),
        picked("any_value").aggregate(|all, call| by_position(all, call, Keep::First)),
        of_one("collect_list").alias("array_agg").aggregate(collected),
        of_one("collect_set").aggregate(|all, call| collected(Aggregation { distinct: true, ..all }, call)),
        of_one("bool_and")
            .alias("every")
            .returns(Boolean)
            .aggregate(|all, call| all.logical(bool_and_or::bool_and_udaf(), call)),
        of_one("bool_or")
            .alias("any")
            .alias("some")
            .returns(Boolean)
            .aggregate(|all, call| all.logical(bool_and_or::bool_or_udaf(), call)),
        of_one("bit_and").aggregate(|all, call| all.bitwise(bit_and_or_xor::bit_and_udaf(), call)),
        of_one("bit_or").aggregate(|all, call| all.bitwise(bit_and_or_xor::bit_or_udaf(), call)),
        of_one("bit_xor").aggregate(|all, call| all.bitwise(bit_and_or_xor::bit_xor_udaf(), call)),
    ]
}

/// Computes one of DataFusion's aggregates over a group or a window, and gives the column that holds its result.
pub(crate) type Lift<'a> = &'a dyn Fn(AggregateFunction, &DataType) -> Result<Expr>;

/// Which of a group's values a call aggregates.
pub(crate) struct Aggregation<'a> {
    pub builder: Builder<'a>,
    pub lift: Lift<'a>,
    pub distinct: bool,
    pub ignores_nulls: bool,
    pub is_over_window: bool,
    pub filter: Option<Expr>,
    /// What WITHIN GROUP says. A function that follows it takes it out, and any other refuses it.
    pub order: Vec<OrderKey>,
}

pub(crate) struct OrderKey {
    pub value: Typed,
    pub is_descending: bool,
    pub nulls_first: bool,
}

pub(super) fn out_of_range(message: String) -> Error {
    Error::new(Class::DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE, message)
}

/// With a count, it gives an array of so many values.
fn by_other_value(all: Aggregation, call: Call, keep: fn(usize) -> Keep) -> Result<Typed> {
    const MOST_VALUES: i64 = 100_000;
    ensure_orderable(&call.type_of(1), call.name)?;
    let pair = Typed::structure(vec![("order".to_owned(), call.get(1)), ("value".to_owned(), call.get(0))])?;
    let all = Aggregation { distinct: false, ..all }.where_present(&call.get(1));
    if call.count() == 2 {
        return all.one(keep(1), pair)?.field("value");
    }
    let call = call.cast_one(2, &Integer)?;
    let count = Some(call.required_constant(2)?.int()).filter(|count| (1..=MOST_VALUES).contains(count));
    let count = count.ok_or_else(|| out_of_range(format!("{} gives from 1 to {MOST_VALUES} values", call.name)))?;
    let pairs = all.keep(keep(count as usize), pair)?;
    let has_any = conditions::is_not_null(call.apply("get", vec![pairs.clone(), Typed::integer(0)])?);
    call.builder.choose(vec![(has_any, super::field_of_each(pairs, "value")?)], None)
}

fn by_position(all: Aggregation, call: Call, keep: Keep) -> Result<Typed> {
    let ignores_nulls = all.ignores_nulls || (call.count() == 2 && call.constant(1)?.is_true());
    if ignores_nulls { all.where_present(&call.get(0)) } else { all }.one(keep, call.get(0))
}

fn collected(all: Aggregation, call: Call) -> Result<Typed> {
    if all.distinct {
        ensure_orderable(&call.type_of(0), call.name)?;
    }
    let keep = if all.distinct { Keep::Distinct } else { Keep::All };
    let list = Aggregation { distinct: false, ..all }.where_present(&call.get(0)).keep(keep, call.get(0))?;
    // A correlated subquery gives NULL where no row matches.
    let none = Typed::literal(Value::List(Vec::new()), list.data_type.clone())?;
    call.apply("coalesce", vec![list, none])
}

/// The aggregate that gives the size of what the named one collects, without the array.
pub(crate) fn size_of_collected(name: &str) -> Option<Function> {
    let of_one = Function::named("size").arguments(1..=1);
    match name {
        "collect_set" => Some(of_one.aggregate(size_of_set)),
        "collect_list" | "array_agg" => Some(of_one.aggregate(|all, call| {
            Ok(all.count(call.get(0))?.converted(&Integer, call.context())?.nullable_if(false))
        })),
        _ => None,
    }
}

fn size_of_set(all: Aggregation, call: Call) -> Result<Typed> {
    ensure_orderable(&call.type_of(0), call.name)?;
    let fold = Fold { keep: Keep::DistinctCount, element: call.type_of(0), is_filtered: false };
    let counts =
        all.where_present(&call.get(0)).compute(fold.function(), vec![call.get(0)], DataType::array(Integer))?;
    let count = call.apply("get", vec![counts, Typed::integer(0)])?;
    call.apply("coalesce", vec![count, Typed::integer(0)])
}

impl Aggregation<'_> {
    fn only_where(self, condition: Expr) -> Self {
        Self { filter: Some(self.filter.into_iter().fold(condition, Expr::and)), ..self }
    }

    pub(super) fn where_present(self, value: &Typed) -> Self {
        self.only_where(conditions::is_not_null(value.clone()).expr)
    }

    pub(super) fn compute(
        &self,
        function: Arc<AggregateUDF>,
        arguments: Vec<Typed>,
        result: DataType,
    ) -> Result<Typed> {
        if !self.order.is_empty() {
            return Err(Error::new(Class::INVALID_SQL_SYNTAX, "this aggregate takes no WITHIN GROUP"));
        }
        let arguments =
            arguments.into_iter().map(|value| if self.distinct { comparable(value) } else { value }.expr).collect();
        let call = AggregateFunction::new_udf(
            function,
            arguments,
            self.distinct,
            self.filter.clone().map(Box::new),
            Vec::new(),
            None,
        );
        Ok(Typed::new((self.lift)(call, &result)?, result))
    }

    pub(super) fn real(&self, function: Arc<AggregateUDF>, call: Call) -> Result<Typed> {
        self.compute(function, call.cast(&[Double])?.arguments, Double)
    }

    /// The key of WITHIN GROUP, for a function that takes one at most.
    pub(super) fn take_only_key(&mut self, name: &str) -> Result<Option<OrderKey>> {
        match self.order.len() {
            2.. => {
                let message = format!("WITHIN GROUP of {name} takes one key");
                Err(Error::new(Class::INVALID_WITHIN_GROUP_EXPRESSION__WRONG_NUM_ORDERINGS, message))
            }
            1 if self.distinct => {
                let message = format!("{name} takes DISTINCT or WITHIN GROUP, and not both");
                Err(Error::new(Class::INVALID_WITHIN_GROUP_EXPRESSION__DISTINCT_UNSUPPORTED, message))
            }
            _ => Ok(self.order.pop()),
        }
    }

    /// The values as an array, in no order. It may be NULL, and may hold NULL for rows that do not count.
    pub(super) fn gather(&self, value: Typed) -> Result<Typed> {
        let list = DataType::array(value.data_type.clone());
        let gathered = self.compute(array_agg::array_agg_udaf(), vec![value], list.clone())?;
        // DataFusion has another name for the items.
        Ok(self.builder.input(Typed::new(expr_fn::cast(gathered.expr, to_arrow_type(&list)), list)))
    }

    /// The rows in which no argument is NULL.
    pub(super) fn count_rows(self, call: Call) -> Result<Typed> {
        if call.count() == 1 {
            return self.count(call.get(0));
        }
        let fields = call.arguments.iter().enumerate().map(|(at, value)| (at.to_string(), value.clone())).collect();
        call.arguments.iter().fold(self, Self::where_present).count(Typed::structure(fields)?)
    }

    fn bitwise(&self, function: Arc<AggregateUDF>, call: Call) -> Result<Typed> {
        match call.type_of(0) {
            kind if kind.is_integral() => self.compute(function, call.arguments, kind),
            DataType::Null => self.bitwise(function, call.cast(&[Integer])?),
            _ => Err(call.unexpected(0, "an integer")),
        }
    }

    fn logical(&self, function: Arc<AggregateUDF>, call: Call) -> Result<Typed> {
        self.compute(function, vec![self.builder.boolean(call.get(0), call.name)?], Boolean)
    }

    pub(super) fn count(&self, value: Typed) -> Result<Typed> {
        Ok(self.compute(count::count_udaf(), vec![value], Long)?.nullable_if(false))
    }

    pub(super) fn keep(&self, keep: Keep, value: Typed) -> Result<Typed> {
        let list = DataType::array(value.data_type.clone());
        Ok(self
            .compute(Fold { keep, element: value.data_type.clone(), is_filtered: false }.function(), vec![value], list)?
            .nullable_if(false))
    }

    pub(super) fn one(self, keep: Keep, value: Typed) -> Result<Typed> {
        let all = Self { distinct: false, ..self };
        super::apply(all.builder, "get", vec![all.keep(keep, value)?, Typed::integer(0)])
    }

    fn extreme(self, value: Typed, name: &str) -> Result<Typed> {
        let kind = value.data_type.clone();
        ensure_orderable(&kind, name)?;
        if kind.is_floating() || kind.is_nested() || kind == DataType::Null {
            return self.where_present(&value).one(if name == "min" { Keep::Least } else { Keep::Greatest }, value);
        }
        self.compute(if name == "min" { min_max::min_udaf() } else { min_max::max_udaf() }, vec![value], kind)
    }
}
