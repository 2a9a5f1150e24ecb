//! A DataFusion expression together with what Spark knows about it.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, RecordBatchOptions, StructArray};
use arrow::datatypes::Schema;
use datafusion::common::{Column, DFSchema, ScalarValue};
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use serde_json::Map;
use siltstone_log::arrow_types::{to_arrow_fields, to_arrow_type};
use siltstone_rules::names::{did_you_mean, quote_if_needed, same_name};
use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::cast::cast_expression;
use super::kernel::{Behaviour, Kernel};
use super::maker::Maker;
use crate::cast::CastMode;
use crate::context::Context;
use crate::errors::Planned;
use crate::values::children::masked;
use crate::values::text::to_text;
use crate::values::{Value, build_scalar, read_scalar};

/// A planned expression. It needs no further coercion, and its Arrow type is the canonical one of `data_type`.
#[derive(Debug, Clone)]
pub struct Typed {
    pub expr: Expr,
    pub data_type: DataType,
    pub nullable: bool,
    /// The metadata of a column or field that is passed through unchanged.
    pub(crate) metadata: Map<String, serde_json::Value>,
    /// Whether it was written as a literal, and not computed from literals. Decimal arithmetic tells them apart.
    pub(crate) is_written_literal: bool,
}

impl Typed {
    /// An expression that may be NULL.
    pub fn new(expr: Expr, data_type: DataType) -> Self {
        Self { expr, data_type, nullable: true, metadata: Map::new(), is_written_literal: false }
    }

    pub(crate) fn column(column: Column, field: &StructField) -> Self {
        Self::new(Expr::Column(column), DataType::Null).described_by(field)
    }

    pub(crate) fn literal(value: impl Into<Value>, data_type: DataType) -> Result<Self> {
        let value = value.into();
        let nullable = value.is_null();
        let scalar = build_scalar(value, &to_arrow_type(&data_type))?;
        Ok(Self::new(Expr::Literal(scalar, None), data_type).nullable_if(nullable))
    }

    pub fn null(data_type: DataType) -> Result<Self> {
        Self::literal(Value::Null, data_type)
    }

    pub(crate) fn string(text: &str) -> Self {
        Self::new(Expr::Literal(text.into(), None), DataType::String).nullable_if(false)
    }

    pub(crate) fn integer(number: i32) -> Self {
        Self::new(Expr::Literal(number.into(), None), DataType::Integer).nullable_if(false)
    }

    pub(crate) fn condition(expr: Expr, nullable: bool) -> Self {
        Self::new(expr, DataType::Boolean).nullable_if(nullable)
    }

    pub(crate) fn nullable_if(self, nullable: bool) -> Self {
        Self { nullable, ..self }
    }

    /// The same value as the result of an operation: it is no longer a column or a literal as written.
    pub(crate) fn computed(self) -> Self {
        Self { metadata: Map::new(), is_written_literal: false, ..self }
    }

    fn described_by(self, field: &StructField) -> Self {
        Self { data_type: field.data_type.clone(), nullable: field.nullable, metadata: field.metadata.clone(), ..self }
    }

    /// The column that holds this expression's values.
    pub fn to_field(&self, name: impl Into<String>) -> StructField {
        let field = StructField::new(name, self.data_type.clone());
        StructField { nullable: self.nullable, metadata: self.metadata.clone(), ..field }
    }

    pub(crate) fn scalar(&self) -> Option<&ScalarValue> {
        if let Expr::Literal(value, _) = &self.expr { Some(value) } else { None }
    }

    /// The value, if it is the same for every row.
    pub(crate) fn value(&self) -> Option<Value> {
        read_scalar(self.scalar()?).ok()
    }

    pub fn is_deterministic(&self) -> bool {
        !self.expr.is_volatile()
    }

    /// Whether computing it could refuse a row.
    pub fn may_fail(&self) -> bool {
        super::kernel::may_fail(&self.expr)
    }

    /// The value, or NULL for the rows that meet a condition.
    pub fn null_where(self, condition: Expr) -> Result<Self> {
        let arms = vec![(Box::new(condition), Box::new(Self::null(self.data_type.clone())?.expr))];
        Ok(Self::new(
            Expr::Case(datafusion::logical_expr::Case::new(None, arms, Some(Box::new(self.expr)))),
            self.data_type,
        ))
    }

    /// Spark's cast. A pair of types that the mode does not allow is refused.
    pub fn cast(self, to: &DataType, mode: CastMode, context: &Context) -> Result<Self> {
        cast_expression(self, to, mode, context)
    }

    pub(crate) fn converted(self, to: &DataType, context: &Context) -> Result<Self> {
        self.cast(to, CastMode::Explicit, context)
    }

    /// A field of a struct, without regard to case. It is NULL where the struct is.
    pub fn field(self, name: &str) -> Result<Self> {
        let DataType::Struct(fields) = &self.data_type else {
            let message = format!("{} has no fields, so it has no {}", self.data_type, quote_if_needed(name));
            return Err(Error::new(Class::INVALID_EXTRACT_BASE_FIELD_TYPE, message));
        };
        let (position, field) = find_field(fields, name, Class::FIELD_NOT_FOUND)?;
        let field = field.clone();
        Ok(self.field_at(position, &field))
    }

