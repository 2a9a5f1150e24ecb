//! CREATE VIEW, ALTER VIEW, and CACHE TABLE, which can make a view.

use siltstone_plan::{
    CatalogCommand, CreateMode, CreateView, SqlQuery, TableName, TableRef, ViewChange, ViewScope, ViewSource,
};
use siltstone_rules::{Class, Properties, Result};

use super::{Grammar, unsupported};
use crate::lexer::Token;

impl Grammar<'_> {
    /// Takes the words between CREATE and a view's name, if they come next.
    pub(super) fn view_scope(&mut self) -> Option<ViewScope> {
        match self.eat_any(&["VIEW", "TEMPORARY VIEW", "TEMP VIEW", "GLOBAL TEMPORARY VIEW", "GLOBAL TEMP VIEW"])? {
            "VIEW" => Some(ViewScope::Catalog),
            words if words.starts_with("GLOBAL") => Some(ViewScope::Global),
            _ => Some(ViewScope::Session),
        }
    }

    pub(super) fn create_view(&mut self, scope: ViewScope, mode: CreateMode) -> Result<CatalogCommand> {
        let (start, is_stored) = (self.start(), scope == ViewScope::Catalog);
        let mode = match self.eat("IF NOT EXISTS") {
            false => mode,
            true if mode == CreateMode::Create && is_stored => CreateMode::CreateIfNotExists,
            true => return Err(self.not_allowed(start, "IF NOT EXISTS goes with neither REPLACE nor TEMPORARY")),
        };
        let name = if is_stored { self.view_name()? } else { self.temporary_name()? };
        let (mut columns, mut schema) = (Vec::new(), None);
        if self.is(0, "(") && (self.is(2, ",") || self.is(2, ")") || self.is_one_of(2, &["COMMENT"])) {
            columns = self.parenthesized_list(|it| Ok((it.name()?, it.after("COMMENT", Self::string)?)))?;
        } else if self.is(0, "(") {
            schema = Some(self.parenthesized(Self::schema)?);
        }
        let (mut comment, mut properties) = (None, None);
        while let Some(clause) = self.eat_any(&["COMMENT", "TBLPROPERTIES", "WITH SCHEMA"]) {
            match clause {
                "COMMENT" => self.string().and_then(|text| self.once(&mut comment, text, start, clause))?,
                _ if !is_stored => return Err(self.not_allowed(start, &format!("a temporary view takes no {clause}"))),
                "TBLPROPERTIES" => self.properties().and_then(|all| self.once(&mut properties, all, start, clause))?,
                _ if self.eat("COMPENSATION") => {}
                _ => return Err(unsupported("any schema mode of a view but COMPENSATION")),
            }
        }
        let source = match self.expect_any(if is_stored { &["AS"] } else { &["AS", "USING"] })? {
            "AS" if schema.is_none() => ViewSource::Query(self.sql_query()?),
            "USING" if columns.is_empty() => {
                let format = self.format_name()?;
                ViewSource::Files {
                    format,
                    schema,
                    options: self.after("OPTIONS", Self::properties)?.unwrap_or_default(),
                }
            }
            _ => return Err(self.not_allowed(start, "a view's columns have types with USING, and none with AS")),
        };
        let properties = properties.unwrap_or_default();
        Ok(CatalogCommand::CreateView(Box::new(CreateView { name, scope, mode, columns, comment, properties, source })))
    }

    pub(super) fn alter_view(&mut self) -> Result<CatalogCommand> {
        self.expect("ALTER VIEW")?;
        let name = self.view_name()?;
        self.refuse_any(&["WITH SCHEMA"])?;
        let change = match self.eat_any(&["RENAME TO", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "AS"]) {
            Some("RENAME TO") => ViewChange::RenameTo(self.view_name()?),
            Some("SET TBLPROPERTIES") => ViewChange::SetProperties(self.properties()?),
            Some("UNSET TBLPROPERTIES") => {
                self.if_exists();
                ViewChange::UnsetProperties(self.parenthesized_list(Self::property_key)?)
            }
            _ => ViewChange::Query(self.sql_query()?),
        };
        Ok(CatalogCommand::AlterView(name, change))
    }

    pub(super) fn cache(&mut self) -> Result<CatalogCommand> {
        self.skip(1);
        self.eat("LAZY");
        let start = self.start();
        let table = self.table_after("TABLE")?;
        self.after("OPTIONS", Self::properties)?;
        if matches!(self.peek(), Token::End | Token::Symbol(";")) {
            return Ok(CatalogCommand::CacheTable(table, None));
        }
        self.eat("AS");
        let (name, source) = (self.in_no_database(table.clone(), start)?, ViewSource::Query(self.sql_query()?));
        let (scope, mode, properties) = (ViewScope::Session, CreateMode::Create, Properties::new());
        let view = CreateView { name, scope, mode, columns: Vec::new(), comment: None, properties, source };
        Ok(CatalogCommand::CacheTable(table, Some(Box::new(view))))
    }

    pub(super) fn uncache(&mut self) -> Result<CatalogCommand> {
        self.expect("UNCACHE TABLE")?;
        let if_missing = self.if_exists();
        Ok(CatalogCommand::UncacheTable(self.table()?, if_missing))
    }

    pub(super) fn view_name(&mut self) -> Result<TableName> {
        let start = self.start();
        match self.table()? {
            TableRef::Name(name) => Ok(name),
            TableRef::Path { .. } => Err(self.not_allowed(start, "a view has a name, and no path")),
        }
    }

    fn temporary_name(&mut self) -> Result<TableName> {
        let start = self.start();
        self.table().and_then(|table| self.in_no_database(table, start))
    }

    fn in_no_database(&self, table: TableRef, start: usize) -> Result<TableName> {
        match table {
            TableRef::Name(name) if name.database.is_none() => Ok(name),
            _ => Err(self.error_since(
                start,
                Class::TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS,
                "a temporary view is in no database",
            )),
        }
    }

    fn sql_query(&mut self) -> Result<SqlQuery> {
        let start = self.start();
        let plan = self.query()?;
        Ok(SqlQuery { text: self.lasting_text(start)?, plan })
    }
}
