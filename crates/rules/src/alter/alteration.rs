//! What an ALTER TABLE asks for, whether it came as SQL or as a typed call.

use crate::{ColumnPath, DataType, Properties, StructField};

/// A change to a table's definition.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Alteration {
    AddColumns(Vec<NewColumn>),
    ChangeColumns(Vec<(ColumnPath, ColumnChange)>),
    RenameColumn {
        column: ColumnPath,
        to: String,
        dependents: Dependents,
    },
    DropColumns {
        columns: Vec<ColumnPath>,
        if_missing: IfMissing,
        dependents: Dependents,
    },
    ReplaceColumns(Vec<StructField>),
    AddConstraint {
        name: String,
        expression: String,
    },
    DropConstraint {
        name: String,
        if_missing: IfMissing,
    },
    SetProperties(Properties),
    UnsetProperties {
        keys: Vec<String>,
        if_missing: IfMissing,
    },
    /// No columns is CLUSTER BY NONE.
    ClusterBy(Vec<ColumnPath>),
    SetComment(Option<String>),
}

/// A column, or a field of a struct, to add.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewColumn {
    /// The struct that gets the field. The empty path is the table itself.
    pub parent: ColumnPath,
    pub field: StructField,
    pub position: Position,
}

/// Where a column goes among its siblings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Position {
    /// Before all others.
    First,
    /// Directly after the sibling of this name.
    After(String),
    /// After all others.
    #[default]
    Last,
}

/// One change to one column.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnChange {
    /// `TYPE ...`: the same type, a longer VARCHAR, or a wider type where the table allows type widening.
    Type(DataType),
    /// `COMMENT '...'`
    Comment(String),
    /// `FIRST` or `AFTER ...`
    Move(Position),
    /// `DROP NOT NULL`
    DropNotNull,
    /// `SET NOT NULL`, which is refused for a column that allows NULL.
    SetNotNull,
    /// `SET NOT NULL VALIDATE`: checks the rows, then forbids NULL.
    ValidateNotNull,
    /// `SET DEFAULT ...`, with the expression as SQL.
    SetDefault(String),
    /// `DROP DEFAULT`
    DropDefault,
    /// `CHANGE COLUMN name name TYPE [COMMENT '...'] [FIRST | AFTER ...]`, which restates the column.
    #[doc(hidden)]
    Restate { data_type: DataType, comment: Option<String>, position: Option<Position> },
}

/// What happens to the constraints and generated columns that read a renamed or dropped column.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dependents {
    /// They make the change fail.
    #[default]
    Restrict,
    /// A rename rewrites them, and a drop drops them.
    Cascade,
}

/// What happens when the thing to drop is not there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum IfMissing {
    /// The command is refused.
    #[default]
    Refuse,
    /// `IF EXISTS`
    Ignore,
}

/// What DROP FEATURE does about old versions that still use the feature.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FeatureHistory {
    /// They stay readable, behind the `checkpointProtection` feature.
    #[default]
    Keep,
    /// `TRUNCATE HISTORY`: they are removed, which is allowed once they are old enough.
    Truncate,
}
