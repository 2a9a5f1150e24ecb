//! Parts of a definition, and changes to it, as SQL that parses back to them.

use crate::Properties;
use crate::alter::{Alteration, ColumnChange, Dependents, IfMissing, NewColumn, Position};
use crate::identity::Identity;
use crate::names::{quote_if_needed, string_literal};
use crate::types::{DataType, StructField};

/// A type with the NOT NULL and the comments of its fields.
pub fn data_type(kind: &DataType) -> String {
    match kind {
        DataType::Array { element, .. } => format!("ARRAY<{}>", data_type(element)),
        DataType::Map { key, value, .. } => format!("MAP<{}, {}>", data_type(key), data_type(value)),
        DataType::Struct(inner) => {
            let field =
                |field: &StructField| format!("{}: {}{}", quote_if_needed(&field.name), typed(field), comment(field));
            format!("STRUCT<{}>", inner.fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        leaf => leaf.to_string(),
    }
}

fn typed(field: &StructField) -> String {
    data_type(&field.data_type) + if field.nullable { "" } else { " NOT NULL" }
}

fn comment(field: &StructField) -> String {
    field.comment().map(|text| format!(" COMMENT {}", string_literal(text))).unwrap_or_default()
}

/// An expression that may end in a comment, ready for more SQL to follow it.
fn closed(expression: &str) -> String {
    expression.to_owned() + if expression.contains("--") { "\n" } else { "" }
}

/// A column as CREATE TABLE declares it.
pub fn column(field: &StructField) -> String {
    let mut text = format!("{} {}", quote_if_needed(&field.name), typed(field));
    text.extend(
        field.generation_expression().map(|expression| format!(" GENERATED ALWAYS AS ({})", closed(expression))),
    );
    text.extend(Identity::of(field).map(|Identity { start, step, allows_explicit, .. }| {
        format!(
            " GENERATED {} AS IDENTITY (START WITH {start} INCREMENT BY {step})",
            if allows_explicit { "BY DEFAULT" } else { "ALWAYS" }
        )
    }));
    text.extend(field.default_expression().map(|expression| format!(" DEFAULT {}", closed(expression))));
    text + &comment(field)
}

pub fn constraint(name: &str, expression: &str) -> String {
    format!("CONSTRAINT {} CHECK ({})", quote_if_needed(name), closed(expression))
}

pub fn pairs(properties: &Properties) -> Vec<String> {
    properties.iter().map(|(key, value)| format!("{} = {}", string_literal(key), string_literal(value))).collect()
}

pub fn position(position: &Position) -> Option<String> {
    match position {
        Position::First => Some("FIRST".to_owned()),
        Position::After(name) => Some(format!("AFTER {}", quote_if_needed(name))),
        Position::Last => None,
    }
}

fn listed<T>(items: &[T], text: impl Fn(&T) -> String) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(", ")
}

fn change(change: &ColumnChange) -> String {
    match change {
        ColumnChange::Type(to) | ColumnChange::Restate { data_type: to, .. } => format!("TYPE {to}"),
        ColumnChange::Comment(text) => format!("COMMENT {}", string_literal(text)),
        ColumnChange::Move(to) => position(to).unwrap_or_default(),
        ColumnChange::DropNotNull => "DROP NOT NULL".to_owned(),
        ColumnChange::SetNotNull => "SET NOT NULL".to_owned(),
        ColumnChange::ValidateNotNull => "SET NOT NULL VALIDATE".to_owned(),
        ColumnChange::SetDefault(expression) => format!("SET DEFAULT {}", closed(expression)),
        ColumnChange::DropDefault => "DROP DEFAULT".to_owned(),
    }
}

/// The whole statement, for a table that is already spelled as SQL.
pub fn statement(table: &str, alteration: &Alteration) -> String {
    let if_exists = |if_missing: &IfMissing| if *if_missing == IfMissing::Ignore { "IF EXISTS " } else { "" };
    let cascade = |dependents: &Dependents| if *dependents == Dependents::Cascade { " CASCADE" } else { "" };
    let added = |NewColumn { parent, field, position: place }: &NewColumn| {
        let parent = if parent.is_empty() { String::new() } else { format!("{parent}.") };
        format!("{parent}{}{}", column(field), position(place).map(|text| format!(" {text}")).unwrap_or_default())
    };
    let action = match alteration {
        Alteration::AddColumns(columns) => format!("ADD COLUMNS ({})", listed(columns, added)),
        Alteration::ChangeColumns(changes) => {
            format!("ALTER COLUMN {}", listed(changes, |(path, to)| format!("{path} {}", change(to))))
        }
        Alteration::RenameColumn { column, to, dependents } => {
            format!("RENAME COLUMN {column} TO {}{}", quote_if_needed(to), cascade(dependents))
        }
        Alteration::DropColumns { columns, if_missing, dependents } => {
            format!(
                "DROP COLUMNS {}({}){}",
                if_exists(if_missing),
                listed(columns, ToString::to_string),
                cascade(dependents)
            )
        }
        Alteration::ReplaceColumns(columns) => format!("REPLACE COLUMNS ({})", listed(columns, column)),
        Alteration::AddConstraint { name, expression } => format!("ADD {}", constraint(name, expression)),
        Alteration::DropConstraint { name, if_missing } => {
            format!("DROP CONSTRAINT {}{}", if_exists(if_missing), quote_if_needed(name))
        }
        Alteration::SetProperties(properties) => format!("SET TBLPROPERTIES ({})", pairs(properties).join(", ")),
        Alteration::UnsetProperties { keys, if_missing } => {
            format!("UNSET TBLPROPERTIES {}({})", if_exists(if_missing), listed(keys, |key| string_literal(key)))
        }
        Alteration::ClusterBy(columns) if columns.is_empty() => "CLUSTER BY NONE".to_owned(),
        Alteration::ClusterBy(columns) => format!("CLUSTER BY ({})", listed(columns, ToString::to_string)),
        Alteration::SetComment(text) => {
            return format!(
                "COMMENT ON TABLE {table} IS {}",
                text.as_deref().map_or_else(|| "NULL".to_owned(), string_literal)
            );
        }
    };
    format!("ALTER TABLE {table} {action}")
}
