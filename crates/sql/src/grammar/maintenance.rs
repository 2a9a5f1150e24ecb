//! Delta's statements about a table's files and history.

use siltstone_plan::{
    ConvertToDelta, Generate, Optimize, OptimizeScope, Reorg, Restore, Statistics, Vacuum, VacuumRun, VacuumScope,
};
use siltstone_rules::{Result, StructType};

use super::Grammar;

impl Grammar<'_> {
    pub(super) fn convert(&mut self) -> Result<ConvertToDelta> {
        let table = self.table_after("CONVERT TO DELTA")?;
        let statistics = if self.eat("NO STATISTICS") { Statistics::Skip } else { Statistics::Collect };
        let columns = self.after("PARTITIONED BY", |grammar| grammar.parenthesized_list(|grammar| grammar.field(0)))?;
        Ok(ConvertToDelta { table, statistics, partition_schema: columns.map(StructType::new) })
    }

    pub(super) fn restore(&mut self) -> Result<Restore> {
        self.skip(1);
        self.eat("TABLE");
        let table = self.table()?;
        self.eat("TO");
        Ok(Restore { table, to: self.time_travel()?.ok_or_else(|| self.expected("VERSION AS OF or TIMESTAMP AS OF"))? })
    }

    pub(super) fn optimize(&mut self) -> Result<Optimize> {
        self.skip(1);
        Ok(Optimize {
            table: self.table_or_path()?,
            scope: if self.eat("FULL") { OptimizeScope::Full } else { OptimizeScope::Incremental },
            condition: self.after("WHERE", Self::sql_expression)?,
            zorder_by: self.after("ZORDER BY", |grammar| grammar.loose_list(Self::column_path))?.unwrap_or_default(),
        })
    }

    pub(super) fn reorg(&mut self) -> Result<Reorg> {
        let table = self.table_after("REORG TABLE")?;
        let condition = self.after("WHERE", Self::sql_expression)?;
        self.expect("APPLY")?;
        self.require("(")?;
        self.refuse_any(&["UPGRADE UNIFORM"])?;
        self.expect("PURGE")?;
        self.require(")")?;
        Ok(Reorg { table, condition })
    }

    pub(super) fn generate(&mut self) -> Result<Generate> {
        self.skip(1);
        Ok(Generate { mode: self.name()?, table: self.table_after("FOR TABLE")? })
    }

    pub(super) fn vacuum(&mut self) -> Result<Vacuum> {
        self.skip(1);
        let table = self.table_or_path()?;
        let (mut retain_hours, mut scope, mut run) = (None, None, None);
        loop {
            self.refuse_any(&["USING INVENTORY"])?;
            let start = self.start();
            match self.eat_any(&["RETAIN", "DRY RUN", "LITE", "FULL"]) {
                Some("RETAIN") => {
                    let hours = self.number("a number of hours")?;
                    self.expect("HOURS")?;
                    self.once(&mut retain_hours, hours, start, "RETAIN")?;
                }
                Some("DRY RUN") => self.once(&mut run, VacuumRun::List, start, "DRY RUN")?,
                Some("LITE") => self.once(&mut scope, VacuumScope::Lite, start, "LITE or FULL")?,
                Some(_) => self.once(&mut scope, VacuumScope::Full, start, "LITE or FULL")?,
                None => break,
            }
        }
        Ok(Vacuum {
            table,
            retain_hours,
            scope: scope.unwrap_or(VacuumScope::Full),
            run: run.unwrap_or(VacuumRun::Delete),
        })
    }
}
