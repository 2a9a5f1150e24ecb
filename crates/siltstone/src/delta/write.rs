//! A write to a Delta table, from its intent to its commit. A dry run takes the same steps, up to the first file.

use std::collections::HashSet;
use std::sync::Arc;

use siltstone_log::actions::{Add, DataChange};
use siltstone_log::{Operation, Snapshot, Transaction};
use siltstone_rules::settings::REPLACE_WHERE_CHECK;
use siltstone_rules::write::{Intent, Removal, ReplaceBy, SaveMode, WriteOptions, WritePlan, WriteRequest, plan_write};
use siltstone_rules::{Error, Result, alter};
use siltstone_spark::Frame;

use super::create;
use super::partition_keys::PartitionKeys;
use crate::catalog::Ownership;
use crate::commands::rows::{self, Matching, MatchingData};
use crate::format::{Overwritten, TableWrite, WriteAction};
use crate::outcome::Outcome;
use crate::ownership::{self, Tolerance};
use crate::plan::{Plan, Removes};
use crate::run::Flow;
use crate::write::{Change, Destination, FileOptions, Group, Identities, Intake, NewRows, Part, Step, Target, Written};

pub(crate) async fn write(mut request: TableWrite) -> Result<Outcome> {
    match request.action.clone() {
        WriteAction::Overwrite(Overwritten::Matching(predicate)) => request.options.set("replaceWhere", predicate),
        WriteAction::Overwrite(Overwritten::WrittenPartitions) => {
            request.options.set("partitionOverwriteMode", "dynamic")
        }
        WriteAction::Overwrite(_) => request.options.set("partitionOverwriteMode", "static"),
        _ => {}
    }
    let TableWrite { run, target, action, .. } = &request;
    let options = WriteOptions::parse(&request.options, run.settings(), run.warnings())?;
    let log = run.log(&target.location)?;
    let existing = run.latest(&log).await?;
    let intent = match (action, &existing) {
        (WriteAction::Save(SaveMode::ErrorIfExists), Some(_)) => {
            return Err(Error::refused("DELTA_PATH_EXISTS", format!("there already is a table at {}", target.label))
                .with_help("choose the mode append or overwrite"));
        }
        (WriteAction::Save(SaveMode::Ignore), Some(_)) => {
            return Ok(request.nothing("the table exists, and the mode is ignore"));
        }
        (WriteAction::Append | WriteAction::Overwrite(_), None) => {
            return Err(super::missing(&target.label, &log, target.entry.is_some()));
        }
        (WriteAction::Save(SaveMode::Overwrite) | WriteAction::Overwrite(_) | WriteAction::ReplaceData, _) => {
            Intent::OverwriteData
        }
        (WriteAction::Save(_) | WriteAction::Append, _) => Intent::Append,
        _ if options.marked_v1_overwrite && request.data.is_some() => Intent::OverwriteData,
        _ => Intent::Redefine,
    };
    if intent == Intent::Append && (options.replace_where.is_some() || options.replace_by.is_some()) {
        let message = "an append replaces no rows, whatever replaceWhere, replaceUsing or replaceOn says";
        // Spark's own calls accept this, and a load is none of them.
        if request.companion.is_some() {
            return Err(Error::refused("DELTA_ILLEGAL_USAGE", message).with_help("leave the option out, or overwrite"));
        }
        run.warnings().warn(format!("{}: {message}; the mode overwrite does", target.label));
    }
    if let Some(outcome) = claim_folder(&request, existing.as_ref(), &options).await? {
        return Ok(outcome);
    }
    if intent == Intent::Redefine && existing.is_some() && options.overwrite_schema == Some(false) {
        return Err(Error::refused(
            "DELTA_ILLEGAL_USAGE",
            "replacing a table replaces its schema, and overwriteSchema is false",
        )
        .with_help("leave the option out"));
    }
    let mut transaction = run.begin(&log).await?;
    if let Some(once) = &options.idempotence
        && !transaction.claim(&once.app_id, once.version).await?
    {
        return Ok(request.nothing(&format!("the table already has version {} of {}", once.version, once.app_id)));
    }
    Write::plan(&request, intent, options, transaction).await?.finish().await
}

