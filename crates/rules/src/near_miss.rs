//! Tells a mistyped name from one that is merely unknown. To ignore the first kind would do something else than was meant.

/// A name without its case and its separators.
pub fn letters_of(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The known name that `given` differs from only in case, in separators, or by a slip or two of the hand.
pub fn meant<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    meant_by(letters_of, given, known)
}

/// As [`meant`], for names of which only the part that `essence` gives counts.
pub fn meant_by<'a>(
    essence: impl Fn(&str) -> String,
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let given = essence(given);
    let slips = |known: &'a str| {
        let wanted = essence(known);
        let allowed = match wanted.len() {
            0..=4 => 0,
            5..=8 => 1,
            _ => 2,
        };
        let slips =
            (given.len().abs_diff(wanted.len()) <= allowed).then(|| strsim::damerau_levenshtein(&given, &wanted));
        slips.filter(|slips| *slips <= allowed).map(|slips| (slips, known))
    };
    known.into_iter().filter_map(slips).min().map(|(_, known)| known)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_name_allows_more_slips() {
        let known = ["mode", "header", "replaceWhere"];
        assert_eq!(meant("REPLACE-WHERE", known), Some("replaceWhere"));
        assert_eq!(meant("repalce_were", known), Some("replaceWhere"));
        assert_eq!(meant("headers", known), Some("header"));
        assert_eq!(meant("footer", known), None);
        assert_eq!(meant("code", known), None);
    }
}
