//! What takes a stream's batches, and the Delta table that takes each exactly once.

use futures::future::BoxFuture;
use siltstone_log::Snapshot;
use siltstone_plan::TableRef;
use siltstone_rules::streaming::OutputMode;
use siltstone_rules::write::{Matching, Overwritten, SaveMode, WriteAction};
use siltstone_rules::{Class, DataType, Error, Options, Result, StructType, Warnings};

use super::batches::MicroBatch;
use super::in_step::{Position, Share};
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

    fn share_in(&self, mode: OutputMode) -> Share {
        if mode == OutputMode::Complete { Share::Latest } else { self.share }
    }

    /// Refuses a table that has other batches than a checkpoint at this position has given it.
    pub(super) async fn ensure_fits(&self, session: &Session, position: &Position, mode: OutputMode) -> Result<()> {
        let resolver = session.0.resolver()?;
        let (name, table) = (label(&self.table), self.existing(&resolver).await?);
        position.ensure_fits(&name, table.as_ref(), self.share_in(mode)).await
    }

    fn existing<'a>(&'a self, resolver: &'a Resolver) -> BoxFuture<'a, Result<Option<Snapshot>>> {
        Box::pin(async move {
            let target = match &self.table {
                TableRef::Path { path, .. } => Some(Target::at_path(DELTA, path)?),
                TableRef::Name(name) => resolver.find_table(name).await?.map(Target::of),
            };
            match target {
                Some(target) if target.entry.is_some() => {
                    Ok(Some(resolver.open_target(target, "a stream").await?.snapshot))
                }
                Some(target) => {
                    let log = resolver.log(&target).await?;
                    resolver.latest(&log).await
                }
                None => Ok(None),
            }
        })
    }

    async fn plan(&self, resolver: &Resolver, batch: &MicroBatch) -> Result<Change> {
        let (name, existing, position) = (label(&self.table), self.existing(resolver).await?, &batch.position);
        let mut options = self.options.clone();
        let action = match (&existing, batch.mode) {
            (None, _) if matches!(self.table, TableRef::Path { .. }) => WriteAction::Save(SaveMode::Append),
            (None, _) => WriteAction::CreateOrAppend,
            (Some(_), OutputMode::Complete) => WriteAction::Overwrite(Overwritten::Everything),
            (Some(_), _) => WriteAction::Append,
        };
        if existing.is_some() {
            options.remove("path");
        }
        position.ensure_fits(&name, existing.as_ref(), self.share_in(batch.mode)).await?;
        if batch.mode != OutputMode::Complete {
            options.remove("overwriteSchema");
        }
        options.set("txnAppId", &position.query_id);
        options.set("txnVersion", batch.id.to_string());
        let data = resolver.analyzer().rows(&batch.rows.rows).await?;
        let save = Save {
            matching: Matching::CastByName,
            format: Some(DELTA.to_owned()),
            declared: self.declared.clone(),
            options,
            epoch: Some(Epoch {
                query_id: position.query_id.clone(),
                batch_id: batch.id,
                mode: batch.mode,
                stamp: position.stamp(),
            }),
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
            let sink = DeltaSink { share: Share::Chosen, ..sink };
            let outcome = sink.write(self).await?;
            if self.position.checkpoint.is_written() {
                let resolver = self.session.0.resolver()?;
                if let Some(table) = sink.existing(&resolver).await? {
                    self.position.note_saved(&table).await?;
                }
            }
            Ok(outcome)
        })
    }
}
