//! CONVERT TO DELTA: a log for the files of a Parquet folder, which stay where they are.

use futures::TryStreamExt;
use parquet::basic::{LogicalType, TimeUnit};
use siltstone_formats::Profile;
use siltstone_log::Operation;
use siltstone_log::actions::Add;
use siltstone_log::storage::{REQUESTS_AT_ONCE, escape_path};
use siltstone_rules::definition::{MetadataChange, ensure_partitionable, update_metadata};
use siltstone_rules::properties::{COLUMN_MAPPING_MODE, validate_properties};
use siltstone_rules::{
    DataType, Definition, Error, MappingMode, Metadata, Options, Result, StructType, char_varchar, secrets,
};
use siltstone_sql::{ConvertToDelta, Statistics as Wanted};

use super::listing::{Lister, Selection};
use super::parquet::publish::settled_contents;
use super::parquet::schemas::Union;
use super::parquet::{PARQUET, discover_columns};
use super::partitions::{Partitions, same_columns};
use super::source::SourceFile;
use crate::catalog::{TableEntry, changed};
use crate::delta::{DELTA, commit_first};
use crate::folders::swap;
use crate::outcome::Outcome;
use crate::ownership;
use crate::plan::Plan;
use crate::resolve::Target;
use crate::run::{Flow, Run};
use crate::scan::{ParquetFile, ParquetTable, footer};
use crate::write::{Statistics, tasks};

const OPERATION: &str = "CONVERT";

/// The files of a Parquet folder, and the Delta table that they would make.
pub(crate) struct Conversion {
    source: Target,
    files: Vec<SourceFile>,
    pub metadata: Metadata,
}

impl Conversion {
    /// `partitioning` is the statement's, where the catalog does not know it.
    pub async fn of(run: &Run, source: &Target, partitioning: Option<StructType>) -> Result<Self> {
        // Spark takes the files in any folder, and VACUUM would delete those that the log left out.
        let selection = Selection::for_load(&mut Options::default())?;
        let lister = Lister { stores: run.stores(), selection: &selection, warnings: run.warnings() };
        let files: Vec<_> =
            lister.location(&source.location).await?.into_iter().flatten().filter(|it| it.size > 0).collect();
        let mut entry = source.entry.clone();
        if partitioning.is_none() {
            discover_columns(run, entry.as_mut()).await.map_err(not_parquet)?;
        }
        let stored = entry.map(|entry| entry.described).unwrap_or_default();
        let known = stored.partition_columns.iter().filter_map(|name| stored.schema.field(name)).cloned().collect();
        let partitioning = partitioning.unwrap_or(known);
        files.iter().try_for_each(|file| ensure_lies_in(file, &partitioning))?;
        if files.is_empty() && stored.schema.fields.is_empty() {
            let message = format!("there are no Parquet files at {}", source.label);
            return Err(Error::refused("DELTA_EMPTY_DIRECTORY", message).with_help("check the path"));
        }
        let mut union = Union::given(char_varchar::stored_schema(&stored.schema));
        union.extend(&files).await.map_err(not_parquet)?;
        union.ensure_no_clash("DELTA_FAILED_MERGE_SCHEMA_FILE")?;
        let is_time = |kind: &DataType| matches!(kind, DataType::Timestamp | DataType::TimestampNtz);
        if union.schema.fields.iter().any(|column| column.data_type.contains(&is_time)) {
            tasks::limited(REQUESTS_AT_ONCE, files.iter().cloned().map(ensure_no_nanoseconds).collect::<Vec<_>>())
                .await?;
        }
        let data = union.schema.fields.iter().filter(|column| partitioning.field(&column.name).is_none());
        let schema: StructType = data.chain(&partitioning.fields).cloned().collect();
        let partition_columns: Vec<_> = partitioning.names().map(str::to_owned).collect();
        ensure_partitionable(&schema, &partition_columns)?;
        let metadata = Metadata {
            partition_columns,
            configuration: validate_properties(
                stored.properties.iter().filter(|(key, value)| !secrets::is_secret(key, value)),
                run.settings(),
            )?,
            description: stored.comment,
            ..Metadata::new(schema.as_nullable())
        };
        Ok(Self { source: source.clone(), files, metadata })
    }

    /// The files as a log in their folder would name them.
    pub async fn actions(&self, run: &Run, table: &Definition, wanted: Wanted) -> Result<Vec<Add>> {
        actions(run, &self.source, &self.files, table, wanted).await
    }
}

