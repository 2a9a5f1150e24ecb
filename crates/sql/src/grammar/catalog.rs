//! Statements about databases and the session, and SHOW and DESCRIBE.

use siltstone_plan::{
    CatalogCommand, Command, CreateDatabase, CreateMode, DatabaseName, DatabaseTables, DescribeHistory, FunctionKind,
    Maintenance, PartitionValue, Setting, Show, TableName, TableRef, Verbosity,
};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Result, settings};

use super::Grammar;
use crate::lexer::Token;

const DATABASE: [&str; 3] = ["DATABASE", "SCHEMA", "NAMESPACE"];

impl Grammar<'_> {
    /// What follows CREATE DATABASE.
    pub(super) fn create_database(&mut self) -> Result<CatalogCommand> {
        let mode = if self.eat("IF NOT EXISTS") { CreateMode::CreateIfNotExists } else { CreateMode::Create };
        let name = self.database()?;
        let (mut comment, mut location, mut properties) = (None, None, None);
        loop {
            let start = self.start();
            let Some(clause) = self.eat_any(&["COMMENT", "LOCATION", "WITH DBPROPERTIES", "WITH PROPERTIES"]) else {
                let properties = properties.unwrap_or_default();
                return Ok(CatalogCommand::CreateDatabase(CreateDatabase {
                    name,
                    mode,
                    comment,
                    location,
                    properties,
                }));
            };
            let repeats = match clause {
                "COMMENT" => comment.replace(self.string()?).is_some(),
                "LOCATION" => location.replace(self.string()?).is_some(),
                _ => properties.replace(self.properties()?).is_some(),
            };
            if repeats {
                return Err(self.given_twice(start, clause));
            }
        }
    }

    pub(super) fn analyze_table(&mut self) -> Result<CatalogCommand> {
        if self.eat("ANALYZE TABLES") {
            let database = self.in_database()?;
            self.expect("COMPUTE STATISTICS")?;
            self.eat("NOSCAN");
            return Ok(CatalogCommand::AnalyzeTables(database));
        }
        let table = self.table_after("ANALYZE TABLE")?;
        let partitions = self.after("PARTITION", Self::partition_values)?.unwrap_or_default();
        self.expect("COMPUTE STATISTICS")?;
        let columns = match self.eat_any(&["NOSCAN", "FOR ALL COLUMNS", "FOR COLUMNS"]) {
            Some("FOR COLUMNS") => self.list(Self::name)?,
            _ => Vec::new(),
        };
        Ok(CatalogCommand::AnalyzeTable(table, partitions, columns))
    }

    pub(super) fn refresh(&mut self) -> Result<CatalogCommand> {
        self.skip(1);
        match self.eat_any(&["TABLE", "FUNCTION"]) {
            Some("TABLE") => self.table().map(CatalogCommand::RefreshTable),
            Some(_) => self.function_name().map(CatalogCommand::RefreshFunction),
            None if self.rest_of_statement().is_empty() => Err(self.expected("TABLE, FUNCTION or a path")),
            None => Ok(CatalogCommand::RefreshPath),
        }
    }

    pub(super) fn repair_table(&mut self) -> Result<CatalogCommand> {
        self.eat("MSCK");
        let table = self.table_after("REPAIR TABLE")?;
        self.eat_any(&["ADD PARTITIONS", "DROP PARTITIONS", "SYNC PARTITIONS"]);
        Ok(CatalogCommand::RepairTable(table))
    }

    /// Whether SET is followed by the choice of a catalog, and not by a setting that is called so.
    pub(super) fn at_set_catalog(&self) -> bool {
        self.at("SET CATALOG") && (matches!(self.ahead(2), Token::Word(_)) || self.is_text(2))
    }

    pub(super) fn set_catalog(&mut self) -> Result<CatalogCommand> {
        self.skip(2);
        if self.is_text(0) { self.string() } else { self.name() }.map(CatalogCommand::UseCatalog)
    }

    pub(super) fn drop(&mut self) -> Result<CatalogCommand> {
        self.skip(1);
        if let Some(scope) = self.function_scope() {
            return self.drop_function(scope);
        }
        let kind = self.expect_any(&["TABLE", "VIEW", "DATABASE", "SCHEMA", "NAMESPACE"])?;
        let if_missing = self.if_exists();
        Ok(match kind {
            "TABLE" => {
                let table = self.table()?;
                // There is no trash folder, so every drop is a purge.
                self.eat("PURGE");
                CatalogCommand::DropTable { table, if_missing }
            }
            "VIEW" => CatalogCommand::DropView { name: self.view_name()?, if_missing },
            _ => {
                let name = self.database()?;
                let tables = match self.eat_any(&["CASCADE", "RESTRICT"]) {
                    Some("CASCADE") => DatabaseTables::Cascade,
                    _ => DatabaseTables::Restrict,
                };
                CatalogCommand::DropDatabase { name, if_missing, tables }
            }
        })
    }

    pub(super) fn use_database(&mut self) -> Result<CatalogCommand> {
        self.skip(1);
        self.eat_before_name(&DATABASE);
        self.database().map(CatalogCommand::Use)
    }

    /// Takes one of the words if a name or a path follows. Otherwise the word is itself the name.
    pub(super) fn eat_before_name<'p>(&mut self, words: &[&'p str]) -> Option<&'p str> {
        if matches!(self.ahead(1), Token::Word(_)) || self.is_text(1) { self.eat_any(words) } else { None }
    }

    /// The text up to the end of the statement, as written.
    pub(super) fn rest_of_statement(&mut self) -> String {
        self.text_before(";")
    }

    fn ends_at(&self, distance: usize, stop: &str) -> bool {
        self.ahead(distance) == &Token::End || self.is(distance, ";") || self.is(distance, stop)
    }

    fn text_before(&mut self, stop: &str) -> String {
        let start = self.start();
        while !self.ends_at(0, stop) {
            self.skip(1);
        }
        self.written(self.since(start)).to_owned()
    }

    /// A key or a value of SET: plain text, or one name in backticks or one string.
    fn setting_text(&mut self, stop: &str) -> Result<String> {
        let stands_alone = |at| self.ends_at(at, stop);
        match self.peek() {
            Token::Word(word) if word.is_quoted && stands_alone(1) => self.name(),
            Token::Text(_) | Token::Placeholder(_) if stands_alone(1) => self.constant(),
            Token::Symbol(":") if self.is_marker(0) && stands_alone(2) => self.constant(),
            _ => Ok(self.text_before(stop)),
        }
    }

    pub(super) fn set(&mut self) -> Result<Setting> {
        let start = self.start();
        self.skip(1);
        if self.eat("TIME ZONE") {
            let key = settings::TIME_ZONE.key.to_owned();
            return Ok(if self.eat("LOCAL") {
                Setting::Reset(key)
            } else {
                Setting::Set { key, value: self.string()? }
            });
        }
        let key = self.setting_text("=")?;
        let has_value = self.take("=");
        if key.contains(char::is_whitespace) || (has_value && key.is_empty()) {
            return Err(self.error_since(start, Class::INVALID_SET_SYNTAX, "expected SET, SET key or SET key = value"));
        }
        Ok(match key.as_str() {
            _ if has_value => Setting::Set { key, value: self.setting_text(";")? },
            "" | "-v" => Setting::ShowAll,
            _ => Setting::Show(key),
        })
    }

    pub(super) fn reset(&mut self) -> Setting {
        self.skip(1);
        match self.rest_of_statement().trim_matches('`') {
            "" => Setting::ResetAll,
            key => Setting::Reset(key.to_owned()),
        }
    }

    pub(super) fn show(&mut self) -> Result<Command> {
        self.skip(1);
        if let Some(words) = self.eat_any(&["FUNCTIONS", "ALL FUNCTIONS", "SYSTEM FUNCTIONS", "USER FUNCTIONS"]) {
            return self.show_functions(words).map(Command::Show);
        }
        let kinds = [
            "TABLES",
            "TABLE EXTENDED",
            "VIEWS",
            "CATALOGS",
            "DATABASES",
            "SCHEMAS",
            "NAMESPACES",
            "COLUMNS",
            "PARTITIONS",
            "TBLPROPERTIES",
            "CREATE TABLE",
            "CURRENT",
        ];
        Ok(Command::Show(match self.expect_any(&kinds)? {
            "CREATE TABLE" => return self.table().map(Command::ShowCreateTable),
            "TABLES" => Show::Tables { database: self.in_database()?, pattern: self.pattern()? },
            "TABLE EXTENDED" => {
                let database = self.in_database()?;
                self.expect("LIKE")?;
                let pattern = self.string()?;
                self.refuse_any(&["PARTITION"])?;
                Show::TablesExtended { database, pattern }
            }
            "VIEWS" => Show::Views { database: self.in_database()?, pattern: self.pattern()? },
            "CATALOGS" => Show::Catalogs { pattern: self.pattern()? },
            "COLUMNS" => {
                self.expect_any(&["IN", "FROM"])?;
                Show::Columns(self.table_in_database()?)
            }
            "PARTITIONS" => {
                let (table, start) = (self.table()?, self.start());
                let wanted = self.after("PARTITION", Self::partition_values)?.unwrap_or_default();
                if wanted.iter().any(|(_, value)| *value == PartitionValue::Dynamic) {
                    return Err(self.error_since(
                        start,
                        Class::INVALID_SQL_SYNTAX,
                        "each column in PARTITION needs a value",
                    ));
                }
                Show::Partitions(table, wanted)
            }
            "TBLPROPERTIES" => {
                let table = self.table()?;
                let has_key = self.is(0, "(");
                Show::Properties { table, key: has_key.then(|| self.parenthesized(Self::property_key)).transpose()? }
            }
            "CURRENT" => self.expect_any(&DATABASE).map(|_| Show::CurrentDatabase)?,
            _ => {
                let within = self.in_database()?;
                if within.as_ref().is_some_and(|within| within.catalog.is_some()) {
                    return Err(super::unsupported("databases inside a database"));
                }
                Show::Databases { catalog: within.map(|catalog| catalog.name), pattern: self.pattern()? }
            }
        }))
    }

    fn show_functions(&mut self, words: &str) -> Result<Show> {
        let kind = match words {
            "SYSTEM FUNCTIONS" => FunctionKind::System,
            "USER FUNCTIONS" => FunctionKind::User,
            _ => FunctionKind::All,
        };
        let database = self.in_database()?;
        self.eat("LIKE");
        let pattern = match self.peek() {
            Token::Word(_) => self.name_parts()?.pop().map(|part| part.value),
            _ => self.pattern()?,
        };
        Ok(Show::Functions { kind, database, pattern })
    }

    /// Any name, also in quotes, or an operator.
    fn described_function(&mut self) -> Result<TableName> {
        let name = match self.peek() {
            Token::Word(_) => return self.function_name(),
            Token::Symbol(_) => self.rest_of_statement(),
            _ => self.string()?,
        };
        Ok(TableName { database: None, name })
    }

    fn in_database(&mut self) -> Result<Option<DatabaseName>> {
        self.eat_any(&["IN", "FROM"]).map(|_| self.database()).transpose()
    }

    fn table_in_database(&mut self) -> Result<TableRef> {
        let start = self.start();
        match (self.table()?, self.in_database()?) {
            (table, None) => Ok(table),
            (TableRef::Name(TableName { database: own, name }), Some(database))
                if own.as_ref().is_none_or(|own| same_name(&own.name, &database.name)) =>
            {
                let database = own.unwrap_or_else(|| database.clone()).beside(&database);
                Ok(TableRef::Name(TableName { database: Some(database), name }))
            }
            _ => Err(self.error_since(start, Class::SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE, "two databases are named")),
        }
    }

    fn pattern(&mut self) -> Result<Option<String>> {
        (self.eat("LIKE") || self.is_text(0)).then(|| self.string()).transpose()
    }

    pub(super) fn describe(&mut self) -> Result<Command> {
        self.skip(1);
        let starts_query = self.is(0, "(") || (self.starts_query(0) && !self.at("TABLE"));
        if starts_query || self.eat_before_name(&["QUERY"]).is_some() {
            return Ok(Command::Show(Show::DescribeQuery(self.query()?)));
        }
        if self.at("FUNCTION") && !self.ends_at(1, ".") {
            self.skip(1);
            let verbosity =
                if !self.ends_at(1, ".") && self.eat("EXTENDED") { Verbosity::Extended } else { Verbosity::Plain };
            return Ok(Command::Show(Show::DescribeFunction(self.described_function()?, verbosity)));
        }
        let kind = self.eat_before_name(&["HISTORY", "DETAIL", "TABLE", "DATABASE", "SCHEMA", "NAMESPACE"]);
        let verbosity = match self.eat_before_name(&["EXTENDED", "FORMATTED"]) {
            Some(_) => Verbosity::Extended,
            None => Verbosity::Plain,
        };
        Ok(Command::Show(match kind {
            Some("HISTORY") => {
                let table = self.table_or_path()?;
                let limit = self.after("LIMIT", |grammar| grammar.number("a number of versions"))?;
                return Ok(Command::Maintenance(Box::new(Maintenance::History(DescribeHistory { table, limit }))));
            }
            Some("DETAIL") => Show::DescribeDetail(self.table_or_path()?),

            Some("TABLE") | None => {
                let table = self.table()?;
                self.refuse_any(&["AS JSON"])?;
                let has_column = matches!(self.peek(), Token::Word(_));
                Show::DescribeTable { table, column: has_column.then(|| self.column_path()).transpose()?, verbosity }
            }
            Some(_) => Show::DescribeDatabase(self.database()?, verbosity),
        }))
    }
}
