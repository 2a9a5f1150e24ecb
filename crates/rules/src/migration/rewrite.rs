//! The differences that no ALTER can make, each refused with the statement that would make it.

use super::MigrationPlanner;
use crate::error::{Error, Result};
use crate::names::{ColumnPath, quote_if_needed};
use crate::properties::constraint_name;
use crate::types::StructField;
use crate::{Class, char_varchar, ddl};

fn refusal(cause: &str, statement: &str, help: &str) -> Error {
    Error::new(Class::SILTSTONE_MIGRATION_NEEDS_REWRITE, format!("{cause}, which needs the data to be written again"))
        .with_details(format!("    {statement}"))
        .with_help(help)
}

impl MigrationPlanner<'_> {
    pub(super) fn ensure_same_partitioning(&self) -> Result<()> {
        let (old, new) = (&self.table().partition_columns, &self.target.metadata.partition_columns);
        if ColumnPath::new(old).same(&ColumnPath::new(new)) {
            return Ok(());
        }
        Err(self.needs_rewrite(&format!("the partitioning changes from ({}) to ({})", old.join(", "), new.join(", "))))
    }

    /// The declared column, as an item of a query on the table as it was before any rename.
    fn selected(&self, column: &StructField) -> String {
        let renamed = self.steps.iter().find_map(|step| match &step.alteration {
            crate::alter::Alteration::RenameColumn { column: old, to, .. }
                if old.parts().len() == 1 && *to == column.name =>
            {
                Some(old.name())
            }
            _ => None,
        });
        let (source, name) = (quote_if_needed(renamed.unwrap_or(&column.name)), quote_if_needed(&column.name));
        let kind = char_varchar::stored_field(column).data_type;
        match self.table().schema.field(&column.name) {
            None => format!("CAST(NULL AS {kind}) AS {name}"),
            Some(old) if !old.data_type.same_type(&kind) => format!("CAST({source} AS {kind}) AS {name}"),
            Some(_) if source != name => format!("{source} AS {name}"),
            Some(_) => name,
        }
    }

    fn query(&self, is_wanted: impl Fn(&StructField) -> bool) -> String {
        let columns = self.target.metadata.schema.fields.iter().filter(|column| is_wanted(column));
        format!(
            "SELECT {} FROM {}",
            columns.map(|column| self.selected(column)).collect::<Vec<_>>().join(", "),
            self.target.name
        )
    }

    pub(super) fn needs_rewrite(&self, cause: &str) -> Error {
        let declared = &self.target.metadata;
        if declared.schema.fields.iter().any(is_computed) {
            return self.needs_new_table(cause);
        }
        let mut statement = format!("CREATE OR REPLACE TABLE {}", self.target.name);
        if !declared.partition_columns.is_empty() {
            let names: Vec<_> = declared.partition_columns.iter().map(|name| quote_if_needed(name)).collect();
            statement += &format!(" PARTITIONED BY ({})", names.join(", "));
        }
        let mut properties = declared.configuration.clone();
        properties.retain(|key, _| constraint_name(key).is_none());
        if !properties.is_empty() {
            statement += &format!(" TBLPROPERTIES ({})", ddl::pairs(&properties).join(", "));
        }
        refusal(
            cause,
            &format!("{statement} AS {}", self.query(|_| true)),
            "run that statement, and then migrate again",
        )
    }

    /// CREATE TABLE AS SELECT cannot declare a generated column, so the rows must go to another table.
    pub(super) fn needs_new_table(&self, cause: &str) -> Error {
        let statement = format!("INSERT INTO new_table BY NAME {}", self.query(|column| !is_computed(column)));
        refusal(cause, &statement, "create the declared table as new_table, run that statement, and rename the tables")
    }
}

fn is_computed(column: &StructField) -> bool {
    column.generation_expression().is_some() || crate::identity::Identity::of(column).is_some()
}