pub(crate) async fn convert(run: Run, statement: &ConvertToDelta) -> Result<Outcome> {
    let target = run.target(&statement.table).await?;
    let log = run.log(&target.location)?;
    let as_delta = |entry| TableEntry { format: DELTA.to_owned(), described: Default::default(), ..entry };
    let entry = target.entry.clone().map(as_delta);
    if run.latest(&log).await?.is_some() {
        // The folder was converted by its path.
        if let Some(entry) = entry.filter(|_| target.format != DELTA && !run.is_dry()) {
            run.catalog().put_table(&entry, None, run.durability()).await?;
        }
        return Ok(Outcome::skipped(&run, &target.label, OPERATION, "it is already a Delta table"));
    }
    if ![PARQUET, DELTA].contains(&target.format.as_str()) {
        return Err(Error::refused(
            "DELTA_CONVERT_NON_PARQUET_TABLE",
            format!("{} is stored as {}, and only Parquet can be converted", target.label, target.format),
        ));
    }
    ownership::ensure_convertible(&run, &target).await?;
    let folder = log.storage();
    let before = settled_contents(folder, None).await?.visible();
    let conversion = Conversion::of(&run, &target, statement.partition_schema.clone()).await?;
    let (mut transaction, count) = (run.begin(&log).await?, conversion.files.len());
    let table = update_metadata(None, conversion.metadata.clone(), MetadataChange::Redefine, &run.rules(&transaction))?;
    if table.metadata.mapping_mode() != MappingMode::None {
        return Err(Error::refused(
            "DELTA_CONVERSION_UNSUPPORTED_COLUMN_MAPPING",
            "the files have the columns' own names, so the new table cannot start with column mapping",
        )
        .with_help(format!("convert without it, then set {} to name", COLUMN_MAPPING_MODE.key)));
    }
    if run.is_dry() {
        return Ok(Plan::new(&target.label, OPERATION)
            .changing(None, &table)
            .with_effect(format!("{count} files become the table's, where they are"))
            .into());
    }
    transaction.extend(conversion.actions(&run, &table, statement.statistics).await?);
    let operation = Operation::new(OPERATION)
        .with("numFiles", count)
        .with("partitionedBy", table.metadata.partition_columns.clone())
        .with("collectStats", statement.statistics == Wanted::Collect)
        .with("sourceFormat", PARQUET)
        .with_metric("numConvertedFiles", count as u64);
    transaction.set_definition(table);
    run.stake(folder).await?;
    let (run, label) = (&run, &target.label);
    let commit = |lock| async move {
        // Rows that were written meanwhile would not be in the table.
        if settled_contents(folder, Some(&lock)).await?.visible() != before {
            return Err(changed(format!("files were written to {label}")));
        }
        lock.ensure_held()?;
        commit_first(run, label, entry.as_ref(), transaction, operation).await
    };
    swap::in_turn(folder, commit).await
}

/// There is no table yet that could be damaged.
fn not_parquet(error: Error) -> Error {
    const CLASS: &str = "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER";
    if ![CLASS, "FAILED_READ_FILE.NO_HINT"].contains(&error.class()) {
        return error;
    }
    Error::refused(
        CLASS,
        format!("a Delta table takes every file of the folder, and one is not Parquet: {}", error.message()),
    )
    .with_help("move that file away, or begin its name with _")
}

/// Delta's timestamps are microseconds, and Spark cannot read a file with finer ones.
async fn ensure_no_nanoseconds(source: SourceFile) -> Result<()> {
    let footer = footer::read(&source.file, source.size).await?;
    let mut leaves = footer.file_metadata().schema_descr().columns().iter();
    let found = leaves.find(
        |leaf| matches!(leaf.logical_type_ref(), Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS),
    );
    found.map_or(Ok(()), |leaf| {
        let message =
            format!("column {} of {} holds nanoseconds, which a Delta table cannot", leaf.path().string(), source.name);
        Err(Error::refused("PARQUET_TYPE_ILLEGAL", message)
            .with_help("load the files with COPY INTO or `siltstone write`; the source option truncateNanoseconds=true cuts finer values"))
    })
}

fn ensure_lies_in(file: &SourceFile, partitioning: &StructType) -> Result<()> {
    let (found, declared): (Vec<_>, Vec<_>) = (
        file.partition.iter().map(|(name, _)| name.clone()).collect(),
        partitioning.names().map(str::to_owned).collect(),
    );
    if same_columns(&found, &declared) {
        return Ok(());
    }
    let class = if found.len() == declared.len() {
        "DELTA_UNEXPECTED_PARTITION_COLUMN_FROM_FILE_NAME"
    } else {
        "DELTA_UNEXPECTED_NUM_PARTITION_COLUMNS_FROM_FILE_NAME"
    };
    Err(Error::refused(
        class,
        format!(
            "{} lies in folders for ({}), and the statement names ({})",
            file.name,
            found.join(", "),
            declared.join(", ")
        ),
    )
    .with_help("list the partition columns with their types, as in PARTITIONED BY (day DATE)"))
}

/// Statistics come from the rows, since those in a footer say nothing of NaN.
async fn actions(
    run: &Run,
    target: &Target,
    files: &[SourceFile],
    table: &Definition,
    wanted: Wanted,
) -> Result<Vec<Add>> {
    let metadata = &table.metadata;
    let partitions = Partitions::discover(files, Some(&metadata.schema), Profile::Spark, run.settings().time_zone())?;
    let job = |(at, source): (usize, &SourceFile)| {
        let path = source.file.location.relative_to(&target.location).filter(|path| !path.is_empty());
        let path = path.ok_or_else(|| {
            Error::refused("DELTA_EMPTY_DIRECTORY", format!("{} is a file, and a table is a folder", target.label))
        })?;
        let add = Add {
            path: escape_path(path),
            partition_values: partitions.of_file(at)?,
            size: source.size,
            modification_time: source.modified,
            data_change: true,
            ..Add::default()
        };
        let file = ParquetFile {
            location: source.file.location.clone(),
            size: source.size,
            partition_values: add.partition_values.clone(),
        };
        let rows = ParquetTable::new(
            vec![file],
            metadata.schema.clone(),
            metadata.partition_columns.clone(),
            run.settings(),
            run.stores(),
        )
        .into_frame()?;
        let (run, mut statistics) = (run.clone(), Statistics::new(table));
        Ok(async move {
            if wanted == Wanted::Skip {
                return Ok(add);
            }
            run.note_local("collecting the files' statistics");
            let mut batches = run.stream_here(&rows.plan, Flow::InOrder).await?;
            while let Some(batch) = batches.try_next().await? {
                statistics.add(&batch)?;
            }
            Ok(Add { stats: Some(statistics.to_json()), ..add })
        })
    };
    tasks::limited(run.limits().threads, files.iter().enumerate().map(job).collect::<Result<Vec<_>>>()?).await
}
