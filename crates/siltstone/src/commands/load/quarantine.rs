//! The table that takes the rows which a load cannot, each with its file, its line and the reason.
//!
//! Its commit comes before the load's own, and is a MERGE that adds only what it lacks. So after a crash between the
//! two, no row is lost, and running the load again doubles none.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch, StringArray, TimestampMicrosecondArray};
use arrow::compute::{concat_batches, filter_record_batch};
use arrow::datatypes::Int64Type;
use futures::{StreamExt, TryStreamExt};
use siltstone_formats::BadRecord;
use siltstone_formats::output::write_json_lines;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_plan::{
    Assignment, Command, CreateMode, CreateTable, Expression, Merge, MergeAction, MergeClause, MergeSchema, TableRef,
};
use siltstone_rules::{Class, ColumnPath, Error, ErrorKind, Result, StructType};
use siltstone_spark::{Dataset, Frame};
use siltstone_sql::{parse_schema, parse_table_ref};

use super::versions::content;
use crate::batches::batch_of;
use crate::catalog::DELTA;
use crate::commands;
use crate::commands::write::Placement;
use crate::files::source::{SourceFile, blocking};
use crate::input::{SpillFile, Spilled, frame_of};
use crate::resolve::{Resolver, Target};
use crate::statement::{RunMode, SessionCore};
use crate::write::Preparer;

const COLUMNS: &str = "target STRING, file STRING, file_version STRING, line BIGINT, reason STRING, record STRING, quarantined_at TIMESTAMP";
const SAME_ROW: &str = "old.target = new.target AND old.file = new.file AND old.file_version = new.file_version AND old.line = new.line AND old.record = new.record";
const MOST_TRIES: usize = 20;

pub(super) struct Quarantine {
    session: Arc<SessionCore>,
    table: TableRef,
    columns: StructType,
    /// The folder of the table that is loaded.
    target: String,
    /// Each file's name, and what tells it from an earlier file of that name.
    files: Vec<(String, String)>,
    now: i64,
    spill: Arc<SpillFile>,
    kept: Mutex<Vec<(usize, Spilled)>>,
}

/// A file's number, a line in it, why the record is set aside, and its text.
type Entry = (usize, i64, String, String);

impl Quarantine {
    pub async fn open(
        session: &Arc<SessionCore>,
        resolver: &Resolver,
        name: &str,
        target: &Target,
        files: &[SourceFile],
    ) -> Result<Self> {
        let (table, columns) = (
            if name.contains('/') && !name.contains('`') { TableRef::delta_path(name) } else { parse_table_ref(name)? },
            parse_schema(COLUMNS)?,
        );
        if resolver.find_view(&table).is_some() {
            resolver.target(&table).await?;
        }
        let place = Placement::find(resolver, &table, Some(DELTA), None).await?;
        if place.target.location.real() == target.location.real() {
            return Err(Error::new(
                Class::SILTSTONE_INVALID_OPTION,
                "the quarantine table must be another than the one that is loaded",
            ));
        }
        if place.exists {
            let found = resolver.open_target(place.target, "quarantineTable").await?.snapshot;
            if columns.fields.iter().any(|column| {
                found.metadata().schema.field(&column.name).is_none_or(|own| own.data_type != column.data_type)
            }) {
                return Err(Error::new(
                    Class::SILTSTONE_INVALID_OPTION,
                    format!("the table {name} lacks the columns of a quarantine: {COLUMNS}"),
                )
                .with_help("name a table that does not exist yet"));
            }
        }
        // By the bytes, so that a file which was only touched is the same one.
        let version = |file: SourceFile| {
            blocking(move |running| {
                let content = file.content.map_or_else(|| content(&file, running), Ok)?;
                Ok((file.name, format!("{}:{content:016x}", file.size)))
            })
        };
        let versions = futures::stream::iter(files.to_vec()).map(version).buffered(resolver.env.limits().threads);
        let files = versions.boxed().try_collect().await?;
        Ok(Self {
            session: session.clone(),
            table,
            columns,
            target: target.location.url(),
            files,
            now: resolver.env.spark.now(),
            spill: SpillFile::new()?,
            kept: Mutex::default(),
        })
    }

    pub fn keep_unparsed(&self, file: usize, records: &[BadRecord]) -> Result<()> {
        self.keep(records.iter().map(|bad| (file, bad.line.cast_signed(), bad.reason(), bad.text.clone())).collect())
    }

    /// The table's rows for the input's good rows, and those rows of the input. It ends with each row's file and line.
    pub fn sift(&self, preparer: &Preparer, input: &RecordBatch) -> Result<(RecordBatch, RecordBatch)> {
        let mut reasons = BTreeMap::new();
        let rows = good_rows(preparer, input, 0, &mut reasons)?;
        let own = input.num_columns() - 2;
        let place = |column: usize, row: usize| input.column(own + column).as_primitive::<Int64Type>().value(row);
        let entry = |(row, reason): (&usize, &String)| {
            let mut json = Vec::new();
            write_json_lines(
                &input.slice(*row, 1).project(&(0..own).collect::<Vec<_>>()).map_err(Error::wrap)?,
                &mut json,
            )?;
            Ok((
                place(0, *row) as usize,
                place(1, *row),
                reason.clone(),
                String::from_utf8_lossy(&json).trim_end().to_owned(),
            ))
        };
        self.keep(reasons.iter().map(entry).collect::<Result<_>>()?)?;
        Ok((rows, without(input, 0, &reasons)?))
    }

