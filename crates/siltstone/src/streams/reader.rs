//! Spark's `DataStreamReader`.

use std::sync::Arc;

use futures::future::BoxFuture;
use siltstone_plan::{TableName, TableRef};
use siltstone_rules::{Class, DataType, Error, Options, Result, StructType};
use siltstone_spark::Dataset;

use super::source::SourceSpec;
use crate::catalog::DELTA;
use crate::frame::{DataFrame, DataFrameReader};
use crate::resolve::Resolver;
use crate::session::Session;

/// Spark has these sources, which need a network or serve its own tests.
const LACKING: [&str; 5] = ["kafka", "socket", "rate-micro-batch", "cloudfiles", "kinesis"];

/// Opens a table or a folder as a stream. Such a [`DataFrame`] has no actions but [`DataFrame::write_stream`].
#[derive(Debug, Clone)]
#[must_use]
pub struct DataStreamReader(DataFrameReader);

impl Session {
    /// Reads what is new in a table or a folder, batch by batch.
    pub fn read_stream(&self) -> DataStreamReader {
        DataStreamReader(DataFrameReader::new(self.clone()))
    }
}

impl DataStreamReader {
    /// `delta`, which is the default, `parquet`, `json`, `csv`, `text` or `rate`.
    pub fn format(self, name: impl Into<String>) -> Self {
        Self(self.0.format(name))
    }

    /// An option of the source, such as `startingVersion` or `maxFilesPerTrigger`.
    pub fn option(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        Self(self.0.option(key, value))
    }

    /// The columns to read files as.
    pub fn schema(self, schema: StructType) -> Self {
        Self(self.0.schema(schema))
    }

    /// Reads a folder or a glob. An empty path stands for the option `path`, and `rate` needs none.
    pub fn load(mut self, path: &str) -> BoxFuture<'_, Result<DataFrame>> {
        Box::pin(async move {
            let resolver = self.0.session.0.resolver()?;
            let format = self.0.folded_format(&resolver);
            if LACKING.contains(&format.as_str()) {
                return Err(Error::unsupported(format!("Siltstone has no source {format}"))
                    .with_help("a stream reads a Delta table, a folder of Parquet, JSON, CSV or text files, or rate"));
            }
            if format == "rate" {
                return self.of(&resolver, SourceSpec::Rate).await;
            }
            let given = if path.is_empty() { Vec::new() } else { vec![path.to_owned()] };
            let path = self.0.take_paths(given)?.concat();
            if format == DELTA {
                return self.of_table(&resolver, TableRef::delta_path(path)).await;
            }
            let schema = self.0.schema.take();
            self.of(&resolver, move |options| SourceSpec::Files { format, path, options, schema }).await
        })
    }

    /// Reads a Delta table, or a temporary view of a stream, by its name in SQL.
    pub fn table(self, name: &str) -> BoxFuture<'_, Result<DataFrame>> {
        Box::pin(async move {
            let (resolver, table) = (self.0.session.0.resolver()?, siltstone_sql::parse_table_ref(name)?);
            if resolver.find_view(&table).is_some() {
                let view = self.0.session.table(name).await?;
                if view.is_streaming() {
                    return Ok(view);
                }
                return Err(Error::new(
                    Class::SILTSTONE_NOT_STREAMABLE,
                    format!("{name} is not a temp view of a stream"),
                )
                .with_help("name the table that it reads"));
            }
            // A later USE must not lead the stream to another table.
            let table = match table {
                TableRef::Name(name) => {
                    let database = name.database.as_ref().unwrap_or(&resolver.database).beside(&resolver.database);
                    TableRef::Name(TableName { database: Some(database), ..name })
                }
                path => path,
            };
            self.of_table(&resolver, table).await
        })
    }

    async fn of_table(self, resolver: &Resolver, table: TableRef) -> Result<DataFrame> {
        self.of(resolver, move |options| SourceSpec::Delta { table, options }).await
    }

    async fn of(self, resolver: &Resolver, source: impl FnOnce(Options) -> SourceSpec + Send) -> Result<DataFrame> {
        let mut source = source(self.0.options);
        let columns = source.columns(resolver).await?;
        let is_same =
            |given: &StructType| DataType::Struct(given.clone()).same_type(&DataType::Struct(columns.schema.clone()));
        if self.0.schema.as_ref().is_some_and(|given| !is_same(given)) {
            return Err(Error::new(Class::DELTA_UNSUPPORTED_SCHEMA_DURING_READ, "this source has a schema of its own")
                .with_help("leave the schema out"));
        }
        Ok(DataFrame::of(self.0.session, Dataset::streaming(columns, Arc::new(source))))
    }
}
