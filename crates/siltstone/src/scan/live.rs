//! A table as a DataFrame sees it: the columns that it had then, and the rows that it has when they are asked for.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use siltstone_log::{DeltaLog, Location, Snapshot, Transaction};
use siltstone_rules::{Class, Error, Metadata, Result, Settings};
use siltstone_spark::external;

use crate::batches::scan_by;
use crate::scan::{DeltaScan, RowColumn};
use crate::tasks::locked;

/// The version of each table that one statement works on, and what its queries have read of them.
pub(crate) struct Pins {
    settings: Arc<Settings>,
    snapshots: Mutex<HashMap<Location, Option<Snapshot>>>,
    reads: Mutex<Vec<(Location, DeltaScan, Vec<Expr>)>>,
}

impl Pins {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self { settings, snapshots: Mutex::default(), reads: Mutex::default() }
    }

    pub async fn latest(&self, log: &DeltaLog) -> Result<Option<Snapshot>> {
        if let Some(pinned) = locked(&self.snapshots).get(log.location()) {
            return Ok(pinned.clone());
        }
        let latest = log.latest().await?;
        Ok(locked(&self.snapshots).entry(log.location().clone()).or_insert(latest).clone())
    }

    pub fn advance(&self, committed: Snapshot) {
        locked(&self.snapshots).insert(committed.location().clone(), Some(committed));
    }

    /// Makes what the statement's queries read of the table count in the transaction's check for conflicts.
    pub async fn declare_reads(&self, transaction: &mut Transaction) -> Result<()> {
        let location = transaction.log().location().clone();
        let reads: Vec<_> = locked(&self.reads).extract_if(.., |(read, ..)| *read == location).collect();
        for (_, scan, filters) in reads {
            scan.declare_read(&filters, transaction).await?;
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(crate) struct LiveTable {
    label: String,
    is_in_catalog: bool,
    log: DeltaLog,
    snapshot: Snapshot,
    settings: Arc<Settings>,
    planned: DeltaScan,
}

impl LiveTable {
    pub fn new(label: String, is_in_catalog: bool, log: DeltaLog, snapshot: Snapshot, settings: Arc<Settings>) -> Self {
        Self { planned: DeltaScan::new(snapshot.clone(), &settings), label, is_in_catalog, log, snapshot, settings }
    }

    /// See [`DeltaScan::with_columns`].
    pub fn with_columns(self, columns: &[RowColumn]) -> Self {
        Self { planned: self.planned.with_columns(columns), ..self }
    }

    pub fn metadata_columns(&self) -> &'static [RowColumn] {
        self.planned.metadata_columns()
    }

    /// The id and the version of the table that a scan would read.
    pub async fn identity(&self, pins: Option<&Pins>) -> Result<(String, i64)> {
        self.latest(pins).await.map(|latest| (latest.metadata().id.clone(), latest.version()))
    }

    async fn latest(&self, pins: Option<&Pins>) -> Result<Snapshot> {
        let latest = match pins {
            Some(pins) => pins.latest(&self.log).await?,
            None => self.log.latest().await?,
        };
        latest.ok_or_else(|| missing_table(&self.label, &self.log, self.is_in_catalog))
    }

    async fn current(&self, pins: Option<&Pins>) -> Result<DeltaScan> {
        let (Self { label, snapshot, .. }, latest) = (self, self.latest(pins).await?);
        if !still_reads(snapshot.metadata(), latest.metadata()) {
            let message = format!("the columns of {label} have changed since this DataFrame or view was made");
            return Err(
                Error::new(Class::DELTA_SCHEMA_CHANGE_SINCE_ANALYSIS, message).with_help("read the table again")
            );
        }
        let settings = pins.map_or(&self.settings, |pins| &pins.settings);
        Ok(DeltaScan::with_metadata(latest, snapshot.metadata(), settings).with_columns(&self.planned.row_columns()))
    }
}

/// Whether the old columns find the same values in the table's files today.
fn still_reads(old: &Metadata, new: &Metadata) -> bool {
    let mode = new.mapping_mode();
    let is_kept = |(path, field): &(_, &siltstone_rules::StructField)| {
        new.schema.field_at(path).is_some_and(|now| {
            let same_place = now.physical_name(mode) == field.physical_name(old.mapping_mode());
            let same_leaves = now.data_type.same_type(&field.data_type)
                || field.data_type.contains(&|kind| kind.as_struct().is_some());
            same_place && same_leaves && (field.nullable || !now.nullable)
        })
    };
    old.partition_columns == new.partition_columns
        && (old.schema == new.schema || old.schema.all_fields().iter().all(is_kept))
}

impl fmt::Debug for LiveTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Delta table {}", self.label)
    }
}

impl TableProvider for LiveTable {
    fn schema(&self) -> SchemaRef {
        self.planned.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> EngineResult<Vec<TableProviderFilterPushDown>> {
        self.planned.supports_filters_pushdown(filters)
    }

    scan_by!(LiveTable::plan_scan);
}

impl LiveTable {
    async fn plan_scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        let pins = state.config().get_extension::<Pins>();
        let scan = self.current(pins.as_deref()).await.map_err(external)?;
        if let Some(pins) = pins {
            locked(&pins.reads).push((self.log.location().clone(), scan.clone(), filters.to_vec()));
        }
        scan.scan(state, projection, filters, limit).await
    }
}

/// The refusal of a command on a folder that holds no Delta table. Jobs look for the words "is not a Delta table".
pub(crate) fn missing_table(label: &str, log: &DeltaLog, is_in_catalog: bool) -> Error {
    match is_in_catalog {
        true => Error::new(
            Class::DELTA_PATH_DOES_NOT_EXIST,
            format!("the folder of the table {label}, {}, has no Delta log", log.location()),
        )
        .with_help(
            "unless the table has just been dropped or renamed, put the folder back, or DROP TABLE to forget it",
        ),
        false => Error::new(Class::DELTA_MISSING_DELTA_TABLE, format!("{label} is not a Delta table"))
            .with_help("check the path; CONVERT TO DELTA makes a table of a Parquet folder"),
    }
}
