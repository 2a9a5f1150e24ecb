//! What stays the same throughout one statement: its settings, its moment in time, and where its warnings go.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use futures::future::BoxFuture;
use siltstone_log::{Durability, Stores, Transaction};
use siltstone_plan::{DatabaseName, Read, TableName};
use siltstone_rules::definition::Rules;
use siltstone_rules::write::Idempotence;
use siltstone_rules::{Error, Result, Settings, Warnings};
use siltstone_spark::{
    Analyzer, Constant, Context, Definitions, FileScan, Found, Frame, Registry, SqlFunction, Tables,
};

use crate::limits::Limits;

#[derive(Clone)]
pub(crate) struct Environment {
    pub settings: Arc<Settings>,
    pub spark: Context,
    pub functions: Arc<Registry>,
    pub definitions: Arc<Definitions>,
    pub has_cluster: bool,
    /// In `foreachBatch`, the batch's id, unless an earlier run has begun that batch.
    pub new_batch: Option<i64>,
    pub warnings: Warnings,
    /// Under the session's own login.
    pub stores: Stores,
}

impl Environment {
    pub fn durability(&self) -> Durability {
        Durability::of(&self.settings)
    }

    pub fn limits(&self) -> Limits {
        Limits::of(&self.settings)
    }

    pub fn rules(&self, transaction: &Transaction) -> Rules<'_> {
        Rules { settings: &self.settings, expressions: &self.spark, next_version: transaction.next_version() }
    }

    /// Whether the write is still to be done. One that is skipped for a batch which has never run is likely a loss, but
    /// a job may also replay its source on purpose, and Spark lets it.
    pub async fn claim(&self, transaction: &mut Transaction, once: &Idempotence) -> Result<bool> {
        let Idempotence { app_id, version } = once;
        let is_due = transaction.claim(app_id, *version).await?;
        if !is_due && self.new_batch == Some(*version) {
            self.warnings.warn(format!(
                "batch {version} is new, but its write to {} is skipped, because the table already has that txnVersion \
                 of the txnAppId {app_id}; give a new checkpoint, and each write of a batch, its own txnAppId",
                transaction.log().location()
            ));
        }
        Ok(is_due)
    }

    /// For expressions over rows that are at hand. They can name no table.
    pub fn analyzer(&self) -> Analyzer<'_> {
        Analyzer {
            context: self.spark,
            functions: &self.functions,
            definitions: &self.definitions,
            tables: &NoTables,
            is_for_cluster: self.has_cluster,
        }
    }
}

struct NoTables;

impl Tables for NoTables {
    fn current_database(&self) -> &DatabaseName {
        DatabaseName::none()
    }

    fn table<'a>(&'a self, read: &'a Read) -> BoxFuture<'a, Result<Found>> {
        Box::pin(
            async move { Err(Error::unsupported(format!("this expression cannot read the table {}", read.table))) },
        )
    }

    fn function<'a>(
        &'a self,
        _: &'a str,
        _: &'a [Constant],
        _: &'a DatabaseName,
    ) -> BoxFuture<'a, Result<Option<Frame>>> {
        Box::pin(async move { Ok(None) })
    }

    fn sql_function<'a>(&'a self, _: &'a TableName) -> BoxFuture<'a, Result<Option<SqlFunction>>> {
        Box::pin(async move { Ok(None) })
    }

    fn file_scan(&self, _: &dyn TableProvider) -> Option<FileScan> {
        None
    }
}
