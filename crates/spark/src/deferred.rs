//! An expression that a kernel evaluates itself: on some rows only, on the items of a list, or expecting an error.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema};
use datafusion::logical_expr::Expr;
use datafusion::physical_expr::PhysicalExpr;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, Error, Result};

use crate::errors::Planned;
use crate::kernel::Input;
use crate::portable::Bodies;
use crate::typed::{Typed, compile, run};

/// The type of each input that an expression may read, and nothing for what it computes from them.
pub(crate) trait ColumnTypes {
    fn type_of(&self, leaf: &Expr) -> Option<DataType>;
}

pub(crate) struct Deferred {
    schema: SchemaRef,
    inputs: Vec<DataType>,
    written: Vec<Expr>,
    bodies: Vec<Arc<dyn PhysicalExpr>>,
}

impl Deferred {
    /// Compiles the bodies over `parameters`, which the kernel supplies, followed by the returned arguments.
    pub fn new(bodies: &[Expr], parameters: &[Typed], types: &dyn ColumnTypes) -> Result<(Arc<Self>, Vec<Typed>)> {
        let mut leaves = parameters.to_vec();
        let mut numbered = |expr: Expr| {
            let position = match leaves.iter().position(|leaf| leaf.expr == expr) {
                Some(position) => position,
                None => {
                    let Some(data_type) = types.type_of(&expr) else { return Ok(Transformed::no(expr)) };
                    leaves.push(Typed::new(expr, data_type));
                    leaves.len() - 1
                }
            };
            Ok(Transformed::new(Expr::Column(Column::from_name(position.to_string())), true, TreeNodeRecursion::Jump))
        };
        let bodies = bodies.iter().map(|body| Ok(body.clone().transform_down(&mut numbered).planned()?.data));
        let bodies = bodies.collect::<Result<Vec<_>>>()?;
        let inputs = leaves.iter().map(|leaf| leaf.data_type.clone()).collect();
        Ok((Arc::new(Self::compiled(inputs, bodies)?), leaves.split_off(parameters.len())))
    }

    fn compiled(inputs: Vec<DataType>, written: Vec<Expr>) -> Result<Self> {
        let field = |(at, input): (usize, &DataType)| Field::new(at.to_string(), to_arrow_type(input), true);
        let schema = Arc::new(Schema::new(inputs.iter().enumerate().map(field).collect::<Vec<_>>()));
        let names = DFSchema::try_from(schema.clone()).planned()?;
        let bodies = written.iter().map(|body| compile(body, &names)).collect::<Result<_>>()?;
        Ok(Self { schema, inputs, written, bodies })
    }

    /// Tells this from every other deferred expression over the same inputs.
    pub fn identity(&self) -> String {
        format!("{:?}", self.written)
    }

    pub fn is_random(&self) -> bool {
        self.written.iter().any(Expr::is_volatile)
    }

    /// The types of the parameters, and then of the arguments.
    pub fn inputs(&self) -> &[DataType] {
        &self.inputs
    }

    pub fn batch(&self, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        RecordBatch::try_new_with_options(self.schema.clone(), columns, &options).map_err(Error::wrap)
    }

    pub fn batch_of(&self, inputs: &[Input], rows: usize) -> Result<RecordBatch> {
        self.batch(inputs.iter().map(|input| input.expanded(rows)).collect::<Result<_>>()?, rows)
    }

    pub fn len(&self) -> usize {
        self.bodies.len()
    }

    pub fn evaluate(&self, body: usize, batch: &RecordBatch) -> Result<ArrayRef> {
        run(&self.bodies[body], batch)
    }

    /// The rows that are not selected are never looked at, and their results mean nothing.
    pub fn evaluate_where(&self, body: usize, batch: &RecordBatch, selected: &BooleanArray) -> Result<ArrayRef> {
        let values = self.bodies[body].evaluate_selection(batch, selected);
        values.and_then(|values| values.into_array(batch.num_rows())).planned()
    }
}

impl Serialize for Deferred {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bodies = Bodies::new(self.inputs.clone(), &self.written);
        bodies.map_err(|error| ser::Error::custom(error.message()))?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Deferred {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut bodies = Bodies::deserialize(deserializer)?;
        let compiled = bodies.take_expressions().and_then(|written| Self::compiled(bodies.inputs, written));
        compiled.map_err(|error| de::Error::custom(error.message()))
    }
}
