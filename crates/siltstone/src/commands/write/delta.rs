//! A write to a Delta table, from its intent to its commit.

use std::collections::HashSet;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use siltstone_log::actions::{Add, DataChange};
use siltstone_log::{Operation, Snapshot, Transaction};
use siltstone_rules::settings::REPLACE_WHERE_CHECK;
use siltstone_rules::write::{
    ColumnFate, Removal, ReplaceBy, SaveMode, WriteAction, WriteOptions, WritePlan, WriteRequest, plan_write,
};
use siltstone_rules::{Class, Error, Result, alter};
use siltstone_spark::Frame;

use super::declaration;
use crate::catalog::{DELTA, Ownership, TableEntry};
use crate::change::Change;
use crate::commands::load::forget_loaded;
use crate::commands::rows::{self, MatchingData, RowCondition};
use crate::commit::CommitContext;
use crate::environment::Environment;
use crate::executor::{Executor, Flow};
use crate::outcome::Outcome;
use crate::ownership::{self, Tolerance};
use crate::plan::{Plan, Removes};
use crate::resolve::{Epoch, ResolvedWrite, Resolver};
use crate::scan::missing_table;
use crate::table::{PartitionKeys, WriteGroup, WritePart};
use crate::write::{
    ChangeType, Destination, FileOptions, Identities, Intake, NewRows, Step, WriteSpec, WriteTracker, Written,
};

pub(super) async fn plan(resolver: &Resolver, request: ResolvedWrite) -> Result<Change> {
    let (ResolvedWrite { target, action, .. }, env) = (&request, &resolver.env);
    let mut options = WriteOptions::parse(&request.options, &env.settings, &env.warnings)?.for_action(action);
    options.marked_v1_overwrite &= request.data.is_some();
    let log = resolver.log(target).await?;
    let existing = resolver.latest(&log).await?;
    match (action, &existing) {
        (WriteAction::Save(SaveMode::ErrorIfExists), Some(_)) => {
            return Err(Error::new(Class::DELTA_PATH_EXISTS, format!("there already is a table at {}", target.label))
                .with_help("choose the mode append or overwrite"));
        }
        (WriteAction::Save(SaveMode::Ignore), Some(_)) => {
            return Ok(request.nothing("the table exists, and the mode is ignore"));
        }
        (WriteAction::Append | WriteAction::Overwrite(_), None) => {
            return Err(missing_table(&target.label, &log, target.entry.is_some()));
        }
        _ => {}
    }
    if action.only_adds() && (options.replace_where.is_some() || options.replace_by.is_some()) {
        let message = "an append replaces no rows, whatever replaceWhere, replaceUsing or replaceOn says";
        // Spark's own calls accept this, and a load is none of them.
        if request.load.is_some() {
            return Err(Error::new(Class::DELTA_ILLEGAL_USAGE, message).with_help("leave the option out, or overwrite"));
        }
        env.warnings.warn(format!("{}: {message}; the mode overwrite does", target.label));
    }
    if let Some(naming) = claim_folder(resolver, &request, existing.as_ref(), &options).await? {
        return Ok(naming);
    }
    if options.defines_anew(action) && existing.is_some() && options.overwrite_schema == Some(false) {
        return Err(Error::new(
            Class::DELTA_ILLEGAL_USAGE,
            "replacing a table replaces its schema, and overwriteSchema is false",
        )
        .with_help("leave the option out"));
    }
    let mut transaction = resolver.begin(&log).await?;
    if let Some(once) = &options.idempotence
        && !env.claim(&mut transaction, once).await?
    {
        return Ok(request.nothing(&format!("the table already has version {} of {}", once.version, once.app_id)));
    }
    let (plan, write) = DeltaWrite::plan(env, request, options, transaction).await?;
    let removes = write.would_remove();
    Ok(Change::new(plan, move |executor, commits| async move { write.apply(&executor, &commits).await })
        .removing(removes))
}

