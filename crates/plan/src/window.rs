//! Windows, and the sort keys that they share with ORDER BY.

use crate::Expression;

#[derive(Debug, Clone, PartialEq)]
pub enum Over {
    /// A window that the SELECT defines.
    Named(String),
    Window(Box<Window>),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Window {
    pub partition_by: Vec<Expression>,
    pub order_by: Vec<SortKey>,
    pub frame: Option<WindowFrame>,
}

impl Window {
    /// What it is partitioned and sorted by.
    pub fn keys(&self) -> impl Iterator<Item = &Expression> {
        self.partition_by.iter().chain(self.order_by.iter().map(|key| &key.value))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct WindowFrame {
    /// ROWS, or else RANGE.
    pub counts_rows: bool,
    pub start: FrameBound,
    pub end: FrameBound,
}

/// Without a distance it is UNBOUNDED.
#[derive(Debug, Clone, PartialEq)]
pub enum FrameBound {
    Preceding(Option<Expression>),
    CurrentRow,
    Following(Option<Expression>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct SortKey {
    pub value: Expression,
    pub is_ascending: bool,
    pub nulls_first: bool,
}
