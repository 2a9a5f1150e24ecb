//! Relations, before their names are known. They are shaped like Spark Connect's.

use std::sync::Arc;

use siltstone_rules::Properties;

use crate::{Call, Expression, PlanId, Reshape, SortKey, Statistic, TableRef, TimeTravel, Window};

/// The number by which a client knows a DataFrame, so that `df["x"]` can mean the column of that one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FrameId(pub i64);

/// Rows, as a tree of steps. Copies share the tree.
#[derive(Debug, Clone, PartialEq)]
pub struct Relation {
    step: Arc<Step>,
    height: usize,
    frame: Option<FrameId>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// What a SELECT without FROM reads.
    OneRow,
    Read(Read),
    /// Rows that the engine holds under this id, such as a user's Arrow data.
    Held(PlanId),
    /// A table function, such as `range(5)`.
    Function(Box<Call>),
    Values(Vec<Vec<Expression>>),
    Filter(Relation, Expression),
    Select(Relation, Box<Select>),

    /// A name that no column has is ignored, here and in `Drop`.
    Rename {
        input: Relation,
        from: String,
        to: String,
    },
    Drop(Relation, Vec<String>),
    /// A new name for each column.
    NameColumns(Relation, Vec<String>),
    /// The name that qualifies the columns from here on.
    Alias(Relation, String),
    Limit {
        input: Relation,
        limit: Option<Box<Expression>>,
        offset: Option<Box<Expression>>,
    },
    Join {
        left: Relation,
        right: Relation,
        kind: JoinKind,
        on: JoinCondition,
    },
    SetOperation {
        left: Relation,
        right: Relation,
        operator: SetOperator,
        keeps_duplicates: bool,
    },
    LateralView {
        input: Relation,
        generator: Expression,
        is_outer: bool,
        alias: String,
        columns: Vec<String>,
    },
    /// WITH. Each of the named relations sees those before it.
    With(Vec<(String, Relation)>, Relation),
    /// A union among the relations of WITH RECURSIVE.
    Recursive(Box<Recursive>),
    /// A join whose right side can read the columns of the left.
    LateralJoin {
        left: Relation,
        right: Relation,
        kind: JoinKind,
        on: JoinCondition,
    },
    /// UNION ALL that matches columns, and fields of structs, by name.
    UnionByName {
        left: Relation,
        right: Relation,
        fills_missing: bool,
    },
    Reshape(Relation, Box<Reshape>),
    Statistic(Relation, Box<Statistic>),
    /// The rows go through what the engine holds under this id, such as a cache or a user's function.
    Through(Relation, PlanId),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Recursive {
    pub name: String,
    /// New names for the columns, if any.
    pub columns: Vec<String>,
    pub first: Relation,
    /// Under the name, it reads the rows that it gave last, or at first those of `first`.
    pub next: Relation,
    pub keeps_duplicates: bool,
    pub most_levels: u32,
}

/// A table, a view or files.
#[derive(Debug, Clone, PartialEq)]
pub struct Read {
    pub table: TableRef,
    pub as_of: Option<TimeTravel>,
    pub options: Properties,
    pub id: PlanId,
}

impl Read {
    pub fn new(table: TableRef, as_of: Option<TimeTravel>) -> Self {
        Self { table, as_of, options: Properties::new(), id: PlanId::fresh() }
    }
}

/// The parts of a SELECT that follow WHERE. They are one step, because each can name both the input and the items.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Select {
    pub items: Vec<Expression>,
    pub group_by: GroupBy,
    pub having: Option<Expression>,
    pub windows: Vec<(String, Window)>,
    pub order_by: Vec<SortKey>,
    pub is_distinct: bool,
}

