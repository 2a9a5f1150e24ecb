//! Where an expression stands. Spark reports the same fault under another class in each of these places.

use siltstone_rules::names::quote_if_needed;
use siltstone_rules::{Class, Error};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// A query, or any place that is not listed here.
    Anywhere,
    /// The WHERE of DELETE, UPDATE or OPTIMIZE.
    RowCondition,
    UpdateValue,
    /// With schema evolution, a missing field counts as a missing column.
    MergeCondition {
        evolves: bool,
    },
    MergeValue {
        evolves: bool,
    },
    ReplaceWhere,
    ReplaceOn,
    GeneratedColumn,
}

const ALIASES: &str = "name the table with the option targetAlias, and the data with alias()";

impl Place {
    pub(super) fn misplaced_aggregate(self, name: &str) -> Error {
        let class = match self {
            Self::Anywhere | Self::MergeValue { .. } => Class::INVALID_WHERE_CONDITION,
            Self::MergeCondition { .. } => Class::DELTA_AGGREGATION_NOT_SUPPORTED,
            Self::GeneratedColumn => Class::DELTA_AGGREGATE_IN_GENERATED_COLUMN,
            _ => Class::UNSUPPORTED_EXPR_FOR_OPERATOR,
        };
        Error::new(class, format!("the aggregate {name} is not allowed in an expression over one row"))
            .with_help("aggregates belong in SELECT, HAVING or ORDER BY")
    }

    pub(super) fn misplaced_window(self, name: &str) -> Error {
        let class = match self {
            Self::MergeCondition { .. } => Class::DELTA_AGGREGATION_NOT_SUPPORTED,
            Self::GeneratedColumn => Class::DELTA_UNSUPPORTED_EXPRESSION_GENERATED_COLUMN,
            _ => Class::UNSUPPORTED_EXPR_FOR_OPERATOR,
        };
        Error::new(class, format!("the window function {name} is not allowed here"))
    }

    pub(super) fn misplaced_subquery(self) -> Error {
        let refusal = |class| Error::new(class, "a subquery is not allowed here");
        let with_way_out = |class| refusal(class).with_help("use MERGE, with the subquery as its source");
        match self {
            Self::RowCondition | Self::MergeCondition { .. } | Self::ReplaceOn => {
                with_way_out(Class::DELTA_UNSUPPORTED_SUBQUERY)
            }
            Self::ReplaceWhere => with_way_out(Class::UNSUPPORTED_FEATURE__OVERWRITE_BY_SUBQUERY),
            Self::GeneratedColumn => refusal(Class::DELTA_UNSUPPORTED_EXPRESSION_GENERATED_COLUMN),
            _ => refusal(Class::UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY),
        }
    }

    /// `known` are the columns that there are.
    pub fn missing_column<'a>(self, message: String, mut known: impl Iterator<Item = &'a str>) -> Error {
        const LISTED: usize = 20;
        let listed: Vec<_> = known.by_ref().take(LISTED).map(quote_if_needed).collect();
        let columns = (!listed.is_empty()).then(|| listed.join(", ") + known.next().map_or("", |_| ", ..."));
        let class = match self {
            Self::MergeCondition { .. } | Self::MergeValue { .. } => Class::DELTA_MERGE_UNRESOLVED_EXPRESSION,
            Self::ReplaceOn => {
                return Error::new(Class::DELTA_INSERT_REPLACE_ON_UNRESOLVED_COLUMNS_IN_CONDITION, message)
                    .with_help(ALIASES);
            }
            Self::GeneratedColumn => {
                return Error::new(Class::DELTA_INVALID_GENERATED_COLUMN_REFERENCES, message)
                    .with_help("a generated column can read only the table's columns that are not generated");
            }
            _ if columns.is_some() => Class::UNRESOLVED_COLUMN__WITH_SUGGESTION,
            _ => Class::UNRESOLVED_COLUMN__WITHOUT_SUGGESTION,
        };
        let help =
            columns.map_or("text goes in single quotes".to_owned(), |columns| format!("the columns are {columns}"));
        Error::new(class, message).with_help(help)
    }

    pub fn missing_field(self) -> Class {
        match self {
            Self::MergeCondition { evolves: true } | Self::MergeValue { evolves: true } => {
                Class::DELTA_MERGE_UNRESOLVED_EXPRESSION
            }
            _ => Class::FIELD_NOT_FOUND,
        }
    }

    pub(super) fn ambiguous_column(self, message: String) -> Error {
        match self {
            Self::ReplaceOn => {
                Error::new(Class::DELTA_INSERT_REPLACE_ON_AMBIGUOUS_COLUMNS_IN_CONDITION, message).with_help(ALIASES)
            }
            _ => Error::new(Class::AMBIGUOUS_REFERENCE, message).with_help("put the table's name or alias before it"),
        }
    }
}