    fn keep(&self, entries: Vec<Entry>) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let texts = |text: &dyn Fn(&Entry) -> String| {
            Arc::new(StringArray::from_iter_values(entries.iter().map(text))) as ArrayRef
        };
        let columns = vec![
            texts(&|_| self.target.clone()),
            texts(&|entry| self.files[entry.0].0.clone()),
            texts(&|entry| self.files[entry.0].1.clone()),
            Arc::new(entries.iter().map(|entry| entry.1).collect::<Int64Array>()),
            texts(&|entry| entry.2.clone()),
            texts(&|entry| entry.3.clone()),
            Arc::new(TimestampMicrosecondArray::from_value(self.now, entries.len()).with_timezone("UTC")),
        ];
        let place = self.spill.write(&batch_of(&to_arrow_schema(&self.columns), columns, entries.len())?)?;
        self.kept.lock().unwrap_or_else(PoisonError::into_inner).push((entries.len(), place));
        Ok(())
    }

    /// Returns how many rows the load has set aside.
    pub async fn commit(&self) -> Result<u64> {
        let kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let count = kept.iter().map(|(rows, _)| *rows as u64).sum();
        let rows = frame_of(self.columns.clone(), 1, move |_| {
            futures::stream::iter(kept.clone()).map(|(_, place)| place.read()).boxed()
        })?;

        let mut tries = 1;
        loop {
            match self.merge(&rows).await {
                Err(error) if tries < MOST_TRIES && error.kind() == ErrorKind::Conflict => {
                    tokio::time::sleep(std::time::Duration::from_millis(10 * tries as u64)).await;
                    tries += 1;
                }
                outcome => return outcome.map(|()| count).map_err(|error| error.context("the quarantine table")),
            }
        }
    }

    /// Two statements of their own.
    async fn merge(&self, rows: &Frame) -> Result<()> {
        let create = CreateTable::new(self.table.clone(), CreateMode::CreateIfNotExists);
        let create = CreateTable { schema: self.columns.clone(), format: Some(DELTA.to_owned()), ..create };
        commands::change(&self.session, RunMode::Apply, &Command::CreateTable(Box::new(create))).await?;
        let value = |name| Assignment { column: ColumnPath::column(name), value: Expression::column([name]).into() };
        let rows = Dataset::holding(rows.clone());
        let action = MergeAction::Insert(self.columns.names().map(value).collect());
        let merge = Merge {
            table: self.table.clone(),
            alias: Some("old".to_owned()),
            source: rows.plan().clone(),
            source_alias: Some("new".to_owned()),
            condition: siltstone_sql::parse_sql_expression(SAME_ROW)?,
            matched: Vec::new(),
            not_matched: vec![MergeClause { condition: None, action }],
            not_matched_by_source: Vec::new(),
            schema: MergeSchema::BySetting,
        };
        commands::rows::merge_from(&self.session, RunMode::Apply, &merge, &rows).await.map(drop)
    }
}

/// The rows without those that have a reason. `first` is the number of the first among all.
fn without(rows: &RecordBatch, first: usize, reasons: &BTreeMap<usize, String>) -> Result<RecordBatch> {
    let kept: BooleanArray = (first..first + rows.num_rows()).map(|row| Some(!reasons.contains_key(&row))).collect();
    filter_record_batch(rows, &kept).map_err(Error::wrap)
}

fn reason(error: &Error) -> String {
    let details =
        error.details().map(|details| format!(": {}", details.lines().map(str::trim).collect::<Vec<_>>().join(", ")));
    format!("[{}] {}{}", error.class(), error.message(), details.unwrap_or_default())
}

/// An expression that fails does not say on which row, so the batch is halved until it does.
fn good_rows(
    preparer: &Preparer,
    input: &RecordBatch,
    first: usize,
    reasons: &mut BTreeMap<usize, String>,
) -> Result<RecordBatch> {
    let mut found = BTreeMap::new();
    let checked = preparer.complete(input).and_then(|rows| {
        preparer.checks.violations(&rows, &mut |row, violation| {
            Ok(_ = found.entry(first + row).or_insert_with(|| reason(&violation())))
        })?;
        without(&rows, first, &found)
    });
    match (checked, input.num_rows()) {
        (Err(error), 1) if error.kind() == ErrorKind::InvalidData => {
            reasons.insert(first, reason(&error));
            preparer.complete(&input.slice(0, 0))
        }
        (Err(error), count @ 2..) if error.kind() == ErrorKind::InvalidData => {
            let head = good_rows(preparer, &input.slice(0, count / 2), first, reasons)?;
            let tail = good_rows(preparer, &input.slice(count / 2, count - count / 2), first + count / 2, reasons)?;
            concat_batches(&head.schema(), &[head, tail]).map_err(Error::wrap)
        }
        (checked, _) => {
            reasons.append(&mut found);
            checked
        }
    }
}