    pub(crate) fn field_at(self, position: usize, field: &StructField) -> Self {
        let nullable = self.nullable || field.nullable;
        // Named as DataFusion's, which this replaces because that one forgets the struct's own NULLs.
        let kernel = Kernel::new(
            "get_field",
            Maker::Field(position),
            field.data_type.clone(),
            Behaviour::Infallible,
            move |inputs, _| {
                let parent = inputs[0].array.as_struct();
                masked(parent.column(position), parent.nulls())
            },
        );
        kernel.variant(position).call(vec![self, Self::string(&field.name)]).described_by(field).nullable_if(nullable)
    }

    /// A struct of these fields. It is never NULL.
    pub fn structure(fields: Vec<(String, Typed)>) -> Result<Self> {
        let shape = StructType::new(fields.iter().map(|(name, value)| value.to_field(name)));
        let arrow_fields = to_arrow_fields(&shape);
        let maker = Maker::Structure(shape.names().map(str::to_owned).collect());
        let kernel =
            Kernel::new("named_struct", maker, DataType::Struct(shape), Behaviour::Infallible, move |inputs, rows| {
                let columns = inputs.iter().map(|input| input.expanded(rows)).collect::<Result<_>>()?;
                let array = StructArray::try_new_with_length(arrow_fields.clone(), columns, None, rows);
                Ok(Arc::new(array.map_err(Error::wrap)?))
            });
        Ok(kernel.call(fields.into_iter().map(|(_, value)| value).collect()).nullable_if(false))
    }

    /// The value of an expression that reads no columns.
    pub(crate) fn evaluate(self) -> Result<Constant> {
        let value = match self.expr {
            Expr::Literal(value, _) => value,
            expr => {
                let one_row = RecordBatchOptions::new().with_row_count(Some(1));
                let batch = RecordBatch::try_new_with_options(Arc::new(Schema::empty()), Vec::new(), &one_row);
                let array = run(&compile(&expr, &DFSchema::empty())?, &batch.map_err(Error::wrap)?)?;
                ScalarValue::try_from_array(&array, 0).planned()?
            }
        };
        Ok(Constant { value, data_type: self.data_type })
    }

    /// The value in place of an operation whose operands are all constants.
    pub(crate) fn folded_if(self, is_constant: bool) -> Self {
        match is_constant.then(|| self.clone().evaluate()) {
            Some(Ok(constant)) => Self { expr: Expr::Literal(constant.value, None), ..self },
            _ => self,
        }
    }
}

pub(crate) fn compile(expr: &Expr, schema: &DFSchema) -> Result<Arc<dyn PhysicalExpr>> {
    create_physical_expr(expr, schema, &ExecutionProps::new(), &Default::default()).planned()
}

pub(crate) fn run(expr: &Arc<dyn PhysicalExpr>, batch: &RecordBatch) -> Result<ArrayRef> {
    expr.evaluate(batch).and_then(|values| values.into_array(batch.num_rows())).planned()
}

pub(crate) fn find_field<'a>(fields: &'a StructType, name: &str, missing: Class) -> Result<(usize, &'a StructField)> {
    let mut found = fields.fields.iter().enumerate().filter(|(_, field)| same_name(&field.name, name));
    match (found.next(), found.next()) {
        (Some(only), None) => Ok(only),
        (Some(_), Some(_)) => Err(Error::new(
            Class::AMBIGUOUS_REFERENCE_TO_FIELDS,
            format!("the struct has more than one field {}", quote_if_needed(name)),
        )),
        _ => Err(Error::new(
            missing,
            format!(
                "there is no field {} in STRUCT<{fields}>{}",
                quote_if_needed(name),
                did_you_mean(name, fields.names())
            ),
        )),
    }
}

/// The value of an expression that reads no columns.
#[derive(Debug, Clone, PartialEq)]
pub struct Constant {
    pub value: ScalarValue,
    pub data_type: DataType,
}

impl Constant {
    pub fn typed(&self) -> Typed {
        Typed::new(Expr::Literal(self.value.clone(), None), self.data_type.clone()).nullable_if(self.value.is_null())
    }

    pub fn cast(&self, to: &DataType, mode: CastMode, context: &Context) -> Result<Self> {
        self.typed().cast(to, mode, context)?.evaluate()
    }

    /// What `CAST(value AS STRING)` gives.
    pub fn text(&self, context: &Context) -> Result<Option<String>> {
        let value = read_scalar(&self.value)?;
        if value.is_null() { Ok(None) } else { to_text(&value, &self.data_type, context.zone()).map(Some) }
    }

    /// The number, if this is an integer and not NULL.
    pub fn integer(&self) -> Option<i64> {
        let value = read_scalar(&self.value).ok()?;
        (self.data_type.is_integral() && !value.is_null()).then(|| value.int())
    }

    /// What `CAST(value AS TIMESTAMP)` gives, in microseconds since 1970.
    pub fn timestamp(&self, context: &Context) -> Result<Option<i64>> {
        let value = read_scalar(&self.cast(&DataType::Timestamp, CastMode::Explicit, context)?.value)?;
        Ok((!value.is_null()).then(|| value.int()))
    }
}
