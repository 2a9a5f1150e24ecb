//! DECLARE, SET VAR, DROP TEMPORARY VARIABLE and EXECUTE IMMEDIATE.

use siltstone_plan::{CreateMode, ExecuteImmediate, Expression, VariableCommand, variable_names};
use siltstone_rules::{Class, Result};

use super::Grammar;
use crate::lexer::Token;

const VARIABLE: [&str; 2] = ["VARIABLE", "VAR"];

impl Grammar<'_> {
    pub(super) fn declare(&mut self) -> Result<VariableCommand> {
        let start = self.start();
        self.skip(1);
        let mode = if self.eat("OR REPLACE") { CreateMode::CreateOrReplace } else { CreateMode::Create };
        if !self.is_one_of(1, &["DEFAULT"]) {
            self.eat_before_name(&VARIABLE);
        }
        let names = self.list(Self::variable)?;
        let has_type = matches!(self.peek(), Token::Word(_)) && !self.at("DEFAULT");
        let data_type = has_type.then(|| self.data_type()).transpose()?;
        let default = (self.eat("DEFAULT") || self.take("=")).then(|| self.expression()).transpose()?;
        if data_type.is_none() && default.is_none() {
            return Err(self.error_since(start, Class::INVALID_SQL_SYNTAX, "a variable needs a type or a default"));
        }
        Ok(VariableCommand::Declare { names, mode, data_type, default })
    }

    /// Whether SET is followed by variables, and not by a setting that is called so.
    pub(super) fn at_set_variable(&self) -> bool {
        self.is_one_of(1, &VARIABLE) && matches!(self.ahead(2), Token::Word(_) | Token::Symbol("("))
    }

    pub(super) fn set_variable(&mut self) -> Result<VariableCommand> {
        self.skip(2);
        if self.is(0, "(") {
            let names = self.parenthesized_list(Self::variable)?;
            self.require("=")?;
            return Ok(VariableCommand::AssignRow(names, self.parenthesized(Self::query)?));
        }
        let assignment = |grammar: &mut Self| {
            let name = grammar.variable()?;
            grammar.require("=")?;
            Ok((name, grammar.expression()?))
        };
        self.list(assignment).map(VariableCommand::Assign)
    }

    pub(super) fn at_drop_variable(&self) -> bool {
        self.is_one_of(1, &["TEMPORARY", "TEMP"]) && self.is_one_of(2, &VARIABLE)
    }

    pub(super) fn drop_variable(&mut self) -> Result<VariableCommand> {
        self.skip(3);
        let if_missing = self.if_exists();
        Ok(VariableCommand::Drop(self.variable()?, if_missing))
    }

    pub(super) fn execute_immediate(&mut self) -> Result<ExecuteImmediate> {
        self.expect("EXECUTE IMMEDIATE")?;
        let text = self.expression()?;
        let into = self.after("INTO", |grammar| grammar.list(Self::variable))?.unwrap_or_default();
        let listed = self.after("USING", |grammar| grammar.list(Self::select_item))?.unwrap_or_default();
        let arguments = if let [Expression::Row(enclosed)] = listed.as_slice() { enclosed.clone() } else { listed };
        Ok(ExecuteImmediate { text, into, arguments })
    }

    /// `name`, `session.name` or `system.session.name`.
    fn variable(&mut self) -> Result<String> {
        let (start, parts) = (self.start(), self.name_parts()?);
        let parts: Vec<_> = parts.iter().map(|part| part.value.as_str()).collect();
        let whole = variable_names(&parts).into_iter().find(|(_, used)| *used == parts.len());
        whole.map(|(name, _)| name.to_owned()).ok_or_else(|| {
            self.error_since(
                start,
                Class::UNRESOLVED_VARIABLE,
                "only session or system.session can stand before a variable",
            )
        })
    }
}
