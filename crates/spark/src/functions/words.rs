//! Functions of text that look at what kind of character each is.

use std::sync::LazyLock;

use regex::Regex;
use siltstone_rules::DataType::{Boolean, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::arrays::list;
use super::{Call, Function};
use crate::errors::not_supported;
use crate::expression::Typed;
use crate::values::Value;
use crate::values::characters::{Category, category, digit_value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("mask").arguments(1..=5).parameter_names(&MASK_PARAMETERS).planned_by(mask),
        Function::named("luhn_check").takes([Text]).returns(Boolean).infallible(|rows| rows.map(has_check_digit)),
        Function::named("quote").takes([Text]).returns(Text).infallible(|rows| rows.write(push_quoted)),
        Function::named("sentences").takes([Text]).arguments(1..=3).planned_by(|call| {
            let all = call.by_row_with_nulls(list(list(Text, false), false), |row| match &row[0] {
                Value::Text(text) => sentences(text),
                _ => Ok(Value::Null),
            });
            Ok(all?.nullable_if(true))
        }),
    ]
}

const MASK_PARAMETERS: [(&str, Option<&str>); 5] =
    [("str", None), ("upperChar", Some("X")), ("lowerChar", Some("x")), ("digitChar", Some("n")), ("otherChar", None)];

fn mask(mut call: Call) -> Result<Typed> {
    for (_, usual) in &MASK_PARAMETERS[call.count()..] {
        call.arguments.push(Typed::literal(*usual, Text)?);
    }
    (0..call.count()).try_for_each(|position| call.ensure_text(position))?;
    let stand_in = |position| match call.constant(position)? {
        Value::Text(text) => text.parse::<char>().map(Some).map_err(|_| {
            let message = format!("argument {} of mask must be one character, or NULL", position + 1);
            Error::new(Class::DATATYPE_MISMATCH__INPUT_SIZE_NOT_ONE, message)
        }),
        _ => Ok(None),
    };
    let (upper, lower, digit, other) = (stand_in(1)?, stand_in(2)?, stand_in(3)?, stand_in(4)?);
    call.cast_one(0, &Text)?.infallible_or_null(Text, move |rows| {
        rows.write(|out: &mut String, text: &str| {
            out.extend(text.chars().flat_map(|letter| {
                // Java sees a character beyond 16 bits as two that are neither letters nor digits.
                let stand_in = match category(letter) {
                    _ if letter.len_utf16() > 1 => other,
                    Category::Upper => upper,
                    Category::Lower => lower,
                    Category::Digit => digit,
                    Category::Other => other,
                };
                std::iter::repeat_n(stand_in.unwrap_or(letter), stand_in.map_or(1, |_| letter.len_utf16()))
            }));
        })
    })
}

fn push_quoted(out: &mut String, text: &str) {
    out.push('\'');
    for (number, part) in text.split('\'').enumerate() {
        out.extend([if number > 0 { "\\'" } else { "" }, part]);
    }
    out.push('\'');
}

/// Luhn's test, as for the number of a bank card.
fn has_check_digit(text: &str) -> bool {
    let weighted =
        text.chars().rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| {
            digit_value(digit).map(|value| u64::from(value * weight % 10 + value * weight / 10))
        });
    !text.is_empty() && weighted.sum::<Option<u64>>().is_some_and(|sum| sum.is_multiple_of(10))
}

/// Classes of characters.
const CLOSING: &str = r#"[\p{Pe}\p{Pf}"']"#;
const SPACE: &str = r"[\t\n\f\r\p{Zs}]";
const OPENING: &str = r"[^\p{L}\p{N}!?.,\p{Pe}\p{Pf}\t\n\f\r\p{Zs}]";

/// The group is what follows the end. A period ends a sentence only where another seems to start.
static SENTENCE_END: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let after_period = format!(r"{SPACE}+([\p{{L}}--\p{{Ll}}])|{SPACE}{{2,}}(\p{{L}})|{SPACE}*({OPENING}+\p{{L}})");
    Regex::new(&format!(r"[!?][!?.{CLOSING}]*{SPACE}*|\.[.{CLOSING}]*(?:{after_period})")).ok()
});

/// Java makes sentences without words of such signs after a period, by no rule that is known here.
static STRAY_SIGNS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let signs = format!("(?:[{OPENING}--{CLOSING}]|{SPACE}+{OPENING}){OPENING}*");
    Regex::new(&format!(r"\.{CLOSING}*{signs}(?:\z|[^\p{{L}}\p{{N}}{OPENING}])")).ok()
});

static WORD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let (word, number) = (r#"\p{L}+(?:[\p{Pd}\p{Pc}"'.]\p{L}+)*"#, r#"\p{N}+(?:["',.]\p{N}+)*"#);
    let rest = format!("(?:{number}{word})*(?:{number}[%&¢‰]?)?");
    Regex::new(&format!(r"(?:{word}|[[\p{{Sc}}#.]--¢]|){rest}")).ok()
});

/// The words of each sentence.
fn sentences(text: &str) -> Result<Value> {
    // Java has further rules for marks and for the scripts after Cyrillic.
    let is_known = |letter| matches!(letter, '\0'..='¬' | '®'..='\u{2FF}' | 'Ͱ'..='ҁ' | '‐'..='…' | '€');
    if let Some(letter) = text.chars().find(|letter| !is_known(*letter)) {
        return Err(not_supported(format!("sentences of a text with the character {letter:?}")));
    }
    if let Some(signs) = STRAY_SIGNS.as_ref().and_then(|signs| signs.find(text)) {
        return Err(not_supported(format!("sentences of a text with {:?}", signs.as_str())));
    }
    let (mut sentences, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let found = SENTENCE_END.as_ref().and_then(|end| end.captures(rest));
        let end = found.map_or(rest.len(), |found| {
            found.iter().skip(1).flatten().next().map_or(found.get_match().end(), |next| next.start())
        });
        let words = WORD.iter().flat_map(|word| word.find_iter(&rest[..end])).map(|word| word.as_str());
        sentences.push(words.filter(|word| word.starts_with(char::is_alphanumeric)).map(Value::from).collect());
        rest = &rest[end..];
    }
    Ok(Value::List(sentences))
}
