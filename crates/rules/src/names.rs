//! Names as Spark treats them: compared without regard to case, and kept as written.

use std::fmt;

/// Whether two column, table or option names are the same name.
pub fn same_name(left: &str, right: &str) -> bool {
    if left.is_ascii() && right.is_ascii() { left.eq_ignore_ascii_case(right) } else { fold(left) == fold(right) }
}

/// The form of a name to use as a key.
pub fn fold(name: &str) -> String {
    name.to_lowercase()
}

/// A name as SQL text, in backticks only where it needs them.
pub fn quote_if_needed(name: &str) -> String {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.chars().next().is_some_and(|c| !c.is_ascii_digit());
    if plain { name.to_owned() } else { quote(name) }
}

/// A name as SQL text, always in backticks.
pub fn quote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// Text as a SQL string literal.
pub fn string_literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

/// The known name that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = fold(name);
    known
        .into_iter()
        .map(|candidate| (strsim::normalized_damerau_levenshtein(&name, &fold(candidate)), candidate))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, candidate)| candidate)
}

/// `; did you mean X?`, or nothing when no known name is near.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("; did you mean {near}?")).unwrap_or_default()
}

/// The way to a column or to a field inside one. Arrays and maps are entered by `element`, `key` and `value`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ColumnPath(Vec<String>);

impl ColumnPath {
    pub fn new<S: Into<String>>(parts: impl IntoIterator<Item = S>) -> Self {
        Self(parts.into_iter().map(Into::into).collect())
    }

    /// The path of a top-level column. Dots in `name` are part of the name.
    pub fn column(name: impl Into<String>) -> Self {
        Self(vec![name.into()])
    }

    pub fn parts(&self) -> &[String] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The last part, or `""` for the empty path.
    pub fn name(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// The path without its last part. A top-level column's parent is the empty path.
    #[must_use]
    pub fn parent(&self) -> Self {
        Self(self.0.split_last().map(|(_, rest)| rest.to_vec()).unwrap_or_default())
    }

    #[must_use]
    pub fn child(&self, name: impl Into<String>) -> Self {
        Self(self.0.iter().cloned().chain([name.into()]).collect())
    }

    /// Whether this is `prefix` or a field inside it, without regard to case.
    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.0.len() >= prefix.0.len() && self.0.iter().zip(&prefix.0).all(|(a, b)| same_name(a, b))
    }

    /// Whether both name the same column, without regard to case.
    pub fn same(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.starts_with(other)
    }

    /// Whether both lists name the same columns in the same order.
    pub fn all_same(left: &[Self], right: &[Self]) -> bool {
        left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left.same(right))
    }

    /// Whether one is the other, or lies inside it.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }
}

impl fmt::Display for ColumnPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|part| quote_if_needed(part)).collect::<Vec<_>>().join("."))
    }
}

impl ColumnPath {
    /// Reads ``a, b.c, `d.e` ``: the form in which a table property lists columns.
    pub fn parse_list(text: &str) -> Option<Vec<Self>> {
        let mut paths = vec![Self::default()];
        let mut rest = text.trim_start();
        if rest.is_empty() {
            return Some(Vec::new());
        }
        loop {
            let (name, after) = split_name(rest)?;
            paths.last_mut()?.0.push(name);
            let mut separator = after.trim_start().chars();
            match separator.next() {
                None => return Some(paths),
                Some('.') => {}
                Some(',') => paths.push(Self::default()),
                Some(_) => return None,
            }
            rest = separator.as_str().trim_start();
        }
    }
}

/// The plain or backticked name that the text starts with, and what follows it.
fn split_name(text: &str) -> Option<(String, &str)> {
    let Some(mut rest) = text.strip_prefix('`') else {
        let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        return (!name.is_empty()).then(|| (name.to_owned(), rest));
    };
    let mut name = String::new();
    loop {
        let (part, after) = rest.split_once('`')?;
        name.push_str(part);
        match after.strip_prefix('`') {
            Some(escaped) => (name, rest) = (name + "`", escaped),
            None => return Some((name, after)),
        }
    }
}

/// What stands before a check constraint's name in the key of its property.
pub const CONSTRAINT_PREFIX: &str = "delta.constraints.";

/// The name of the check constraint that a property holds, if it holds one.
pub fn constraint_name(key: &str) -> Option<&str> {
    let (prefix, name) = key.split_at_checked(CONSTRAINT_PREFIX.len())?;
    prefix.eq_ignore_ascii_case(CONSTRAINT_PREFIX).then_some(name)
}
