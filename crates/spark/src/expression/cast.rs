//! Casts of expressions, and the casts that coercion and assignment add.

use datafusion::logical_expr::{Expr, expr_fn};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, DataType, Error, Result, StructField};

use super::Typed;
use super::kernel::{Behaviour, Input, Kernel};
use super::maker::Maker;
use crate::cast::{CastMode, Caster, cast_by_name, convert, ensure_castable, without_lengths};
use crate::coercion::{common_type_of, is_datetime, may_become_null};
use crate::context::Context;

pub(crate) fn cast_expression(value: Typed, to: &DataType, mode: CastMode, context: &Context) -> Result<Typed> {
    if &value.data_type == to {
        return Ok(value);
    }
    let (from, to) = (without_lengths(&value.data_type), without_lengths(to));
    ensure_castable(&from, &to, mode, context)?;
    let mode = mode.under(context);
    let nullable = value.nullable || mode == CastMode::Try || may_become_null(&from, &to);
    let is_native = widens_exactly(&from, &to) && !matches!(value.expr, Expr::Literal(..));
    let may_truncate = to.contains(&|kind| crate::coercion::is_interval(kind) || kind.is_time());
    let cast = if to_arrow_type(&from) == to_arrow_type(&to) && !may_truncate {
        Typed::new(value.expr, to)
    } else if is_native {
        Typed::new(expr_fn::cast(value.expr, to_arrow_type(&to)), to)
    } else {
        let caster = Caster { mode, zone: context.zone() };
        let behaviour = if !mode.may_refuse(&from, &to) || never_fails(&from, &to) {
            Behaviour::Infallible
        } else {
            Behaviour::Fallible
        };
        let kernel =
            Kernel::new("cast", Maker::Cast(to.clone(), mode, *context), to.clone(), behaviour, move |inputs, _| {
                convert(&inputs[0].array, &from, &to, caster)
            });
        kernel.variant(caster).call(vec![value])
    };
    Ok(cast.nullable_if(nullable))
}

/// The casts on which DataFusion agrees with Spark, and which it can see through to skip files.
fn widens_exactly(from: &DataType, to: &DataType) -> bool {
    use DataType::{Byte, Double, Float, Integer, Long, Short};
    matches!(
        (from, to),
        (Byte, Short) | (Byte | Short, Integer) | (Byte | Short | Integer, Long | Double) | (Float, Double)
    )
}

fn never_fails(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        (DataType::Null, _) | (_, DataType::String) => true,
        (_, DataType::Decimal { .. }) => !may_become_null(from, to),
        _ => {
            (from.is_numeric() && to.is_floating())
                || (is_datetime(from) && is_datetime(to))
                || widens_exactly(from, to)
        }
    }
}

/// The values cast to their common type, and that type. `user` names what needs them so.
pub(crate) fn unify(values: Vec<Typed>, user: &str, context: &Context) -> Result<(Vec<Typed>, DataType)> {
    let common = common_type_of(values.iter().map(|value| &value.data_type), user, context)?;
    let values = values.into_iter().map(|value| value.converted(&common, context)).collect::<Result<_>>()?;
    Ok((values, common))
}

/// What an assignment does about fields that its column has and its value lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MissingFields {
    Refused,
    Null,
}

impl Typed {
    /// The value as UPDATE and MERGE store it in this column.
    pub fn assigned(self, column: &StructField, missing: MissingFields, context: &Context) -> Result<Self> {
        let to = column.data_type.as_nullable();
        ensure_fits(&self.data_type, &to, missing, context)
            .map_err(|error| error.context(format!("column {}", column.name)))?;
        self.by_field_names(&to, context)
    }

    /// The value as an assignment casts it. A field that it lacks is NULL, and one that `to` lacks is left out.
    pub(crate) fn by_field_names(self, to: &DataType, context: &Context) -> Result<Self> {
        let (result, to) = (to.clone(), to.as_nullable());
        if self.data_type.as_nullable() == to || !self.data_type.contains(&|kind| kind.as_struct().is_some()) {
            return self.cast(&result, CastMode::Assignment, context);
        }
        let (context, maker) = (*context, Maker::Assign(to.clone(), *context));
        let convert = move |inputs: &[Input], _| cast_by_name(&inputs[0].array, &to, CastMode::Assignment, &context);
        let assigned =
            Kernel::new("assign", maker, result.as_nullable(), Behaviour::Fallible, convert).call(vec![self]);
        Ok(Self { data_type: result, ..assigned })
    }
}

fn ensure_fits(from: &DataType, to: &DataType, missing: MissingFields, context: &Context) -> Result<()> {
    let ensure_fits = |from, to| ensure_fits(from, to, missing, context);
    match (from, to) {
        (DataType::Struct(given), DataType::Struct(wanted)) => {
            let is_complete = missing == MissingFields::Null || given.fields.len() == wanted.fields.len();
            given.fields.iter().try_for_each(|field| match wanted.field(&field.name).filter(|_| is_complete) {
                Some(stored) => ensure_fits(&field.data_type, &stored.data_type),
                None => Err(Error::new(
                    Class::DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION,
                    format!("{from} has other fields than {to}"),
                )
                .with_help("give every field by its name, or set single fields")),
            })
        }
        (DataType::Array { element: from, .. }, DataType::Array { element: to, .. }) => ensure_fits(from, to),
        (DataType::Map { key, value, .. }, DataType::Map { key: to_key, value: to_value, .. }) => {
            ensure_fits(key, to_key).and_then(|()| ensure_fits(value, to_value))
        }
        _ => ensure_castable(from, to, CastMode::Assignment, context),
    }
}
