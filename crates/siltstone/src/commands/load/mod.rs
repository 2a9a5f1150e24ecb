//! Loads files into a table: they are parsed by the table's types, and what does not fit follows a policy.

mod copy_into;
mod format;
mod parquet_file;
mod quarantine;
mod record;
mod rows;
mod select;
pub(crate) mod versions;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::{Array, RecordBatch};
pub(super) use copy_into::{plan as plan_copy_into, until_all_are_loaded};
pub(crate) use format::FileFormat;
use futures::future::BoxFuture;
use quarantine::Quarantine;
pub(crate) use record::{forget_loaded, restore_loaded};
use rows::LoadSource;
use select::Select;
use siltstone_formats::{NewFields, read_option_names};
use siltstone_log::actions::SetTransaction;
use siltstone_log::{Operation, Transaction};
use siltstone_rules::near_miss::meant;
use siltstone_rules::settings::AUTO_MERGE;
use siltstone_rules::write::{chooses_rows, is_write_option};
use siltstone_rules::{Class, Error, Options, Result, StructType};

use crate::batches::BatchStream;
use crate::catalog::DELTA;
use crate::commands::write::Save;
use crate::files::source::SourceFile;
use crate::resolve::{Resolver, Target};
use crate::statement::SessionCore;
use crate::write::{LoadHooks, Preparer};

const RESCUED: &str = "rescuedDataColumn";
const QUARANTINE: &str = "quarantineTable";

/// What to load, and how to read it.
pub(crate) struct LoadRequest {
    pub files: Vec<SourceFile>,
    pub format: Option<FileFormat>,
    pub read_options: Options,
    pub select: Option<Select>,
    /// For COPY INTO, the actions that remember the files.
    pub record: Option<Vec<SetTransaction>>,
}

impl LoadRequest {
    /// Gives the write its rows. `columns` are those of the table, if it exists and keeps them, and
    /// `widens` says whether it allows type widening.
    pub async fn fill(
        mut self,
        session: &Arc<SessionCore>,
        resolver: &Resolver,
        mut save: Save,
        target: &Target,
        columns: Option<&StructType>,
        widens: bool,
    ) -> Result<Save> {
        let [rescued, quarantine] =
            [RESCUED, QUARANTINE].map(|key| save.options.remove(key).or(self.read_options.remove(key)));
        ensure_in_their_places(&self.read_options, &save.options)?;
        if target.format != DELTA && quarantine.is_some() {
            return Err(Error::new(
                Class::DELTA_ONLY_OPERATION,
                format!("{QUARANTINE} needs a Delta table to load into"),
            ));
        }
        let quarantine = match quarantine {
            Some(name) => Some(Arc::new(Quarantine::open(session, resolver, &name, target, &self.files).await?)),
            None => None,
        };
        let merges = save.options.flag("mergeSchema")?.unwrap_or_else(|| resolver.env.settings.is_on(&AUTO_MERGE));
        if let Some(column) = &rescued {
            self.read_options.set(RESCUED, column);
            // Every other new field is rescued, so this adds the one column at most.
            save.options.set("mergeSchema", "true");
        }
        let columns = columns.filter(|columns| !columns.fields.is_empty());
        let new_fields = match merges {
            true if widens => NewFields::ReadAndWiden,
            false if rescued.is_some() && columns.is_some() => NewFields::Rescue,
            _ => NewFields::Read,
        };
        let (record, files) = (self.record.take(), self.files.clone());
        let source =
            Arc::new(LoadSource::open(&resolver.executor, self, columns, new_fields, quarantine.clone()).await?);
        let rescued = rescued.and_then(|column| source.columns.index_of(&column));
        save.data = Some(source.frame()?);
        save.load =
            Some(Arc::new(Loading { files, source, rescued, rescued_rows: AtomicU64::new(0), quarantine, record }));
        Ok(save)
    }
}

/// A load has two lists of options, and each would ignore those of the other.
fn ensure_in_their_places(reading: &Options, writing: &Options) -> Result<()> {
    let misplaced = |key: &str, side: &str, place: &str| {
        Err(Error::new(
            Class::SILTSTONE_MISPLACED_OPTION,
            format!("{key} is an option for {side}; nothing was written"),
        )
        .with_help(format!("give it {place}")))
    };
    let others = ["overwriteSchema", "txnAppId", "txnVersion", "force", "changedFiles"];
    if let Some((key, _)) = reading.iter().find(|(key, _)| chooses_rows(key) || meant(key, others).is_some()) {
        return misplaced(key, "writing the table", "with --option, or in COPY_OPTIONS");
    }
    let of_reads = || read_option_names().chain(crate::files::listing::OPTIONS.concat());
    match writing.iter().find(|(key, _)| !is_write_option(key) && meant(key, of_reads()).is_some()) {
        Some((key, _)) => misplaced(key, "reading the files", "with --source-option, or in FORMAT_OPTIONS"),
        None => Ok(()),
    }
}

struct Loading {
    /// As they were listed.
    files: Vec<SourceFile>,
    source: Arc<LoadSource>,
    /// The position of the column of rescued values.
    rescued: Option<usize>,
    rescued_rows: AtomicU64,
    quarantine: Option<Arc<Quarantine>>,
    record: Option<Vec<SetTransaction>>,
}

impl LoadHooks for Loading {
    fn is_copy_into(&self) -> bool {
        self.record.is_some()
    }

    fn file_names(&self) -> Vec<&str> {
        self.files.iter().map(|file| &*file.name).collect()
    }

    fn streams(&self) -> Option<Vec<BatchStream>> {
        self.source.streams()
    }

    fn prepare(&self, preparer: &Preparer, input: &RecordBatch) -> Result<RecordBatch> {
        let (rows, input) = match &self.quarantine {
            Some(quarantine) => quarantine.sift(preparer, input)?,
            None => {
                (preparer.prepare(input).map_err(|error| self.source.place(error, preparer, input))?, input.clone())
            }
        };
        self.rescued_rows
            .fetch_add(self.rescued.map_or(0, |at| input.num_rows() - input.column(at).null_count()) as u64, Relaxed);
        Ok(rows)
    }

    fn ensure_source_unchanged(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(versions::ensure_unchanged(&self.files))
    }

    fn complete<'a>(
        &'a self,
        transaction: &'a mut Transaction,
        mut operation: Operation,
    ) -> BoxFuture<'a, Result<Operation>> {
        Box::pin(async move {
            self.ensure_source_unchanged().await?;
            transaction.extend(self.record.iter().flatten().cloned());
            if self.rescued.is_some() {
                operation = operation.with_metric("numRescuedRows", self.rescued_rows.load(Relaxed));
            }
            if let Some(quarantine) = &self.quarantine {
                operation = operation.with_metric("numQuarantinedRows", quarantine.commit().await?);
            }
            Ok(operation)
        })
    }
}
