//! Parses Spark SQL and Delta statements into plans.
//!
//! Strings arrive decoded, parameters arrive as literals, and no tree is higher than [`MAX_DEPTH`].

mod grammar;
mod lexer;
mod literals;
mod names;
mod parameters;
mod place;
mod script;

pub use grammar::{MAX_DEPTH, TextOfConstant};
use grammar::{parse, parse_with_constants};
pub use parameters::{Parameter, Parameters};
pub use script::{is_complete, split_statements};
use siltstone_plan::{Command, DatabaseName, Expression, SqlExpression, TableRef, TimeTravel};
use siltstone_rules::{ColumnPath, DataType, Result, StructType};

/// Parses one statement, which may end with a semicolon.
pub fn parse_statement(text: &str) -> Result<Command> {
    parse(text, &Parameters::None, |grammar| grammar.single_statement())
}

/// Parses one statement, and puts the parameters' values where it has `:name` or `?`. `text_of` computes what an
/// IDENTIFIER clause holds.
pub fn parse_statement_with(text: &str, parameters: &Parameters, text_of: TextOfConstant) -> Result<Command> {
    parse_with_constants(text, parameters, Some(text_of), |grammar| grammar.single_statement())
}

/// Whether the text has a `?` marker.
pub fn has_positional_marker(text: &str) -> bool {
    lexer::Lexer::new(text).any(|token| matches!(token, Ok((lexer::Token::Placeholder(_), _))))
}

/// Parses what follows RETURN in CREATE FUNCTION.
pub fn parse_function_body(text: &str) -> Result<SqlExpression> {
    parse(text, &Parameters::None, |grammar| grammar.function_body())
}

pub fn parse_expression(text: &str) -> Result<Expression> {
    parse(text, &Parameters::None, |grammar| grammar.expression())
}

/// Parses an expression, and keeps its text for the table's history.
pub fn parse_sql_expression(text: &str) -> Result<SqlExpression> {
    Ok(SqlExpression { text: text.trim().to_owned(), expr: parse_expression(text)? })
}

/// Parses `*`, or an expression with an optional alias.
pub fn parse_select_item(text: &str) -> Result<Expression> {
    parse(text, &Parameters::None, |grammar| grammar.select_item())
}

/// Parses `table`, `database.table` or ``format.`path` ``.
pub fn parse_table_ref(text: &str) -> Result<TableRef> {
    parse(text, &Parameters::None, |grammar| grammar.table())
}

/// Parses `database` or `catalog.database`.
pub fn parse_database(text: &str) -> Result<DatabaseName> {
    parse(text, &Parameters::None, |grammar| grammar.database())
}

/// Parses a table that may be followed by a version, as in `events@v3`.
pub fn parse_table_at(text: &str) -> Result<(TableRef, Option<TimeTravel>)> {
    parse(text, &Parameters::None, |grammar| Ok((grammar.table()?, grammar.time_travel()?)))
}

/// Parses ``a.`b c`.d``.
pub fn parse_column_path(text: &str) -> Result<ColumnPath> {
    parse(text, &Parameters::None, |grammar| grammar.column_path())
}

pub fn parse_data_type(text: &str) -> Result<DataType> {
    parse(text, &Parameters::None, |grammar| grammar.data_type())
}

/// Parses `id INT NOT NULL, name STRING`, or the same fields as a `STRUCT<...>`.
pub fn parse_schema(text: &str) -> Result<StructType> {
    parse(text, &Parameters::None, |grammar| grammar.schema())
}

/// A check constraint's expression as Delta stores it: without comments, and with a space between any two tokens.
pub fn constraint_text(expression: &str) -> Result<String> {
    parse_expression(expression)?;
    lexer::spaced(expression)
}
