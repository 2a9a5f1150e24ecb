//! The commands that look after a table, as typed calls.

use siltstone_plan::{
    CloneTable, Command, Connective, CreateMode, DescribeHistory, Expression, Generate, Maintenance, Optimize,
    OptimizeScope, Reorg, Restore, TimeTravel, Vacuum, VacuumRun, VacuumScope,
};
use siltstone_rules::Result;
use siltstone_sql::{parse_column_path, parse_table_ref};

use super::DeltaTable;
use crate::commands::maintenance;
use crate::frame::DataFrame;
use crate::outcome::Outcome;

impl DeltaTable {
    async fn maintain(&self, command: Maintenance) -> Result<Outcome> {
        self.execute(Command::Maintenance(Box::new(command))).await
    }

    /// `DESCRIBE HISTORY`: the latest commits, newest first.
    pub async fn history(&self, limit: Option<u64>) -> Result<DataFrame> {
        let rows =
            maintenance::history(&self.session.0.resolver()?, &DescribeHistory { table: self.table.clone(), limit })
                .await?;
        Ok(DataFrame::new(self.session.clone(), rows))
    }

    /// `DESCRIBE DETAIL`
    pub async fn detail(&self) -> Result<DataFrame> {
        Ok(DataFrame::new(self.session.clone(), maintenance::detail(&self.session.0.resolver()?, &self.table).await?))
    }

    /// `OPTIMIZE`, on the partitions that meet the condition. Without columns to order by, it compacts or clusters.
    pub async fn optimize(&self, partitions: Option<&str>, zorder_by: &[&str]) -> Result<Outcome> {
        self.optimize_where_all(partitions.as_slice(), zorder_by).await
    }

    /// Like `optimize`, on the partitions that meet all conditions.
    #[doc(hidden)]
    pub async fn optimize_where_all(&self, conditions: &[&str], zorder_by: &[&str]) -> Result<Outcome> {
        let zorder_by = zorder_by.iter().map(|column| parse_column_path(column)).collect::<Result<_>>()?;
        let conditions =
            conditions.iter().copied().map(siltstone_sql::parse_sql_expression).collect::<Result<Vec<_>>>()?;
        let condition = conditions
            .into_iter()
            .reduce(|left, right| Expression::Chain(Connective::And, vec![left.expr, right.expr]).into());
        self.maintain(Maintenance::Optimize(Optimize {
            table: self.table.clone(),
            scope: OptimizeScope::Incremental,
            condition,
            zorder_by,
        }))
        .await
    }

    /// `REORG TABLE ... APPLY (PURGE)`
    pub async fn purge(&self) -> Result<Outcome> {
        self.maintain(Maintenance::Reorg(Reorg { table: self.table.clone(), condition: None })).await
    }

    /// `VACUUM`, with the table's own retention unless one is given.
    pub async fn vacuum(&self, retain_hours: Option<f64>) -> Result<Outcome> {
        self.maintain(Maintenance::Vacuum(Vacuum {
            table: self.table.clone(),
            retain_hours,
            scope: VacuumScope::Full,
            run: VacuumRun::Delete,
        }))
        .await
    }

    /// `GENERATE`, whose only mode is `symlink_format_manifest`.
    pub async fn generate(&self, mode: &str) -> Result<Outcome> {
        self.maintain(Maintenance::Generate(Generate { table: self.table.clone(), mode: mode.to_owned() })).await
    }

    /// `RESTORE ... VERSION AS OF`
    pub async fn restore_to_version(&self, version: i64) -> Result<Outcome> {
        self.maintain(Maintenance::Restore(Restore { table: self.table.clone(), to: TimeTravel::Version(version) }))
            .await
    }

    /// `RESTORE ... TIMESTAMP AS OF`, with a time such as `2025-03-04 05:06:07`.
    pub async fn restore_to_timestamp(&self, timestamp: &str) -> Result<Outcome> {
        self.maintain(Maintenance::Restore(Restore { table: self.table.clone(), to: TimeTravel::timestamp(timestamp) }))
            .await
    }

    /// `CREATE TABLE target SHALLOW CLONE` of this table. The target is named as in SQL.
    pub async fn shallow_clone(&self, target: &str) -> Result<Outcome> {
        let (table, source) = (parse_table_ref(target)?, self.table.clone());
        let clone = CloneTable {
            table,
            mode: CreateMode::Create,
            source,
            as_of: None,
            location: None,
            properties: Default::default(),
        };
        self.execute(Command::Clone(Box::new(clone))).await
    }
}
