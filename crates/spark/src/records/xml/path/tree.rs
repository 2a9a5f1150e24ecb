//! A document's nodes in their order, and the axes that lead from one to others. A node is known by its position.

use std::iter::successors;

use siltstone_rules::{Class, Error, Result};

use super::super::events::{Document, Event};
use super::syntax::Axis;
use crate::errors::{not_supported, shortened};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Root,
    Element,
    Attribute,
    Text,
    Comment,
    Instruction,
}

pub(super) struct Node {
    pub kind: Kind,
    pub name: String,
    pub value: String,
    parent: Option<usize>,
    /// The first node that is not inside it.
    end: usize,
}

pub(super) struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    pub fn read(xml: &str) -> Result<Self> {
        let document = Document::read(xml)?;
        if document.has_declarations {
            return Err(not_supported("XML whose DOCTYPE has declarations").with_help("remove the DOCTYPE"));
        }
        if !document.is_well_formed {
            return Err(Error::new(Class::MALFORMED_RECORD_IN_PARSING, format!("'{}' is not XML", shortened(xml))));
        }
        let (mut tree, mut open) = (Self { nodes: Vec::new() }, None);
        open = tree.push(open, Kind::Root, String::new(), String::new());
        for event in document.events {
            match event {
                Event::Start(name, mut attributes) => {
                    open = tree.push(open, Kind::Element, name, String::new());
                    // Java keeps them sorted, and takes a declaration of a namespace for no attribute.
                    attributes.retain(|(name, _)| name.split(':').next() != Some("xmlns"));
                    attributes.sort_unstable();
                    for (name, value) in attributes {
                        tree.push(open, Kind::Attribute, name, value);
                    }
                }
                Event::BrokenReference => {}
                Event::End(_) => open = open.and_then(|element| tree.close(element)),
                Event::Text(text) => drop(tree.push(open, Kind::Text, String::new(), text)),
                Event::Comment(text) => drop(tree.push(open, Kind::Comment, String::new(), text)),
                Event::Instruction(target, data) => drop(tree.push(open, Kind::Instruction, target, data)),
            }
        }
        tree.close(0);
        Ok(tree)
    }

    fn push(&mut self, parent: Option<usize>, kind: Kind, name: String, value: String) -> Option<usize> {
        self.nodes.push(Node { kind, name, value, parent, end: self.nodes.len() + 1 });
        self.nodes.len().checked_sub(1)
    }

    /// Gives the parent.
    fn close(&mut self, node: usize) -> Option<usize> {
        self.nodes[node].end = self.nodes.len();
        self.nodes[node].parent
    }

    pub fn own_value(&self, node: usize) -> Option<String> {
        let node = &self.nodes[node];
        (!matches!(node.kind, Kind::Root | Kind::Element)).then(|| node.value.clone())
    }

    /// Its own value, or all the text inside it.
    pub fn text(&self, node: usize) -> String {
        let inside = self.nodes[node..self.nodes[node].end].iter().filter(|inner| inner.kind == Kind::Text);
        self.own_value(node).unwrap_or_else(|| inside.map(|inner| inner.value.as_str()).collect())
    }

    /// The nearest come first.
    pub fn along(&self, axis: Axis, node: usize) -> Vec<usize> {
        let Node { parent, end, kind, .. } = self.nodes[node];
        let is_attribute = |at: &usize| self.nodes[*at].kind == Kind::Attribute;
        let is_content = |at: &usize| !is_attribute(at);
        let upwards = |first| successors(first, |at: &usize| self.nodes[*at].parent).collect();
        let in_a_row = |first: usize, end: usize| {
            let within = move |at: usize| (at < end).then_some(at);
            successors(within(first), |at| within(self.nodes[*at].end)).filter(is_content).collect::<Vec<_>>()
        };
        let sibling_parent = parent.filter(|_| kind != Kind::Attribute);
        match axis {
            Axis::Itself => vec![node],
            Axis::Parent => parent.into_iter().collect(),
            Axis::Ancestor => upwards(parent),
            Axis::AncestorOrSelf => upwards(Some(node)),
            Axis::Attribute => (node + 1..end).take_while(is_attribute).collect(),
            Axis::Child => in_a_row(node + 1, end),
            Axis::Descendant => (node + 1..end).filter(is_content).collect(),
            Axis::DescendantOrSelf => [node].into_iter().chain((node + 1..end).filter(is_content)).collect(),
            Axis::Following => (end..self.nodes.len()).filter(is_content).collect(),
            Axis::Preceding => (0..node).rev().filter(|at| is_content(at) && self.nodes[*at].end <= node).collect(),
            Axis::FollowingSibling => sibling_parent.map_or(Vec::new(), |it| in_a_row(end, self.nodes[it].end)),
            Axis::PrecedingSibling => {
                sibling_parent.map_or(Vec::new(), |it| in_a_row(it + 1, node).into_iter().rev().collect())
            }
        }
    }
}
