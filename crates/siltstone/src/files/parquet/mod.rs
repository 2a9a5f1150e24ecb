//! Plain Parquet folders as a table format.

pub(super) mod publish;
pub(super) mod schemas;
mod write;

use async_trait::async_trait;
use schemas::Union;
use siltstone_formats::Profile;
use siltstone_rules::settings::PARQUET_MERGE_SCHEMA;
use siltstone_rules::{Result, StructType};
use siltstone_spark::Frame;

use super::partitions::{Partitions, common_columns};
use super::source::SourceFile;
use super::{Found, find};
use crate::catalog::TableEntry;
use crate::format::{TableFormat, TableRead, TableSource, TableWrite};
use crate::outcome::Outcome;
use crate::run::Run;
use crate::scan::{ParquetFile, ParquetTable};

pub(crate) const PARQUET: &str = "parquet";

/// Those of a read that are implemented, and those that are not.
pub(super) const OPTIONS: [&[&str]; 2] = [&["mergeSchema", "compression"], &["datetimeRebaseMode", "int96RebaseMode"]];

pub(super) struct ParquetFormat;

#[async_trait]
impl TableFormat for ParquetFormat {
    fn name(&self) -> &str {
        PARQUET
    }

    async fn read(&self, request: TableRead) -> Result<TableSource> {
        let (Found { files, options, schema }, run) = (find(&request).await?, &request.run);
        options.review(OPTIONS[0], OPTIONS[1], run.warnings())?;
        let setting = run.settings().text(&PARQUET_MERGE_SCHEMA).map(|_| run.settings().is_on(&PARQUET_MERGE_SCHEMA));
        let merges = options.flag("mergeSchema")?.or(setting);
        let union = match schema.clone() {
            Some(schema) => Union::given(schema.as_nullable()),
            None if files.is_empty() => return Err(super::no_schema()),
            None => Union::of(&files[..if merges == Some(false) { 1 } else { files.len() }]).await?,
        };
        if merges == Some(true) {
            union.ensure_no_clash("CANNOT_MERGE_SCHEMAS")?;
        }
        rows_of(run, &files, union, schema.as_ref(), Profile::Spark).map(TableSource)
    }

    async fn write(&self, request: TableWrite) -> Result<Outcome> {
        write::run(request).await
    }

    fn plans_dry_runs(&self) -> bool {
        true
    }
}

/// Gives a Parquet table that was defined without columns those of its files, and the partitioning of its folders.
pub(crate) async fn discover_columns(run: &Run, entry: Option<&mut TableEntry>) -> Result<()> {
    let Some(entry) = entry.filter(|entry| entry.format == PARQUET && entry.described.schema.fields.is_empty()) else {
        return Ok(());
    };
    let (paths, options, schema) = Default::default();
    let request = TableRead { run: run.clone(), paths, options, schema, entry: Some(entry.clone()) };
    let files = find(&request).await?.files;
    if files.is_empty() {
        return Ok(());
    }
    let columns = ParquetFormat.read(request).await?.0.schema;
    let partitions: StructType =
        common_columns(&files)?.iter().filter_map(|name| columns.field(name)).cloned().collect();
    let others = columns.fields.iter().filter(|column| partitions.field(&column.name).is_none());
    entry.described.schema = others.chain(&partitions.fields).cloned().collect();
    entry.described.partition_columns = partitions.names().map(str::to_owned).collect();
    Ok(())
}

/// The files' rows under the union's columns, followed by those of the partition folders.
pub(super) fn rows_of(
    run: &Run,
    files: &[SourceFile],
    union: Union,
    declared: Option<&StructType>,
    profile: Profile,
) -> Result<Frame> {
    let partitions = Partitions::discover(files, declared, profile, run.settings().time_zone())?;
    let described = |(at, source): (usize, &SourceFile)| {
        Ok(ParquetFile {
            location: source.file.location.clone(),
            size: source.size,
            partition_values: partitions.of_file(at)?,
        })
    };
    let files = files.iter().enumerate().map(described).collect::<Result<_>>()?;
    ParquetTable::new(files, partitions.added_to(&union.schema), partitions.names(), run.settings(), run.stores())
        .with_origins(union.origins)
        .into_frame()
}

/// For a source that is named as a whole. The listing refuses the files of a Delta table however they are reached.
pub(super) async fn ensure_no_delta_table(run: &Run, path: &str) -> Result<()> {
    let Ok(location) = siltstone_log::Location::parse(path) else { return Ok(()) };
    match run.log(&location)?.exists().await {
        Ok(true) => Err(crate::ownership::part_of_delta_table(&location, &location)),
        _ => Ok(()),
    }
}
