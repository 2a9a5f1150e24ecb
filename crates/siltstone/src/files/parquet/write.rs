//! Writes a Parquet folder. New files appear only when all are complete, and old ones go only after that.

use std::collections::HashSet;
use std::sync::Arc;

use object_store::ObjectStoreExt;
use siltstone_log::Storage;
use siltstone_log::actions::Add;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_log::storage::unescape_path;
use siltstone_rules::definition::ensure_partitionable;
use siltstone_rules::write::{Intent, SaveMode, WriteOptions, WriteRequest, plan_write};
use siltstone_rules::{Definition, Error, Metadata, Options, Result, StructType};

use super::schemas::Union;
use crate::catalog::Ownership;
use crate::files::listing::{Lister, Selection};
use crate::files::partitions::{Partitions, common_columns, same_columns};
use crate::files::source::SourceFile;
use crate::format::{Overwritten, TableWrite, WriteAction};
use crate::frame::batch_of;
use crate::outcome::Outcome;
use crate::plan::{Plan, Removes};
use crate::write::{Check, FileKind, FileOptions, Identities, Output, Preparer};

const OPTIONS: [&str; 6] =
    ["compression", "maxRecordsPerFile", "partitionOverwriteMode", "mergeSchema", "overwriteSchema", "path"];
const ONLY_FOR_DELTA: [&str; 4] = ["replaceWhere", "txnAppId", "txnVersion", "userMetadata"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Replaced {
    Nothing,
    Everything,
    WrittenPartitions,
}

pub(super) async fn run(request: TableWrite) -> Result<Outcome> {
    let TableWrite { run, target, action, declared, options, .. } = &request;
    options.review(&OPTIONS, &ONLY_FOR_DELTA, run.warnings())?;
    if !declared.cluster_by.is_empty()
        || !declared.constraints.is_empty()
        || declared.schema.fields.iter().any(has_rule)
    {
        return Err(Error::refused(
            "DELTA_ONLY_OPERATION",
            "clustering, constraints, defaults and generated columns need a Delta table",
        ));
    }
    super::ensure_no_delta_table(run, &target.location.url()).await?;
    let (folder, selection) = (run.stores().open(&target.location)?, Selection::default());
    let lister = Lister { stores: run.stores(), selection: &selection, warnings: &Default::default() };
    let old = lister.location(&target.location).await?.unwrap_or_default();
    let is_dynamic = WriteOptions::parse(
        &Options::from_iter(options.iter().filter(|(key, _)| key.eq_ignore_ascii_case("partitionOverwriteMode"))),
        run.settings(),
        run.warnings(),
    )?
    .is_dynamic()?;
    let replaced = match action {
        WriteAction::Save(SaveMode::ErrorIfExists) if !old.is_empty() => {
            return Err(Error::refused("PATH_ALREADY_EXISTS", format!("{} already holds files", target.label))
                .with_help("choose the mode append or overwrite"));
        }
        WriteAction::Save(SaveMode::Ignore) if !old.is_empty() => {
            return Ok(request.nothing("the folder holds files, and the mode is ignore"));
        }
        WriteAction::Save(SaveMode::Overwrite) if is_dynamic => Replaced::WrittenPartitions,
        WriteAction::Overwrite(Overwritten::WrittenPartitions) => Replaced::WrittenPartitions,
        WriteAction::Save(SaveMode::Overwrite) | WriteAction::Overwrite(_) => Replaced::Everything,
        WriteAction::Save(_) | WriteAction::Append => Replaced::Nothing,
        _ if target.entry.is_some() => Replaced::Everything,
        _ if request.data.is_none() && target.ownership == Ownership::External => Replaced::Nothing,
        _ => crate::delta::ensure_empty(&folder, &target.label)
            .await
            .map(|()| Replaced::Nothing)
            .map_err(|error| error.with_class("LOCATION_ALREADY_EXISTS"))?,
    };
    let (table, assigned) = definition(&request)?;
    let (old, within) = match action {
        WriteAction::Overwrite(Overwritten::Matching(condition)) => {
            let check = |columns: &StructType| {
                Check::new(
                    "the overwritten partitions",
                    condition,
                    "DELTA_REPLACE_WHERE_MISMATCH",
                    columns,
                    run.spark(),
                )
            };
            let partitions = table.metadata.partition_schema();
            let of_folders = check(&partitions)
                .map_err(|error| error.with_help("a Parquet table can replace whole partitions only"))?;
            (
                in_partitions(old, &partitions, &of_folders, run.settings().time_zone())?,
                Some(check(&table.metadata.schema)?),
            )
        }
        _ => (old, None),
    };
    let warning = if replaced == Replaced::Everything || request.data.is_none() {
        None
    } else {
        difference(&old, &table.metadata).await?
    };
    if run.is_dry() {
        let removes = Removes { files: old.len() as u64, rows: None, exact: replaced == Replaced::Everything };
        let plan = Plan { effects: warning.into_iter().collect(), ..Plan::new(&target.label, request.operation()) };
        return Ok(if replaced == Replaced::Nothing { plan } else { plan.removing(removes) }.into());
    }
    let new = write_files(&request, &folder, &table, &assigned, within).await?;
    remove_old(&folder, &old, &new, replaced).await?;
    warning.into_iter().for_each(|warning| run.warnings().warn(format!("{}: {warning}", target.label)));
    let sum = |measure: fn(&Add) -> Option<u64>| new.iter().filter_map(measure).sum();
    Ok(request.done().with_metrics([
        ("numFiles", new.len() as u64),
        ("numOutputRows", sum(Add::num_records)),
        ("numOutputBytes", sum(|file| Some(file.size))),
    ]))
}

/// The files whose folders meet a condition over the partition columns.
fn in_partitions(
    files: Vec<SourceFile>,
    columns: &StructType,
    condition: &Check,
    zone: &str,
) -> Result<Vec<SourceFile>> {
    if files.is_empty() {
        return Ok(files);
    }
    let folders = Partitions::discover(&files, Some(columns), siltstone_formats::Profile::Spark, zone)?;
    let values = columns.names().filter_map(|name| folders.column(name).cloned()).collect();
    let meets = condition.passes(&batch_of(&to_arrow_schema(columns), values, files.len())?)?;
    Ok(files.into_iter().zip(&meets).filter_map(|(file, meets)| meets.then_some(file)).collect())
}

fn has_rule(column: &siltstone_rules::StructField) -> bool {
    column.generation_expression().or(column.default_expression()).is_some()
        || siltstone_rules::identity::Identity::of(column).is_some()
}

/// The columns that the files get, and the types that the data's columns take on the way.
fn definition(request: &TableWrite) -> Result<(Definition, StructType)> {
    let (run, given) = (&request.run, request.schema());
    let defined = |schema: &StructType, partition_columns| {
        let schema = siltstone_rules::char_varchar::stored_schema(schema);
        Definition { metadata: Metadata { partition_columns, ..Metadata::new(schema) }, protocol: Default::default() }
    };
    let stored =
        request.target.entry.as_ref().map(|entry| &entry.described).filter(|stored| !stored.schema.fields.is_empty());
    if let (Some(stored), WriteAction::Append | WriteAction::Overwrite(_)) = (stored, &request.action) {
        let table = defined(&stored.schema, stored.partition_columns.clone());
        let options =
            WriteOptions::parse(&Options::from_iter([("mergeSchema", "false")]), run.settings(), run.warnings())?;
        let declared = Metadata { partition_columns: request.declared.partition_by.clone(), ..table.metadata.clone() };
        let asked = WriteRequest {
            input: given,
            matching: request.matching,
            intent: Intent::Append,
            options: &options,
            declared: &declared,
        };
        let rules =
            siltstone_rules::definition::Rules { settings: run.settings(), expressions: run.spark(), next_version: 0 };
        let assigned = plan_write(Some(&table), &asked, &rules)
            .map_err(|error| error.with_help("a Parquet table takes data that has its columns"))?
            .assigned;
        return Ok((table, assigned));
    }
    siltstone_rules::merge::ensure_no_duplicates(given).map_err(|error| error.with_class("COLUMN_ALREADY_EXISTS"))?;
    let spelled = |name: &String| {
        let missing = || {
            Error::refused("PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA", format!("there is no column {name} to partition by"))
        };
        Ok(given.field(name).ok_or_else(missing)?.name.clone())
    };
    let partitioning = request.declared.partition_by.iter().map(spelled).collect::<Result<Vec<_>>>()?;
    ensure_partitionable(given, &partitioning).map_err(crate::commands::save::as_spark_error)?;
    let is_unstorable = |kind: &siltstone_rules::DataType| {
        matches!(
            kind,
            siltstone_rules::DataType::Null
                | siltstone_rules::DataType::Interval { .. }
                | siltstone_rules::DataType::CalendarInterval
        )
    };
    if let Some(column) = given.fields.iter().find(|column| column.data_type.contains(&is_unstorable)) {
        let message = format!("column {} is {}, which a Parquet file cannot hold", column.name, column.data_type);
        return Err(
            Error::refused("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message).with_help("cast it to another type")
        );
    }
    Ok((defined(&given.as_nullable(), partitioning), given.clone()))
}

/// How the new files differ from those that stay, in words.
async fn difference(old: &[SourceFile], new: &Metadata) -> Result<Option<String>> {
    let old: Vec<_> = old.iter().filter(|file| file.size > 0).cloned().collect();
    if old.is_empty() {
        return Ok(None);
    }
    let partitioning = common_columns(&old)?;
    if !same_columns(&partitioning, &new.partition_columns) {
        let message = format!(
            "the folder is partitioned by ({}), and the write by ({}); no reader could open both",
            partitioning.join(", "),
            new.partition_columns.join(", ")
        );
        return Err(Error::refused("CONFLICTING_PARTITION_COLUMN_NAMES", message)
            .with_help("partition the write as the folder is"));
    }
    let (there, here) = (Union::of(&old).await?.schema, new.data_schema());
    let mut found: Vec<_> = there
        .fields
        .iter()
        .filter(|column| here.field(&column.name).is_none())
        .map(|column| format!("it lacks {}", column.name))
        .collect();
    found.extend(here.fields.iter().filter_map(|column| {
        match there.field(&column.name) {
            None => Some(format!("it adds {}", column.name)),
            Some(known) => (!known.data_type.same_type(&column.data_type))
                .then(|| format!("it has {} as {}, not {}", column.name, column.data_type, known.data_type)),
        }
    }));
    let advice =
        "Spark takes the columns from one file unless it reads with mergeSchema; a Delta table would check this";
    Ok((!found.is_empty())
        .then(|| format!("the data's schema differs from the folder's: {}. {advice}", found.join("; "))))
}

async fn write_files(
    request: &TableWrite,
    folder: &Storage,
    table: &Definition,
    assigned: &StructType,
    within: Option<Check>,
) -> Result<Vec<Add>> {
    let (run, Some(data)) = (&request.run, &request.data) else { return Ok(Vec::new()) };
    // An upload appears whole. A local file grows, so it is written where readers do not look.
    let is_local = folder.location().local_path().is_some();
    let aside = if is_local { folder.folder(&format!("_temporary-{}", uuid::Uuid::new_v4()))? } else { folder.clone() };
    let written = async {
        // Without a log, the files of a task that was tried twice would both count.
        run.note_local("writing a folder of Parquet files");
        let options = FileOptions::new(run.settings(), &request.options)?;
        let output = Arc::new(Output::new(&run.site(), &aside, table, FileKind::Plain, &options)?);
        let preparer =
            Arc::new(Preparer::new(&data.schema, assigned, &table.metadata, &Identities::default(), run.spark())?);
        let (within, context) = (Arc::new(within), *run.spark());
        let prepare = move |batch| {
            let rows = preparer.prepare(&batch)?;
            within.iter().try_for_each(|check| check.ensure(&rows, &context)).map(|()| rows)
        };
        let mut files = output.write(run.streams(&data.plan).await?, prepare).await?;
        if files.is_empty() && table.metadata.partition_columns.is_empty() {
            files = output.empty_file().await?;
        }
        if is_local {
            publish(request, &aside, folder, &files).await?;
        }
        run.staging().take(folder.location());
        Ok(files)
    };
    let written = written.await;
    if is_local {
        aside.delete_all().await?;
    }
    written
}

async fn publish(request: &TableWrite, aside: &Storage, folder: &Storage, files: &[Add]) -> Result<()> {
    let places = |folder: &Storage| files.iter().map(|file| folder.locate(&file.path)).collect::<Result<Vec<_>>>();
    let is_synced = request.run.durability() == siltstone_log::Durability::Synced;
    if is_synced {
        aside.sync(places(aside)?).await?;
    }
    for (file, (from, to)) in files.iter().zip(places(aside)?.iter().zip(places(folder)?)) {
        request.run.staging().add(folder, unescape_path(&file.path));
        folder.store().rename(from.path(), to.path()).await.map_err(Error::wrap)?;
    }
    if is_synced { folder.sync(places(folder)?).await } else { Ok(()) }
}

async fn remove_old(folder: &Storage, old: &[SourceFile], new: &[Add], replaced: Replaced) -> Result<()> {
    let parent = |path: &str| path.rsplit_once('/').map_or("", |(parent, _)| parent).to_owned();
    let written: HashSet<_> = new.iter().map(|file| parent(&unescape_path(&file.path))).collect();
    let paths = old.iter().filter_map(|file| file.file.location.relative_to(folder.location()));
    let is_replaced = |path: &&str| {
        replaced == Replaced::Everything || (replaced == Replaced::WrittenPartitions && written.contains(&parent(path)))
    };
    folder.delete(&paths.filter(is_replaced).map(str::to_owned).collect::<Vec<_>>()).await
}
