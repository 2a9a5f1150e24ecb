//! CREATE TABLE and REPLACE TABLE in all their forms, and the definitions of columns.

use siltstone_plan::{
    CloneTable, Command, CreateMode, CreateTable, CreateTableLike, Partitioning, SqlExpression, TableRef,
};
use siltstone_rules::types::keys;
use siltstone_rules::{Class, ColumnPath, DataType, Result, StructField};

use super::types::RENAMED_FROM;
use super::{Grammar, unsupported};
use crate::lexer::Token;
use crate::place::excerpt;

const CLAUSES: [&str; 8] =
    ["USING", "OPTIONS", "PARTITIONED BY", "CLUSTER BY", "CLUSTERED BY", "LOCATION", "COMMENT", "TBLPROPERTIES"];

/// The statement in which a column is defined. It names the error for an option that is given twice.
#[derive(Clone, Copy)]
pub(super) enum ColumnIn {
    CreateTable,
    AlterTable,
}

impl Grammar<'_> {
    pub(super) fn create(&mut self) -> Result<Command> {
        let start = self.start();
        let mode = match self.expect_any(&["CREATE OR REPLACE", "CREATE", "REPLACE"])? {
            "CREATE" => CreateMode::Create,
            "REPLACE" => CreateMode::Replace,
            _ => CreateMode::CreateOrReplace,
        };
        if mode != CreateMode::Replace
            && let Some(scope) = self.view_scope()
        {
            return self.create_view(scope, mode).map(Command::Catalog);
        }
        if mode != CreateMode::Replace
            && let Some(scope) = self.function_scope()
        {
            return self.create_function(scope, mode).map(Command::Catalog);
        }
        if mode == CreateMode::Create && self.eat_any(&["DATABASE", "SCHEMA", "NAMESPACE"]).is_some() {
            return self.create_database().map(Command::Catalog);
        }
        self.refuse_any(&["MATERIALIZED VIEW", "INDEX", "TEMPORARY TABLE", "TEMP TABLE"])?;
        self.eat("EXTERNAL");
        self.expect("TABLE")?;
        let mode = match (mode, self.eat("IF NOT EXISTS")) {
            (mode, false) => mode,
            (CreateMode::Create, true) => CreateMode::CreateIfNotExists,
            _ => return Err(self.not_allowed(start, "REPLACE and IF NOT EXISTS exclude each other")),
        };
        let table = self.table()?;
        if self.at("DEEP CLONE") || self.at("CLONE") {
            return Err(unsupported("DEEP CLONE").with_help("use SHALLOW CLONE, or CREATE TABLE ... AS SELECT"));
        }
        if self.eat("SHALLOW CLONE") {
            return self.clone_table(table, mode);
        }
        if matches!(mode, CreateMode::Create | CreateMode::CreateIfNotExists) && self.eat("LIKE") {
            let source = self.table()?;
            let CreateTable { table, format, location, properties, .. } =
                self.table_clauses(CreateTable::new(table, mode), &["USING", "LOCATION", "TBLPROPERTIES"])?;
            return Ok(Command::CreateTableLike(CreateTableLike { table, mode, source, format, location, properties }));
        }
        Ok(Command::CreateTable(Box::new(self.table_definition(CreateTable::new(table, mode))?)))
    }

    fn clone_table(&mut self, table: TableRef, mode: CreateMode) -> Result<Command> {
        let (source, as_of) = (self.table()?, self.time_travel()?);
        let CreateTable { table, location, properties, .. } =
            self.table_clauses(CreateTable::new(table, mode), &["LOCATION", "TBLPROPERTIES"])?;
        Ok(Command::Clone(Box::new(CloneTable { table, mode, source, as_of, location, properties })))
    }

    fn table_definition(&mut self, mut table: CreateTable) -> Result<CreateTable> {
        let start = self.start();
        if self.is(0, "(") && !self.starts_query(1) {
            self.accepts_renames = true;
            self.parenthesized_list(|grammar| grammar.table_element(&mut table))?;
            self.accepts_renames = false;
            table.schema.edit_fields(&mut |path, field| {
                let former = field.text(RENAMED_FROM).map(str::to_owned);
                table.renames.extend(former.map(|former| (path.clone(), former)));
                field.metadata.retain(|key, _| key != RENAMED_FROM);
            });
        }
        let mut table = self.table_clauses(table, &CLAUSES)?;
        self.refuse_any(&["STORED", "ROW FORMAT", "SKEWED BY", "DEFAULT COLLATION"])?;
        if self.eat("AS") || self.is(0, "(") || self.starts_query(0) {
            if !table.schema.fields.is_empty() || !table.constraints.is_empty() {
                return Err(self
                    .not_allowed(start, "a table that is made from a query takes its columns from the query")
                    .with_help("name and cast the columns in the SELECT, or create the table and then INSERT"));
            }
            table.query = Some(self.query()?);
        }
        Ok(table)
    }

    fn table_element(&mut self, table: &mut CreateTable) -> Result<()> {
        self.refuse_any(&["PRIMARY KEY", "FOREIGN KEY"])?;
        if !self.at_constraint() {
            let name = self.name()?;
            table.schema.fields.push(self.column_definition(name, ColumnIn::CreateTable)?);
        }
        while self.at_constraint() {
            table.constraints.push(self.constraint()?);
        }
        self.refuse_any(&["PRIMARY KEY", "UNIQUE", "REFERENCES"])
    }

    pub(super) fn at_constraint(&self) -> bool {
        (self.at("CONSTRAINT") && self.is_one_of(2, &["CHECK", "PRIMARY", "FOREIGN", "UNIQUE"]))
            || (self.at("CHECK") && self.is(1, "("))
    }

    /// `CONSTRAINT name CHECK (expression)`, with the expression's text as Delta stores it.
    pub(super) fn constraint(&mut self) -> Result<(String, SqlExpression)> {
        if !self.eat("CONSTRAINT") {
            return Err(self.expected("CONSTRAINT and a name").with_help("write CONSTRAINT name CHECK (...)"));
        }
        let name = self.name()?;
        self.refuse_any(&["PRIMARY KEY", "FOREIGN KEY", "UNIQUE"])?;
        self.expect("CHECK")?;
        let SqlExpression { text, expr } = self.parenthesized(Self::sql_expression)?;
        Ok((name, SqlExpression { text: crate::lexer::spaced(&text)?, expr }))
    }

    /// What follows a column's name: its type, then its options in any order.
    pub(super) fn column_definition(&mut self, name: String, statement: ColumnIn) -> Result<StructField> {
        let mut field = StructField::new(name, self.data_type()?);
        let mut seen = Vec::new();
        loop {
            self.renamed_from(&mut field)?;
            let start = self.start();
            let Some(option) = self.eat_any(&["NOT NULL", "COMMENT", "DEFAULT", "GENERATED"]) else { break };
            if seen.contains(&option) {
                let class = match statement {
                    ColumnIn::CreateTable => Class::CREATE_TABLE_COLUMN_DESCRIPTOR_DUPLICATE,
                    ColumnIn::AlterTable => Class::ALTER_TABLE_COLUMN_DESCRIPTOR_DUPLICATE,
                };
                return Err(self.error_since(start, class, &format!("{} has {option} twice", excerpt(&field.name))));
            }
            seen.push(option);
            field = match (option, statement) {
                ("NOT NULL", _) => field.not_null(),
                ("COMMENT", _) => field.with_metadata(keys::COMMENT, self.string()?),
                ("DEFAULT", _) => field.with_metadata(keys::CURRENT_DEFAULT, self.sql_expression()?.text),
                (_, ColumnIn::CreateTable) => self.generated(field, start)?,
                (_, ColumnIn::AlterTable) => {
                    return Err(self
                        .error_since(
                            start,
                            crate::place::SYNTAX_ERROR,
                            "a table gets generated columns only when it is made",
                        )
                        .with_help("the existing rows would have no values; use REPLACE TABLE, then INSERT"));
                }
            };
            if seen.contains(&"DEFAULT") && seen.contains(&"GENERATED") {
                let class = match field.generation_expression() {
                    Some(_) => Class::GENERATED_COLUMN_WITH_DEFAULT_VALUE,
                    None => Class::IDENTITY_COLUMN_WITH_DEFAULT_VALUE,
                };
                return Err(self.error_since(start, class, "a column cannot both be generated and have a default"));
            }
        }
        Ok(field)
    }

    /// What follows GENERATED.
    fn generated(&mut self, field: StructField, start: usize) -> Result<StructField> {
        let by_default = self.expect_any(&["ALWAYS", "BY DEFAULT"])? == "BY DEFAULT";
        self.expect("AS")?;
        if !by_default && self.is(0, "(") {
            return Ok(field.with_metadata(keys::GENERATION, self.parenthesized(Self::sql_expression)?.text));
        }
        self.expect("IDENTITY")?;
        let (mut first, mut step) = (None::<i64>, None::<i64>);
        if self.take("(") {
            while !self.take(")") {
                let option = self.expect_any(&["START WITH", "INCREMENT BY"])?;
                let slot = if option == "START WITH" { &mut first } else { &mut step };
                if slot.replace(self.number("a whole number")?).is_some() {
                    let class = Class::IDENTITY_COLUMNS_DUPLICATED_SEQUENCE_GENERATOR_OPTION;
                    return Err(self.error_since(start, class, &format!("{option} is given twice")));
                }
            }
        }
        if step == Some(0) {
            return Err(self.error_since(start, Class::IDENTITY_COLUMNS_ILLEGAL_STEP, "INCREMENT BY cannot be 0"));
        }
        if !matches!(field.data_type, DataType::Long | DataType::Integer) {
            let message = format!("an identity column is a BIGINT, not {}", field.data_type);
            return Err(self.error_since(start, Class::IDENTITY_COLUMNS_UNSUPPORTED_DATA_TYPE, &message));
        }
        Ok(field
            .with_metadata(keys::IDENTITY_START, first.unwrap_or(1))
            .with_metadata(keys::IDENTITY_STEP, step.unwrap_or(1))
            .with_metadata(keys::IDENTITY_ALLOW_EXPLICIT, by_default))
    }

    /// The clauses after the columns, in any order and each at most once.
    fn table_clauses(&mut self, mut table: CreateTable, allowed: &[&str]) -> Result<CreateTable> {
        let mut seen = Vec::new();
        let first = self.start();
        loop {
            let start = self.start();
            let Some(clause) = self.eat_any(allowed) else { break };
            if seen.contains(&clause) {
                return Err(self.given_twice(start, clause));
            }
            seen.push(clause);
            match clause {
                "USING" => table.format = Some(self.format_name()?),
                "OPTIONS" => table.options = self.properties()?,
                "PARTITIONED BY" => self.partitioned_by(&mut table)?,
                "CLUSTER BY" => table.cluster_by = self.parenthesized_list(Self::column_path)?,
                "CLUSTERED BY" => table.partitioning.push(self.buckets()?),
                "LOCATION" => table.location = Some(self.string()?),
                "COMMENT" => table.comment = Some(self.string()?),
                _ => table.properties = self.table_properties()?,
            }
        }
        for (other, class) in [
            ("PARTITIONED BY", Class::SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED),
            ("CLUSTERED BY", Class::SPECIFY_CLUSTER_BY_WITH_BUCKETING_IS_NOT_ALLOWED),
        ] {
            if seen.contains(&"CLUSTER BY") && seen.contains(&other) {
                return Err(self.error_since(first, class, &format!("a table has CLUSTER BY or {other}, not both")));
            }
        }
        let path_key = table.options.keys().find(|key| key.eq_ignore_ascii_case("path")).cloned();
        if let Some(path) = path_key.and_then(|key| table.options.remove(&key)) {
            self.once(&mut table.location, path, first, "the table's location")?;
        }
        Ok(table)
    }

    pub(super) fn format_name(&mut self) -> Result<String> {
        Ok(self.name_parts()?.iter().map(|part| part.value.to_lowercase()).collect::<Vec<_>>().join("."))
    }

    fn partitioned_by(&mut self, table: &mut CreateTable) -> Result<()> {
        let start = self.start();
        let known = table.schema.fields.len();
        let items = self.parenthesized_list(|grammar| {
            let start = grammar.start();
            if matches!(grammar.ahead(1), Token::Word(_)) {
                let field = grammar.field(0)?;
                let column = ColumnPath::column(&field.name);
                table.schema.fields.push(field);
                return Ok(Partitioning::Column(column));
            }
            if !grammar.is(1, "(") {
                return grammar.column_path().map(Partitioning::Column);
            }
            let is_bucket = grammar.at("BUCKET");
            grammar.expression()?;
            let transform = grammar.written(grammar.since(start)).to_owned();
            Ok(if is_bucket { Partitioning::Buckets } else { Partitioning::Transform(transform) })
        })?;
        if ![0, items.len()].contains(&(table.schema.fields.len() - known)) {
            return Err(self.not_allowed(start, "PARTITIONED BY gives a type for each of its columns, or for none"));
        }
        table.partitioning.extend(items);
        Ok(())
    }

    /// What follows CLUSTERED BY.
    fn buckets(&mut self) -> Result<Partitioning> {
        self.parenthesized_list(Self::name)?;
        if self.eat("SORTED BY") {
            self.parenthesized_list(|grammar| Ok((grammar.name()?, grammar.eat_any(&["ASC", "DESC"]))))?;
        }
        self.expect("INTO")?;
        self.number::<u32>("a number of buckets")?;
        self.expect("BUCKETS")?;
        Ok(Partitioning::Buckets)
    }
}
