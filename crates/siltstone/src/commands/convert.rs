//! CONVERT TO DELTA: a log for the files of a Parquet folder, which stay where they are.

use futures::TryStreamExt;
use parquet::basic::{LogicalType, TimeUnit};
use siltstone_formats::Profile;
use siltstone_log::actions::Add;
use siltstone_log::storage::{REQUESTS_AT_ONCE, escape_path};
use siltstone_log::{Operation, Storage};
use siltstone_plan::{ConvertToDelta, Statistics};
use siltstone_rules::definition::{MetadataChange, ensure_partitionable, update_metadata};
use siltstone_rules::properties::{COLUMN_MAPPING_MODE, validate_properties};
use siltstone_rules::{
    CheckedBy, Class, DataType, Definition, Error, MappingMode, Metadata, Options, Result, StructType, char_varchar,
    secrets,
};

use crate::catalog::{DELTA, PARQUET, TableEntry, changed};
use crate::change::Change;
use crate::environment::Environment;
use crate::executor::{Executor, Flow};
use crate::files::listing::{Lister, Selection};
use crate::files::parquet::schemas::Union;
use crate::files::partitions::{Partitions, same_columns};
use crate::files::source::SourceFile;
use crate::folders::swap;
use crate::plan::Plan;
use crate::resolve::{Resolver, Target};
use crate::scan::{ParquetFile, ParquetTable, footer};
use crate::write::FileStatistics;
use crate::{ownership, tasks};

const OPERATION: &str = "CONVERT";

/// The files of a Parquet folder, and the Delta table that they would make.
pub(crate) struct Conversion {
    source: Target,
    files: Vec<SourceFile>,
    pub metadata: Metadata,
}

impl Conversion {
    /// `partitioning` is the statement's, where the catalog does not know it.
    pub async fn of(resolver: &Resolver, source: &Target, partitioning: Option<StructType>) -> Result<Self> {
        // Spark takes the files in any folder, and VACUUM would delete those that the log left out.
        let selection = Selection::for_load(&mut Options::default())?;
        let folder = resolver.handle(source).await?.folder;
        let lister = Lister { stores: folder.stores(), selection: &selection, warnings: &resolver.env.warnings };
        let files: Vec<_> =
            lister.location(&source.location).await?.into_iter().flatten().filter(|it| it.size > 0).collect();
        let mut entry = source.entry.clone();
        if partitioning.is_none() {
            resolver.discover_columns(entry.as_mut()).await.map_err(not_parquet)?;
        }
        let stored = entry.map(|entry| entry.described).unwrap_or_default();
        let known = stored.partition_columns.iter().filter_map(|name| stored.schema.field(name)).cloned().collect();
        let partitioning = partitioning.unwrap_or(known);
        files.iter().try_for_each(|file| ensure_lies_in(file, &partitioning))?;
        if files.is_empty() && stored.schema.fields.is_empty() {
            let message = format!("there are no Parquet files at {}", source.label);
            return Err(Error::new(Class::DELTA_EMPTY_DIRECTORY, message).with_help("check the path"));
        }
        let mut union = Union::given(char_varchar::stored_schema(&stored.schema));
        union.extend(&files).await.map_err(not_parquet)?;
        union.ensure_no_clash(Class::DELTA_FAILED_MERGE_SCHEMA_FILE)?;
        let is_time = |kind: &DataType| matches!(kind, DataType::Timestamp | DataType::TimestampNtz);
        if union.schema.fields.iter().any(|column| column.data_type.contains(&is_time)) {
            tasks::limited(REQUESTS_AT_ONCE, files.iter().cloned().map(ensure_no_nanoseconds).collect::<Vec<_>>())
                .await?;
        }
        let data = union.schema.fields.iter().filter(|column| partitioning.field(&column.name).is_none());
        let schema: StructType = data.chain(&partitioning.fields).cloned().collect();
        let partition_columns: Vec<_> = partitioning.names().map(str::to_owned).collect();
        ensure_partitionable(&schema, &partition_columns, CheckedBy::Delta)?;
        let metadata = Metadata {
            partition_columns,
            configuration: validate_properties(
                stored.properties.iter().filter(|(key, value)| !secrets::is_secret(key, value)),
                &resolver.env.settings,
            )?,
            description: stored.comment,
            ..Metadata::new(schema.as_nullable())
        };
        Ok(Self { source: source.clone(), files, metadata })
    }

    /// The files as a log in their folder would name them, without statistics.
    pub fn files(&self, env: &Environment) -> Result<Vec<Add>> {
        let (Target { label, location, .. }, zone) = (&self.source, env.settings.time_zone());
        let partitions = Partitions::discover(&self.files, Some(&self.metadata.schema), Profile::Spark, zone)?;
        let add = |(at, source): (usize, &SourceFile)| {
            let path = source.file.location.relative_to(location).filter(|path| !path.is_empty());
            let path = path.ok_or_else(|| {
                Error::new(Class::DELTA_EMPTY_DIRECTORY, format!("{label} is a file, and a table is a folder"))
            })?;
            Ok(Add {
                path: escape_path(path),
                partition_values: partitions.of_file(at)?,
                size: source.size,
                modification_time: source.modified,
                data_change: true,
                ..Add::default()
            })
        };
        self.files.iter().enumerate().map(add).collect()
    }
}

