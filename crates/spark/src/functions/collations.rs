//! Collations. No type has one, so `collate` stands only where the analyzer takes it apart: see `analyzer/collated.rs`.

use siltstone_rules::DataType::{self, Boolean, String as Text};
use siltstone_rules::char_varchar::declared_type;
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function};
use crate::errors::{not_supported, shortened};
use crate::expression::Typed;

const QUALIFIER: &str = "SYSTEM.BUILTIN.";

/// Those under which text can be compared.
pub(super) const COMPARABLE: [&str; 4] = ["UTF8_BINARY", "UTF8_BINARY_RTRIM", "UTF8_LCASE", "UTF8_LCASE_RTRIM"];

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("collate").arguments(2..=2).planned_by(|call| match named_in(&call, 1)? {
            collation if collation == Collation::DEFAULT => call.cast_one(0, &Text).map(|call| call.get(0)),
            collation => Err(not_supported(format!("a value with the collation {} in this place", collation.name()))
                .with_help("COLLATE can stand on an operand of a comparison, and on a key of ORDER BY")),
        }),
        Function::named("collation")
            .arguments(1..=1)
            .planned_by(|call| call.ensure_text(0).map(|()| Collation::DEFAULT.full_name())),
        Function::named("#collation").takes([Text, Text]).planned_by(|call| Ok(named_in(&call, 1)?.full_name())),
        // A text, and the collations that it and the other operands name.
        Function::named("#collation key").arguments(2..=super::MANY).planned_by(|call| {
            let collation = shared(&call, 1)?;
            match collation == Collation::DEFAULT {
                true => Ok(call.get(0)),
                false => of_plain_text(call)?.by_row(Text, move |row| collation.key(row[0].text()).collect::<String>()),
            }
        }),
        searching("#collated contains", |text, part| (0..=text.len()).any(|at| starts_with(&text[at..], part))),
        searching("#collated startswith", starts_with),
        searching("#collated endswith", |text, part| {
            (text.len().saturating_sub(part.len())..=text.len()).any(|at| text[at..].concat() == part)
        }),
    ]
}

/// The search gets the key of each character of the text, so that no match can start or end inside one.
fn searching(name: &str, finds: fn(&[String], &str) -> bool) -> Function {
    Function::named(name).arguments(3..=4).planned_by(move |call| {
        let collation = shared(&call, 2)?;
        call.cast(&[Text])?.by_row(Boolean, move |row| {
            let keys: Vec<String> =
                collation.trimmed(row[0].text()).chars().map(|it| collation.folded(it).collect()).collect();
            finds(&keys, &collation.key(row[1].text()).collect::<String>())
        })
    })
}

fn starts_with(keys: &[String], mut part: &str) -> bool {
    let mut keys = keys.iter();
    while !part.is_empty() {
        let Some(rest) = keys.next().and_then(|key| part.strip_prefix(key)) else { return false };
        part = rest;
    }
    true
}

/// A CHAR would have to be padded first, and another type would be compared with the key and not with the text.
fn of_plain_text(call: Call) -> Result<Call> {
    match declared_type(&call.get(0).to_field("")) {
        Text | DataType::Varchar(_) | DataType::Null => call.cast(&[Text]),
        DataType::Char(_) => Err(not_supported("comparing a CHAR under a collation").with_help("cast it to STRING")),
        _ => Err(call.unexpected(0, Text)),
    }
}

fn named_in(call: &Call, position: usize) -> Result<Collation> {
    if !call.type_of(position).is_string() {
        return Err(Error::new(Class::UNEXPECTED_INPUT_TYPE, "a collation's name must be text"));
    }
    let name = call
        .get(position)
        .value()
        .ok_or_else(|| Error::new(Class::NON_FOLDABLE_ARGUMENT, "a collation's name must be a constant"))?;
    Collation::named(name.text())
}

