//! CONVERT TO DELTA: a log for the files of a Parquet folder, which stay where they are.

use futures::TryStreamExt;
use siltstone_formats::Profile;
use siltstone_log::Operation;
use siltstone_log::actions::Add;
use siltstone_log::storage::escape_path;
use siltstone_rules::definition::{MetadataChange, ensure_partitionable, update_metadata};
use siltstone_rules::properties::{COLUMN_MAPPING_MODE, validate_properties};
use siltstone_rules::{Definition, Error, MappingMode, Metadata, Result, StructType};
use siltstone_sql::{ConvertToDelta, Statistics as Wanted};

use super::listing::{Lister, Selection};
use super::parquet::PARQUET;
use super::parquet::schemas::Union;
use super::partitions::{Partitions, same_columns};
use super::source::SourceFile;
use crate::catalog::TableEntry;
use crate::delta::DELTA;
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::resolve::Target;
use crate::run::{Flow, Run};
use crate::scan::{ParquetFile, ParquetTable};
use crate::write::{Statistics, tasks};

const OPERATION: &str = "CONVERT";

pub(crate) async fn convert(run: Run, statement: &ConvertToDelta) -> Result<Outcome> {
    let target = run.target(&statement.table).await?;
    let log = run.log(&target.location)?;
    if run.latest(&log).await?.is_some() {
        // A run that was stopped after its commit left the name behind.
        rename_format(&run, &target).await?;
        return Ok(Outcome::skipped(&run, &target.label, OPERATION, "it is already a Delta table"));
    }
    if ![PARQUET, DELTA].contains(&target.format.as_str()) {
        return Err(Error::refused(
            "DELTA_CONVERT_NON_PARQUET_TABLE",
            format!("{} is stored as {}, and only Parquet can be converted", target.label, target.format),
        ));
    }
    let selection = Selection::default();
    let listed = Lister { stores: run.stores(), selection: &selection, warnings: run.warnings() }
        .location(&target.location)
        .await?;
    let files: Vec<_> = listed.into_iter().flatten().filter(|file| file.size > 0).collect();
    let stored = target.entry.as_ref().map(|entry| entry.described.clone()).unwrap_or_default();
    let known = stored.partition_columns.iter().filter_map(|name| stored.schema.field(name)).cloned().collect();
    let partitioning = statement.partition_schema.clone().unwrap_or(known);
    files.iter().try_for_each(|file| ensure_lies_in(file, &partitioning))?;
    if files.is_empty() && stored.schema.fields.is_empty() {
        return Err(Error::refused("DELTA_EMPTY_DIRECTORY", format!("there are no Parquet files at {}", target.label))
            .with_help("check the path"));
    }
    let mut union = Union::given(stored.schema.clone());
    union.extend(&files).await?;
    union.ensure_no_clash("DELTA_FAILED_MERGE_SCHEMA_FILE")?;

    let mut transaction = run.begin(&log).await?;
    let data = union.schema.fields.iter().filter(|column| partitioning.field(&column.name).is_none());
    let schema: StructType = data.chain(&partitioning.fields).cloned().collect();
    let partition_columns: Vec<_> = partitioning.names().map(str::to_owned).collect();
    ensure_partitionable(&schema, &partition_columns)?;
    let configuration = validate_properties(&stored.properties, run.settings())?;
    let metadata = Metadata {
        partition_columns,
        configuration,
        description: stored.comment,
        ..Metadata::new(schema.as_nullable())
    };
    let table = update_metadata(None, metadata, MetadataChange::Redefine, &run.rules(&transaction))?;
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
            .with_effect(format!("{} files become the table's, where they are", files.len()))
            .into());
    }
    transaction.extend(actions(&run, &target, &files, &table, statement.statistics).await?);
    let operation = Operation::new(OPERATION)
        .with("numFiles", files.len())
        .with("partitionedBy", table.metadata.partition_columns.clone());
    let operation =
        operation.with("collectStats", statement.statistics == Wanted::Collect).with("sourceFormat", PARQUET);
    transaction.set_definition(table);
    let outcome =
        run.commit(&target.label, transaction, operation.with_metric("numConvertedFiles", files.len() as u64)).await?;
    rename_format(&run, &target).await.map(|()| outcome)
}

async fn rename_format(run: &Run, target: &Target) -> Result<()> {
    match target.entry.clone().filter(|entry| entry.format != DELTA && !run.is_dry()) {
        Some(entry) => {
            run.catalog()
                .update_table(
                    &TableEntry { format: DELTA.to_owned(), described: Default::default(), ..entry },
                    run.durability(),
                )
                .await
        }
        None => Ok(()),
    }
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
