//! The steps over one input that are no SELECT: most calls on a DataFrame, and the clauses of SQL that mirror them.

use siltstone_rules::{Class, ColumnPath, Error, Result, StructType};

use crate::{Expression, GroupBy, Select, SortKey};

/// Each row is grouped once for each set.
pub const MOST_GROUPING_SETS: usize = 4096;

/// One step over one input. A `String` that names a column is matched whole, and a `ColumnPath` part by part.
#[derive(Debug, Clone, PartialEq)]
pub enum Reshape {
    /// Each item is an alias. All read the input, and each replaces its namesake or else comes last.
    WithColumns(Vec<Expression>),
    /// Leaves out the columns that these stand for. One that stands for none is ignored.
    DropColumns(Vec<Expression>),
    /// The keys may name columns that a step below has left out. A number is a constant, and no position.
    Sort(Vec<SortKey>),
    /// `sortWithinPartitions`
    SortWithin(Vec<SortKey>),
    /// `repartition` and `coalesce`: how many files the rows make, and which rows go together.
    Repartition {
        partitions: Option<usize>,
        by: Vec<Expression>,
        shuffles: bool,
    },
    /// `groupBy(..).agg(..)`: the keys, and then the aggregates.
    Aggregate {
        keys: Vec<Expression>,
        sets: KeySets,
        aggregates: Vec<Expression>,
    },
    /// The keys, and then a column for each of the values and each aggregate.
    Pivot {
        keys: Vec<Expression>,
        column: Expression,
        values: Vec<Expression>,
        aggregates: Vec<Expression>,
    },
    /// Without `values`, it takes all columns that are not among `ids`.
    Unpivot {
        ids: Vec<Expression>,
        values: Option<Vec<Expression>>,
        name_column: String,
        value_column: String,
    },
    /// SQL's PIVOT, whose keys are all the columns that it does not read.
    PivotClause {
        column: Expression,
        values: Vec<Expression>,
        aggregates: Vec<Expression>,
    },
    UnpivotClause(UnpivotClause),
    Pipe(Pipe),
    /// One row for each value of these columns, or of all.
    Deduplicate(Option<Vec<String>>),
    /// The same for a stream, which forgets a value once its watermark has passed the first row that had it.
    DeduplicateWithinWatermark(Option<Vec<String>>),
    /// `withWatermark`: a stream's rows count as late once it has seen a time that is so much later than theirs.
    Watermark {
        column: String,
        delay_millis: i64,
    },
    /// The rows whose random number is at least `lower` and less than `upper`.
    Sample {
        lower: f64,
        upper: f64,
        with_replacement: bool,
        seed: i64,
    },
    /// `sampleBy`: of the rows with each value, that share.
    SampleBy {
        column: Expression,
        fractions: Vec<(Expression, f64)>,
        seed: i64,
    },
    /// `to(schema)`
    ToSchema(StructType),
    /// One value for all these columns, or all that it fits if none is named; or else one value for each.
    FillNulls {
        columns: Vec<ColumnPath>,
        values: Vec<Expression>,
    },
    /// Keeps the rows with so many values in these columns. No columns means all, and no number means every one.
    DropNulls {
        columns: Vec<ColumnPath>,
        least_present: Option<usize>,
    },
    /// Each old value and its new one, in these columns or else in all that they fit.
    Replace {
        columns: Vec<ColumnPath>,
        replacements: Vec<(Expression, Expression)>,
    },
}

/// An operator after `|>` that has rules of its own. It sees only the columns that the step before it gives.
#[derive(Debug, Clone, PartialEq)]
pub enum Pipe {
    /// SELECT and EXTEND, which cannot aggregate.
    Select(Box<Select>),
    Where(Expression),
    /// New values for columns, one after another.
    Set(Vec<(String, Expression)>),
    Drop(Vec<String>),
    /// A number among the keys is the position of a column of the input.
    Aggregate {
        keys: Vec<Expression>,
        aggregates: Vec<Expression>,
    },
}

