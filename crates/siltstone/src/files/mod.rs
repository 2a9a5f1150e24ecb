//! Files that are not a Delta table: JSON, CSV and Parquet to read and to load, and Parquet folders to write and convert.

mod convert;
mod listing;
mod load;
mod parquet;
mod partitions;
mod sink_log;
mod source;
mod streams;
mod text;
mod walk;

use std::sync::Arc;

use async_trait::async_trait;
use siltstone_formats::{Profile, ReadOptions, TextFormat};
use siltstone_rules::{Error, Options, Result, StructType};

pub(crate) use self::convert::{Conversion, convert};
use self::listing::{Lister, Selection};
pub use self::load::Load;
pub(crate) use self::load::{copy_into, forget_loaded, restore_loaded};
pub(crate) use self::parquet::publish::await_swaps;
pub(crate) use self::parquet::{PARQUET, discover_columns};
use self::source::SourceFile;
use self::streams::FileStreams;
use self::text::TextFiles;
use crate::catalog::TableEntry;
use crate::format::{TableFormat, TableRead, TableSource, TableWrite, scan_of};
use crate::observed::ensure_unchanged;
use crate::outcome::Outcome;
use crate::run::Run;

pub(crate) fn formats() -> Vec<Arc<dyn TableFormat>> {
    vec![Arc::new(parquet::ParquetFormat), Arc::new(Text(TextFormat::Json)), Arc::new(Text(TextFormat::Csv))]
}

struct Text(TextFormat);

#[async_trait]
impl TableFormat for Text {
    fn name(&self) -> &str {
        match self.0 {
            TextFormat::Csv => "csv",
            TextFormat::Json => "json",
        }
    }

    async fn read(&self, request: TableRead) -> Result<TableSource> {
        let Found { files, options, schema } = find(&request).await?;
        let (run, zone) = (&request.run, request.run.settings().time_zone());
        let options = ReadOptions::new(self.0, Profile::Spark, &options, zone, run.warnings())?;
        run.note_local("reading CSV and JSON files");
        let table = TextFiles::open(files, schema.as_ref(), options, zone, run.limits().threads).await?;
        let schema = table.schema.clone();
        Ok(TableSource(scan_of(Arc::new(FileStreams(Arc::new(table))), schema)?))
    }

    async fn write(&self, _: TableWrite) -> Result<Outcome> {
        let name = self.name();
        Err(Error::unsupported(format!("Siltstone reads {name} files, but stores no table as {name}"))
            .with_help(format!("use delta or parquet; the command line prints any query with --output {name}")))
    }
}

/// What a read is about.
struct Found {
    files: Vec<SourceFile>,
    /// Those that are left for the format.
    options: Options,
    /// The columns that the reader was given or that the catalog has.
    schema: Option<StructType>,
}

async fn find(request: &TableRead) -> Result<Found> {
    let described = request.entry.as_ref().map(|entry| &entry.described);
    let stored = described.iter().flat_map(|described| &described.options).map(|(key, value)| (&**key, &**value));
    // A table's other options were for its writes, or were ignored when it was made.
    let is_for_reads = |key: &str| {
        listing::OPTIONS.iter().chain(&parquet::OPTIONS).flat_map(|keys| *keys).any(|it| it.eq_ignore_ascii_case(key))
    };
    let stored = stored.filter(|(key, _)| is_for_reads(key));
    let mut options: Options = stored.chain(request.options.iter()).collect();
    let selection = Selection::take(&mut options)?;
    let lister = Lister { stores: request.run.stores(), selection: &selection, warnings: request.run.warnings() };
    let mut files = match &request.entry {
        Some(entry) => list_table(&lister, &request.run, entry).await?,
        None => lister.paths(&request.paths).await?,
    };
    files.retain(|file| file.size > 0);
    let stored_schema = described.map(|described| described.schema.clone()).filter(|schema| !schema.fields.is_empty());
    Ok(Found { files, options, schema: request.schema.clone().or(stored_schema) })
}

/// A folder that a rename or a drop has just taken away must not read as a table without rows.
async fn list_table(lister: &Lister<'_>, run: &Run, entry: &TableEntry) -> Result<Vec<SourceFile>> {
    let files = lister.location(&entry.location).await;
    ensure_unchanged(run.catalog(), &entry.id, entry.revision.as_deref()).await?;
    Ok(files?.unwrap_or_default())
}

fn no_schema() -> Error {
    Error::refused("UNABLE_TO_INFER_SCHEMA", "there is no file with content to take the columns from")
        .with_help("check the path, or give the reader a schema")
}