/// A new table must not take over files by accident. Gives the outcome if nothing is left to write.
async fn claim_folder(
    request: &TableWrite,
    existing: Option<&Snapshot>,
    options: &WriteOptions,
) -> Result<Option<Outcome>> {
    let TableWrite { run, target, action, declared, data, entry, .. } = request;
    let is_new_name = entry.is_some() && target.entry.is_none();
    match existing {
        Some(table) if is_new_name && target.ownership == Ownership::External && data.is_none() => {
            let declared_table = create::declared_metadata(run, declared, &options.table_properties)?;
            create::ensure_describes(table, &declared_table, &declared.cluster_by).await?;
            adopt(request).await?;
            return Ok(Some(
                request.nothing(&format!("the catalog gives this name to the table at {}", target.location)),
            ));
        }
        Some(_) if *action != WriteAction::Create && !(is_new_name && target.ownership == Ownership::Managed) => {}
        // The files of the Parquet table that it replaces are this name's own.
        None if target.entry.as_ref().is_some_and(|old| old.format != super::DELTA) => {
            ownership::ensure_convertible(run, target).await?;
        }
        _ if matches!(action, WriteAction::Save(_)) => {
            ownership::ensure_free(run, target, Tolerance::HiddenFiles).await?
        }
        _ => ownership::ensure_free(run, target, Tolerance::Nothing).await?,
    }
    Ok(None)
}

/// Gives a name to a table that is there.
async fn adopt(TableWrite { run, target, entry, .. }: &TableWrite) -> Result<()> {
    let Some(entry) = entry.as_ref().filter(|_| target.entry.is_none() && !run.is_dry()) else { return Ok(()) };
    run.catalog().put_table(entry, None, run.durability()).await
}

/// A write that the rules have accepted.
struct Write<'a> {
    request: &'a TableWrite,
    intent: Intent,
    options: WriteOptions,
    transaction: Transaction,
    decided: WritePlan,
    /// What the write changes besides its rows.
    plan: Plan,
}

impl<'a> Write<'a> {
    async fn plan(
        request: &'a TableWrite,
        intent: Intent,
        options: WriteOptions,
        mut transaction: Transaction,
    ) -> Result<Self> {
        let TableWrite { run, declared, .. } = request;
        let existing = transaction.snapshot().cloned();
        let current = existing.as_ref().map(Snapshot::definition);
        let defines = current.is_none() || intent == Intent::Redefine;
        let from_options = if defines { options.table_properties.clone() } else { Default::default() };
        let (metadata, rules) = (create::declared_metadata(run, declared, &from_options)?, run.rules(&transaction));
        let mut decided = match &request.data {
            Some(data) => {
                let asked = WriteRequest {
                    input: &data.schema,
                    matching: request.matching,
                    intent,
                    options: &options,
                    declared: &metadata,
                };
                plan_write(current, &asked, &rules).map_err(|error| about_table(error, &request.target.label))?
            }
            None => {
                let removal = if current.is_some() { Removal::Everything } else { Removal::Nothing };
                WritePlan {
                    table: create::define(run, current, metadata, &rules)?,
                    assigned: Default::default(),
                    removal,
                }
            }
        };
        if defines {
            alter::ensure_constraints_hold_types(&decided.table.metadata, rules.expressions)?;
        }
        let mut plan = Plan::new(&request.target.label, request.operation());
        let clustered = match &existing {
            Some(snapshot) => snapshot.clustering_columns().await?,
            None => None,
        };
        let is_reshaped =
            intent != Intent::Append && options.overwrite_schema == Some(true) && options.replace_where.is_none();
        let was_clustered = clustered.as_ref().is_some_and(|columns| !columns.is_empty());
        if defines && was_clustered && !declared.partition_by.is_empty() {
            return Err(Error::refused(
                "DELTA_CLUSTERING_REPLACE_TABLE_WITH_PARTITIONED_TABLE",
                "a clustered table cannot be replaced by a partitioned one",
            )
            .with_help("first run ALTER TABLE ... CLUSTER BY NONE"));
        }
        if defines || (is_reshaped && !declared.cluster_by.is_empty()) {
            if !declared.cluster_by.is_empty() {
                decided.table.protocol = decided.table.protocol.with([siltstone_rules::Feature::Clustering]);
                siltstone_rules::definition::ensure_features_allowed(current, &decided.table)?;
            }
            plan.changes.extend(create::set_clustering(&mut transaction, &decided.table, &declared.cluster_by).await?);
        } else {
            create::ensure_keeps_clustering(&decided.table.metadata, clustered.as_deref(), &declared.cluster_by)?;
        }
        if defines
            && decided.removal == Removal::Everything
            && let Some(snapshot) = &existing
        {
            crate::files::forget_loaded(snapshot, &mut transaction).await?;
        }
        Ok(Self { request, intent, plan: plan.changing(current, &decided.table), options, transaction, decided })
    }

