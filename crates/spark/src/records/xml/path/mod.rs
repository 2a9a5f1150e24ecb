//! XPath 1.0, without namespaces and variables.
//!
//! It is written here because the crates for this version compare only the first node of a set with `<` or `>`, and
//! take `!=` for the opposite of `=`.

mod evaluate;
mod library;
mod syntax;
mod tree;

use evaluate::{Answer, Evaluation, Focus};
use siltstone_rules::{Class, Error, Result};
use syntax::Expression;
use tree::Tree;

use crate::errors::shortened;

/// How many nodes a path may look at in one document.
const MOST_VISITS: usize = 50_000_000;

pub struct XPath(Expression);

impl XPath {
    pub fn new(text: &str) -> Result<Self> {
        let message = || format!("'{}' is no path of XPath 1.0, or is too long", shortened(text));
        syntax::parse(text).map(Self).ok_or_else(|| Error::new(Class::INVALID_PARAMETER_VALUE, message()))
    }

    pub fn boolean(&self, xml: &str) -> Result<bool> {
        self.answer(xml, |_, answer| Ok(answer.is_true()))
    }

    pub fn number(&self, xml: &str) -> Result<f64> {
        self.answer(xml, |tree, answer| Ok(answer.number(tree)))
    }

    pub fn text(&self, xml: &str) -> Result<String> {
        self.answer(xml, |tree, answer| Ok(answer.text(tree)))
    }

    /// The value of each selected node. An element has none.
    pub fn values(&self, xml: &str) -> Result<Vec<Option<String>>> {
        self.answer(xml, |tree, answer| Ok(answer.nodes()?.into_iter().map(|node| tree.own_value(node)).collect()))
    }

    fn answer<T>(&self, xml: &str, take: impl FnOnce(&Tree, Answer) -> Result<T>) -> Result<T> {
        let tree = Tree::read(xml)?;
        let answer = Evaluation { tree: &tree, visits_left: MOST_VISITS }.value(&self.0, Focus::ROOT)?;
        take(&tree, answer)
    }
}

#[cfg(test)]
mod tests {
    use super::{Evaluation, Focus, Tree, XPath};

    #[test]
    fn a_set_meets_a_comparison_if_any_node_does() {
        let holds = |path| XPath::new(path).unwrap().boolean("<a><b>1</b><b>5</b></a>").unwrap();
        assert_eq!(
            ["a/b > 3", "a/b != 1", "a/b = 1", "a/b > 5", "a/c != 1"].map(holds),
            [true, true, true, false, false]
        );
    }

    #[test]
    fn work_is_bounded() {
        let tree = Tree::read(&format!("<a>{}</a>", "<b/>".repeat(100))).unwrap();
        let path = XPath::new("//*[//*[//*[//*[//*]]]]").unwrap();
        assert!(Evaluation { tree: &tree, visits_left: 10_000 }.value(&path.0, Focus::ROOT).is_err());
        assert!(XPath::new(&format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000))).is_err());
    }
}
