//! Writes a folder of Parquet, CSV, JSON or text files: what the write means, and whether it may happen.

use siltstone_formats::writer::{FileFormat, FileStyle};
use siltstone_log::Storage;
use siltstone_log::actions::Add;
use siltstone_log::storage::FileInfo;
use siltstone_rules::definition::ensure_partitionable;
use siltstone_rules::write::{Overwritten, SaveMode, WriteAction, WriteOptions, WriteRequest, plan_write};
use siltstone_rules::{CheckedBy, Class, DataType, Definition, Error, Metadata, Options, Result, StructType};
use siltstone_spark::ValueStyle;

use super::folder_files::{NewFiles, write_files};
use super::publish::{Publication, Replaced, sources};
use crate::catalog::{Ownership, PARQUET};
use crate::change::Change;
use crate::environment::Environment;
use crate::files::parquet::schemas::Union;
use crate::files::partitions::{common_columns, same_columns};
use crate::folders::swap;
use crate::outcome::Outcome;
use crate::ownership::{self, PlainFolder, Tolerance};
use crate::plan::{Plan, Removes};
use crate::resolve::{ResolvedWrite, Resolver};
use crate::write::{Check, TextEncoding};

const OPTIONS: [&str; 6] =
    ["compression", "maxRecordsPerFile", "partitionOverwriteMode", "mergeSchema", "overwriteSchema", "path"];
/// Delta's options, and those of Spark's Parquet writer that would change what is stored.
const LACKING: [&str; 10] = [
    "replaceWhere",
    "replaceUsing",
    "replaceOn",
    "targetAlias",
    "txnAppId",
    "txnVersion",
    "userMetadata",
    "timeZone",
    "parquet.encryption.footer.key",
    "parquet.encryption.column.keys",
];

pub(super) async fn plan(resolver: &Resolver, request: ResolvedWrite) -> Result<Change> {
    let ResolvedWrite { target, action, declared, options, .. } = &request;
    let styles = match FileFormat::named(&target.format) {
        Some(format) => Some(text_styles(&resolver.env, format, &request)?),
        None => options.review(&OPTIONS, &LACKING, &resolver.env.warnings).map(|()| None)?,
    };
    if !declared.cluster_by.is_empty()
        || !declared.constraints.is_empty()
        || declared.schema.fields.iter().any(has_rule)
    {
        return Err(Error::new(
            Class::DELTA_ONLY_OPERATION,
            "clustering, constraints, defaults and generated columns need a Delta table",
        ));
    }

    let owner = PlainFolder::open(resolver, target).await?;
    let folder = owner.folder.clone();
    if folder.location().local_path().is_some_and(|path| path.is_file()) {
        return over_file(&request);
    }
    let contents = swap::settled_contents(&folder, None).await?;
    let old = contents.visible();
    let is_used = !old.is_empty() || !contents.links.is_empty();
    match action {
        WriteAction::Save(SaveMode::ErrorIfExists) if is_used => {
            return Err(Error::new(Class::PATH_ALREADY_EXISTS, format!("{} already holds files", target.label))
                .with_help("choose the mode append or overwrite"));
        }
        WriteAction::Save(SaveMode::Ignore) if is_used => {
            return Ok(request.nothing("the folder holds files, and the mode is ignore"));
        }
        _ => {}
    }
    let (table, assigned) = definition(&resolver.env, &request)?;
    // A table that only names files takes its columns from them.
    let styles = styles.filter(|_| request.data.is_some() || !table.metadata.schema.fields.is_empty());
    let text = styles.map(|(files, values)| TextEncoding::new(files, values, &table.metadata)).transpose()?;
    let (replaced, within) = replaced(resolver, &request, &table.metadata).await?;
    let keeps_files = matches!(replaced, Replaced::Nothing | Replaced::WrittenPartitions(_));
    let warning = match keeps_files && request.data.is_some() {
        true => difference(&folder, &old, &table.metadata, &target.format).await?,
        false => None,
    };
    let plan = Plan { effects: Vec::from_iter(warning.clone()), ..Plan::new(&target.label, request.operation()) };
    let plan = plan.loading(request.load.as_ref().map(|load| load.file_names()));
    let plan = plan.computing(request.data.as_ref().is_some_and(|data| data.may_fail()));
    let publication = Publication { env: resolver.env.clone(), request, folder, owner, replaced };
    // A table without a query only names the files, which may be a stream's.
    let doomed =
        if publication.request.data.is_some() { publication.doomed(&contents, &[]).await? } else { Vec::new() };
    let removes = |files: usize, exact| Removes { files: files as u64, rows: None, exact };
    let plan = match publication.replaced {
        Replaced::Nothing | Replaced::NothingThere => plan,
        Replaced::WrittenPartitions(_) => plan.removing(removes(old.len(), false)),
        Replaced::Everything | Replaced::Matching(..) => plan.removing(removes(doomed.len(), true)),
    };
    Ok(Change::new(plan, move |executor, commits| async move {
        let new = write_files(&executor, &commits, &publication, NewFiles { table, assigned, within, text }).await?;
        let label = &publication.request.target.label;
        warning.into_iter().for_each(|warning| commits.env.warnings.warn(format!("{label}: {warning}")));
        let sum = |measure: fn(&Add) -> Option<u64>| new.iter().filter_map(measure).sum();
        Ok(Outcome::new(label, publication.request.operation()).with_metrics([
            ("numFiles", new.len() as u64),
            ("numOutputRows", sum(Add::num_records)),
            ("numOutputBytes", sum(|file| Some(file.size))),
        ]))
    }))
}