impl Select {
    /// The expressions of all its clauses.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let keys = self.items.iter().chain(self.group_by.keys()).chain(&self.having);
        let keys = keys.chain(self.windows.iter().flat_map(|(_, window)| window.keys()));
        keys.chain(self.order_by.iter().map(|key| &key.value))
    }

    /// Those of its items, GROUP BY, HAVING and ORDER BY.
    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expression> {
        let keys: &mut [Expression] =
            if let GroupBy::Keys(keys) | GroupBy::Sets { keys, .. } = &mut self.group_by { keys } else { &mut [] };
        let order = self.order_by.iter_mut().map(|key| &mut key.value);
        self.items.iter_mut().chain(keys).chain(&mut self.having).chain(order)
    }

    /// Whether it is `SELECT *`, and no more.
    pub fn keeps_everything(&self) -> bool {
        *self == Self { items: vec![Expression::STAR], ..Self::default() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum GroupBy {
    Keys(Vec<Expression>),
    /// Every item that has no aggregate.
    All,
    /// By each of several sets, which list the positions of their keys.
    Sets {
        keys: Vec<Expression>,
        sets: Vec<Vec<usize>>,
    },
}

impl GroupBy {
    /// Those that are written out.
    pub fn keys(&self) -> &[Expression] {
        if let Self::Keys(keys) | Self::Sets { keys, .. } = self { keys } else { &[] }
    }
}

impl Default for GroupBy {
    fn default() -> Self {
        Self::Keys(Vec::new())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Debug, Clone, PartialEq)]
pub enum JoinCondition {
    Always,
    On(Expression),
    Using(Vec<String>),
    Natural,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

impl From<Step> for Relation {
    fn from(step: Step) -> Self {
        let height = match &step {
            Step::OneRow | Step::Read(_) | Step::Held(_) | Step::Function(_) | Step::Values(_) => 1,
            Step::Filter(input, _) if matches!(input.step(), Step::Filter(..)) => input.height,
            Step::Rename { input, .. } | Step::Drop(input, _) | Step::NameColumns(input, _) | Step::Alias(input, _) => {
                input.height
            }
            Step::Filter(input, _)
            | Step::Select(input, _)
            | Step::Limit { input, .. }
            | Step::LateralView { input, .. }
            | Step::Reshape(input, _)
            | Step::Statistic(input, _) => input.height + 1,
            Step::Join { left, right, .. }
            | Step::LateralJoin { left, right, .. }
            | Step::SetOperation { left, right, .. }
            | Step::UnionByName { left, right, .. } => left.height.max(right.height) + 1,
            Step::Through(input, _) => input.height + 1,
            Step::Recursive(query) => query.first.height.max(query.next.height) + 1,
            Step::With(named, body) => named.iter().map(|(_, one)| one.height).sum::<usize>() + body.height,
        };
        Self { step: Arc::new(step), height, frame: None }
    }
}

impl Relation {
    pub fn step(&self) -> &Step {
        &self.step
    }

    /// For changing the step's expressions. Its copies keep theirs.
    pub fn step_mut(&mut self) -> &mut Step {
        Arc::make_mut(&mut self.step)
    }

    /// At most how many steps a row goes through. A run of filters is one, and those that only name columns are none.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The same rows, as the DataFrame of this number.
    pub fn as_frame(&self, frame: FrameId) -> Self {
        let step = match self.frame {
            None => self.step.clone(),
            Some(_) => Arc::new(Step::Drop(self.clone(), Vec::new())),
        };
        Self { step, height: self.height, frame: Some(frame) }
    }

    pub fn frame(&self) -> Option<FrameId> {
        self.frame
    }

    /// Whether one is a copy of the other.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.step, &other.step)
    }

    pub fn select(self, items: Vec<Expression>) -> Self {
        Step::Select(self, Box::new(Select { items, ..Select::default() })).into()
    }

    pub fn reshape(self, how: Reshape) -> Self {
        Step::Reshape(self, Box::new(how)).into()
    }

    pub fn filter(self, condition: Expression) -> Self {
        Step::Filter(self, condition).into()
    }

    pub fn alias(self, name: impl Into<String>) -> Self {
        Step::Alias(self, name.into()).into()
    }

    pub fn limit(self, rows: usize) -> Self {
        let limit = Some(Box::new(Expression::integer(i64::try_from(rows).unwrap_or(i64::MAX))));
        Step::Limit { input: self, limit, offset: None }.into()
    }
}

impl Drop for Relation {
    /// A chain of calls on a DataFrame can be longer than the stack is deep.
    #[recursive::recursive]
    fn drop(&mut self) {
        if let Some(step) = Arc::get_mut(&mut self.step) {
            *step = Step::OneRow;
        }
    }
}
