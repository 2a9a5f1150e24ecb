//! CREATE FUNCTION and DROP FUNCTION, for functions that are written in SQL.

use siltstone_plan::{
    CatalogCommand, CreateFunction, CreateMode, Expression, FunctionDeclaration, FunctionScope, Returns, SqlExpression,
    TableName, TableRef,
};
use siltstone_rules::types::keys;
use siltstone_rules::{Class, Result, StructField, StructType};

use super::create::ColumnIn;
use super::{Grammar, unsupported};

const CLAUSES: [&str; 11] = [
    "LANGUAGE",
    "SPECIFIC",
    "COMMENT",
    "DETERMINISTIC",
    "NOT DETERMINISTIC",
    "CONTAINS SQL",
    "READS SQL DATA",
    "NO SQL",
    "MODIFIES SQL DATA",
    "CALLED ON NULL INPUT",
    "RETURNS NULL ON NULL INPUT",
];

impl Grammar<'_> {
    /// Takes the words before a function's name, if they come next.
    pub(super) fn function_scope(&mut self) -> Option<FunctionScope> {
        match self.eat_any(&["FUNCTION", "TEMPORARY FUNCTION", "TEMP FUNCTION"])? {
            "FUNCTION" => Some(FunctionScope::Catalog),
            _ => Some(FunctionScope::Session),
        }
    }

    pub(super) fn create_function(&mut self, scope: FunctionScope, mode: CreateMode) -> Result<CatalogCommand> {
        let start = self.start();
        let mode = match self.eat("IF NOT EXISTS") {
            false => mode,
            true if mode == CreateMode::Create && scope == FunctionScope::Catalog => CreateMode::CreateIfNotExists,
            true => {
                let message = "IF NOT EXISTS goes with neither REPLACE nor TEMPORARY";
                return Err(self.error_since(start, Class::INVALID_SQL_SYNTAX, message));
            }
        };
        let name = self.function_name_in(scope)?;
        if self.at("AS") {
            return Err(unsupported("functions written for the JVM").with_help("write it in SQL, with RETURN"));
        }
        let declaration = self.function_declaration()?;
        Ok(CatalogCommand::CreateFunction(Box::new(CreateFunction { name, scope, mode, declaration })))
    }

    pub(super) fn drop_function(&mut self, scope: FunctionScope) -> Result<CatalogCommand> {
        let if_missing = self.if_exists();
        Ok(CatalogCommand::DropFunction { name: self.function_name_in(scope)?, scope, if_missing })
    }

    pub(super) fn function_name(&mut self) -> Result<TableName> {
        let start = self.start();
        match self.table()? {
            TableRef::Name(name) => Ok(name),
            TableRef::Path { .. } => Err(self.not_allowed(start, "a function has a name, and no path")),
        }
    }

    fn function_name_in(&mut self, scope: FunctionScope) -> Result<TableName> {
        let (start, name) = (self.start(), self.function_name()?);
        if scope == FunctionScope::Session && name.database.is_some() {
            return Err(self.error_since(start, Class::INVALID_SQL_SYNTAX, "a temporary function is in no database"));
        }
        Ok(name)
    }

    fn function_declaration(&mut self) -> Result<FunctionDeclaration> {
        let parameters = self.function_fields()?;
        let returns = match !self.at("RETURNS NULL ON") && self.eat("RETURNS") {
            false => Returns::Value(None),
            true if self.eat("TABLE") => Returns::Table(self.is(0, "(").then(|| self.function_fields()).transpose()?),
            true => Returns::Value(Some(self.data_type()?)),
        };
        let (mut comment, mut is_deterministic, mut reads_tables) = (None, None, None);
        loop {
            let start = self.start();
            match self.eat_any(&CLAUSES) {
                None if self.eat("SQL SECURITY INVOKER") || self.eat("SQL SECURITY DEFINER") => {}
                None => break,
                Some("LANGUAGE") if self.eat("SQL") => {}
                Some("LANGUAGE") => return Err(unsupported("CREATE FUNCTION in another language than SQL")),
                Some("COMMENT") => self.string().and_then(|text| self.once(&mut comment, text, start, "COMMENT"))?,
                Some(words @ ("DETERMINISTIC" | "NOT DETERMINISTIC")) => {
                    self.once(&mut is_deterministic, words == "DETERMINISTIC", start, "DETERMINISTIC")?;
                }
                Some(words @ ("CONTAINS SQL" | "READS SQL DATA")) => {
                    self.once(&mut reads_tables, words == "READS SQL DATA", start, "the access to data")?;
                }
                Some("CALLED ON NULL INPUT") => {}
                Some(words) => return Err(self.not_allowed(start, &format!("an SQL function takes no {words}"))),
            }
        }
        self.expect("RETURN")?;
        Ok(FunctionDeclaration {
            parameters,
            returns,
            body: self.function_body()?,
            comment,
            is_deterministic,
            reads_tables,
        })
    }

    /// Parameters, or the columns of a table function.
    fn function_fields(&mut self) -> Result<StructType> {
        if self.is(0, "(") && self.is(1, ")") {
            self.skip(2);
            return Ok(StructType::default());
        }
        self.parenthesized_list(Self::function_field).map(StructType::new)
    }

    fn function_field(&mut self) -> Result<StructField> {
        let (start, name) = (self.start(), self.name()?);
        let field = self.column_definition(name, ColumnIn::CreateTable)?;
        if !field.nullable {
            return Err(self.error_since(start, Class::USER_DEFINED_FUNCTIONS, "a function takes no NOT NULL"));
        }
        if field.generation_expression().is_some() || field.metadata.contains_key(keys::IDENTITY_START) {
            return Err(self.error_since(start, Class::INVALID_SQL_SYNTAX, "a function takes no GENERATED"));
        }
        Ok(field)
    }

    pub(crate) fn function_body(&mut self) -> Result<SqlExpression> {
        let start = self.start();
        let expr = if self.starts_query(0) { Expression::ScalarSubquery(self.query()?) } else { self.expression()? };
        Ok(SqlExpression { text: self.lasting_text(start)?, expr })
    }
}