/// The one collation that the arguments from this one on name.
fn shared(call: &Call, first: usize) -> Result<Collation> {
    let collation = named_in(call, first)?;
    for position in first + 1..call.count() {
        let other = named_in(call, position)?;
        if other != collation {
            let message = format!("text cannot be compared under both {} and {}", collation.name(), other.name());
            return Err(Error::new(Class::COLLATION_MISMATCH__EXPLICIT, message));
        }
    }
    if let Rules::Unicode { .. } = collation.rules {
        return Err(not_supported(format!("comparing text under the collation {}", collation.name()))
            .with_help("UTF8_LCASE ignores letter case"));
    }
    Ok(collation)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Rules {
    Binary,
    LowerCase,
    /// ICU's root locale. It can only be named.
    Unicode {
        ignores_case: bool,
        ignores_accents: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Collation {
    rules: Rules,
    /// Whether spaces at the end do not count.
    trims: bool,
}

impl Collation {
    const DEFAULT: Self = Self { rules: Rules::Binary, trims: false };

    fn named(written: &str) -> Result<Self> {
        let name = written.to_uppercase();
        let words: Vec<_> = name.strip_prefix(QUALIFIER).unwrap_or(&name).split('_').collect();
        let (words, trims) = words.strip_suffix(&["RTRIM"]).map_or((&*words, false), |rest| (rest, true));
        let rules = match words {
            ["UTF8", "BINARY"] => Rules::Binary,
            ["UTF8", "LCASE"] => Rules::LowerCase,
            ["UNICODE", marks @ ..]
                if let [] | ["CI" | "CS" | "AI" | "AS"] | ["CI" | "CS", "AI" | "AS"] | ["AI" | "AS", "CI" | "CS"] =
                    marks =>
            {
                Rules::Unicode { ignores_case: marks.contains(&"CI"), ignores_accents: marks.contains(&"AI") }
            }
            [language, ..] if (2..=3).contains(&language.len()) => {
                return Err(not_supported(format!("the collation {written}")));
            }
            _ => {
                let message = format!("there is no collation {}", shortened(written));
                return Err(Error::new(Class::COLLATION_INVALID_NAME, message).with_help("collations() lists them"));
            }
        };
        Ok(Self { rules, trims })
    }

    fn name(self) -> String {
        let marked = |is_marked, mark| if is_marked { mark } else { "" };
        let start = match self.rules {
            Rules::Binary => "UTF8_BINARY".to_owned(),
            Rules::LowerCase => "UTF8_LCASE".to_owned(),
            Rules::Unicode { ignores_case, ignores_accents } => {
                format!("UNICODE{}{}", marked(ignores_case, "_CI"), marked(ignores_accents, "_AI"))
            }
        };
        start + marked(self.trims, "_RTRIM")
    }

    fn full_name(self) -> Typed {
        Typed::string(&format!("{QUALIFIER}{}", self.name()))
    }

    /// Texts compare under the collation as the bytes of their keys do.
    fn key(self, text: &str) -> impl Iterator<Item = char> {
        self.trimmed(text).chars().flat_map(move |letter| self.folded(letter))
    }

    fn trimmed(self, text: &str) -> &str {
        if self.trims { text.trim_end_matches(' ') } else { text }
    }

    /// A sigma is the same wherever it stands in its word.
    fn folded(self, letter: char) -> impl Iterator<Item = char> {
        let lowered = (self.rules == Rules::LowerCase).then(|| if letter == 'ς' { 'σ' } else { letter }.to_lowercase());
        let unchanged = lowered.is_none().then_some(letter);
        lowered.into_iter().flatten().chain(unchanged)
    }
}

#[cfg(test)]
mod tests {
    use super::{COMPARABLE, Collation};

    #[test]
    fn names_have_one_spelling() {
        let spelt = |name| Collation::named(name).unwrap().name();
        assert_eq!(COMPARABLE.map(spelt), COMPARABLE);
        assert_eq!(["unicode_ai_cs", "system.builtin.Unicode_AS_rtrim"].map(spelt), ["UNICODE_AI", "UNICODE_RTRIM"]);
        assert!(Collation::named("UNICODE_CI_CS").is_err());
    }
}