/// A file lies where the folder would be. Spark's overwrite deletes it, though it may be the job's own input.
fn over_file(request: &ResolvedWrite) -> Result<Change> {
    let class = match request.action {
        WriteAction::Save(SaveMode::Ignore) => return Ok(request.nothing("a file is there, and the mode is ignore")),
        WriteAction::Save(SaveMode::ErrorIfExists) => Class::PATH_ALREADY_EXISTS,
        _ => Class::SILTSTONE_FOLDER_IN_USE,
    };
    Err(Error::new(class, format!("{} is a file, and a write makes a folder", request.target.location))
        .with_help("write to another path, or delete the file first"))
}

/// A table's own options say how its files look, and a write can only add to them.
fn text_styles(env: &Environment, format: FileFormat, request: &ResolvedWrite) -> Result<(FileStyle, ValueStyle)> {
    let entry = request.entry.as_ref().or(request.target.entry.as_ref());
    let stored = entry.iter().flat_map(|entry| &entry.described.options).map(|(key, value)| (&**key, &**value));
    let options = request.options.iter().chain(stored).collect();
    let files = FileStyle::new(format, &options, (&OPTIONS, &LACKING), &env.warnings)?;
    Ok((files, ValueStyle::new(&options, env.spark.zone())?))
}

/// The old files that go, and any condition that the new rows must meet.
async fn replaced(resolver: &Resolver, request: &ResolvedWrite, table: &Metadata) -> Result<(Replaced, Option<Check>)> {
    let ResolvedWrite { target, action, options, .. } = request;
    let is_dynamic = super::overwrite::is_dynamic(&resolver.env, options)?;
    let replaced = match action {
        WriteAction::Overwrite(Overwritten::Matching(condition)) => {
            let check = |columns: &StructType| {
                Check::new(
                    "the overwritten partitions",
                    condition,
                    Class::DELTA_REPLACE_WHERE_MISMATCH,
                    columns,
                    &resolver.env.spark,
                )
            };
            let partitions = table.partition_schema();
            let of_folders = check(&partitions)
                .map_err(|error| error.with_help("a table without a log can replace whole partitions only"))?;
            return Ok((Replaced::Matching(partitions, Box::new(of_folders)), Some(check(&table.schema)?)));
        }
        WriteAction::Save(SaveMode::Overwrite) if is_dynamic => Replaced::WrittenPartitions(table.partition_schema()),
        WriteAction::Overwrite(Overwritten::WrittenPartitions) => Replaced::WrittenPartitions(table.partition_schema()),
        WriteAction::Save(SaveMode::Overwrite) | WriteAction::Overwrite(_) => Replaced::Everything,
        WriteAction::Save(SaveMode::Append) | WriteAction::Append => Replaced::Nothing,
        WriteAction::Save(_) => Replaced::NothingThere,
        _ if target.entry.is_some() => Replaced::Everything,
        _ if request.data.is_none() && target.ownership == Ownership::External => Replaced::Nothing,
        _ => ownership::ensure_free(resolver, target, Tolerance::Nothing).await.map(|()| Replaced::NothingThere)?,
    };
    Ok((replaced, None))
}

