//! Reading files that are not a Delta table: JSON, CSV, text and Parquet.

pub(crate) mod listing;
pub(crate) mod parquet;
mod parsed;
pub(crate) mod partitions;
mod sink_log;
pub(crate) mod source;
mod streams;
pub(crate) mod text;
mod version;
mod walk;

use std::sync::Arc;

use siltstone_formats::writer::FileFormat;
use siltstone_formats::{LINE_OPTIONS, LineOptions, Profile, ReadOptions, TextFormat, followed_options};
use siltstone_rules::{Class, Error, Options, Result, StructType};
use siltstone_spark::Frame;

use self::listing::{Lister, Selection};
use self::source::SourceFile;
pub(crate) use self::streams::FileStreams;
use self::text::TextFiles;
use crate::batches::scan_of;
use crate::catalog::{Catalog, TableEntry, ensure_unchanged};
use crate::environment::Environment;

/// One read of a table or of files, in any format.
pub(crate) struct ReadRequest {
    pub paths: Vec<String>,
    pub options: Options,
    /// The schema that the reader was given.
    pub schema: Option<StructType>,
    /// The catalog's entry, where the table was asked for by name.
    pub entry: Option<TableEntry>,
}

pub(crate) async fn read_text(env: &Environment, format: FileFormat, found: FilesToRead) -> Result<Frame> {
    let (FilesToRead { files, options, schema }, zone) = (found, env.settings.time_zone());
    let table = match record_format(format) {
        Some(format) => {
            let options = ReadOptions::new(format, Profile::Spark, &options, zone, &env.warnings)?;
            TextFiles::open(files, schema.as_ref(), options, zone, env.limits()).await?
        }
        None => TextFiles::of_lines(files, schema.as_ref(), LineOptions::new(&options, &env.warnings)?, zone)?,
    };
    let schema = table.schema.clone();
    scan_of(Arc::new(FileStreams(Arc::new(table))), schema)
}

fn record_format(format: FileFormat) -> Option<TextFormat> {
    match format {
        FileFormat::Csv => Some(TextFormat::Csv),
        FileFormat::Json => Some(TextFormat::Json),
        FileFormat::Text => None,
    }
}

/// Those of a table's options that concern its reads. The others were for its writes, or were ignored when it was made.
fn read_options(entry: &TableEntry) -> Options {
    let mut keys = match FileFormat::named(&entry.format).map(record_format) {
        Some(Some(format)) => followed_options(format),
        Some(None) => LINE_OPTIONS.to_vec(),
        None => parquet::OPTIONS.concat(),
    };
    keys.extend(listing::OPTIONS.concat());
    entry.described.options.iter().filter(|(key, _)| keys.iter().any(|it| it.eq_ignore_ascii_case(key))).collect()
}

/// What a read is about.
pub(crate) struct FilesToRead {
    pub files: Vec<SourceFile>,
    /// Those that are left for the format.
    options: Options,
    /// The columns that the reader was given or that the catalog has.
    schema: Option<StructType>,
}

pub(crate) async fn find(env: &Environment, catalog: &dyn Catalog, request: &ReadRequest) -> Result<FilesToRead> {
    let described = request.entry.as_ref().map(|entry| &entry.described);
    let mut options = request.entry.as_ref().map(read_options).unwrap_or_default();
    options.extend(request.options.iter());
    let selection = Selection::take(&mut options)?;
    let lister = Lister { stores: &env.stores, selection: &selection, warnings: &env.warnings };
    let mut files = match &request.entry {
        Some(entry) => list_table(&lister, catalog, entry).await?,
        None => lister.paths(&request.paths).await?,
    };
    files.retain(|file| file.size > 0);
    let stored_schema = described.map(|described| described.schema.clone()).filter(|schema| !schema.fields.is_empty());
    Ok(FilesToRead { files, options, schema: request.schema.clone().or(stored_schema) })
}

/// A folder that a rename or a drop has just taken away must not read as a table without rows.
async fn list_table(lister: &Lister<'_>, catalog: &dyn Catalog, entry: &TableEntry) -> Result<Vec<SourceFile>> {
    let files = lister.location(&entry.location).await;
    ensure_unchanged(catalog, &entry.id, entry.revision.as_deref()).await?;
    Ok(files?.unwrap_or_default())
}

pub(crate) fn no_schema() -> Error {
    Error::new(Class::UNABLE_TO_INFER_SCHEMA, "there is no file with content to take the columns from")
        .with_help("check the path, or give the reader a schema")
}
