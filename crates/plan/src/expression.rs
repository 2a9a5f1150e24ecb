//! Expressions, before their names and types are known.

use std::ops::Range;
use std::sync::Arc;

use siltstone_rules::names::same_name;
use siltstone_rules::{ColumnPath, DataType, IntervalUnit};

use crate::{Code, FrameId, Over, PlanId, Relation, SortKey};

#[derive(Debug, Clone, PartialEq)]
pub enum Expression {
    Literal(Literal),
    /// `a.b.c`. The analyzer finds out which parts are a qualifier, the column and its fields.
    Column(Vec<Identifier>),
    /// `df["a.b"]` or `df["*"]`: a `Column` or a `Star`, as that DataFrame knows it.
    OfFrame(FrameId, Box<Expression>),
    /// `metadataColumn`: a column that a source has beside its own, even if one of those has the name.
    SourceColumn(String),
    /// `colRegex`: the columns whose whole names match.
    Matching(String),
    /// `withField`, or without a value `dropFields`.
    WithField {
        value: Box<Expression>,
        field: ColumnPath,
        new: Option<Box<Expression>>,
    },
    /// An alias whose column gets this metadata.
    Annotated(Box<Expression>, serde_json::Map<String, serde_json::Value>),
    /// `name => value`, among a call's arguments.
    Named(String, Box<Expression>),
    /// `value.name`
    Field(Box<Expression>, Identifier),
    /// `value[index]`
    Index(Box<Expression>, Box<Expression>),
    /// `qualifier.* EXCEPT (a, b.c)`, among a SELECT's items or a call's arguments.
    Star {
        qualifier: Vec<Identifier>,
        except: Vec<Vec<Identifier>>,
    },
    /// Only a generator takes more than one name.
    Alias(Box<Expression>, Vec<String>),
    /// `(a, b)`
    Row(Vec<Expression>),
    Cast {
        value: Box<Expression>,
        to: DataType,
        is_try: bool,
    },
    Unary(Unary, Box<Expression>),
    Binary(Box<Expression>, Binary, Box<Expression>),
    /// A whole chain of AND, or of OR.
    Chain(Connective, Vec<Expression>),
    Case {
        operand: Option<Box<Expression>>,
        arms: Vec<(Expression, Expression)>,
        otherwise: Option<Box<Expression>>,
    },
    In(Box<Expression>, Vec<Expression>),
    /// `LIKE ANY (..)`, whose tests OR joins, or `LIKE ALL (..)`. `function` is `like` or `ilike`.
    LikeEach {
        value: Box<Expression>,
        function: String,
        is_negated: bool,
        joined_by: Connective,
        patterns: Vec<Expression>,
    },
    Call(Box<Call>),
    Lambda(Vec<String>, Box<Expression>),
    ScalarSubquery(Relation),
    Exists(Relation),
    InSubquery(Box<Expression>, Relation),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// The digits have the sign and no suffix. Only a FLOAT or a DOUBLE has an exponent.
    Number {
        digits: String,
        data_type: DataType,
    },
    String(String),
    Binary(Vec<u8>),
    /// A DATE, a TIME or a timestamp. What its text means depends on the session's time zone.
    Datetime(DataType, String),
    /// `'1 2'` with its range, such as DAY TO HOUR, or else amounts and units, such as `1 day 2 hours`.
    Interval(String, Option<(IntervalUnit, IntervalUnit)>),
}

/// A name in an expression. Names are equal whatever their letter case.
#[derive(Debug, Clone, Eq)]
pub struct Identifier {
    pub value: String,
    /// In backticks, so that it is no keyword.
    pub is_quoted: bool,
    /// Its bytes in the parsed text, by which a renamed column is replaced in a stored expression.
    pub place: Option<Range<usize>>,
}

impl Identifier {
    pub fn quoted(value: impl Into<String>) -> Self {
        Self { value: value.into(), is_quoted: true, place: None }
    }
}

impl PartialEq for Identifier {
    fn eq(&self, other: &Self) -> bool {
        same_name(&self.value, &other.value)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Not,
    Minus,
    Plus,
    BitwiseNot,
    IsNull,
    IsNotNull,
    IsTrue,
    IsNotTrue,
    IsFalse,
    IsNotFalse,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `DIV`
    Quotient,
    Remainder,
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    Equal,
    /// `<=>`
    NullSafeEqual,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Connective {
    And,
    Or,
}

/// A call of a function of any kind. Special syntax, such as `substring(a FROM 2)` or BETWEEN, is a call too.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// In lower case.
    pub name: String,
    pub arguments: Vec<Expression>,
    pub is_distinct: bool,
    pub filter: Option<Expression>,
    /// `IGNORE NULLS` or `RESPECT NULLS`.
    pub ignores_nulls: Option<bool>,
    pub within_group: Vec<SortKey>,
    pub over: Option<Over>,
    pub id: PlanId,
    /// The function itself, where the name is only a label.
    pub code: Option<Arc<Code>>,
}

impl Call {
    pub fn new(name: &str, arguments: Vec<Expression>) -> Self {
        let (name, id) = (name.to_lowercase(), PlanId::fresh());
        Self {
            name,
            arguments,
            is_distinct: false,
            filter: None,
            ignores_nulls: None,
            within_group: Vec::new(),
            over: None,
            id,
            code: None,
        }
    }
}

/// Lists an expression's operands, by shared or by mutable reference.
macro_rules! operands {
    ($expression:expr, $iter:ident, $($reference:tt)+) => {
        match $expression {
            Self::Literal(_)
            | Self::Column(_)
            | Self::OfFrame(..)
            | Self::Matching(_)
            | Self::SourceColumn(_)
            | Self::Star { .. }
            | Self::ScalarSubquery(_)
            | Self::Exists(_) => Vec::new(),
            Self::WithField { value, new, .. } => [value].into_iter().chain(new).map(|one| $($reference)+ **one).collect(),
            Self::Field(value, _)
            | Self::Alias(value, _)
            | Self::Annotated(value, _)
            | Self::Named(_, value)
            | Self::Cast { value, .. }
            | Self::Unary(_, value)
            | Self::Lambda(_, value)
            | Self::InSubquery(value, _) => vec![$($reference)+ **value],
            Self::Index(left, right) | Self::Binary(left, _, right) => vec![$($reference)+ **left, $($reference)+ **right],
            Self::Row(all) | Self::Chain(_, all) => all.$iter().collect(),
            Self::In(value, rest) | Self::LikeEach { value, patterns: rest, .. } => {
                [$($reference)+ **value].into_iter().chain(rest).collect()
            }
            Self::Case { operand, arms, otherwise } => {
                let ends = operand.$iter().chain(otherwise).map(|end| $($reference)+ **end);
                ends.chain(arms.$iter().flat_map(|(condition, value)| [condition, value])).collect()
            }
            Self::Call(call) => {
                let Call { arguments, filter, within_group, .. } = $($reference)+ **call;
                let keys = within_group.$iter().map(|key| $($reference)+ key.value);
                arguments.$iter().chain(filter).chain(keys).collect()
            }
        }
    };
}

impl Expression {
    pub const NULL: Self = Self::Literal(Literal::Null);
    pub const STAR: Self = Self::Star { qualifier: Vec::new(), except: Vec::new() };