pub(super) async fn plan(resolver: &Resolver, statement: &ConvertToDelta) -> Result<Change> {
    let target = resolver.target(&statement.table).await?;
    let log = resolver.log(&target).await?;
    let as_delta = |entry| TableEntry { format: DELTA.to_owned(), described: Default::default(), ..entry };
    let entry = target.entry.clone().map(as_delta);
    if let Some(entry) = entry.as_ref().filter(|_| target.format != DELTA) {
        resolver.catalogs.of(&entry.id)?.ensure_can_alter_entries()?;
    }
    if resolver.latest(&log).await?.is_some() {
        let plan = Plan::new(&target.label, OPERATION).without_commit("it is already a Delta table");
        // The catalog has yet to learn of a folder that was converted by its path.
        let entry = entry.filter(|_| target.format != DELTA);
        return Ok(Change::without_version(plan, move |commits| async move {
            if let Some(entry) = &entry { commits.put_entry(entry).await } else { Ok(()) }
        }));
    }
    if ![PARQUET, DELTA].contains(&target.format.as_str()) {
        return Err(Error::new(
            Class::DELTA_CONVERT_NON_PARQUET_TABLE,
            format!("{} is stored as {}, and only Parquet can be converted", target.label, target.format),
        ));
    }
    ownership::ensure_convertible(resolver, &target).await?;
    let before = swap::settled_contents(log.storage(), None).await?.visible();
    let conversion = Conversion::of(resolver, &target, statement.partition_schema.clone()).await?;
    let (mut transaction, count) = (resolver.begin(&log).await?, conversion.files.len());
    let table = update_metadata(
        None,
        conversion.metadata.clone(),
        MetadataChange::Redefine,
        &resolver.env.rules(&transaction),
    )?;
    if table.metadata.mapping_mode() != MappingMode::None {
        return Err(Error::new(
            Class::DELTA_CONVERSION_UNSUPPORTED_COLUMN_MAPPING,
            "the files have the columns' own names, so the new table cannot start with column mapping",
        )
        .with_help(format!("convert without it, then set {} to name", COLUMN_MAPPING_MODE.key)));
    }
    let effect = format!("{count} files become the table's, where they are");
    let plan = Plan::new(&target.label, OPERATION).changing(None, &table).with_effect(effect);
    let (files, collects) = (conversion.files(&resolver.env)?, statement.statistics == Statistics::Collect);
    Ok(Change::new(plan, move |executor, commits| async move {
        let folder = log.storage();
        transaction.extend(if collects { with_statistics(&executor, folder, &table, files).await? } else { files });
        let operation = Operation::new(OPERATION)
            .with("numFiles", count)
            .with("partitionedBy", table.metadata.partition_columns.clone())
            .with("collectStats", collects)
            .with("sourceFormat", PARQUET)
            .with_metric("numConvertedFiles", count as u64);
        transaction.set_definition(table);
        commits.mark_folder(folder).await?;
        let (commits, label) = (&commits, &target.label);
        let commit = |lock| async move {
            // Rows that were written meanwhile would not be in the table.
            if swap::settled_contents(folder, Some(&lock)).await?.visible() != before {
                return Err(changed(format!("files were written to {label}")));
            }
            lock.ensure_held()?;
            commits.commit_first(label, entry.as_ref(), transaction, operation).await
        };
        swap::in_turn(folder, commit).await
    }))
}

/// There is no table yet that could be repaired.
fn not_parquet(error: Error) -> Error {
    match error.condition() {
        Class::FAILED_READ_FILE__CANNOT_READ_FILE_FOOTER | Class::FAILED_READ_FILE__NO_HINT => {
            Error::new(Class::DELTA_CONVERT_NON_PARQUET_TABLE, error.message())
                .context("a Delta table takes every file of the folder, and one is not Parquet")
                .with_help("move that file away, or begin its name with _")
        }
        _ => error,
    }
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
        Err(Error::new(Class::PARQUET_TYPE_ILLEGAL, message)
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
        Class::DELTA_UNEXPECTED_PARTITION_COLUMN_FROM_FILE_NAME
    } else {
        Class::DELTA_UNEXPECTED_NUM_PARTITION_COLUMNS_FROM_FILE_NAME
    };
    Err(Error::new(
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
pub(super) async fn with_statistics(
    executor: &Executor,
    folder: &Storage,
    table: &Definition,
    files: Vec<Add>,
) -> Result<Vec<Add>> {
    let Metadata { schema, partition_columns, .. } = &table.metadata;
    let job = |add: Add| {
        let file = ParquetFile {
            location: folder.locate(&add.path)?,
            size: add.size,
            modified: add.modification_time,
            tag: None,
            partition_values: add.partition_values.clone(),
        };
        let rows = ParquetTable::new(
            vec![file],
            schema.clone(),
            partition_columns.clone(),
            &executor.env.settings,
            folder.stores(),
        );
        let (rows, executor, mut statistics) = (rows.into_frame()?, executor.clone(), FileStatistics::new(table));
        Ok(async move {
            executor.note_local("collecting the files' statistics");
            let mut batches = executor.stream_here(&rows.plan, Flow::InOrder).await?;
            while let Some(batch) = batches.try_next().await? {
                statistics.add(&batch)?;
            }
            Ok(Add { stats: Some(statistics.to_json()), ..add })
        })
    };
    tasks::limited(executor.env.limits().threads, files.into_iter().map(job).collect::<Result<Vec<_>>>()?).await
}
