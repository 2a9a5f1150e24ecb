//! Values for the columns that a write leaves out: defaults, generated columns and identity columns.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::{ArrayRef, Int64Array};
use siltstone_rules::identity::Identity;
use siltstone_rules::types::keys;
use siltstone_rules::{Error, ErrorKind, Result, StructField, StructType};
use siltstone_spark::{CastMode, Constant, Context, Scope, Typed, can_assign, constant, plan_expression};
use siltstone_sql::parse_expression;

/// Plans an expression that the table stores. One that we cannot compute as Spark would refuses the write.
pub(crate) fn stored_expression(text: &str, owner: &str, schema: &StructType, context: &Context) -> Result<Typed> {
    let planned = parse_expression(text).and_then(|parsed| plan_expression(&parsed, &Scope::of(schema), context));
    planned.map_err(|error| match error.kind() == ErrorKind::Unsupported || error.class() == "UNRESOLVED_ROUTINE" {
        true => Error::unsupported(format!(
            "{owner} is {text}, which cannot be computed as Spark would: {}",
            error.message()
        ))
        .with_help("write to this table with Spark, or take that expression out of the table"),
        false => error.context(owner),
    })
}

/// A column's DEFAULT in the column's type, if it has one.
pub(crate) fn default_value(column: &StructField, context: &Context) -> Result<Option<Constant>> {
    let Some(text) = column.default_expression() else { return Ok(None) };
    let invalid = |subclass: &str, reason: &str| {
        let message = format!("the DEFAULT {text} of column {} cannot be used: {reason}", column.name);
        Error::new(ErrorKind::Refused, format!("INVALID_DEFAULT_VALUE.{subclass}"), message)
    };
    let parsed = parse_expression(text)?;
    let planned = plan_expression(&parsed, &Scope::default(), context)
        .map_err(|error| invalid("UNRESOLVED_EXPRESSION", error.message()))?;
    if !planned.is_deterministic() {
        return Err(invalid("NOT_CONSTANT", "it is no constant"));
    }
    // Spark also takes text that spells a value of the column's type.
    let is_text = planned.data_type.is_string()
        && !column.data_type.is_nested()
        && column.data_type != siltstone_rules::DataType::Boolean;
    if !is_text && !can_assign(&planned.data_type, &column.data_type) {
        return Err(invalid(
            "DATA_TYPE",
            &format!("it is {}, and the column is {}", planned.data_type, column.data_type),
        ));
    }
    let value = constant(&parsed, context)?.cast(&column.data_type, CastMode::Explicit, context);
    value.map(Some).map_err(|error| invalid("DATA_TYPE", error.message()))
}

/// The counts of a table's identity columns during one command. Clones count together.
#[derive(Debug, Clone, Default)]
pub(crate) struct Identities(Vec<Arc<Sequence>>);

impl Identities {
    pub fn of(table: &StructType) -> Self {
        let sequence = |column: &StructField| {
            Some(Sequence { column: column.name.clone(), identity: Identity::of(column)?, issued: AtomicU64::new(0) })
        };
        Self(table.fields.iter().filter_map(sequence).map(Arc::new).collect())
    }

    pub(super) fn find(&self, column: &StructField) -> Option<&Arc<Sequence>> {
        self.0.iter().find(|sequence| sequence.column == column.name)
    }

    /// Notes in the schema the last value that each column has handed out.
    pub fn record(&self, table: &mut StructType) {
        for column in &mut table.fields {
            let last = self
                .find(column)
                .and_then(|sequence| sequence.identity.value_after(sequence.issued.load(Relaxed).checked_sub(1)?));
            column.metadata.extend(last.map(|last| (keys::IDENTITY_HIGH_WATER_MARK.to_owned(), last.into())));
        }
    }
}

/// Hands out an identity column's values to all tasks of a write.
#[derive(Debug)]
pub(super) struct Sequence {
    column: String,
    identity: Identity,
    issued: AtomicU64,
}

impl Sequence {
    pub fn take(&self, count: usize) -> Result<ArrayRef> {
        let first = self.issued.fetch_add(count as u64, Relaxed);
        let values =
            (first..).take(count).map(|skipped| self.identity.value_after(skipped)).collect::<Option<Vec<_>>>();
        let values = values.ok_or_else(|| {
            Error::invalid_data(
                "ARITHMETIC_OVERFLOW",
                format!("the identity column {} has run out of values", self.column),
            )
        })?;
        Ok(Arc::new(Int64Array::from(values)))
    }
}