    async fn finish(mut self) -> Result<Outcome> {
        let TableWrite { run, target, data, .. } = self.request;
        let table = self.decided.table.clone();
        let replaced = match (&self.options.replace_where, self.intent) {
            (Some(text), Intent::OverwriteData | Intent::Redefine) if data.is_some() => {
                Matching::for_overwrite(run, self.transaction.snapshot(), &table.metadata, text)?
            }
            _ => None,
        };
        let matching_data = match (&self.decided.removal, data) {
            (Removal::MatchingData(by), Some(data)) => Some(MatchingData::new(run, by, &table.metadata, data)?),
            _ => None,
        };
        let rows = data.as_ref().map(|data| self.new_rows(data, replaced.as_ref())).transpose()?;
        if run.is_dry() {
            return self.dry(rows.as_deref(), replaced.as_ref()).await;
        }
        if self.transaction.snapshot().is_none() {
            run.stake(self.transaction.log().storage()).await?;
        }
        let mut operation = self.operation();
        let (mut data, change) = (data.clone(), self.change());
        let removed = match (self.transaction.snapshot().cloned(), replaced, matching_data.zip(data.as_mut())) {
            (Some(snapshot), Some(matching), _) => {
                Some(rows::remove_matching(run, &snapshot, &table, &matching, change, &mut self.transaction).await?)
            }
            (Some(snapshot), _, Some((matching, data))) => {
                Some(matching.remove(run, &snapshot, &table, data, &mut self.transaction).await?)
            }
            _ => None,
        };
        operation = operation.with_metrics(removed.iter().flat_map(|removed| removed.metrics_of_overwrite()));
        let mut rows_removed = removed.as_ref().map_or(Some(0), |removed| {
            removed.metrics_of_overwrite().find(|(name, _)| *name == "numDeletedRows").map(|(_, rows)| rows)
        });
        // A commit that has change files must have them for all its changes.
        let has_feed = removed.is_some_and(|removed| removed.wrote_change_files());
        let (mut added, mut rows_added) = (Vec::new(), 0);
        if let (Some(data), Some(rows)) = (&data, rows) {
            let written = self.store(data, rows.clone(), has_feed).await?;
            self.transaction.extend(written.change_actions());
            (added, rows_added) = (written.data, written.inserted);
            rows.identities.record(&mut self.decided.table.metadata.schema);
            let count = |measure: fn(&Add) -> Option<u64>| added.iter().filter_map(measure).sum();
            operation = operation.with_metrics([
                ("numFiles", added.len() as u64),
                ("numOutputRows", written.inserted),
                ("numOutputBytes", count(|file| Some(file.size))),
            ]);
        }
        if let Some(removed) = self.removed_files(&added).await? {
            operation = operation.with_metrics([
                ("numRemovedFiles", removed.len() as u64),
                ("numRemovedBytes", removed.iter().map(|file| file.size).sum()),
            ]);
            self.transaction.extend(removed.iter().map(|file| file.remove(change)));
            if !self.options.data_change {
                rows_removed = Removes::all_of(removed.iter().map(AsRef::as_ref)).rows;
            }
        }
        if let Some(gone) = rows_removed.filter(|gone| !self.options.data_change && *gone != rows_added) {
            let message = format!(
                "a write with dataChange=false only rearranges rows, and this one replaces {gone} by {rows_added}"
            );
            return Err(Error::refused("DELTA_DATA_CHANGE_FALSE", message)
                .with_help("leave the option out, so that streams and the change data feed see the change"));
        }
        self.transaction.set_definition(self.decided.table);
        self.transaction.extend(added.into_iter().map(|file| Add { data_change: self.options.data_change, ..file }));
        if let Some(companion) = &self.request.companion {
            operation = companion.complete(run, &mut self.transaction, operation).await?;
        }
        if self.transaction.snapshot().is_some() {
            // The name comes first: if the commit then fails, it stands for the table as it was.
            adopt(self.request).await?;
        }
        match operation.name() {
            _ if self.transaction.snapshot().is_none() => {
                super::commit_first(run, &target.label, self.request.entry.as_ref(), self.transaction, operation).await
            }
            "WRITE" | "COPY INTO" => run.commit_if_needed(&target.label, self.transaction, operation).await,
            _ => run.commit(&target.label, self.transaction, operation).await,
        }
    }

