//! The files of a table that has no log, and the columns that they give it.

use siltstone_rules::{Result, StructType};

use super::Resolver;
use crate::catalog::{PARQUET, TableEntry};
use crate::environment::Environment;
use crate::files::partitions::common_columns;
use crate::files::{self, FilesToRead, ReadRequest};

impl Resolver {
    /// The files, and the environment whose stores are logged in for them.
    pub(super) async fn find_files(&self, request: &ReadRequest) -> Result<(Environment, FilesToRead)> {
        let mut env = self.env.clone();
        if let Some(entry) = &request.entry {
            env.stores = self.catalog.open(entry, &env.stores).await?.folder.stores().clone();
        }
        let found = files::find(&env, &*self.catalog, request).await?;
        Ok((env, found))
    }

    /// Gives a Parquet table that was defined without columns those of its files, and the partitioning of its folders.
    pub async fn discover_columns(&self, entry: Option<&mut TableEntry>) -> Result<()> {
        let Some(entry) = entry.filter(|entry| entry.format == PARQUET && entry.described.schema.fields.is_empty())
        else {
            return Ok(());
        };
        let (paths, options, schema) = Default::default();
        let request = ReadRequest { paths, options, schema, entry: Some(entry.clone()) };
        let (env, found) = self.find_files(&request).await?;
        if found.files.is_empty() {
            return Ok(());
        }
        let partitioning = common_columns(&found.files);
        let columns = files::parquet::read(&env, found).await?.schema;
        let partitions: StructType = partitioning?.iter().filter_map(|name| columns.field(name)).cloned().collect();
        let others = columns.fields.iter().filter(|column| partitions.field(&column.name).is_none());
        entry.described.schema = others.chain(&partitions.fields).cloned().collect();
        entry.described.partition_columns = partitions.names().map(str::to_owned).collect();
        Ok(())
    }
}
