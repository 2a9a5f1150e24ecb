//! A function over a frame whose ends each row computes for itself.
//!
//! DataFusion's RANGE adds a fixed distance to the sort key, and a day of local time is none: it has 23 to 25 hours.
//! The first three arguments are BIGINTs without NULL: the row's place in the order, and those where its frame starts
//! and ends.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{DataType as Arrow, FieldRef, Int64Type, Schema};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::functions_aggregate::all_default_aggregate_functions;
use datafusion::logical_expr::function::{AccumulatorArgs, PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::type_coercion::functions::fields_with_udf;
use datafusion::logical_expr::{
    Accumulator, PartitionEvaluator, Signature, Volatility, WindowFunctionDefinition, WindowUDF, WindowUDFImpl,
};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::Column;
use serde::{Deserialize, Serialize};

use super::fold::Fold;
use super::{framewise, positional};

const PLACES: usize = 3;
const NAME: &str = "bounded ";

/// The inner function. As JSON it is part of the name, by which a cluster makes the function again.
#[derive(Serialize, Deserialize)]
enum Inner {
    Fold(Fold),
    Aggregate(String),
    Picker(String),
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Bounded {
    inner: WindowFunctionDefinition,
    name: String,
    signature: Signature,
}

pub(crate) fn function(inner: WindowFunctionDefinition) -> Arc<WindowUDF> {
    let described = match &inner {
        WindowFunctionDefinition::WindowUDF(picker) => Inner::Picker(picker.name().to_owned()),
        WindowFunctionDefinition::AggregateUDF(own) if let Ok(Some(fold)) = Fold::of(own) => Inner::Fold(fold),
        WindowFunctionDefinition::AggregateUDF(other) => Inner::Aggregate(other.name().to_owned()),
    };
    let name = NAME.to_owned() + &serde_json::to_string(&described).unwrap_or_default();
    Arc::new(Bounded { inner, name, signature: Signature::user_defined(Volatility::Immutable) }.into())
}

/// One of these functions, by its name in a plan.
pub(super) fn named(name: &str) -> Option<Arc<WindowUDF>> {
    Some(function(match serde_json::from_str(name.strip_prefix(NAME)?).ok()? {
        Inner::Fold(fold) => fold.function().into(),
        Inner::Picker(name) => positional::window_function(&name)?.into(),
        Inner::Aggregate(name) => framewise::aggregate_function(&name)
            .or_else(|| all_default_aggregate_functions().into_iter().find(|it| it.name() == name))?
            .into(),
    }))
}

fn after_places<T>(all: &[T]) -> &[T] {
    all.get(PLACES..).unwrap_or_default()
}

impl WindowUDFImpl for Bounded {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, types: &[Arrow]) -> Result<Vec<Arrow>> {
        let field = |kind: &Arrow| Arc::new(arrow::datatypes::Field::new("", kind.clone(), true));
        let given: Vec<_> = after_places(types).iter().map(field).collect();
        let own = match &self.inner {
            WindowFunctionDefinition::AggregateUDF(inner) => fields_with_udf(&given, &**inner)?,
            WindowFunctionDefinition::WindowUDF(inner) => fields_with_udf(&given, &**inner)?,
        };
        Ok(std::iter::repeat_n(Arrow::Int64, PLACES).chain(own.iter().map(|it| it.data_type().clone())).collect())
    }

    fn field(&self, call: WindowUDFFieldArgs) -> Result<FieldRef> {
        let own = self.inner.return_field(after_places(call.input_fields()), call.name())?;
        Ok(Arc::new(own.as_ref().clone().with_name(call.name()).with_nullable(true)))
    }

    fn partition_evaluator(&self, call: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        let (exprs, fields) = (after_places(call.input_exprs()), after_places(call.input_fields()));
        let return_field = self.inner.return_field(fields, &self.name)?;
        let kind = return_field.data_type().clone();
        Ok(Box::new(match &self.inner {
            WindowFunctionDefinition::WindowUDF(picker) => {
                let inner =
                    picker.partition_evaluator_factory(PartitionEvaluatorArgs::new(exprs, fields, false, false))?;
                Frames { of_no_rows: ScalarValue::try_from(&kind)?, computation: Computation::Picking(inner) }
            }
            WindowFunctionDefinition::AggregateUDF(aggregate) => {
                let column =
                    |(at, field): (usize, &FieldRef)| Arc::new(Column::new(field.name(), at)) as Arc<dyn PhysicalExpr>;
                let inner = aggregate.create_sliding_accumulator(AccumulatorArgs {
                    return_field,
                    schema: &Schema::new(fields.to_vec()),
                    ignore_nulls: false,
                    order_bys: &[],
                    is_reversed: false,
                    name: aggregate.name(),
                    is_distinct: false,
                    exprs: &fields.iter().enumerate().map(column).collect::<Vec<_>>(),
                    expr_fields: fields,
                })?;
                Frames { of_no_rows: aggregate.default_value(&kind)?, computation: Computation::Sliding(inner, 0..0) }
            }
        }))
    }
}

#[derive(Debug)]
struct Frames {
    computation: Computation,
    of_no_rows: ScalarValue,
}

#[derive(Debug)]
enum Computation {
    Picking(Box<dyn PartitionEvaluator>),
    /// With the rows that it holds.
    Sliding(Box<dyn Accumulator>, Range<usize>),
}

impl PartitionEvaluator for Frames {
    fn evaluate_all(&mut self, arguments: &[ArrayRef], _: usize) -> Result<ArrayRef> {
        let [places, starts, ends] = [0, 1, 2].map(|at| arguments[at].as_primitive::<Int64Type>().values());
        let values = after_places(arguments);
        let rows = |from: usize, to: usize| values.iter().map(|all| all.slice(from, to - from)).collect::<Vec<_>>();
        let result = |frame: Range<usize>| match &mut self.computation {
            _ if frame.is_empty() => Ok(self.of_no_rows.clone()),
            Computation::Picking(picker) => picker.evaluate(values, &frame),
            Computation::Sliding(accumulator, held) => {
                accumulator.update_batch(&rows(held.end, frame.end))?;
                accumulator.retract_batch(&rows(held.start, frame.start))?;
                *held = frame;
                accumulator.evaluate()
            }
        };
        ScalarValue::iter_to_array(frames(places, starts, ends).map(result).collect::<Result<Vec<_>>>()?)
    }
}

/// As in Spark, neither end of a frame moves back, not even where the clocks do.
fn frames<'a>(places: &'a [i64], starts: &'a [i64], ends: &'a [i64]) -> impl Iterator<Item = Range<usize>> + 'a {
    starts.iter().zip(ends).scan(0..0, move |frame, (start, end)| {
        frame.start += places[frame.start..].partition_point(|place| place < start);
        frame.end += places[frame.end..].partition_point(|place| place <= end);
        Some(frame.clone())
    })
}

#[cfg(test)]
mod tests {
    use super::frames;

    #[test]
    fn a_frame_holds_the_places_between_its_ends_and_never_moves_back() {
        let found: Vec<_> = frames(&[1, 3, 3, 9], &[0, 2, 0, 10], &[1, 3, 1, 11]).collect();
        assert_eq!(found, [0..1, 1..3, 1..3, 4..4]);
    }
}
