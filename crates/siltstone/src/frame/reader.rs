//! Spark's `DataFrameReader`.

use siltstone_plan::{Read, TableRef, TimeTravel};
use siltstone_rules::names::fold;
use siltstone_rules::{Class, Error, Options, Result, StructType};

use super::DataFrame;
use crate::files::ReadRequest;
use crate::resolve::{Resolver, wants_changes};
use crate::session::Session;

/// Reads tables and files, with Spark's options and defaults.
#[derive(Debug, Clone)]
#[must_use]
pub struct DataFrameReader {
    pub(crate) session: Session,
    format: Option<String>,
    pub(crate) options: Options,
    pub(crate) schema: Option<StructType>,
}

impl DataFrameReader {
    pub(crate) fn new(session: Session) -> Self {
        Self { session, format: None, options: Options::default(), schema: None }
    }

    /// `delta`, which is the default, `parquet`, `json`, `csv` or `text`.
    pub fn format(mut self, name: impl Into<String>) -> Self {
        self.format = Some(name.into());
        self
    }

    /// An option of the format, such as `versionAsOf` or `header`.
    pub fn option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.set(key, value);
        self
    }

    /// The columns to read files as, in place of inferring them.
    pub fn schema(mut self, schema: StructType) -> Self {
        self.schema = Some(schema);
        self
    }

    /// Reads a folder, a file or a glob.
    pub async fn load(self, path: &str) -> Result<DataFrame> {
        self.load_all(&[path]).await
    }

    /// Those that the call gives, or else the option `path`.
    pub(crate) fn take_paths(&mut self, given: Vec<String>) -> Result<Vec<String>> {
        match (self.options.remove("path"), given.is_empty()) {
            (Some(path), true) => Ok(vec![path]),
            (None, false) => Ok(given),
            _ => Err(super::writer::one_path("load")),
        }
    }

    pub(crate) fn folded_format(&self, resolver: &Resolver) -> String {
        fold(self.format.as_ref().unwrap_or(&resolver.default_format()))
    }

    /// Reads several as one. With none, the option `path` names it.
    pub async fn load_all(mut self, paths: &[impl AsRef<str> + Sync]) -> Result<DataFrame> {
        let resolver = self.session.0.resolver()?;
        let format = self.folded_format(&resolver);
        // A format that we lack, such as jdbc, may take no path.
        resolver.provider(&format)?;
        let paths = self.take_paths(paths.iter().map(|path| path.as_ref().to_owned()).collect())?;
        if let ([path], None, true) = (paths.as_slice(), &self.schema, wants_changes(&self.options)?) {
            return self.reading(TableRef::Path { format, path: path.clone() }, None).await;
        }
        let request = ReadRequest { paths, options: self.options, schema: self.schema, entry: None };
        Ok(DataFrame::new(self.session, resolver.read(&format, request).await?))
    }

    /// Reads a table or a temporary view, by its name in SQL.
    pub async fn table(self, name: &str) -> Result<DataFrame> {
        if self.schema.is_some() {
            return Err(Error::new(Class::SILTSTONE_INVALID_CALL, format!("table {name} has a schema of its own"))
                .with_help("leave the schema out"));
        }
        let (table, as_of) = siltstone_sql::parse_table_at(name)?;
        self.reading(table, as_of).await
    }

    async fn reading(self, table: TableRef, as_of: Option<TimeTravel>) -> Result<DataFrame> {
        let options = self.options.iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        DataFrame::reading(self.session, Read { options, ..Read::new(table, as_of) }).await
    }
}