    fn change(&self) -> DataChange {
        if self.options.data_change { DataChange::Rows } else { DataChange::LayoutOnly }
    }

    fn destination(&self, has_feed: bool) -> Result<Arc<Destination>> {
        let (run, folder) = (&self.request.run, self.transaction.log().storage());
        let (table, files) = (self.decided.table.clone(), FileOptions::new(run.settings(), &self.request.options)?);
        let target = Target { folder: folder.location().clone(), table, hidden: Vec::new(), has_feed, files };
        Destination::new(&run.site(), folder, target)
    }

    fn new_rows(&self, data: &Frame, replaced: Option<&Matching>) -> Result<Arc<NewRows>> {
        let (run, table) = (&self.request.run, &self.decided.table.metadata);
        // Refuses what no file could hold, also in a dry run.
        self.destination(false)?;
        let intake = Intake {
            input: data.schema.clone(),
            assigned: self.decided.assigned.clone(),
            within: replaced.filter(|_| run.settings().is_on(&REPLACE_WHERE_CHECK)).map(|it| it.text.clone()),
            context: *run.spark(),
        };
        let mut rows = NewRows::new(intake, table, &Identities::of(&table.schema))?;
        rows.companion = self.request.companion.clone();
        Ok(Arc::new(rows))
    }

    async fn store(&self, data: &Frame, rows: Arc<NewRows>, has_feed: bool) -> Result<Written> {
        let (run, destination, step) =
            (&self.request.run, self.destination(has_feed)?, Step::Add(rows, Change::Insert));
        let Some(load) = &self.request.companion else {
            return destination
                .store(run, vec![Group::Spread(Part { rows: data.plan.clone(), flow: Flow::Any, step })])
                .await;
        };
        run.note_local("loading files");
        let streams = match load.streams() {
            Some(streams) => streams,
            None => run.streams_to_write(&data.plan, Flow::Any).await?,
        };
        destination.store_streams(streams, &step).await
    }

    /// The files that go whole, other than by a predicate.
    async fn removed_files(&mut self, added: &[Add]) -> Result<Option<Vec<Arc<Add>>>> {
        let Some(snapshot) = self.transaction.snapshot().cloned() else { return Ok(None) };
        Ok(match self.decided.removal {
            Removal::Nothing | Removal::Matching(_) | Removal::MatchingData(_) => None,
            Removal::Everything => {
                self.transaction.read_whole_table();
                Some(snapshot.files().await?.to_vec())
            }
            Removal::WrittenPartitions => {
                let keys = PartitionKeys {
                    table: snapshot.metadata().clone(),
                    zone: self.request.run.settings().time_zone().to_owned(),
                };
                let written: HashSet<_> = keys.of(added.iter())?.into_iter().collect();
                let files = snapshot.files().await?;
                let removed = files
                    .iter()
                    .zip(keys.of(files.iter().map(AsRef::as_ref))?)
                    .filter(|(_, key)| written.contains(key));
                let removed: Vec<_> = removed.map(|(file, _)| file.clone()).collect();
                self.transaction.read_files(removed.iter().map(AsRef::as_ref));
                self.transaction
                    .read_where(move |others| Ok(keys.of(others.iter())?.iter().any(|key| written.contains(key))));
                Some(removed)
            }
        })
    }

