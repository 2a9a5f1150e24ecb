//! The calls on a DataFrame that no clause of SQL says in the same way.

use siltstone_rules::{ColumnPath, StructType};

use crate::{Expression, SortKey};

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
    Repartition { partitions: Option<usize>, by: Vec<Expression>, shuffles: bool },
    /// `groupBy(..).agg(..)`: the keys, and then the aggregates.
    Aggregate { keys: Vec<Expression>, sets: KeySets, aggregates: Vec<Expression> },
    /// The keys, and then a column for each of the values and each aggregate.
    Pivot { keys: Vec<Expression>, column: Expression, values: Vec<Expression>, aggregates: Vec<Expression> },
    /// Without `values`, it takes all columns that are not among `ids`.
    Unpivot { ids: Vec<Expression>, values: Option<Vec<Expression>>, name_column: String, value_column: String },
    /// One row for each value of these columns, or of all.
    Deduplicate(Option<Vec<String>>),
    /// The rows whose random number is at least `lower` and less than `upper`.
    Sample { lower: f64, upper: f64, with_replacement: bool, seed: i64 },
    /// `sampleBy`: of the rows with each value, that share.
    SampleBy { column: Expression, fractions: Vec<(Expression, f64)>, seed: i64 },
    /// `to(schema)`
    ToSchema(StructType),
    /// One value for all these columns, or all that it fits if none is named; or else one value for each.
    FillNulls { columns: Vec<ColumnPath>, values: Vec<Expression> },
    /// Keeps the rows with so many values in these columns. No columns means all, and no number means every one.
    DropNulls { columns: Vec<ColumnPath>, least_present: Option<usize> },
    /// Each old value and its new one, in these columns or else in all that they fit.
    Replace { columns: Vec<ColumnPath>, replacements: Vec<(Expression, Expression)> },
}

/// By which subsets of its keys an aggregation groups.
#[derive(Debug, Clone, PartialEq)]
pub enum KeySets {
    Whole,
    Rollup,
    Cube,
    Listed(Vec<Vec<Expression>>),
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
