//! What each function does, in one sentence: for DESCRIBE FUNCTION, and through that for docs/functions.md.
//!
//! In `manual.txt`, `# Topic` starts a topic, and `name name(parameters): sentence` describes one or more functions.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::Registry;

/// What DESCRIBE FUNCTION says of a function.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Description {
    /// The heading under which the manual lists it.
    pub topic: &'static str,
    /// `name(parameters) - sentence`
    pub usage: String,
}

/// It also has the functions that the parser or the analyzer sees to, such as `cast` and `range`.
static MANUAL: LazyLock<BTreeMap<&str, Description>> = LazyLock::new(|| {
    let (mut entries, mut topic) = (BTreeMap::new(), "");
    for line in include_str!("manual.txt").lines() {
        if let Some(heading) = line.strip_prefix("# ") {
            topic = heading;
        } else if let Some((call, sentence)) = line.split_once("): ")
            && let Some((names, parameters)) = call.split_once('(')
        {
            let entry = |name| (name, Description { topic, usage: format!("{name}({parameters}) - {sentence}") });
            entries.extend(names.split(' ').map(entry));
        }
    }
    entries
});

impl Registry {
    /// The names that SQL can call, sorted.
    pub fn names(&self) -> Vec<&str> {
        let own = self.added.keys().chain(self.defined.keys()).map(String::as_str);
        let mut names: Vec<_> = own.chain(MANUAL.keys().copied()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// By its name in lower case.
    pub fn describe(&self, name: &str) -> Option<Description> {
        match self.added.contains_key(name) || self.defined.contains_key(name) {
            true => Some(Description { topic: "Added", usage: format!("{name}(...) - A function of this session.") }),
            false => MANUAL.get(name).cloned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::BUILT_IN;
    use super::MANUAL;

    #[test]
    fn every_function_is_described() {
        let callable = BUILT_IN.keys().filter(|name| !name.starts_with(['#', '[', ':']));
        let missing: Vec<_> = callable.filter(|name| !MANUAL.contains_key(name.as_str())).collect();
        assert!(missing.is_empty(), "manual.txt lacks {missing:?}");
    }
}
