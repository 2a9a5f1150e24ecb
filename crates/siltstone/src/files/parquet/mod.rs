//! Reads plain Parquet files.

pub(crate) mod schemas;

use schemas::Union;
use siltstone_formats::Profile;
use siltstone_rules::settings::PARQUET_MERGE_SCHEMA;
use siltstone_rules::{Class, Result, StructType};
use siltstone_spark::Frame;

use super::FilesToRead;
use super::partitions::Partitions;
use super::source::SourceFile;
use crate::environment::Environment;
use crate::scan::{ParquetFile, ParquetTable};

/// Those of a read that are implemented, and those that are not.
pub(crate) const OPTIONS: [&[&str]; 2] = [&["mergeSchema", "compression"], &["datetimeRebaseMode", "int96RebaseMode"]];

pub(crate) async fn read(env: &Environment, FilesToRead { files, options, schema }: FilesToRead) -> Result<Frame> {
    options.review(OPTIONS[0], OPTIONS[1], &env.warnings)?;
    let setting = env.settings.text(&PARQUET_MERGE_SCHEMA).map(|_| env.settings.is_on(&PARQUET_MERGE_SCHEMA));
    let merges = options.flag("mergeSchema")?.or(setting);
    let union = match schema.clone() {
        Some(schema) => Union::given(schema.as_nullable()),
        None if files.is_empty() => return Err(super::no_schema()),
        None => Union::of(&files[..if merges == Some(false) { 1 } else { files.len() }]).await?,
    };
    if merges == Some(true) {
        union.ensure_no_clash(Class::CANNOT_MERGE_SCHEMAS)?;
    }
    rows_of(env, &files, union, schema.as_ref(), Profile::Spark)
}

/// The files' rows under the union's columns, followed by those of the partition folders.
pub(crate) fn rows_of(
    env: &Environment,
    files: &[SourceFile],
    union: Union,
    declared: Option<&StructType>,
    profile: Profile,
) -> Result<Frame> {
    let partitions = Partitions::discover(files, declared, profile, env.settings.time_zone())?;
    let described = |(at, source): (usize, &SourceFile)| {
        Ok(ParquetFile {
            location: source.file.location.clone(),
            size: source.size,
            modified: source.modified,
            tag: source.tag.clone().filter(|_| source.copy.is_none()),
            partition_values: partitions.of_file(at)?,
        })
    };
    let files = files.iter().enumerate().map(described).collect::<Result<_>>()?;
    ParquetTable::new(files, partitions.added_to(&union.schema), partitions.names(), &env.settings, &env.stores)
        .with_origins(union.origins)
        .into_frame()
}