/// A new table must not take over files by accident. Gives the change if all it takes is to name a table.
async fn claim_folder(
    resolver: &Resolver,
    request: &ResolvedWrite,
    existing: Option<&Snapshot>,
    options: &WriteOptions,
) -> Result<Option<Change>> {
    let ResolvedWrite { target, action, declared, data, entry, .. } = request;
    let is_new_name = entry.is_some() && target.entry.is_none();
    match existing {
        Some(table) if is_new_name && target.ownership == Ownership::External && data.is_none() => {
            let declared_table = declaration::declared_metadata(&resolver.env, declared, &options.table_properties)?;
            declaration::ensure_describes(table, &declared_table, &declared.cluster_by).await?;
            let reason = format!("the catalog gives this name to the table at {}", target.location);
            let (plan, entry) = (Plan::new(&target.label, request.operation()).without_commit(&reason), entry.clone());
            return Ok(Some(Change::without_version(plan, move |commits| async move {
                adopt(&commits, entry.as_ref()).await
            })));
        }
        Some(_) if *action != WriteAction::Create && !(is_new_name && target.ownership == Ownership::Managed) => {}
        // The files of the Parquet table that it replaces are this name's own.
        None if target.entry.as_ref().is_some_and(|old| old.format != DELTA) => {
            ownership::ensure_convertible(resolver, target).await?;
        }
        _ if matches!(action, WriteAction::Save(_)) => {
            ownership::ensure_free(resolver, target, Tolerance::HiddenFiles).await?
        }
        _ => ownership::ensure_free(resolver, target, Tolerance::Nothing).await?,
    }
    Ok(None)
}

/// Gives a name to a table that is there.
async fn adopt(commits: &CommitContext, entry: Option<&TableEntry>) -> Result<()> {
    if let Some(entry) = entry { commits.put_entry(entry).await } else { Ok(()) }
}

/// A write that the rules have accepted.
struct DeltaWrite {
    env: Environment,
    request: ResolvedWrite,
    options: WriteOptions,
    transaction: Transaction,
    decided: WritePlan,
    /// The rows that go by `replaceWhere`, or by `replaceOn` and `replaceUsing`.
    replaced: Option<RowCondition>,
    matching_data: Option<MatchingData>,
    rows: Option<Arc<NewRows>>,
}

