//! Values for the columns that a write leaves out: defaults, generated columns and identity columns.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{ArrayRef, Int64Array};
use siltstone_plan::Expression;
use siltstone_rules::identity::Identity;
use siltstone_rules::types::keys;
use siltstone_rules::{Class, Error, ErrorKind, Result, StructField, StructType};
use siltstone_spark::{CastMode, Constant, Context, Scope, Typed, can_assign, constant, plan_expression};
use siltstone_sql::parse_expression;

/// Plans an expression that the table stores. One that we cannot compute as Spark would refuses the write.
pub(crate) fn stored_expression(text: &str, owner: &str, schema: &StructType, context: &Context) -> Result<Typed> {
    around_stored(text, |stored| stored, owner, schema, context)
}

/// An expression that is built around one that the table stores.
pub(super) fn around_stored(
    text: &str,
    around: impl FnOnce(Expression) -> Expression,
    owner: &str,
    schema: &StructType,
    context: &Context,
) -> Result<Typed> {
    let planned =
        parse_expression(text).and_then(|stored| plan_expression(&around(stored), &Scope::of(schema), context));
    planned.map_err(|error| {
        match error.kind() == ErrorKind::Unsupported || error.condition() == Class::UNRESOLVED_ROUTINE {
            true => Error::unsupported(format!(
                "{owner} is {text}, which cannot be computed as Spark would: {}",
                error.message()
            ))
            .with_help("write to this table with Spark, or take that expression out of the table"),
            false => error.context(owner),
        }
    })
}

/// A column's DEFAULT in the column's type, if it has one.
pub(crate) fn default_value(column: &StructField, context: &Context) -> Result<Option<Constant>> {
    let Some(text) = column.default_expression() else { return Ok(None) };
    let invalid = |class, reason: &str| {
        let message = format!("the DEFAULT {text} of column {} cannot be used: {reason}", column.name);
        Error::new(class, message)
    };
    let parsed = parse_expression(text)?;
    let planned = plan_expression(&parsed, &Scope::default(), context)
        .map_err(|error| invalid(Class::INVALID_DEFAULT_VALUE__UNRESOLVED_EXPRESSION, error.message()))?;
    if !planned.is_deterministic() {
        return Err(invalid(Class::INVALID_DEFAULT_VALUE__NOT_CONSTANT, "it is no constant"));
    }
    // Spark also takes text that spells a value of the column's type.
    let is_text = planned.data_type.is_string()
        && !column.data_type.is_nested()
        && column.data_type != siltstone_rules::DataType::Boolean;
    if !is_text && !can_assign(&planned.data_type, &column.data_type) {
        return Err(invalid(
            Class::INVALID_DEFAULT_VALUE__DATA_TYPE,
            &format!("it is {}, and the column is {}", planned.data_type, column.data_type),
        ));
    }
    let value = constant(&parsed, context)?.cast(&column.data_type, CastMode::Explicit, &context.with_ansi(true));
    value.map(Some).map_err(|error| invalid(Class::INVALID_DEFAULT_VALUE__DATA_TYPE, error.message()))
}

/// One of the partitions that a work is done in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TaskNumber {
    pub number: u64,
    pub of: u64,
}

/// The counts of a table's identity columns during one command. Clones count together.
#[derive(Debug, Clone, Default)]
pub(crate) struct Identities(Vec<Arc<Sequence>>);

impl Identities {
    pub fn of(table: &StructType) -> Self {
        Self::in_task(table, &[], TaskNumber { number: 0, of: 1 })
    }

    /// For one of a cluster's tasks, which take turns through the values that follow those `issued`.
    pub fn in_task(table: &StructType, issued: &[u64], task: TaskNumber) -> Self {
        let columns = table.fields.iter().filter_map(|column| Some((column.name.clone(), Identity::of(column)?)));
        let sequence = |((column, identity), issued): ((String, Identity), u64)| Sequence {
            column,
            identity,
            first: issued + task.number,
            stride: task.of,
            taken: AtomicU64::new(0),
        };
        Self(columns.zip(issued.iter().copied().chain(std::iter::repeat(0))).map(sequence).map(Arc::new).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For each column, how many values lie up to the last one that was handed out.
    pub fn issued(&self) -> Vec<u64> {
        self.0.iter().map(|sequence| sequence.last().map_or(0, |last| last + 1)).collect()
    }

    /// Leaves out the values that a task on another machine has `issued`.
    pub fn skip_to(&self, issued: &[u64]) {
        self.0.iter().zip(issued).for_each(|(sequence, issued)| _ = sequence.taken.fetch_max(*issued, Relaxed));
    }

    pub(super) fn find(&self, column: &StructField) -> Option<&Arc<Sequence>> {
        self.0.iter().find(|sequence| sequence.column == column.name)
    }

    /// Notes in the schema the last value that each column has handed out.
    pub fn record(&self, table: &mut StructType) {
        for column in &mut table.fields {
            let last = self.find(column).and_then(|sequence| sequence.identity.value_after(sequence.last()?));
            column.metadata.extend(last.map(|last| (keys::IDENTITY_HIGH_WATER_MARK.to_owned(), last.into())));
        }
    }
}

/// Hands out an identity column's values to all tasks of a write.
#[derive(Debug)]
pub(super) struct Sequence {
    column: String,
    identity: Identity,
    /// It hands out every `stride`th of the column's values, from the `first`.
    first: u64,
    stride: u64,
    taken: AtomicU64,
}

impl Sequence {
    /// How many of the column's values lie before the `nth` of this sequence.
    fn place(&self, nth: u64) -> u64 {
        self.first + nth * self.stride
    }

    fn last(&self) -> Option<u64> {
        self.taken.load(Relaxed).checked_sub(1).map(|nth| self.place(nth))
    }

    pub fn take(&self, count: usize) -> Result<ArrayRef> {
        let next = self.taken.fetch_add(count as u64, Relaxed);
        let values =
            (next..).take(count).map(|nth| self.identity.value_after(self.place(nth))).collect::<Option<Vec<_>>>();
        let values = values.ok_or_else(|| {
            Error::new(Class::ARITHMETIC_OVERFLOW, format!("the identity column {} has run out of values", self.column))
        })?;
        Ok(Arc::new(Int64Array::from(values)))
    }
}
