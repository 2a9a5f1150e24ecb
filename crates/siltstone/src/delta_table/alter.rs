//! ALTER TABLE as typed calls. A column is named as in SQL, such as `address.town`.

use siltstone_plan::{AlterAction, AlterTable, Command, TableRef};
use siltstone_rules::alter::{Alteration, ColumnChange, Dependents, FeatureHistory, IfMissing, NewColumn, Position};
use siltstone_rules::{Class, ColumnPath, Result, StructField};
use siltstone_sql::{parse_column_path, parse_table_ref};

use super::DeltaTable;
use crate::outcome::Outcome;

fn paths(columns: &[&str]) -> Result<Vec<ColumnPath>> {
    columns.iter().map(|column| parse_column_path(column)).collect()
}

impl DeltaTable {
    async fn act(&self, action: AlterAction) -> Result<Outcome> {
        self.execute(Command::Alter(AlterTable { table: self.table.clone(), action })).await
    }

    async fn alter(&self, change: Alteration) -> Result<Outcome> {
        self.act(AlterAction::Change(change)).await
    }

    /// Adds columns after the table's own.
    pub async fn add_columns(&self, columns: impl IntoIterator<Item = StructField>) -> Result<Outcome> {
        let new = |field| NewColumn { parent: ColumnPath::default(), field, position: Position::Last };
        self.alter(Alteration::AddColumns(columns.into_iter().map(new).collect())).await
    }

    /// Adds a field to the struct at `parent`, or to the table itself without one.
    pub async fn add_field(&self, parent: Option<&str>, field: StructField, position: Position) -> Result<Outcome> {
        let parent = parent.map(parse_column_path).transpose()?.unwrap_or_default();
        self.alter(Alteration::AddColumns(vec![NewColumn { parent, field, position }])).await
    }

    /// `ALTER COLUMN`
    pub async fn change_column(&self, column: &str, change: ColumnChange) -> Result<Outcome> {
        self.alter(Alteration::ChangeColumns(vec![(parse_column_path(column)?, change)])).await
    }

    /// `RENAME COLUMN`. `to` is the new name itself, without quotes.
    pub async fn rename_column(&self, column: &str, to: &str, dependents: Dependents) -> Result<Outcome> {
        self.alter(Alteration::RenameColumn { column: parse_column_path(column)?, to: to.to_owned(), dependents }).await
    }

    /// `DROP COLUMNS`
    pub async fn drop_columns(&self, columns: &[&str], dependents: Dependents) -> Result<Outcome> {
        self.alter(Alteration::DropColumns { columns: paths(columns)?, if_missing: IfMissing::Refuse, dependents })
            .await
    }

    /// `REPLACE COLUMNS`
    pub async fn replace_columns(&self, columns: impl IntoIterator<Item = StructField>) -> Result<Outcome> {
        self.alter(Alteration::ReplaceColumns(columns.into_iter().collect())).await
    }

    /// `ALTER COLUMN ... SYNC IDENTITY`
    pub async fn sync_identity(&self, column: &str) -> Result<Outcome> {
        self.act(AlterAction::SyncIdentity(parse_column_path(column)?)).await
    }

    /// Adds a check constraint, if every row meets it.
    pub async fn add_constraint(&self, name: &str, condition: &str) -> Result<Outcome> {
        self.alter(Alteration::AddConstraint { name: name.to_owned(), expression: condition.to_owned() }).await
    }

    /// `DROP CONSTRAINT`
    pub async fn drop_constraint(&self, name: &str) -> Result<Outcome> {
        self.alter(Alteration::DropConstraint { name: name.to_owned(), if_missing: IfMissing::Refuse }).await
    }

    /// `SET TBLPROPERTIES`
    pub async fn set_properties(&self, properties: &[(&str, &str)]) -> Result<Outcome> {
        self.alter(Alteration::SetProperties(
            properties.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect(),
        ))
        .await
    }

    /// `UNSET TBLPROPERTIES`
    pub async fn unset_properties(&self, keys: &[&str]) -> Result<Outcome> {
        self.alter(Alteration::UnsetProperties {
            keys: keys.iter().map(|key| (*key).to_owned()).collect(),
            if_missing: IfMissing::Ignore,
        })
        .await
    }

    /// `DROP FEATURE`
    pub async fn drop_feature(&self, name: &str, history: FeatureHistory) -> Result<Outcome> {
        self.act(AlterAction::DropFeature { name: name.to_owned(), history }).await
    }

    /// `CLUSTER BY`. No columns is `CLUSTER BY NONE`.
    pub async fn cluster_by(&self, columns: &[&str]) -> Result<Outcome> {
        self.alter(Alteration::ClusterBy(paths(columns)?)).await
    }

    /// `COMMENT ON TABLE`
    pub async fn set_comment(&self, comment: &str) -> Result<Outcome> {
        self.alter(Alteration::SetComment(Some(comment.to_owned()))).await
    }

    /// `RENAME TO`. This handle keeps the old name.
    pub async fn rename_to(&self, name: &str) -> Result<Outcome> {
        match parse_table_ref(name)? {
            TableRef::Name(name) => self.act(AlterAction::RenameTo(name)).await,
            path => Err(siltstone_rules::Error::new(
                Class::INVALID_SCHEMA_OR_RELATION_NAME,
                format!("{path} is a path, and no name"),
            )),
        }
    }

    /// `SET LOCATION`
    pub async fn set_location(&self, location: &str) -> Result<Outcome> {
        self.act(AlterAction::SetLocation(location.to_owned())).await
    }
}