    fn operation(&self) -> Operation {
        let (request, options, table) = (self.request, &self.options, &self.decided.table.metadata);
        let operation = Operation::new(self.name()).with_user_metadata(options.user_metadata.as_deref());
        if !matches!(operation.name(), "WRITE" | "COPY INTO") {
            let cluster_by: Vec<_> = request.declared.cluster_by.iter().map(ToString::to_string).collect();
            let operation = operation.with_table(table, request.target.ownership == Ownership::Managed, &cluster_by);
            return if self.intent == Intent::OverwriteData {
                operation.with("isV1SaveAsTableOverwrite", true)
            } else {
                operation
            };
        }
        let mode = match (&request.action, self.intent) {
            (WriteAction::Save(mode), _) => format!("{mode:?}"),
            (_, Intent::Append) => "Append".to_owned(),
            _ => "Overwrite".to_owned(),
        };
        let flags = [
            ("isDynamicPartitionOverwrite", self.decided.removal == Removal::WrittenPartitions),
            ("canOverwriteSchema", options.overwrite_schema == Some(true)),
            ("canMergeSchema", options.merge_schema),
        ];
        let operation = operation.with("mode", mode).with("partitionBy", request.declared.partition_by.clone());
        let operation =
            options.replace_where.iter().fold(operation, |operation, text| operation.with("predicate", text.as_str()));
        let operation = match &self.decided.removal {
            Removal::MatchingData(ReplaceBy::Columns(names)) => operation.with("replaceUsingCols", names.join(", ")),
            Removal::MatchingData(ReplaceBy::Condition { text, .. }) => operation.with("replaceOnCond", text.as_str()),
            _ => operation,
        };
        flags.into_iter().filter(|(_, is_on)| *is_on).fold(operation, |operation, (name, _)| operation.with(name, true))
    }

    fn name(&self) -> &'static str {
        let replaces_some = self.options.replace_where.is_some() || self.options.replace_by.is_some();
        // Spark calls a partial overwrite a write, also through these calls.
        let may_create = matches!(self.request.action, WriteAction::ReplaceData | WriteAction::CreateOrReplace);
        if replaces_some && may_create && self.request.data.is_some() { "WRITE" } else { self.request.operation() }
    }

    async fn dry(self, rows: Option<&NewRows>, replaced: Option<&Matching>) -> Result<Outcome> {
        let mut plan = Plan { operation: self.name().to_owned(), ..self.plan };
        if let (Some(data), Some(rows)) = (&self.request.data, rows) {
            plan = plan.computing(data.may_fail());
            plan.columns = self.decided.column_fates(&data.schema);
            let casts = plan.columns.iter().any(|fate| matches!(fate, siltstone_rules::write::ColumnFate::Cast { .. }));
            plan = plan.with_unchecked(casts.then(|| "whether each value fits the type that it is cast to".to_owned()));
            plan = plan.with_unchecked(rows.checks());
        }
        let Some(snapshot) = self.transaction.snapshot() else { return Ok(plan.into()) };
        let all = || async { Ok::<_, Error>(snapshot.files().await?.iter().map(AsRef::as_ref)) };
        Ok(match (&self.decided.removal, replaced) {
            (_, Some(matching)) => {
                plan.removing(matching.would_remove(&self.request.run, snapshot, &self.decided.table).await?)
            }
            (Removal::Everything, _) => plan.removing(Removes::all_of(all().await?)),
            (Removal::WrittenPartitions | Removal::MatchingData(_), _) => plan.removing(Removes::at_most(all().await?)),
            _ => plan,
        }
        .into())
    }
}

/// The rules do not know the table's name.
fn about_table(error: Error, label: &str) -> Error {
    if error.class() == "DELTA_METADATA_MISMATCH" { error.context(format!("table {label}")) } else { error }
}
