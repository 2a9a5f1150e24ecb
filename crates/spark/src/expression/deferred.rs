//! An expression that a kernel evaluates itself: on some rows only, on the items of a list, or expecting an error.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema};
use datafusion::logical_expr::Expr;
use datafusion::physical_expr::PhysicalExpr;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, Error, Result};
use twox_hash::XxHash64;

use super::Builder;
use super::kernel::{Behaviour, Input, Kernel};
use super::maker::Maker;
use super::typed::{Typed, compile, run};
use crate::errors::Planned;

pub(crate) struct Deferred {
    schema: SchemaRef,
    inputs: Vec<DataType>,
    written: Vec<Expr>,
    bodies: Vec<Arc<dyn PhysicalExpr>>,
    /// The nodes of its bodies, with those of the deferred expressions inside them.
    pub size: usize,
}

impl Deferred {
    /// Compiles the bodies over `parameters`, which the kernel supplies, followed by the returned arguments.
    pub fn new(bodies: &[Expr], parameters: &[Typed], builder: &Builder) -> Result<(Arc<Self>, Vec<Typed>)> {
        let mut leaves = parameters.to_vec();
        let mut numbered = |expr: Expr| {
            let position = match leaves.iter().position(|leaf| leaf.expr == expr) {
                Some(position) => position,
                None => {
                    let Some(data_type) = builder.type_of_input(&expr) else { return Ok(Transformed::no(expr)) };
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

    pub fn compiled(inputs: Vec<DataType>, written: Vec<Expr>) -> Result<Self> {
        let field = |(at, input): (usize, &DataType)| Field::new(at.to_string(), to_arrow_type(input), true);
        let schema = Arc::new(Schema::new(inputs.iter().enumerate().map(field).collect::<Vec<_>>()));
        let names = DFSchema::try_from(schema.clone()).planned()?;
        let bodies = written.iter().map(|body| compile(body, &names)).collect::<Result<_>>()?;
        Ok(Self { schema, inputs, size: written.iter().map(size_of).sum(), written, bodies })
    }

    /// Tells this from every other deferred expression. It is a hash, since deferred expressions nest.
    pub fn identity(&self) -> [u64; 2] {
        let text = format!("{:?}", self.written);
        [0, 1].map(|seed| XxHash64::oneshot(seed, text.as_bytes()))
    }

    /// The behaviour of a kernel that evaluates it.
    pub fn behaviour(&self, unless_random: Behaviour) -> Behaviour {
        if self.written.iter().any(Expr::is_volatile) { Behaviour::Random } else { unless_random }
    }

    /// Over columns that are named by their positions.
    pub fn written(&self) -> &[Expr] {
        &self.written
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

    /// The first body over columns for its first inputs, and constants for all others.
    pub fn evaluate_beside(&self, columns: Vec<ArrayRef>, constants: &[ScalarValue], rows: usize) -> Result<ArrayRef> {
        use datafusion::physical_expr::expressions::{Column, Literal};
        let given = columns.len();
        let with_constant = |node: Arc<dyn PhysicalExpr>| {
            let position = node.downcast_ref::<Column>().and_then(|column| column.index().checked_sub(given));
            Ok(match position.and_then(|position| constants.get(position)) {
                Some(constant) => Transformed::yes(Arc::new(Literal::new(constant.clone())) as Arc<dyn PhysicalExpr>),
                None => Transformed::no(node),
            })
        };
        let body = self.bodies[0].clone().transform_up(with_constant).planned()?.data;
        let schema = Arc::new(Schema::new(self.schema.fields()[..given].to_vec()));
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        run(&body, &RecordBatch::try_new_with_options(schema, columns, &options).map_err(Error::wrap)?)
    }

    /// The rows that are not selected are never looked at, and their results mean nothing.
    pub fn evaluate_where(&self, body: usize, batch: &RecordBatch, selected: &BooleanArray) -> Result<ArrayRef> {
        let values = self.bodies[body].evaluate_selection(batch, selected);
        values.and_then(|values| values.into_array(batch.num_rows())).planned()
    }
}

/// How many nodes are evaluated for an expression.
pub(crate) fn size_of(expr: &Expr) -> usize {
    let mut size = 0;
    drop(expr.apply(|node| {
        let maker = if let Expr::ScalarFunction(call) = node {
            Kernel::of(&call.func).and_then(|it| it.maker.as_ref())
        } else {
            None
        };
        size += 1 + maker.and_then(Maker::deferred).map_or(0, |inner| inner.size);
        Ok(TreeNodeRecursion::Continue)
    }));
    size
}
