//! What takes a stream's batches, and the Delta table that takes each exactly once.

use futures::future::BoxFuture;
use siltstone_log::Snapshot;
use siltstone_plan::TableRef;
use siltstone_rules::properties::SET_TRANSACTION_RETENTION;
use siltstone_rules::streaming::OutputMode;
use siltstone_rules::write::{Matching, Overwritten, SaveMode, WriteAction};
use siltstone_rules::{Class, DataType, Error, Options, Result, StructType, Warnings};

use super::batches::MicroBatch;
use super::journal::mismatch;
use crate::catalog::DELTA;
use crate::change::Change;
use crate::commands::write::Save;
use crate::outcome::Outcome;
use crate::resolve::{Declaration, Epoch, Resolver, Target, label};
use crate::session::Session;
use crate::statement::RunMode;

const OPERATION: &str = "STREAMING UPDATE";
const IMPLEMENTED: [&str; 7] =
    ["mergeSchema", "overwriteSchema", "userMetadata", "maxRecordsPerFile", "compression", "optimizeWrite", "path"];
/// Spark ignores them here, though whoever gives one counts on it.
const LACKING: [&str; 7] =
    ["replaceWhere", "replaceOn", "replaceUsing", "partitionOverwriteMode", "dataChange", "txnAppId", "txnVersion"];

/// Takes a stream's batches. After a failure it can be given the last one again, under the same id.
pub trait Sink: Send + Sync {
    /// What the stream's progress calls it.
    fn description(&self) -> String;

    /// Gives the number of rows that it took, if it knows.
    fn add<'a>(&'a self, batch: &'a MicroBatch) -> BoxFuture<'a, Result<Option<u64>>>;
}

/// A Delta table as a sink. Each commit records its batch's id, so a batch that comes again is not written again.
#[derive(Debug, Clone)]
pub struct DeltaSink {
    table: TableRef,
    declared: Declaration,
    options: Options,
    share: Share,
}

/// Which of a stream's batches a table is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Share {
    Every,
    /// Those that the caller of an iterator chooses.
    Chosen,
}

impl DeltaSink {
    pub(super) fn new(table: TableRef, declared: Declaration, given: &Options, warnings: &Warnings) -> Result<Self> {
        let is_property = |key: &str| key.to_lowercase().starts_with("delta.");
        let others: Options = given.iter().filter(|(key, _)| !is_property(key)).collect();
        others.review(&IMPLEMENTED, &LACKING, warnings)?;
        let is_known = |key: &str| is_property(key) || IMPLEMENTED.iter().any(|known| known.eq_ignore_ascii_case(key));
        let options = given.iter().filter(|(key, _)| is_known(key)).collect();
        Ok(Self { table, declared, options, share: Share::Every })
    }

    pub(super) fn ensure_takes(mode: OutputMode, columns: &StructType) -> Result<()> {
        if mode == OutputMode::Update {
            return Err(Error::new(
                Class::DELTA_UNSUPPORTED_OUTPUT_MODE,
                "a Delta table does not take the output mode update",
            )
            .with_help("use append or complete, or a MERGE in foreachBatch"));
        }
        match columns.fields.iter().find(|column| column.data_type.contains(&|kind| *kind == DataType::Null)) {
            Some(column) => Err(Error::new(
                Class::DELTA_NULL_SCHEMA_IN_STREAMING_WRITE,
                format!("column {} has no type", column.name),
            )
            .with_help("cast its NULL to the type that it is to have")),
            None => Ok(()),
        }
    }

    /// Makes a named table before the first batch, as Spark does, so that another stream can read it at once.
    pub(super) async fn create(&self, session: &Session, columns: &StructType) -> Result<()> {
        if matches!(self.table, TableRef::Path { .. }) || session.0.run_mode(RunMode::Apply) == RunMode::DryRun {
            return Ok(());
        }
        let mut save = Save::new(self.table.clone(), WriteAction::CreateIfNotExists, None);
        save.format = Some(DELTA.to_owned());
        save.declared = Declaration { schema: columns.as_nullable().without_table_rules(), ..self.declared.clone() };
        for (key, value) in self.options.iter() {
            if key.to_lowercase().starts_with("delta.") {
                save.declared.properties.insert(key.to_owned(), value.to_owned());
            } else if key.eq_ignore_ascii_case("path") {
                save.options.set(key, value);
            }
        }
        let save = &save;
        let planned = |resolver: Resolver| async move { save.clone().plan(&resolver).await };
        session.0.change(RunMode::Apply, (&label(&self.table), "CREATE TABLE"), planned).await?;
        session.0.resolver()?.open_delta(&self.table, "a stream").await.map(drop)
    }

