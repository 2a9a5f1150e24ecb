//! What a predicate asks of a set of rows, and whether a summary of those rows rules it out.
//!
//! The same condition judges a file by the log's statistics, and a row group or a page by Parquet's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use siltstone_rules::{DataType, StructField};

use super::Value;
use crate::scan::layout::Origin;

/// Intersecting sets of spans takes time for each, so past this size they are tested one after the other.
const MAX_SPANS_TO_INTERSECT: usize = 64;

/// A column, or a field inside structs, that has no fields of its own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::scan) struct Leaf {
    /// From the column down to the leaf.
    pub fields: Vec<StructField>,
    pub data_type: DataType,
    pub origin: Origin,
}

/// What some rows may hold in one leaf.
#[derive(Debug, Clone)]
pub(in crate::scan) struct Summary {
    /// No value lies outside the bounds, except NaN. Neither need be a value that is there.
    pub min: Value,
    pub max: Value,
    pub may_have_nulls: bool,
    pub may_have_values: bool,
}

impl Summary {
    pub const UNKNOWN: Self =
        Self { min: Value::Lowest, max: Value::Highest, may_have_nulls: true, may_have_values: true };
    pub const ALL_NULL: Self =
        Self { min: Value::Lowest, max: Value::Highest, may_have_nulls: true, may_have_values: false };

    /// "None" and "all" are the only counts of NULLs that stay true when rows are deleted.
    pub fn counted(nulls: Option<u64>, rows: Option<u64>) -> Self {
        Self { may_have_nulls: nulls != Some(0), may_have_values: nulls.is_none() || nulls != rows, ..Self::UNKNOWN }
    }
}

/// The values from one to another, both included.
pub(super) type Span = (Value, Value);

/// True of every set of rows that holds a match, and of as few others as can be told.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) enum Test {
    #[default]
    Maybe,
    Never,
    All(Vec<Test>),
    Any(Vec<Test>),
    IsNull(usize),
    /// The leaf has a value in one of the spans, which are in order and apart.
    Within(usize, Vec<Span>),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(in crate::scan) struct Condition {
    pub(super) leaves: Vec<Leaf>,
    pub(super) test: Test,
}

impl Condition {
    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    pub fn is_trivial(&self) -> bool {
        matches!(self.test, Test::Maybe)
    }

    #[must_use]
    pub fn and(mut self, mut other: Self) -> Self {
        other.test.renumber(self.leaves.len());
        self.leaves.append(&mut other.leaves);
        Self { leaves: self.leaves, test: Test::All(vec![self.test, other.test]) }
    }

    /// `summaries` has one entry for each leaf.
    pub fn may_match(&self, summaries: &[Summary]) -> bool {
        self.passes(&self.test, summaries)
    }

    fn passes(&self, test: &Test, summaries: &[Summary]) -> bool {
        match test {
            Test::Maybe => true,
            Test::Never => false,
            Test::All(tests) => tests.iter().all(|test| self.passes(test, summaries)),
            Test::Any(tests) => tests.iter().any(|test| self.passes(test, summaries)),
            Test::IsNull(leaf) => summaries.get(*leaf).is_none_or(|summary| summary.may_have_nulls),
            Test::Within(leaf, spans) => {
                let (Some(summary), Some(leaf)) = (summaries.get(*leaf), self.leaves.get(*leaf)) else { return true };
                // Most writers leave NaN out of a maximum, so any floats may hide one.
                let takes_nan =
                    leaf.data_type.is_floating() && spans.last().is_some_and(|(_, high)| *high == Value::Highest);
                let first_to_reach = spans.get(spans.partition_point(|(_, high)| *high < summary.min));
                summary.may_have_values && (takes_nan || first_to_reach.is_some_and(|(low, _)| *low <= summary.max))
            }
        }
    }
}

impl Test {
    pub fn is_not_null(leaf: usize) -> Self {
        Self::Within(leaf, vec![(Value::Lowest, Value::Highest)])
    }

    /// For leaves that come after so many others.
    fn renumber(&mut self, before: usize) {
        match self {
            Self::Maybe | Self::Never => {}
            Self::All(tests) | Self::Any(tests) => tests.iter_mut().for_each(|test| test.renumber(before)),
            Self::IsNull(leaf) | Self::Within(leaf, _) => *leaf += before,
        }
    }

    /// The spans may be empty, overlap and come in any order.
    pub fn within(leaf: usize, mut spans: Vec<Span>) -> Self {
        spans.retain(|(low, high)| low <= high);
        spans.sort();
        let mut apart: Vec<Span> = Vec::with_capacity(spans.len());
        for (low, high) in spans {
            match apart.last_mut() {
                Some((_, end)) if low <= *end => *end = high.max(end.clone()),
                _ => apart.push((low, high)),
            }
        }
        if apart.is_empty() { Self::Never } else { Self::Within(leaf, apart) }
    }

    pub fn any(tests: impl IntoIterator<Item = Self>) -> Self {
        let (mut others, mut by_leaf) = (Vec::new(), BTreeMap::<usize, Vec<Span>>::new());
        for test in tests {
            match test {
                Self::Maybe => return Self::Maybe,
                Self::Never => {}
                Self::Within(leaf, spans) => by_leaf.entry(leaf).or_default().extend(spans),
                other => others.push(other),
            }
        }
        others.extend(by_leaf.into_iter().map(|(leaf, spans)| Self::within(leaf, spans)));
        if others.len() > 1 { Self::Any(others) } else { others.pop().unwrap_or(Self::Never) }
    }

    /// Two limits on one leaf become one span, by which an upper limit rules out NaN for the lower one too.
    pub fn all(tests: impl IntoIterator<Item = Self>) -> Self {
        let (mut others, mut by_leaf) = (Vec::new(), BTreeMap::<usize, Vec<Span>>::new());
        for test in tests {
            match test {
                Self::Maybe => {}
                Self::Never => return Self::Never,
                Self::Within(leaf, spans) => match by_leaf.get_mut(&leaf) {
                    Some(known) if known.len() * spans.len() <= MAX_SPANS_TO_INTERSECT => {
                        *known = intersect(known, &spans)
                    }
                    Some(_) => others.push(Self::Within(leaf, spans)),
                    None => drop(by_leaf.insert(leaf, spans)),
                },
                other => others.push(other),
            }
        }
        others.extend(by_leaf.into_iter().map(|(leaf, spans)| Self::within(leaf, spans)));
        if others.len() > 1 { Self::All(others) } else { others.pop().unwrap_or(Self::Maybe) }
    }
}

fn intersect(left: &[Span], right: &[Span]) -> Vec<Span> {
    let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
    let overlaps = pairs.map(|(left, right)| ((&left.0).max(&right.0), (&left.1).min(&right.1)));
    overlaps.filter(|(low, high)| low <= high).map(|(low, high)| (low.clone(), high.clone())).collect()
}
