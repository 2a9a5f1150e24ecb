//! ROLLUP, CUBE and GROUPING SETS: each row is grouped once for each set, with NULL for the keys that the set lacks.

use datafusion::common::Column;
use datafusion::logical_expr::{Expr, Operator, binary_expr, cast, lit};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::{Call, Expression};
use siltstone_rules::{Class, DataType, Error, Result};

use super::binder::Binder;
use super::rows::Rows;
use super::statement::Surroundings;
use crate::expression::Typed;

/// A call of `grouping` or `grouping_id`. It is bound before the keys are, so a column stands in for it.
pub(super) struct GroupingCall {
    pub stand_in: Column,
    arguments: Vec<Expr>,
    is_id: bool,
}

/// Which set a row belongs to.
pub(super) struct SetColumns {
    /// Tells apart two sets that have the same keys.
    pub number: Column,
    /// A bit for each key, the first highest. It is set where the key is left out.
    pub id: Column,
    key_count: usize,
}

impl Binder<'_> {
    pub(super) fn grouping(&self, call: &Call) -> Result<Typed> {
        let clause = self.clause.filter(|_| !self.inside_aggregate.get()).ok_or_else(without_sets)?;
        let is_id = call.name == "grouping_id";
        if !is_id && call.arguments.len() != 1 {
            return Err(Error::new(Class::WRONG_NUM_ARGS__WITHOUT_SUGGESTION, "grouping takes one key"));
        }
        // The keys are over the input, even where an item has the same name.
        self.inside_aggregate.set(true);
        let arguments = self.bind_all(&call.arguments);
        self.inside_aggregate.set(false);
        let arguments: Vec<_> = arguments?.into_iter().map(|key| key.expr).collect();
        let mut calls = clause.lifted.groupings.borrow_mut();
        let known = calls.iter().find(|known| known.is_id == is_id && known.arguments == arguments);
        let stand_in = known.map(|known| known.stand_in.clone()).unwrap_or_else(|| {
            let stand_in = Column::from_name(self.builder.fresh_name("grouping"));
            calls.push(GroupingCall { stand_in: stand_in.clone(), arguments, is_id });
            stand_in
        });
        let result = if is_id { DataType::Long } else { DataType::Byte };
        Ok(self.builder.input(Typed::new(stand_in.into(), result).nullable_if(false)))
    }
}

pub(super) fn without_sets() -> Error {
    Error::new(Class::UNSUPPORTED_GROUPING_EXPRESSION, "grouping and grouping_id need ROLLUP, CUBE or GROUPING SETS")
}

impl Surroundings<'_> {
    /// A copy of each row for each set, which lists the positions of its keys.
    pub(super) fn for_each_set(self, input: Rows, key_count: usize, sets: &[Vec<usize>]) -> Result<(Rows, SetColumns)> {
        if key_count >= i64::BITS as usize {
            return Err(Error::new(Class::GROUPING_SIZE_LIMIT_EXCEEDED, "grouping sets can have at most 63 keys"));
        }
        let id = |set: &Vec<usize>| (0..key_count).fold(0, |id, key| (id << 1) | i64::from(!set.contains(&key)));
        let ids = sets.iter().map(|set| Expression::integer(id(set)).cast(DataType::Long)).collect();
        let scope = input.scope.clone();
        let (rows, new) = self.exploded(input, "posexplode", Expression::call("array", ids))?;
        let [number, id] = new.as_slice() else { return Err(Error::internal("posexplode gives two columns")) };
        Ok((Rows { scope, ..rows }, SetColumns { number: number.column.clone(), id: id.column.clone(), key_count }))
    }
}

impl SetColumns {
    /// 1 where the key at this position is left out, and else 0.
    pub fn bit(&self, key: usize) -> Expr {
        let shifted =
            binary_expr(self.id.clone().into(), Operator::BitwiseShiftRight, lit((self.key_count - 1 - key) as i64));
        binary_expr(shifted, Operator::BitwiseAnd, lit(1_i64))
    }

    pub fn value_of(&self, call: &GroupingCall, keys: &[&Expr]) -> Result<Expr> {
        if call.is_id {
            let fits = call.arguments.is_empty() || call.arguments.iter().eq(keys.iter().copied());
            let message = "grouping_id takes no arguments, or all the keys in their order";
            return fits
                .then(|| self.id.clone().into())
                .ok_or_else(|| Error::new(Class::GROUPING_ID_COLUMN_MISMATCH, message));
        }
        let key = keys.iter().position(|key| call.arguments.contains(key));
        let key =
            key.ok_or_else(|| Error::new(Class::GROUPING_COLUMN_MISMATCH, "the argument of grouping is no key"))?;
        Ok(cast(self.bit(key), to_arrow_type(&DataType::Byte)))
    }
}
