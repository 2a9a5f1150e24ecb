//! The stored expressions of a table, and which of them read a column.

use crate::Class;
use crate::error::{Error, Result};
use crate::metadata::Metadata;
use crate::names::ColumnPath;
use crate::types::{DataType, StructField, StructType, keys};

/// What the rules need to know of SQL text. The engine answers, since it holds Spark's types and functions.
pub trait Expressions: Sync {
    /// The columns and fields that an expression reads.
    fn references(&self, text: &str, schema: &StructType) -> Result<Vec<ColumnPath>>;

    /// The type of a generation expression over `sources`, or the refusal of one that Delta does not allow.
    fn generated_type(&self, text: &str, sources: &StructType) -> Result<DataType>;

    /// The type of a check constraint's expression, or the refusal of one that cannot be a constraint.
    fn constraint_type(&self, text: &str, schema: &StructType) -> Result<DataType>;

    /// The expression with another name for a column or field that it reads.
    fn renamed(&self, text: &str, schema: &StructType, column: &ColumnPath, to: &str) -> Result<String>;

    /// Whether two texts differ in nothing but spacing, comments and the case of names and keywords.
    fn same(&self, left: &str, right: &str) -> bool;
}

/// A constraint or a generated column, with its expression.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dependent {
    pub name: String,
    pub expression: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DependentExpressions {
    pub constraints: Vec<Dependent>,
    pub generated_columns: Vec<Dependent>,
}

/// The check constraints and generated columns that read a column, its parent or a field inside it.
pub fn find_dependents(
    column: &ColumnPath,
    table: &Metadata,
    expressions: &dyn Expressions,
) -> Result<DependentExpressions> {
    let readers = |stored: Vec<(&str, &str)>| {
        let mut found = Vec::new();
        for (name, text) in stored {
            if expressions.references(text, &table.schema)?.iter().any(|read| read.overlaps(column)) {
                found.push(Dependent { name: name.to_owned(), expression: text.to_owned() });
            }
        }
        Ok::<_, Error>(found)
    };
    let generated = table.schema.fields.iter().filter_map(|field| Some((&*field.name, field.generation_expression()?)));
    Ok(DependentExpressions {
        constraints: readers(table.check_constraints().collect())?,
        generated_columns: readers(generated.collect())?,
    })
}

/// The expression of a field's invariant: the form of constraint that came before CHECK.
pub fn invariant(field: &StructField) -> Result<Option<String>> {
    let Some(stored) = field.metadata.get(keys::INVARIANTS) else { return Ok(None) };
    let rule: Option<serde_json::Value> = stored.as_str().and_then(|text| serde_json::from_str(text).ok());
    match rule.as_ref().and_then(|rule| rule["expression"]["expression"].as_str()) {
        Some(expression) => Ok(Some(expression.to_owned())),
        None => Err(Error::new(
            Class::DELTA_UNRECOGNIZED_INVARIANT,
            format!("column {} has an invariant that cannot be read: {stored}", field.name),
        )
        .with_help("replace the table's schema with one that has no delta.invariants entry")),
    }
}

/// One line for each dependent, for an error's details.
pub fn list(dependents: &[Dependent]) -> String {
    dependents.iter().map(|one| format!("    {} -> {}", one.name, one.expression)).collect::<Vec<_>>().join("\n")
}
