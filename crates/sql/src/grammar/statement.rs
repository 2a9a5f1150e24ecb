//! Telling statements apart by their first word.

use siltstone_plan::{CatalogCommand, Command, Expression, Maintenance, Relation, RowChange, Step, TableRef};
use siltstone_rules::names::nearest;
use siltstone_rules::{Class, Result};

use super::Grammar;
use crate::lexer::Token;

const FIRST_WORDS: [&str; 31] = [
    "SELECT", "WITH", "VALUES", "TABLE", "ALTER", "COMMENT", "CONVERT", "COPY", "CREATE", "DECLARE", "DELETE", "DESC",
    "DESCRIBE", "DROP", "EXECUTE", "EXPLAIN", "GENERATE", "INSERT", "MERGE", "OPTIMIZE", "REFRESH", "REORG", "REPLACE",
    "RESET", "RESTORE", "SET", "SHOW", "TRUNCATE", "UPDATE", "USE", "VACUUM",
];

const UNSUPPORTED: [&str; 7] = ["ADD", "BEGIN", "CALL", "COMMIT", "GRANT", "LOAD DATA", "ROLLBACK"];

impl Grammar<'_> {
    pub(crate) fn single_statement(&mut self) -> Result<Command> {
        if matches!(self.peek(), Token::End | Token::Symbol(";")) {
            return Err(self.error(self.place_ahead(0), Class::PARSE_EMPTY_STATEMENT, "the statement is empty"));
        }
        let command = match self.eat("EXPLAIN") {
            true => {
                self.eat_any(&["EXTENDED", "FORMATTED", "COST", "CODEGEN", "LOGICAL"]);
                Command::Explain(Box::new(self.statement()?))
            }
            false => self.statement()?,
        };
        let mut has_ended = false;
        while self.take(";") {
            has_ended = true;
        }
        match self.peek() {
            Token::End => Ok(command),
            _ if has_ended => Err(self.expected("one statement only").with_help("run the statements one at a time")),
            _ => Err(self.expected("the end of the statement")),
        }
    }

    fn statement(&mut self) -> Result<Command> {
        if self.is(0, "(") || self.is_one_of(0, &["SELECT", "VALUES", "TABLE", "FROM"]) {
            return self.query().map(Command::Query);
        }
        self.refuse_any(&UNSUPPORTED)?;
        let first = self.word_ahead(0).unwrap_or_default().to_ascii_uppercase();
        let rows = |change| Command::Rows(Box::new(change));
        let variables = |command| Command::Variable(Box::new(command));
        let upkeep = |command| Command::Maintenance(Box::new(command));
        match first.as_str() {
            "WITH" => self.statement_with_common_tables(),
            "CREATE" | "REPLACE" => self.create(),
            "ALTER" if self.at("ALTER VIEW") => self.alter_view().map(Command::Catalog),
            "ALTER" => self.alter().map(Command::Alter),
            "COMMENT" => self.comment_on().map(Command::Alter),
            "CONVERT" => self.convert().map(Command::Convert),
            "INSERT" => Ok(Command::Insert(Box::new(self.insert()?))),
            "COPY" => self.copy_into().map(Command::CopyInto),
            "DELETE" => self.delete().map(RowChange::Delete).map(rows),
            "UPDATE" => self.update().map(RowChange::Update).map(rows),
            "MERGE" => self.merge().map(RowChange::Merge).map(rows),
            "RESTORE" => self.restore().map(Maintenance::Restore).map(upkeep),
            "OPTIMIZE" => self.optimize().map(Maintenance::Optimize).map(upkeep),
            "REORG" => self.reorg().map(Maintenance::Reorg).map(upkeep),
            "VACUUM" => self.vacuum().map(Maintenance::Vacuum).map(upkeep),
            "GENERATE" => self.generate().map(Maintenance::Generate).map(upkeep),
            "DECLARE" => self.declare().map(variables),
            "SET" if self.at_set_variable() => self.set_variable().map(variables),
            "DROP" if self.at_drop_variable() => self.drop_variable().map(variables),
            "EXECUTE" => Ok(Command::ExecuteImmediate(Box::new(self.execute_immediate()?))),
            "DROP" => self.drop().map(Command::Catalog),
            "USE" => self.use_database().map(Command::Catalog),
            "TRUNCATE" => self.table_after("TRUNCATE TABLE").map(CatalogCommand::TruncateTable).map(Command::Catalog),
            "REFRESH" => self.refresh().map(Command::Catalog),
            "CACHE" => self.cache().map(Command::Catalog),
            "UNCACHE" => self.uncache().map(Command::Catalog),
            "CLEAR" => self.expect("CLEAR CACHE").map(|()| Command::Catalog(CatalogCommand::ClearCache)),
            "ANALYZE" => self.analyze_table().map(Command::Catalog),
            "MSCK" | "REPAIR" => self.repair_table().map(Command::Catalog),
            "SET" if self.at_set_catalog() => self.set_catalog().map(Command::Catalog),
            "SET" => self.set().map(Command::Setting),
            "RESET" => Ok(Command::Setting(self.reset())),
            "SHOW" => self.show(),
            "DESC" | "DESCRIBE" => self.describe(),
            _ => {
                let error = self.expected("a statement");
                let known = FIRST_WORDS.into_iter().filter(|word| *word != first);
                Err(match nearest(first.get(..20).unwrap_or(&first), known) {
                    Some(word) => error.with_help(format!("did you mean {word}?")),
                    None => error,
                })
            }
        }
    }

    pub(super) fn table_after(&mut self, phrase: &str) -> Result<TableRef> {
        self.expect(phrase)?;
        self.table()
    }

    /// WITH may also stand before a change of rows, and then belongs to the queries that it reads.
    fn statement_with_common_tables(&mut self) -> Result<Command> {
        self.skip(1);
        let with = self.common_tables()?;
        if self.at("INSERT") {
            let mut insert = self.insert()?;
            insert.query = Step::With(with, insert.query).into();
            return Ok(Command::Insert(Box::new(insert)));
        }
        if self.at("MERGE") {
            let mut merge = self.merge()?;
            merge.source = Step::With(with, merge.source).into();
            return Ok(Command::Rows(Box::new(RowChange::Merge(merge))));
        }
        if self.at("UPDATE") {
            let mut update = self.update()?;
            update.assignments.iter_mut().for_each(|assignment| lend(&with, &mut assignment.value.expr));
            return Ok(Command::Rows(Box::new(RowChange::Update(update))));
        }
        if self.at("DELETE") {
            // Its condition can have no subquery, so nothing reads them.
            return Ok(Command::Rows(Box::new(RowChange::Delete(self.delete()?))));
        }
        Ok(Command::Query(Step::With(with, self.query()?).into()))
    }
}

/// Lets the expression's subqueries read the relations of a WITH.
#[recursive::recursive]
fn lend(with: &[(String, Relation)], written: &mut Expression) {
    if let Expression::ScalarSubquery(query) | Expression::Exists(query) | Expression::InSubquery(_, query) = written {
        *query = Step::With(with.to_vec(), query.clone()).into();
    }
    written.operands_mut().into_iter().for_each(|operand| lend(with, operand));
}