impl DeltaWrite {
    async fn plan(
        env: &Environment,
        request: ResolvedWrite,
        options: WriteOptions,
        mut transaction: Transaction,
    ) -> Result<(Plan, Self)> {
        let ResolvedWrite { action, declared, data, .. } = &request;
        let existing = transaction.snapshot().cloned();
        let current = existing.as_ref().map(Snapshot::definition);
        let defines = current.is_none() || options.defines_anew(action);
        let from_options = if defines { options.table_properties.clone() } else { Default::default() };
        let (metadata, rules) =
            (declaration::declared_metadata(env, declared, &from_options)?, env.rules(&transaction));
        let mut decided = match data {
            Some(data) => {
                let asked = WriteRequest {
                    input: &data.schema,
                    matching: request.matching,
                    action,
                    options: &options,
                    declared: &metadata,
                };
                plan_write(current, &asked, &rules).map_err(|error| about_table(error, &request.target.label))?
            }
            None => {
                let removal = if current.is_some() { Removal::Everything } else { Removal::Nothing };
                WritePlan {
                    table: declaration::define(env, current, metadata, &rules)?,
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
            !action.only_adds() && options.overwrite_schema == Some(true) && options.replace_where.is_none();
        let was_clustered = clustered.as_ref().is_some_and(|columns| !columns.is_empty());
        if defines && was_clustered && !declared.partition_by.is_empty() {
            return Err(Error::new(
                Class::DELTA_CLUSTERING_REPLACE_TABLE_WITH_PARTITIONED_TABLE,
                "a clustered table cannot be replaced by a partitioned one",
            )
            .with_help("first run ALTER TABLE ... CLUSTER BY NONE"));
        }
        if defines || (is_reshaped && !declared.cluster_by.is_empty()) {
            if !declared.cluster_by.is_empty() {
                decided.table.protocol = decided.table.protocol.with([siltstone_rules::Feature::Clustering]);
                siltstone_rules::definition::ensure_features_allowed(current, &decided.table)?;
            }
            plan.changes
                .extend(declaration::set_clustering(&mut transaction, &decided.table, &declared.cluster_by).await?);
        } else {
            declaration::ensure_keeps_clustering(&decided.table.metadata, clustered.as_deref(), &declared.cluster_by)?;
        }
        if defines
            && decided.removal == Removal::Everything
            && let Some(snapshot) = &existing
        {
            forget_loaded(snapshot, &mut transaction).await?;
        }
        let (mut plan, table) = (plan.changing(current, &decided.table), &decided.table.metadata);
        let replaced = match options.replace_where.as_ref().filter(|_| !action.only_adds() && data.is_some()) {
            Some(text) => RowCondition::for_overwrite(env, existing.as_ref(), table, text)?,
            None => None,
        };
        let matching_data = match (&decided.removal, data) {
            (Removal::MatchingData(by), Some(data)) => Some(MatchingData::new(env, by, table, data)?),
            _ => None,
        };
        let mut write =
            Self { env: env.clone(), request, options, transaction, decided, replaced, matching_data, rows: None };
        write.name().clone_into(&mut plan.operation);
        if let Some(data) = &write.request.data {
            let rows = write.new_rows(data)?;
            plan.columns = write.decided.column_fates(&data.schema);
            let casts = plan.columns.iter().any(|fate| matches!(fate, ColumnFate::Cast { .. }));
            let casts = casts.then(|| "whether each value fits the type that it is cast to".to_owned());
            plan = plan.computing(data.may_fail()).with_unchecked(casts).with_unchecked(rows.checks());
            write.rows = Some(rows);
        }
        Ok((plan, write))
    }

    /// What a dry run can tell from the log alone.
    fn would_remove(&self) -> BoxFuture<'static, Result<Removes>> {
        let snapshot = self.transaction.snapshot().filter(|_| self.decided.removal != Removal::Nothing).cloned();
        let Some(snapshot) = snapshot else { return async { Ok(Removes::all_of([])) }.boxed() };
        if let Some(matching) = &self.replaced {
            return matching.would_remove(&self.env, &snapshot, &self.decided.table.metadata).boxed();
        }
        let exact = self.decided.removal == Removal::Everything;
        async move { Ok(Removes { exact, ..Removes::all_of(snapshot.files().await?.iter().map(AsRef::as_ref)) }) }
            .boxed()
    }

    async fn apply(mut self, executor: &Executor, commits: &CommitContext) -> Result<Outcome> {
        let (table, replaced, matching_data) =
            (self.decided.table.clone(), self.replaced.take(), self.matching_data.take());
        if self.transaction.snapshot().is_none() {
            commits.mark_folder(self.transaction.log().storage()).await?;
        }
        let mut operation = self.operation();
        let (mut data, change) = (self.request.data.clone(), self.change());
        let removed = match (self.transaction.snapshot().cloned(), replaced, matching_data.zip(data.as_mut())) {
            (Some(snapshot), Some(matching), _) => Some(
                rows::remove_matching(executor, &snapshot, &table, &matching, change, &mut self.transaction).await?,
            ),
            (Some(snapshot), _, Some((matching, data))) => {
                Some(matching.remove(executor, &snapshot, &table, data, &mut self.transaction).await?)
            }
            _ => None,
        };
        operation = operation.with_metrics(removed.iter().flat_map(|removed| removed.metrics_of_overwrite()));
        let mut rows_removed = Some(removed.map_or(0, |removed| removed.removed_rows));
        // A commit that has change files must have them for all its changes.
        let has_feed = removed.is_some_and(|removed| removed.wrote_change_files());
        let (mut added, mut rows_added) = (Vec::new(), 0);
        if let (Some(data), Some(rows)) = (&data, self.rows.take()) {
            let written = self.store(executor, data, rows.clone(), has_feed).await?;
            self.transaction.extend(written.change_actions());
            (added, rows_added) = (written.data, written.inserted);
            rows.identities.record(&mut self.decided.table.metadata.schema);
            let count = |measure: fn(&Add) -> Option<u64>| added.iter().filter_map(measure).sum();
            operation = operation.with_metrics([
                (if self.request.epoch.is_some() { "numAddedFiles" } else { "numFiles" }, added.len() as u64),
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
            return Err(Error::new(Class::DELTA_DATA_CHANGE_FALSE, message)
                .with_help("leave the option out, so that streams and the change data feed see the change"));
        }
        self.transaction.set_definition(self.decided.table);
        self.transaction.extend(added.into_iter().map(|file| Add { data_change: self.options.data_change, ..file }));
        if let Some(load) = &self.request.load {
            operation = load.complete(&mut self.transaction, operation).await?;
        }
        let ResolvedWrite { target, entry, .. } = &self.request;
        if self.transaction.snapshot().is_some() && target.entry.is_none() {
            // The name comes first: if the commit then fails, it stands for the table as it was.
            adopt(commits, entry.as_ref()).await?;
        }
        match operation.name() {
            _ if self.transaction.snapshot().is_none() => {
                commits.commit_first(&target.label, entry.as_ref(), self.transaction, operation).await
            }
            "WRITE" | "COPY INTO" => commits.commit_if_needed(&target.label, self.transaction, operation).await,
            _ => commits.commit(&target.label, self.transaction, operation).await,
        }
    }

    fn change(&self) -> DataChange {
        if self.options.data_change { DataChange::Rows } else { DataChange::LayoutOnly }
    }

    fn destination(&self, tracker: &WriteTracker, has_feed: bool) -> Result<Arc<Destination>> {
        let folder = self.transaction.log().storage();
        let (table, files) = (self.decided.table.clone(), FileOptions::new(&self.env.settings, &self.request.options)?);
        let target = WriteSpec { folder: folder.location().clone(), table, hidden: Vec::new(), has_feed, files };
        Destination::new(tracker, folder, target)
    }

    fn new_rows(&self, data: &Frame) -> Result<Arc<NewRows>> {
        let (env, table) = (&self.env, &self.decided.table.metadata);
        // Refuses what no file could hold.
        self.destination(&WriteTracker::default(), false)?;
        let intake = Intake {
            input: data.schema.clone(),
            assigned: self.decided.assigned.clone(),
            within: self
                .replaced
                .as_ref()
                .filter(|_| env.settings.is_on(&REPLACE_WHERE_CHECK))
                .map(|it| it.text.clone()),
            context: env.spark,
        };
        let mut rows = NewRows::new(intake, table, &Identities::of(&table.schema))?;
        rows.load = self.request.load.clone();
        Ok(Arc::new(rows))
    }

    async fn store(&self, executor: &Executor, data: &Frame, rows: Arc<NewRows>, has_feed: bool) -> Result<Written> {
        let (destination, step) = (self.destination(&executor.tracker, has_feed)?, Step::Add(rows, ChangeType::Insert));
        let Some(load) = &self.request.load else {
            return destination
                .store(executor, vec![WriteGroup::Spread(WritePart { rows: data.plan.clone(), flow: Flow::Any, step })])
                .await;
        };
        executor.note_local("loading files");
        let streams = match load.streams() {
            Some(streams) => streams,
            None => executor.streams_to_write(&data.plan, Flow::Any).await?,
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
                    zone: self.env.settings.time_zone().to_owned(),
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
        let (request, options, table) = (&self.request, &self.options, &self.decided.table.metadata);
        let operation = Operation::new(self.name()).with_user_metadata(options.user_metadata.as_deref());
        if let Some(Epoch { query_id, batch_id, mode }) = &request.epoch {
            let operation = operation.with("outputMode", mode.to_string()).with("queryId", query_id.as_str());
            return operation.with("epochId", *batch_id).with_metric("numRemovedFiles", 0);
        }
        if !matches!(operation.name(), "WRITE" | "COPY INTO") {
            let cluster_by: Vec<_> = request.declared.cluster_by.iter().map(ToString::to_string).collect();
            let operation = operation.with_table(table, request.target.ownership == Ownership::Managed, &cluster_by);
            let is_v1_overwrite = !options.defines_anew(&request.action);
            return if is_v1_overwrite { operation.with("isV1SaveAsTableOverwrite", true) } else { operation };
        }
        let mode = match &request.action {
            WriteAction::Save(mode) => format!("{mode:?}"),
            WriteAction::Append => "Append".to_owned(),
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
}

/// The rules do not know the table's name.
fn about_table(error: Error, label: &str) -> Error {
    if error.condition() == Class::DELTA_METADATA_MISMATCH { error.context(format!("table {label}")) } else { error }
}
