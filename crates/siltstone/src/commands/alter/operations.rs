//! What a table's history says of each ALTER: Spark's names and parameters.

use serde_json::{Value, json};
use siltstone_log::{Operation, Snapshot};
use siltstone_rules::alter::{Alteration, Altered, ColumnChange, IfMissing, Position};
use siltstone_rules::names::same_name;
use siltstone_rules::{ColumnPath, Result, StructField, ddl};

pub(super) fn described(path: &ColumnPath, field: &StructField) -> Value {
    json!({"name": path.to_string(), "type": field.data_type.to_json_value(), "nullable": field.nullable, "metadata": field.metadata})
}

fn positioned(mut entry: Value, position: Option<&Position>) -> Value {
    position.and_then(ddl::position).into_iter().for_each(|text| entry["position"] = text.into());
    entry
}

fn joined(columns: &[ColumnPath]) -> String {
    columns.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

pub(super) async fn of(change: &Alteration, before: &Snapshot, after: &Altered) -> Result<Operation> {
    if super::removes_mapping(before.metadata().mapping_mode(), after) {
        return Ok(Operation::new("REMOVE COLUMN MAPPING"));
    }
    let schema = &after.table.metadata.schema;
    Ok(match change {
        Alteration::AddColumns(columns) => {
            let added = columns.iter().map(|new| {
                positioned(
                    json!({"column": described(&new.parent.child(&new.field.name), &new.field)}),
                    Some(&new.position),
                )
            });
            Operation::new("ADD COLUMNS").with("columns", added.collect::<Value>())
        }
        Alteration::ChangeColumns(changes) => {
            let column = |path: &ColumnPath| {
                let part = || {
                    StructField::new(
                        path.name(),
                        schema.type_at(path).cloned().unwrap_or(siltstone_rules::DataType::Null),
                    )
                };
                described(path, &schema.field_at(path).cloned().unwrap_or_else(part))
            };
            let place = |change: &'_ ColumnChange| {
                if let ColumnChange::Move(position) = change { Some(position.clone()) } else { None }
            };
            match changes.as_slice() {
                [(path, change)] => {
                    let operation = Operation::new("CHANGE COLUMN").with("column", column(path));
                    place(change)
                        .as_ref()
                        .and_then(ddl::position)
                        .into_iter()
                        .fold(operation, |operation, text| operation.with("position", text))
                }
                _ => Operation::new("CHANGE COLUMNS").with(
                    "columns",
                    changes
                        .iter()
                        .map(|(path, change)| positioned(column(path), place(change).as_ref()))
                        .collect::<Value>(),
                ),
            }
        }
        Alteration::RenameColumn { column, to, .. } => Operation::new("RENAME COLUMN")
            .with("oldColumnPath", column.to_string())
            .with("newColumnPath", column.parent().child(to).to_string()),
        Alteration::DropColumns { columns, .. } => {
            Operation::new("DROP COLUMNS").with("columns", columns.iter().map(ToString::to_string).collect::<Value>())
        }
        Alteration::ReplaceColumns(columns) => Operation::new("REPLACE COLUMNS").with(
            "columns",
            columns.iter().map(|field| described(&ColumnPath::column(&field.name), field)).collect::<Value>(),
        ),
        Alteration::AddConstraint { name, expression } => {
            Operation::new("ADD CONSTRAINT").with("name", name.as_str()).with("expr", expression.as_str())
        }
        Alteration::DropConstraint { name, .. } => {
            let old = before.metadata().check_constraints().find(|(known, _)| same_name(known, name));
            let operation =
                Operation::new("DROP CONSTRAINT").with("name", name.as_str()).with("existed", old.is_some());
            old.into_iter().fold(operation, |operation, (_, text)| operation.with("expr", text))
        }
        Alteration::SetProperties(properties) => {
            Operation::new("SET TBLPROPERTIES").with("properties", json!(properties))
        }
        Alteration::SetComment(comment) => Operation::new("SET TBLPROPERTIES")
            .with("properties", json!({"comment": comment.as_deref().unwrap_or_default()})),
        Alteration::UnsetProperties { keys, if_missing } => Operation::new("UNSET TBLPROPERTIES")
            .with("properties", json!(keys))
            .with("ifExists", *if_missing == IfMissing::Ignore),
        Alteration::ClusterBy(columns) => {
            let old = before.clustering_columns().await?.unwrap_or_default();
            Operation::new("CLUSTER BY")
                .with("oldClusteringColumns", joined(&old))
                .with("newClusteringColumns", joined(columns))
        }
    })
}