/// SQL's UNPIVOT, which keeps all the columns that it does not list.
#[derive(Debug, Clone, PartialEq)]
pub struct UnpivotClause {
    /// For each new row: what goes in the name column, unless the names of its columns do, and those columns.
    pub rows: Vec<(Option<String>, Vec<Expression>)>,
    pub name_column: String,
    pub value_columns: Vec<String>,
    /// Whether a row stays whose values are all NULL.
    pub keeps_nulls: bool,
}

/// By which subsets of its keys an aggregation groups.
#[derive(Debug, Clone, PartialEq)]
pub enum KeySets {
    Whole,
    Rollup,
    Cube,
    Listed(Vec<Vec<Expression>>),
}

impl KeySets {
    /// The sets, each with its members. A member of a ROLLUP or a CUBE is one key, or several that go together.
    pub fn of(&self, members: &[Vec<Expression>]) -> Result<Vec<Vec<Expression>>> {
        let count = members.len();
        Ok(match self {
            Self::Whole => vec![members.concat()],
            Self::Rollup if count >= MOST_GROUPING_SETS => return Err(too_many_sets()),
            Self::Rollup => (0..=count).rev().map(|taken| members[..taken].concat()).collect(),
            Self::Cube if count > MOST_GROUPING_SETS.ilog2() as usize => return Err(too_many_sets()),
            Self::Cube => {
                let set = |id: usize| members.iter().zip((0..count).rev()).filter(move |(_, bit)| (id >> bit) & 1 == 0);
                (0..1 << count).map(|id| set(id).flat_map(|(keys, _)| keys.clone()).collect()).collect()
            }
            Self::Listed(sets) => sets.clone(),
        })
    }
}

pub fn too_many_sets() -> Error {
    Error::new(Class::GROUPING_SIZE_LIMIT_EXCEEDED, format!("there are more than {MOST_GROUPING_SETS} grouping sets"))
        .with_help("list the sets that you need with GROUPING SETS")
}

impl GroupBy {
    /// The keys come first in `grouping_id`, and then those that only a set names.
    pub fn by_sets(mut keys: Vec<Expression>, sets: Vec<Vec<Expression>>) -> Self {
        let mut position = |key: Expression| {
            keys.iter().position(|known| *known == key).unwrap_or_else(|| {
                keys.push(key);
                keys.len() - 1
            })
        };
        let sets = sets.into_iter().map(|set| set.into_iter().map(&mut position).collect()).collect();
        Self::Sets { keys, sets }
    }
}

/// The calls of `DataFrame.stat`, whose results have the columns that Spark Connect gives them.
#[derive(Debug, Clone, PartialEq)]
pub enum Statistic {
    /// `describe` and `summary`. No columns means all, and no statistics means those of `summary()`.
    Summary {
        columns: Vec<ColumnPath>,
        statistics: Vec<String>,
    },
    /// `values` are the distinct texts of `across`, sorted, with `null` for NULL.
    Crosstab {
        down: ColumnPath,
        across: ColumnPath,
        values: Vec<String>,
    },
    Covariance(ColumnPath, ColumnPath),
    Correlation(ColumnPath, ColumnPath),
    Quantiles {
        columns: Vec<ColumnPath>,
        probabilities: Vec<f64>,
        relative_error: f64,
    },
    FrequentItems {
        columns: Vec<ColumnPath>,
        support: f64,
    },
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rollup_drops_members_from_the_end_and_a_cube_any_of_them() {
        let members = [vec![Expression::integer(1), Expression::integer(2)], vec![Expression::integer(3)]];
        let spelled = |sets: KeySets| {
            let sets = sets.of(&members).unwrap();
            sets.iter().map(|set| set.iter().map(Expression::to_string).collect()).collect::<Vec<String>>()
        };
        assert_eq!(spelled(KeySets::Rollup), ["123", "12", ""]);
        assert_eq!(spelled(KeySets::Cube), ["123", "12", "3", ""]);
        assert!(KeySets::Cube.of(&vec![Vec::new(); 13]).is_err());
    }
}
