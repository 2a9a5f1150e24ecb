//! INSERT, COPY INTO, DELETE, UPDATE and MERGE.

use siltstone_plan::{
    Assignment, CopyInto, Delete, Expression, Insert, InsertColumns, InsertMode, Literal, Merge, MergeAction,
    MergeClause, MergeSchema, PartitionSpec, PartitionValue, Read, Step, TableName, TableRef, Update,
};
use siltstone_rules::{Class, Result};

use super::properties::constant_text;
use super::{Grammar, unsupported};
use crate::lexer::Token;
use crate::place::SYNTAX_ERROR;

impl Grammar<'_> {
    pub(super) fn insert(&mut self) -> Result<Insert> {
        self.skip(1);
        let mut mode = match self.expect_any(&["INTO", "OVERWRITE"])? {
            "INTO" => InsertMode::Append,
            _ => InsertMode::Overwrite,
        };
        if self.at("LOCAL DIRECTORY") || (self.at("DIRECTORY") && self.is_text(1)) {
            return Err(unsupported("INSERT OVERWRITE DIRECTORY"));
        }
        self.eat("TABLE");
        let table = self.table()?;
        let options = if self.is(1, "(") { self.after("WITH", Self::properties)? } else { None };
        let partition = self.after("PARTITION", Self::partition_values)?.unwrap_or_default();
        self.refuse_any(&["IF NOT EXISTS"])?;
        let columns = if self.eat("BY NAME") {
            InsertColumns::ByName
        } else if self.is(0, "(") && !self.is(1, "(") && !self.starts_query(1) {
            InsertColumns::Listed(self.parenthesized_list(Self::name)?)
        } else {
            InsertColumns::ByPosition
        };
        if mode == InsertMode::Append && partition.is_empty() && self.eat("REPLACE") {
            self.expect("WHERE")?;
            mode = InsertMode::ReplaceWhere(Box::new(self.sql_expression()?));
        }
        Ok(Insert { table, mode, partition, columns, options: options.unwrap_or_default(), query: self.query()? })
    }

    pub(super) fn partition_values(&mut self) -> Result<PartitionSpec> {
        let mut seen = std::collections::HashSet::new();
        self.parenthesized_list(|grammar| {
            let start = grammar.start();
            let column = grammar.name()?;
            if !seen.insert(siltstone_rules::names::fold(&column)) {
                return Err(grammar.error_since(start, Class::DUPLICATE_KEY, "this partition column is given twice"));
            }
            if !grammar.take("=") {
                return Ok((column, PartitionValue::Dynamic));
            }
            let start = grammar.start();
            let value = match grammar.expression()? {
                Expression::Literal(Literal::Null) => Some(PartitionValue::Null),
                other => constant_text(other).map(PartitionValue::Text),
            };
            let refusal = || grammar.error_since(start, SYNTAX_ERROR, "a value in PARTITION must be a literal");
            Ok((column, value.ok_or_else(refusal)?))
        })
    }

    pub(super) fn copy_into(&mut self) -> Result<CopyInto> {
        let table = self.table_after("COPY INTO")?;
        self.expect("FROM")?;
        let (select, source) = match self.peek() {
            Token::Symbol("(") => self.parenthesized(Self::selection_from_files)?,
            _ => (Vec::new(), self.string()?),
        };
        self.expect("FILEFORMAT")?;
        self.require("=")?;
        let format = if self.is_text(0) { self.string()? } else { self.name()? }.to_lowercase();
        let (mut files, mut pattern, mut format_options, mut copy_options) = (None, None, None, None);
        loop {
            self.refuse_any(&["VALIDATE"])?;
            let start = self.start();
            let Some(clause) = self.eat_any(&["FILES", "PATTERN", "FORMAT_OPTIONS", "COPY_OPTIONS"]) else { break };
            self.take("=");
            let repeats = match clause {
                "FILES" => files.replace(self.parenthesized_list(Self::string)?).is_some(),
                "PATTERN" => pattern.replace(self.string()?).is_some(),
                "FORMAT_OPTIONS" => format_options.replace(self.properties()?).is_some(),
                _ => copy_options.replace(self.properties()?).is_some(),
            };
            if repeats {
                return Err(self.given_twice(start, clause));
            }
            if files.is_some() && pattern.is_some() {
                return Err(self.not_allowed(start, "COPY INTO takes FILES or PATTERN, not both"));
            }
        }
        let (format_options, copy_options) = (format_options.unwrap_or_default(), copy_options.unwrap_or_default());
        Ok(CopyInto {
            table,
            source,
            select,
            format,
            files: files.unwrap_or_default(),
            pattern,
            format_options,
            copy_options,
        })
    }

    fn selection_from_files(&mut self) -> Result<(Vec<Expression>, String)> {
        self.expect("SELECT")?;
        self.refuse_any(&["DISTINCT"])?;
        let items = self.list(Self::select_item)?;
        self.expect("FROM")?;
        Ok((items, self.string()?))
    }

    fn target(&mut self, phrase: &str) -> Result<(TableRef, Option<String>)> {
        let table = self.table_after(phrase)?;
        let start = self.start();
        let alias = self.table_alias_name()?;
        if alias.is_some() && self.column_aliases()?.is_some() {
            return Err(self.error_since(
                start,
                Class::COLUMN_ALIASES_NOT_ALLOWED,
                "the target's columns cannot be renamed",
            ));
        }
        Ok((table, alias.map(|alias| alias.value)))
    }

    pub(super) fn delete(&mut self) -> Result<Delete> {
        let (table, alias) = self.target("DELETE FROM")?;
        Ok(Delete { table, alias, condition: self.after("WHERE", Self::sql_expression)? })
    }

    pub(super) fn update(&mut self) -> Result<Update> {
        let (table, alias) = self.target("UPDATE")?;
        self.expect("SET")?;
        let assignments = self.list(Self::assignment)?;
        Ok(Update { table, alias, assignments, condition: self.after("WHERE", Self::sql_expression)? })
    }

    fn assignment(&mut self) -> Result<Assignment> {
        let column = self.column_path()?;
        self.require("=")?;
        Ok(Assignment { column, value: self.sql_expression()? })
    }

    pub(super) fn merge(&mut self) -> Result<Merge> {
        let start = self.start();
        self.skip(1);
        let schema = if self.eat("WITH SCHEMA EVOLUTION") { MergeSchema::Evolve } else { MergeSchema::BySetting };
        let (table, alias) = self.target("INTO")?;
        self.expect("USING")?;
        let source = self.relation()?;
        let source_alias = match source.step() {
            Step::Alias(_, name)
            | Step::Read(Read {
                table: TableRef::Name(TableName { name, .. }) | TableRef::Path { path: name, .. },
                ..
            }) => Some(name.clone()),
            Step::Function(call) => Some(call.name.clone()),
            _ => None,
        };
        self.expect("ON")?;
        let condition = self.sql_expression()?;

        let (mut matched, mut not_matched, mut not_matched_by_source) = (Vec::new(), Vec::new(), Vec::new());
        while self.at("WHEN") {
            let start = self.start();
            self.skip(1);
            let kinds = ["MATCHED", "NOT MATCHED BY SOURCE", "NOT MATCHED BY TARGET", "NOT MATCHED"];
            let (clauses, actions, class): (&mut Vec<MergeClause>, &[&str], _) = match self.expect_any(&kinds)? {
                "MATCHED" => (&mut matched, &["UPDATE", "DELETE"], Class::NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION),
                "NOT MATCHED BY SOURCE" => (
                    &mut not_matched_by_source,
                    &["UPDATE SET", "DELETE"],
                    Class::NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION,
                ),
                _ => (&mut not_matched, &["INSERT"], Class::NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION),
            };
            if clauses.last().is_some_and(|earlier| earlier.condition.is_none()) {
                return Err(self
                    .error_since(
                        start,
                        class,
                        "no row reaches this clause: an earlier one of its kind has no condition",
                    )
                    .with_help("put the clause without a condition last"));
            }
            let condition = self.after("AND", Self::sql_expression)?;
            self.expect("THEN")?;
            clauses.push(MergeClause { condition, action: self.merge_action(actions)? });
        }
        if matched.is_empty() && not_matched.is_empty() && not_matched_by_source.is_empty() {
            return Err(match self.peek() {
                Token::End | Token::Symbol(";") => {
                    self.error_since(start, Class::MERGE_WITHOUT_WHEN, "MERGE needs a WHEN clause")
                }
                _ => self.expected("WHEN"),
            });
        }

        Ok(Merge { table, alias, source, source_alias, condition, matched, not_matched, not_matched_by_source, schema })
    }

    fn merge_action(&mut self, allowed: &[&str]) -> Result<MergeAction> {
        let start = self.start();
        match self.expect_any(allowed)? {
            "DELETE" => Ok(MergeAction::Delete),
            "INSERT" if self.take("*") => Ok(MergeAction::InsertAll),
            "INSERT" => {
                let columns = self.parenthesized_list(Self::column_path)?;
                self.expect("VALUES")?;
                let values = self.parenthesized_list(Self::sql_expression)?;
                if columns.len() != values.len() {
                    let message = format!("INSERT names {} columns and has {} values", columns.len(), values.len());
                    return Err(self.not_allowed(start, &message));
                }
                let assignments = columns.into_iter().zip(values).map(|(column, value)| Assignment { column, value });
                Ok(MergeAction::Insert(assignments.collect()))
            }
            // Only a clause with a source row may say `SET *`.
            "UPDATE SET" => self.list(Self::assignment).map(MergeAction::Update),
            _ => {
                self.expect("SET")?;
                if self.take("*") {
                    Ok(MergeAction::UpdateAll)
                } else {
                    self.list(Self::assignment).map(MergeAction::Update)
                }
            }
        }
    }
}