    /// Adds the batch's rows, or in the mode complete replaces the table's by them. The table is made if need be.
    pub fn write<'a>(&'a self, batch: &'a MicroBatch) -> BoxFuture<'a, Result<Outcome>> {
        Box::pin(async move {
            Self::ensure_takes(batch.mode, batch.rows.schema())?;
            let planned = |resolver: Resolver| async move { self.plan(&resolver, batch).await };
            batch.session.0.change(RunMode::Apply, (&label(&self.table), OPERATION), planned).await
        })
    }

    /// Spark looks at neither, and loses rows: those of this batch, or those that the table no longer has.
    async fn ensure_in_step(&self, table: Option<&Snapshot>, batch: &MicroBatch) -> Result<()> {
        let (name, id) = (label(&self.table), batch.id);
        let written = match table {
            Some(table) => table.transaction_version(&batch.query_id).await?,
            None => None,
        };
        if let Some(written) = written.filter(|written| *written > id - i64::from(!batch.is_repeated)) {
            return Err(mismatch(&format!("it is at batch {id}, and {name} has its batch {written}"))
                .with_help("stop the other run on this checkpoint, or put back the files that it has lost"));
        }
        let forgets = |table: &Snapshot| table.metadata().configuration.contains_key(SET_TRANSACTION_RETENTION.key);
        let needs_all = self.share == Share::Every && batch.mode != OutputMode::Complete;
        let lacking = written.map_or(0, |written| written + 1);
        if needs_all && lacking < id && (written.is_some() || !table.is_some_and(forgets)) {
            return Err(mismatch(&format!("it is at batch {id}, and {name} lacks its batch {lacking}")).with_help(
                "the table was deleted, put back from a copy, or is another; give the stream a new checkpoint and an \
                 empty table, or a startingVersion",
            ));
        }
        Ok(())
    }

    async fn plan(&self, resolver: &Resolver, batch: &MicroBatch) -> Result<Change> {
        let (target, new) = match &self.table {
            TableRef::Path { path, .. } => (Some(Target::at_path(DELTA, path)?), WriteAction::Save(SaveMode::Append)),
            TableRef::Name(name) => (resolver.find_table(name).await?.map(Target::of), WriteAction::CreateOrAppend),
        };
        let existing = match &target {
            Some(target) if target.entry.is_some() => {
                Some(resolver.open_target(target.clone(), "a stream").await?.snapshot)
            }
            Some(target) => resolver.latest(&resolver.log(target).await?).await?,
            None => None,
        };
        let mut options = self.options.clone();
        let action = match (&existing, batch.mode) {
            (None, _) => new,
            (Some(_), OutputMode::Complete) => WriteAction::Overwrite(Overwritten::Everything),
            (Some(_), _) => WriteAction::Append,
        };
        if existing.is_some() {
            options.remove("path");
        }
        self.ensure_in_step(existing.as_ref(), batch).await?;
        if batch.mode != OutputMode::Complete {
            options.remove("overwriteSchema");
        }
        options.set("txnAppId", &batch.query_id);
        options.set("txnVersion", batch.id.to_string());
        let data = resolver.analyzer().rows(&batch.rows.rows).await?;
        let save = Save {
            matching: Matching::CastByName,
            format: Some(DELTA.to_owned()),
            declared: self.declared.clone(),
            options,
            epoch: Some(Epoch { query_id: batch.query_id.clone(), batch_id: batch.id, mode: batch.mode }),
            ..Save::new(self.table.clone(), action, Some(data))
        };
        save.plan(resolver).await.map_err(|error| match error.condition() {
            Class::DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION => error.with_help(
                "choose an empty folder; a checkpoint in it needs a name that starts with _, which VACUUM leaves alone",
            ),
            _ => error,
        })
    }
}

impl Sink for DeltaSink {
    fn description(&self) -> String {
        format!("DeltaSink[{}]", label(&self.table))
    }

    fn add<'a>(&'a self, batch: &'a MicroBatch) -> BoxFuture<'a, Result<Option<u64>>> {
        Box::pin(async move { Ok(self.write(batch).await?.metrics().get("numOutputRows").copied()) })
    }
}

impl MicroBatch {
    /// Writes the rows to a Delta table, unless it has this batch already. `table` is a name in SQL, such as `events`
    /// or ``delta.`/data/events` ``. The options are those of a stream's writer, such as `mergeSchema`.
    pub fn write_to<'a>(&'a self, table: &'a str, options: &'a [(String, String)]) -> BoxFuture<'a, Result<Outcome>> {
        Box::pin(async move {
            let (table, options) = (siltstone_sql::parse_table_ref(table)?, Options::from_iter(options.to_vec()));
            let sink = DeltaSink::new(table, Declaration::default(), &options, &self.session.0.warnings)?;
            DeltaSink { share: Share::Chosen, ..sink }.write(self).await
        })
    }
}
