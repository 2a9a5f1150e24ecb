//! ALTER TABLE and COMMENT ON TABLE.

use siltstone_plan::{AlterAction, AlterTable, TableRef};
use siltstone_rules::alter::{Alteration, ColumnChange, Dependents, FeatureHistory, NewColumn, Position};
use siltstone_rules::{Class, ColumnPath, Result, StructField};

use super::create::ColumnIn;
use super::{Grammar, unsupported};
use crate::lexer::Token;

const COLUMN_CHANGES: [&str; 8] =
    ["TYPE", "COMMENT", "FIRST", "AFTER", "SET NOT NULL", "DROP NOT NULL", "SET DEFAULT", "DROP DEFAULT"];

impl Grammar<'_> {
    pub(super) fn comment_on(&mut self) -> Result<AlterTable> {
        let table = self.table_after("COMMENT ON TABLE")?;
        self.expect("IS")?;
        let comment = if self.eat("NULL") { None } else { Some(self.string()?) };
        Ok(AlterTable { table, action: AlterAction::Change(Alteration::SetComment(comment)) })
    }

    pub(super) fn alter(&mut self) -> Result<AlterTable> {
        self.refuse_any(&["ALTER DATABASE", "ALTER SCHEMA", "ALTER NAMESPACE"])?;
        Ok(AlterTable { table: self.table_after("ALTER TABLE")?, action: self.alter_action()? })
    }

    fn alter_action(&mut self) -> Result<AlterAction> {
        let partitions =
            ["PARTITION", "ADD PARTITION", "ADD IF NOT EXISTS PARTITION", "DROP PARTITION", "DROP IF EXISTS PARTITION"];
        if self.eat("RECOVER PARTITIONS") {
            return Ok(AlterAction::RecoverPartitions);
        }
        if self.eat_any(&partitions).is_some() {
            self.rest_of_statement();
            return Ok(AlterAction::ManagePartitions);
        }
        let verbs = ["ADD", "ALTER", "CHANGE", "CLUSTER BY", "DROP", "RENAME", "REPLACE COLUMNS", "SET", "UNSET"];
        let alteration = match self.expect_any(&verbs)? {
            "ADD" if self.at("CONSTRAINT") || self.at_constraint() => {
                let (name, check) = self.constraint()?;
                Alteration::AddConstraint { name, expression: check.text }
            }
            "ADD" => {
                self.refuse_any(&["PRIMARY KEY", "FOREIGN KEY"])?;
                self.eat_any(&["COLUMN", "COLUMNS"]).ok_or_else(|| self.expected("COLUMN, COLUMNS or CONSTRAINT"))?;
                Alteration::AddColumns(self.loose_list(Self::new_column)?)
            }
            "ALTER" | "CHANGE" => return self.alter_columns(),
            "CLUSTER BY" if self.eat("NONE") => Alteration::ClusterBy(Vec::new()),
            "CLUSTER BY" => Alteration::ClusterBy(self.parenthesized_list(Self::column_path)?),
            "DROP" => return self.alter_drop(),
            "RENAME" if self.expect_any(&["COLUMN", "TO"])? == "TO" => return self.rename_to(),
            "RENAME" => {
                let column = self.column_path()?;
                self.expect("TO")?;
                Alteration::RenameColumn { column, to: self.name()?, dependents: self.dependents() }
            }
            "REPLACE COLUMNS" => Alteration::ReplaceColumns(self.parenthesized_list(Self::replacing_column)?),
            "SET" => match self.expect_any(&["TBLPROPERTIES", "LOCATION"])? {
                "LOCATION" => return self.string().map(AlterAction::SetLocation),
                _ => Alteration::SetProperties(self.table_properties()?),
            },
            _ => {
                self.expect("TBLPROPERTIES")?;
                let if_missing = self.if_exists();
                Alteration::UnsetProperties { keys: self.parenthesized_list(Self::table_property_key)?, if_missing }
            }
        };
        Ok(AlterAction::Change(alteration))
    }

    fn rename_to(&mut self) -> Result<AlterAction> {
        match self.table()? {
            TableRef::Name(name) => Ok(AlterAction::RenameTo(name)),
            TableRef::Path { .. } => Err(unsupported("renaming a table to a path").with_help("use SET LOCATION")),
        }
    }

    fn alter_drop(&mut self) -> Result<AlterAction> {
        let what = self.expect_any(&["COLUMN", "COLUMNS", "CONSTRAINT", "FEATURE"])?;
        if what == "FEATURE" {
            let name = if self.is_text(0) { self.string()? } else { self.feature_name()? };
            let history = if self.eat("TRUNCATE HISTORY") { FeatureHistory::Truncate } else { FeatureHistory::Keep };
            return Ok(AlterAction::DropFeature { name, history });
        }
        let if_missing = self.if_exists();
        Ok(AlterAction::Change(match what {
            "CONSTRAINT" => Alteration::DropConstraint { name: self.name()?, if_missing },
            _ => {
                let columns = self.loose_list(Self::column_path)?;
                Alteration::DropColumns { columns, if_missing, dependents: self.dependents() }
            }
        }))
    }

    /// `deletionVectors` or `typeWidening-preview`.
    fn feature_name(&mut self) -> Result<String> {
        let name = self.identifier()?.value;
        Ok(if self.take("-") { format!("{name}-{}", self.name()?) } else { name })
    }

    fn dependents(&mut self) -> Dependents {
        match self.eat_any(&["CASCADE", "RESTRICT"]) {
            Some("CASCADE") => Dependents::Cascade,
            _ => Dependents::Restrict,
        }
    }

    fn position_clause(&mut self) -> Result<Option<Position>> {
        if self.eat("FIRST") {
            Ok(Some(Position::First))
        } else {
            Ok(self.after("AFTER", Self::name)?.map(Position::After))
        }
    }

    fn new_column(&mut self) -> Result<NewColumn> {
        let path = self.column_path()?;
        let mut field = self.column_definition(path.name().to_owned(), ColumnIn::AlterTable)?;
        let position = self.position_clause()?.unwrap_or_default();
        if field.comment().is_none()
            && let Some(comment) = self.after("COMMENT", Self::string)?
        {
            field = field.with_metadata(siltstone_rules::types::keys::COMMENT, comment);
        }
        Ok(NewColumn { parent: path.parent(), field, position })
    }

    fn replacing_column(&mut self) -> Result<StructField> {
        let start = self.start();
        let NewColumn { parent, field, position } = self.new_column()?;
        if field.default_expression().is_some() {
            let class = Class::UNSUPPORTED_DEFAULT_VALUE__WITHOUT_SUGGESTION;
            return Err(self.error_since(start, class, "REPLACE COLUMNS takes no defaults"));
        }
        if !parent.is_empty() || !field.nullable || position != Position::Last {
            let message = "REPLACE COLUMNS takes top-level columns, without NOT NULL, FIRST or AFTER";
            return Err(self.not_allowed(start, message));
        }
        Ok(field)
    }

    fn alter_columns(&mut self) -> Result<AlterAction> {
        self.eat("COLUMN");
        let column = self.column_path()?;
        if self.eat("SYNC IDENTITY") {
            return Ok(AlterAction::SyncIdentity(column));
        }
        // In `CHANGE type type INT` the second word is a name, and in `CHANGE type TYPE INT` it is not. Spark reads
        // both as a change of type, which comes to the same.
        let is_restated = !COLUMN_CHANGES.iter().any(|phrase| self.at(phrase))
            && !self.is_one_of(0, &["SET", "DROP"])
            && matches!((self.peek(), self.ahead(1)), (Token::Word(_), Token::Word(_)));
        let mut changes = match is_restated {
            true => vec![(column.clone(), self.restated_column(&column)?)],
            false => vec![(column, self.column_change()?)],
        };
        while !is_restated && self.take(",") {
            changes.push((self.column_path()?, self.column_change()?));
        }
        Ok(AlterAction::Change(Alteration::ChangeColumns(changes)))
    }

    fn column_change(&mut self) -> Result<ColumnChange> {
        if let Some(position) = self.position_clause()? {
            return Ok(ColumnChange::Move(position));
        }
        Ok(match self.expect_any(&COLUMN_CHANGES)? {
            "TYPE" => ColumnChange::Type(self.data_type()?),
            "COMMENT" => ColumnChange::Comment(self.string()?),
            "SET NOT NULL" if self.eat("VALIDATE") => ColumnChange::ValidateNotNull,
            "SET NOT NULL" => ColumnChange::SetNotNull,
            "DROP NOT NULL" => ColumnChange::DropNotNull,
            "SET DEFAULT" => ColumnChange::SetDefault(self.sql_expression()?.text),
            _ => ColumnChange::DropDefault,
        })
    }

    /// Hive's form: `CHANGE COLUMN name name TYPE [COMMENT '...'] [FIRST | AFTER other]`.
    fn restated_column(&mut self, column: &ColumnPath) -> Result<ColumnChange> {
        let start = self.start();
        let field = self.field(0)?;
        if !siltstone_rules::names::same_name(&field.name, column.name()) {
            return Err(self
                .not_allowed(start, "CHANGE COLUMN cannot rename a column")
                .with_help("use RENAME COLUMN old TO new, or ALTER COLUMN name TYPE type"));
        }
        if !field.nullable {
            return Err(self.not_allowed(start, "CHANGE COLUMN takes no NOT NULL").with_help("use SET NOT NULL"));
        }
        let comment = field.comment().map(str::to_owned);
        Ok(ColumnChange::Restate { data_type: field.data_type, comment, position: self.position_clause()? })
    }
}
