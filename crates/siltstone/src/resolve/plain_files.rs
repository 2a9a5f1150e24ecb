//! The files of a table that has no log, and the columns that they give it.

use siltstone_rules::{Result, StructType};
use siltstone_spark::Frame;

use super::{Provider, Resolver};
use crate::catalog::{TableEntry, has_plain_files};
use crate::environment::Environment;
use crate::files::partitions::common_columns;
use crate::files::{self, FilesToRead, ReadRequest};

impl Resolver {
    /// The files, and the environment whose stores are logged in for them.
    pub async fn find_files(&self, request: &ReadRequest) -> Result<(Environment, FilesToRead)> {
        let (mut env, mut catalog) = (self.env.clone(), self.catalogs.own.clone());
        if let Some(entry) = &request.entry {
            catalog = self.catalogs.of(&entry.id)?;
            env.stores = catalog.open(entry, &env.stores).await?.folder.stores().clone();
        }
        let found = files::find(&env, &*catalog, request).await?;
        Ok((env, found))
    }

    pub async fn files_of(&self, entry: &TableEntry) -> Result<(Environment, FilesToRead)> {
        let (paths, options, schema) = Default::default();
        self.find_files(&ReadRequest { paths, options, schema, entry: Some(entry.clone()) }).await
    }

    pub async fn read_files(&self, env: &Environment, format: &str, found: FilesToRead) -> Result<Frame> {
        let Provider::Text(format) = self.provider(format)? else { return files::parquet::read(env, found).await };
        self.executor.note_local("reading CSV and JSON files");
        files::read_text(env, *format, found).await
    }

    /// Gives a table that was defined without columns those of its files, and the partitioning of its folders.
    pub async fn discover_columns(&self, entry: Option<&mut TableEntry>) -> Result<()> {
        let Some(entry) =
            entry.filter(|entry| has_plain_files(&entry.format) && entry.described.schema.fields.is_empty())
        else {
            return Ok(());
        };
        let (env, found) = self.files_of(entry).await?;
        if found.files.is_empty() {
            return Ok(());
        }
        let partitioning = common_columns(&found.files);
        let columns = self.read_files(&env, &entry.format, found).await?.schema;
        let partitions: StructType = partitioning?.iter().filter_map(|name| columns.field(name)).cloned().collect();
        let others = columns.fields.iter().filter(|column| partitions.field(&column.name).is_none());
        entry.described.schema = others.chain(&partitions.fields).cloned().collect();
        entry.described.partition_columns = partitions.names().map(str::to_owned).collect();
        Ok(())
    }
}
