//! What the names in a stored view or function stand for, whoever uses it.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use futures::future::BoxFuture;
use siltstone_plan::{DatabaseName, Read, TableName};
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::{
    Analyzer, Constant, Context, Definitions, FileScan, Found, Frame, Registry, SqlFunction, Tables,
};

use super::Resolver;
use crate::catalog::TableId;

pub(super) struct StoredQuery<'a> {
    resolver: &'a Resolver,
    database: DatabaseName,
    /// The views and functions whose queries have led here, outermost first.
    within: Vec<TableId>,
    /// Its author means the temporary view where there is one. A later reader's are not seen.
    is_new: bool,
    functions: Registry,
    definitions: Arc<Definitions>,
}

impl<'a> StoredQuery<'a> {
    pub fn new(resolver: &'a Resolver, database: DatabaseName, within: Vec<TableId>) -> Self {
        Self { resolver, database, within, is_new: false, functions: Registry::default(), definitions: Arc::default() }
    }

    pub fn of_its_author(self) -> Self {
        Self { is_new: true, ..self }
    }

    /// It knows nothing that the session has defined.
    pub fn analyzer(&self, context: Context) -> Analyzer<'_> {
        let Self { functions, definitions, .. } = self;
        Analyzer { context, functions, definitions, tables: self, ..self.resolver.analyzer() }
    }
}

impl Tables for StoredQuery<'_> {
    fn current_database(&self) -> &DatabaseName {
        &self.database
    }

    fn table<'a>(&'a self, read: &'a Read) -> BoxFuture<'a, Result<Found>> {
        Box::pin(async move {
            if self.is_new && self.resolver.find_view(&read.table).is_some() {
                return Err(temporary_part(&format!("the temporary view {}", read.table)));
            }
            let read = Read { table: read.table.in_database(&self.database), ..read.clone() };
            self.resolver.find_rows(&read, &self.within).await
        })
    }

    fn function<'a>(
        &'a self,
        name: &'a str,
        arguments: &'a [Constant],
        database: &'a DatabaseName,
    ) -> BoxFuture<'a, Result<Option<Frame>>> {
        Box::pin(self.resolver.function(name, arguments, database))
    }

    fn sql_function<'a>(&'a self, name: &'a TableName) -> BoxFuture<'a, Result<Option<SqlFunction>>> {
        Box::pin(self.resolver.open_function(name, &self.within))
    }

    fn file_scan(&self, table: &dyn TableProvider) -> Option<FileScan> {
        self.resolver.file_scan(table)
    }
}

pub(super) fn temporary_part(what: &str) -> Error {
    let message = format!("a view or a function that outlasts the session cannot use {what}");
    Error::new(Class::INVALID_TEMP_OBJ_REFERENCE, message).with_help("make it TEMPORARY")
}