fn has_rule(column: &siltstone_rules::StructField) -> bool {
    column.generation_expression().or(column.default_expression()).is_some()
        || siltstone_rules::identity::Identity::of(column).is_some()
}

/// The columns that the files get, and the types that the data's columns take on the way.
fn definition(env: &Environment, request: &ResolvedWrite) -> Result<(Definition, StructType)> {
    let given = request.schema();
    let defined = |schema: &StructType, partition_columns| {
        let schema = siltstone_rules::char_varchar::stored_schema(schema);
        Definition { metadata: Metadata { partition_columns, ..Metadata::new(schema) }, protocol: Default::default() }
    };
    let stored =
        request.target.entry.as_ref().map(|entry| &entry.described).filter(|stored| !stored.schema.fields.is_empty());
    if let (Some(stored), WriteAction::Append | WriteAction::Overwrite(_)) = (stored, &request.action) {
        let table = defined(&stored.schema, stored.partition_columns.clone());
        let mut options = WriteOptions::parse(&Options::default(), &env.settings, &env.warnings)?;
        options.merge_schema = false;
        let declared = Metadata { partition_columns: request.declared.partition_by.clone(), ..table.metadata.clone() };
        let asked = WriteRequest {
            input: given,
            matching: request.matching,
            action: &WriteAction::Append,
            options: &options,
            declared: &declared,
        };
        let rules =
            siltstone_rules::definition::Rules { settings: &env.settings, expressions: &env.spark, next_version: 0 };
        let assigned = plan_write(Some(&table), &asked, &rules)
            .map_err(|error| error.with_help("a table without a log takes data that has its columns"))?
            .assigned;
        return Ok((table, assigned));
    }
    // The result of a join may go to CSV files as it is.
    let is_bare_csv = request.target.format == FileFormat::Csv.name() && matches!(request.action, WriteAction::Save(_));
    if !is_bare_csv || !request.declared.partition_by.is_empty() {
        siltstone_rules::merge::ensure_no_duplicates(given, CheckedBy::Spark)?;
    }
    let spelled = |name: &String| {
        let missing = || {
            Error::new(
                Class::PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA,
                format!("there is no column {name} to partition by"),
            )
        };
        Ok(given.field(name).ok_or_else(missing)?.name.clone())
    };
    let partitioning = request.declared.partition_by.iter().map(spelled).collect::<Result<Vec<_>>>()?;
    ensure_partitionable(given, &partitioning, CheckedBy::Spark)?;
    ensure_format_holds(&request.target.format, given)?;
    Ok((defined(&given.as_nullable(), partitioning), given.clone()))
}

/// Refuses a TIME in any files or partition folders, and what else Parquet has no type for.
pub(crate) fn ensure_format_holds(format: &str, columns: &StructType) -> Result<()> {
    let is_unstorable = |kind: &DataType| {
        let lacks_in_parquet = matches!(kind, DataType::Null | DataType::Interval { .. } | DataType::CalendarInterval);
        kind.is_time() || (format == PARQUET && lacks_in_parquet)
    };
    let Some(column) = columns.fields.iter().find(|column| column.data_type.contains(&is_unstorable)) else {
        return Ok(());
    };
    let format = if format == PARQUET { "Parquet" } else { format };
    let message = format!("column {} is {}, which a {format} file cannot hold", column.name, column.data_type);
    Err(Error::new(Class::UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE, message).with_help("cast it to another type"))
}

/// How the new files differ from those that stay, in words.
async fn difference(folder: &Storage, old: &[FileInfo], new: &Metadata, format: &str) -> Result<Option<String>> {
    let old = sources(folder, old)?;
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
        return Err(Error::new(Class::CONFLICTING_PARTITION_COLUMN_NAMES, message)
            .with_help("partition the write as the folder is"));
    }
    if format != PARQUET {
        return Ok(None);
    }
    // An overwrite may take the files away meanwhile, and this is only for a warning.
    let there = match Union::of(&old).await {
        Err(error) if error.condition() == Class::FAILED_READ_FILE__FILE_NOT_EXIST => return Ok(None),
        union => union?.schema,
    };
    let here = new.data_schema();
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
