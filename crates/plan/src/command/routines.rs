//! Statements about variables and SQL functions.

use siltstone_rules::alter::IfMissing;
use siltstone_rules::names::same_name;
use siltstone_rules::{DataType, StructType};

use super::{CreateMode, SqlExpression};
use crate::{Expression, Relation, TableName};

#[derive(Debug, Clone, PartialEq)]
pub enum VariableCommand {
    /// It has a type, a default or both.
    Declare {
        names: Vec<String>,
        mode: CreateMode,
        data_type: Option<DataType>,
        default: Option<Expression>,
    },
    /// `SET VAR a = 1, b = DEFAULT`
    Assign(Vec<(String, Expression)>),
    /// `SET VAR (a, b) = (query)`
    AssignRow(Vec<String>, Relation),
    Drop(String, IfMissing),
}

/// The ways in which a dotted name can start with a variable's, longest first: that name, and how many parts say so.
pub fn variable_names<'p>(parts: &[&'p str]) -> Vec<(&'p str, usize)> {
    let after = |qualifier: &[&str]| {
        let name = parts.get(qualifier.len())?;
        qualifier.iter().zip(parts).all(|(own, part)| same_name(own, part)).then_some((*name, qualifier.len() + 1))
    };
    [&["system", "session"][..], &["session"], &[]].into_iter().filter_map(after).collect()
}

/// `EXECUTE IMMEDIATE text [INTO variables] [USING arguments]`
#[derive(Debug, Clone, PartialEq)]
pub struct ExecuteImmediate {
    pub text: Expression,
    pub into: Vec<String>,
    pub arguments: Vec<Expression>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CreateFunction {
    /// A temporary function's has no database.
    pub name: TableName,
    pub scope: FunctionScope,
    pub mode: CreateMode,
    pub declaration: FunctionDeclaration,
}

/// Who sees a function, and for how long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FunctionScope {
    Session,
    Catalog,
}

/// What CREATE FUNCTION says after the name.
#[derive(Debug, Clone, PartialEq)]
pub struct FunctionDeclaration {
    /// A parameter's default and comment are in its metadata, as a column's are.
    pub parameters: StructType,
    pub returns: Returns,
    /// A query is a subquery here.
    pub body: SqlExpression,
    pub comment: Option<String>,
    pub is_deterministic: Option<bool>,
    /// `READS SQL DATA`, or else `CONTAINS SQL`.
    pub reads_tables: Option<bool>,
}

/// Where the types are left out, the body gives them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Returns {
    Value(Option<DataType>),
    Table(Option<StructType>),
}

#[cfg(test)]
mod tests {
    use super::variable_names;

    #[test]
    fn a_variable_may_be_qualified_and_may_have_fields() {
        assert_eq!(variable_names(&["v", "field"]), [("v", 1)]);
        assert_eq!(variable_names(&["Session", "v"]), [("v", 2), ("Session", 1)]);
        assert_eq!(variable_names(&["system", "session", "v", "field"]), [("v", 3), ("system", 1)]);
    }
}
