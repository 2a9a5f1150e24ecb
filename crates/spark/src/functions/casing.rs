//! `upper`, `lower` and `initcap`.

use arrow::array::{ArrayRef, AsArray};
use siltstone_rules::DataType::String as Text;
use siltstone_rules::Result;

use super::Function;
use super::rows::Rows;
use super::strings::{all_bytes, with_bytes_changed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("upper")
            .alias("ucase")
            .takes([Text])
            .returns(Text)
            .infallible(|rows| recased(rows, u8::to_ascii_uppercase, str::to_uppercase)),
        Function::named("lower")
            .alias("lcase")
            .takes([Text])
            .returns(Text)
            .infallible(|rows| recased(rows, u8::to_ascii_lowercase, str::to_lowercase)),
        Function::named("initcap").takes([Text]).returns(Text).infallible(|rows| {
            rows.write(|out, text: &str| text.split_inclusive(' ').for_each(|word| push_capitalised(out, word)))
        }),
    ]
}

fn recased(rows: Rows, in_ascii: impl Fn(&u8) -> u8, in_unicode: fn(&str) -> String) -> Result<ArrayRef> {
    let texts = rows.array(0).as_string();
    if all_bytes(texts).is_ascii() {
        return with_bytes_changed(texts, in_ascii);
    }
    rows.write(|out: &mut Vec<u8>, text: &str| match text.is_ascii() {
        true => out.extend(text.as_bytes().iter().map(&in_ascii)),
        false => out.extend_from_slice(in_unicode(text).as_bytes()),
    })
}

fn push_capitalised(out: &mut String, word: &str) {
    if let Some((first, rest)) = word.split_at_checked(1).filter(|_| word.is_ascii()) {
        out.extend(first.chars().map(|letter| letter.to_ascii_uppercase()));
        return out.extend(rest.chars().map(|letter| letter.to_ascii_lowercase()));
    }
    let Some(first) = word.chars().next() else { return };
    push_title_case(out, first);
    // The whole word decides which sigma is a final one.
    out.extend(word.to_lowercase().chars().skip(first.to_lowercase().len()));
}

/// Rust has only upper case, from which title case differs for a few letters.
fn push_title_case(out: &mut String, letter: char) {
    let mut upper = letter.to_uppercase();
    match letter {
        'Ǆ'..='ǌ' => out.push(['ǅ', 'ǈ', 'ǋ'][(letter as usize - 'Ǆ' as usize) / 3]),
        'Ǳ'..='ǳ' => out.push('ǲ'),
        'ა'..='ჿ' | 'ᾼ' | 'ῌ' | 'ῼ' => out.push(letter),
        'ᾀ'..='ᾯ' => out.extend(char::from_u32(u32::from(letter) | 8)),
        'ᾳ' | 'ῃ' | 'ῳ' => out.extend(char::from_u32(u32::from(letter) + 9)),
        'ŉ' => out.extend(upper),
        _ => {
            out.extend(upper.next());
            out.extend(upper.flat_map(|next| if next == 'Ι' { '\u{345}' } else { next }.to_lowercase()));
        }
    }
}
