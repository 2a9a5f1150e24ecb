//! For a client that expects ANSI to be off, as dbt does. ANSI's errors mostly stay, since an error changes no value.
//! Where the two modes would both answer, and differently, the answer is the older mode's or the query is refused.

use siltstone_rules::{DataType, Error, Result};

use super::conditions::is_null;
use super::{Builder, Typed};
use crate::cast::CastMode;
use crate::context::Context;

/// Refuses types that meet in another type when ANSI is off. `user` names what brings them together.
pub(crate) fn ensure_meet_alike<'a>(
    types: impl IntoIterator<Item = &'a DataType>,
    user: &str,
    context: &Context,
) -> Result<()> {
    let mut seen: Vec<&DataType> = Vec::new();
    for next in types.into_iter().filter(|_| context.expects_ansi_off()) {
        if let Some(other) = seen.iter().find(|other| meet_otherwise(other, next)) {
            let message = format!("{user} mixes {other} and {next}, and Siltstone has no rule for that with ANSI off");
            return Err(Error::unsupported(message).with_help("cast them to one type"));
        }
        seen.extend((!seen.contains(&next)).then_some(next));
    }
    Ok(())
}

/// Without ANSI, text wins over any other type, and FLOAT over an integer.
fn meet_otherwise(left: &DataType, right: &DataType) -> bool {
    use DataType::{Array, Float, Map, Null, Struct};
    match (left, right) {
        (Null, _) | (_, Null) => false,
        (Float, other) | (other, Float) if other.is_integral() => true,
        (Array { element: left, .. }, Array { element: right, .. }) => meet_otherwise(left, right),
        (Map { key: a, value: b, .. }, Map { key: c, value: d, .. }) => meet_otherwise(a, c) || meet_otherwise(b, d),
        (Struct(left), Struct(right)) => {
            left.fields.iter().zip(&right.fields).any(|(left, right)| meet_otherwise(&left.data_type, &right.data_type))
        }
        _ => left.is_string() != right.is_string(),
    }
}

impl Builder<'_> {
    /// A CAST that the user wrote. Without ANSI, text that is no value gives NULL, which is how dbt's seeds spell NULL.
    pub(crate) fn written_cast(&self, value: Typed, to: &DataType) -> Result<Typed> {
        let context = &self.context;
        if !context.expects_ansi_off() || !value.data_type.is_string() {
            return value.cast(to, CastMode::Explicit, context);
        }
        if !to.is_integral() {
            return value.cast(to, CastMode::Try, context);
        }
        // Without ANSI `'1.5'` is 1, and here it stays an error.
        self.once(value, |text| {
            let is_no_number = is_null(text.clone().cast(&DataType::Double, CastMode::Try, context)?);
            text.null_where(is_no_number.expr)?.cast(to, CastMode::Explicit, context)
        })
    }
}

#[cfg(test)]
mod tests {
    use DataType::{Double, Float, Integer, Long, Null, String};

    use super::*;

    #[test]
    fn text_and_float_meet_otherwise_at_any_depth() {
        for (left, right) in [(String, Integer), (Long, Float), (DataType::array(Double), DataType::array(String))] {
            assert!(meet_otherwise(&left, &right), "{left} and {right}");
        }
        for (left, right) in [(String, DataType::Varchar(3)), (Integer, Double), (Float, Double), (Null, String)] {
            assert!(!meet_otherwise(&left, &right), "{left} and {right}");
        }
    }
}