    /// A column or a field by the exact parts of its name.
    pub fn column(parts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Column(parts.into_iter().map(Identifier::quoted).collect())
    }

    pub fn string(text: impl Into<String>) -> Self {
        Self::Literal(Literal::String(text.into()))
    }

    /// An INT where it fits one, else a BIGINT.
    pub fn integer(number: i64) -> Self {
        let data_type = if i32::try_from(number).is_ok() { DataType::Integer } else { DataType::Long };
        Self::Literal(Literal::Number { digits: number.to_string(), data_type })
    }

    pub fn double(number: f64) -> Self {
        Self::Literal(Literal::Number { digits: format!("{number:?}"), data_type: DataType::Double })
    }

    pub fn call(name: &str, arguments: Vec<Self>) -> Self {
        Self::Call(Box::new(Call::new(name, arguments)))
    }

    pub fn cast(self, to: DataType) -> Self {
        Self::Cast { value: Box::new(self), to, is_try: false }
    }

    pub fn unary(self, operator: Unary) -> Self {
        Self::Unary(operator, Box::new(self))
    }

    pub fn binary(self, operator: Binary, right: Self) -> Self {
        Self::Binary(Box::new(self), operator, Box::new(right))
    }

    pub fn alias(self, name: impl Into<String>) -> Self {
        Self::Alias(Box::new(self), vec![name.into()])
    }

    /// The same value, which GROUP BY and ORDER BY take for a constant even if it is a whole number.
    pub fn never_a_position(self) -> Self {
        if matches!(self, Self::Literal(_)) { self.alias("") } else { self }
    }

    pub fn unaliased(&self) -> &Self {
        if let Self::Alias(value, _) = self { value } else { self }
    }

    /// The parts of its dotted name, if it is a column or a field by name.
    pub fn name_parts(&self) -> Option<&[Identifier]> {
        match self {
            Self::Column(parts) => Some(parts),
            Self::OfFrame(_, name) => name.name_parts(),
            _ => None,
        }
    }

    /// Whether it stands for any number of columns.
    pub fn is_star(&self) -> bool {
        match self {
            Self::OfFrame(_, name) => name.is_star(),
            other => matches!(other, Self::Star { .. } | Self::Matching(_)),
        }
    }

    /// Whether it is `*` or `df["*"]`.
    pub fn is_whole_row(&self) -> bool {
        if let Self::OfFrame(_, name) = self { name.is_whole_row() } else { *self == Self::STAR }
    }

    pub fn has_subquery(&self) -> bool {
        self.descendants().any(|part| matches!(part, Self::ScalarSubquery(_) | Self::Exists(_) | Self::InSubquery(..)))
    }

    /// Whether it is the literal TRUE.
    pub fn is_true(&self) -> bool {
        *self == Self::Literal(Literal::Boolean(true))
    }

    /// Whether it is the bare word DEFAULT.
    pub fn is_default(&self) -> bool {
        self.is_bare_word("default")
    }

    /// Whether it is this word, without backticks.
    pub fn is_bare_word(&self, keyword: &str) -> bool {
        matches!(self, Self::Column(parts) if matches!(&parts[..], [word] if !word.is_quoted && same_name(&word.value, keyword)))
    }

    /// The operands of a chain, with those of the like chains inside it. Anything else is a chain of one.
    pub fn links(&self, connective: Connective) -> Vec<&Self> {
        match self {
            Self::Chain(own, all) if *own == connective => all.iter().flat_map(|one| one.links(connective)).collect(),
            other => vec![other],
        }
    }

    /// The expressions right below it, without those of a window or a subquery.
    pub fn operands(&self) -> Vec<&Self> {
        operands!(self, iter, &)
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Self> {
        operands!(self, iter_mut, &mut)
    }

    /// Like `descendants`, and with the keys of each window that is written out.
    pub fn descendants_with_windows(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            if let Self::Call(call) = next
                && let Some(Over::Window(window)) = &call.over
            {
                pending.extend(window.keys());
            }
            pending.extend(next.operands());
            Some(next)
        })
    }

    /// Itself and its operands at every depth.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|next| pending.extend(next.operands().into_iter().rev())))
    }
}
