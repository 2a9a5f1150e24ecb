//! Random samples. With the same seed a row draws the same number, so the parts of `randomSplit` do not overlap.

use std::ops::Range;

use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::LogicalPlan;
use siltstone_plan::{Binary, Connective, Expression, SortKey};
use siltstone_rules::{Class, DataType, Error, Result};

use super::order::is_sorted;
use super::rows::Rows;
use super::select::sort_key;
use super::statement::Surroundings;
use crate::coercion::is_orderable;
use crate::engine::arrange::Arrange;

/// Weights that add up to 1 can miss it by a little.
const ROUNDING: f64 = 1e-6;
const MOST_EXPECTED_COPIES: f64 = 1000.0;

impl Surroundings<'_> {
    pub(super) fn sample(self, input: Rows, share: Range<f64>, with_replacement: bool, seed: i64) -> Result<Rows> {
        ensure_share(share.end - share.start, if with_replacement { MOST_EXPECTED_COPIES } else { 1.0 })?;
        let scope = input.scope.clone();
        let (rows, draw) = self.drawing(input, seed)?;
        let is_at_least = |bound| draw.clone().binary(Binary::GreaterOrEqual, bound);
        let rows = if with_replacement {
            let steps =
                Expression::call("array", poisson_steps(share.end - share.start).map(Expression::double).collect());
            let is_reached =
                Expression::Lambda(vec!["step".to_owned()], Box::new(is_at_least(Expression::column(["step"]))));
            self.exploded(rows, "explode", Expression::call("filter", vec![steps, is_reached]))?.0
        } else {
            let below = draw.clone().binary(Binary::Less, Expression::double(share.end));
            self.filter(
                rows,
                [&Expression::Chain(Connective::And, vec![is_at_least(Expression::double(share.start)), below])],
            )?
        };
        Ok(Rows { scope, ..rows })
    }

    pub(super) fn sample_by(
        self,
        input: Rows,
        column: &Expression,
        shares: &[(Expression, f64)],
        seed: i64,
    ) -> Result<Rows> {
        shares.iter().try_for_each(|(_, share)| ensure_share(*share, 1.0))?;
        let scope = input.scope.clone();
        let (rows, draw) = self.drawing(input, seed)?;
        let is_kept = |(value, share): &(Expression, f64)| {
            let is_value = column.clone().binary(Binary::NullSafeEqual, value.clone());
            Expression::Chain(
                Connective::And,
                vec![is_value, draw.clone().binary(Binary::Less, Expression::double(*share))],
            )
        };
        Ok(Rows {
            scope,
            ..self.filter(rows, [&Expression::Chain(Connective::Or, shares.iter().map(is_kept).collect())])?
        })
    }

    /// With a random number for each row. Rows that a shuffle has left in no fixed order are sorted first.
    fn drawing(self, mut rows: Rows, seed: i64) -> Result<(Rows, Expression)> {
        use LogicalPlan::{Aggregate, Distinct, Join, Window};
        let shuffles = |step: &LogicalPlan| {
            Ok(matches!(step, Aggregate(_) | Distinct(_) | Join(_) | Window(_)) || Arrange::of(step).is_some())
        };
        if !is_sorted(&rows.plan) && rows.plan.exists(shuffles).unwrap_or(true) {
            let ascending = SortKey { value: Expression::NULL, is_ascending: true, nulls_first: true };
            let keys = rows.scope.visible().filter(|column| is_orderable(&column.field.data_type));
            let keys = keys.map(|column| sort_key(column.typed(), &ascending)).collect::<Result<Vec<_>>>()?.concat();
            rows = if keys.is_empty() { rows } else { rows.change(|plan| plan.sort(keys))? };
        }
        let name = self.builder().fresh_name("draw");
        let draw = Expression::call("rand", vec![Expression::integer(seed).cast(DataType::Long)]).alias(&name);
        // Only static rows are sampled, and each batch of a stream is to see the same ones.
        let steady = Surroundings { context: self.context.with_batch_seed(0), ..self };
        Ok((steady.select_items(rows, [Expression::STAR, draw])?, Expression::column([name])))
    }
}

fn ensure_share(share: f64, most: f64) -> Result<()> {
    match (-ROUNDING..=most + ROUNDING).contains(&share) {
        true => Ok(()),
        false => Err(Error::new(
            Class::INVALID_PARAMETER_VALUE,
            format!("a sample's fraction must be from 0 to {most}, and is {share}"),
        )),
    }
}

/// The chance of at most 0, 1, 2, .. copies. A row gets one copy for each of these that its number reaches.
fn poisson_steps(mean: f64) -> impl Iterator<Item = f64> {
    let mean = mean.max(f64::MIN_POSITIVE);
    let most = (mean + 10.0 * mean.sqrt()) as u32 + 10;
    (1..=most).scan((-mean, 0.0), move |(log_chance, total), copies| {
        *total += log_chance.exp();
        *log_chance += (mean / f64::from(copies)).ln();
        Some(*total)
    })
}

#[cfg(test)]
mod tests {
    use super::poisson_steps;

    #[test]
    fn a_row_gets_as_many_copies_on_average_as_the_fraction_says() {
        for mean in [0.0, 0.3, 2.0, 1000.0] {
            let expected: f64 = poisson_steps(mean).map(|step| 1.0 - step).sum();
            assert!((expected - mean).abs() < 1e-6, "{expected} for {mean}");
        }
    }
}
