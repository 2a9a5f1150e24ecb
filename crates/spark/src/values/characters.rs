//! What Java knows of a character.

use std::sync::LazyLock;

use regex::RegexSet;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    Upper,
    Lower,
    Digit,
    Other,
}

/// By Unicode's general category. Rust's own tests also take in Roman numerals and the like.
pub fn category(letter: char) -> Category {
    static BEYOND_ASCII: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new([r"\p{Lu}", r"\p{Ll}", r"\p{Nd}"]).unwrap_or_default());
    match letter {
        'A'..='Z' => Category::Upper,
        'a'..='z' => Category::Lower,
        '0'..='9' => Category::Digit,
        _ if letter.is_ascii() => Category::Other,
        _ => {
            let found = BEYOND_ASCII.matches(letter.encode_utf8(&mut [0; 4])).into_iter().next();
            found.map_or(Category::Other, |at| [Category::Upper, Category::Lower, Category::Digit][at])
        }
    }
}

/// In any script. Unicode keeps the digits of each in a row, from zero.
pub fn digit_value(letter: char) -> Option<u32> {
    let earlier = || ('\0'..=letter).rev().take_while(|other| category(*other) == Category::Digit).count() as u32;
    letter.to_digit(10).or_else(|| Some(earlier().checked_sub(1)? % 10))
}

#[cfg(test)]
mod tests {
    use super::digit_value;

    #[test]
    fn digits_of_other_scripts_have_values() {
        assert_eq!(['7', '٣', '९', '𝟙', '²', 'x'].map(digit_value), [Some(7), Some(3), Some(9), Some(1), None, None]);
    }
}
