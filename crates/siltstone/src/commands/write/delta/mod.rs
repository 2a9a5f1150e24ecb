//! Plans a write to a Delta table.

mod apply;
mod history;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use siltstone_log::{Snapshot, Transaction, Upkeep};
use siltstone_rules::settings::REPLACE_WHERE_CHECK;
use siltstone_rules::write::{
    ColumnFate, Removal, SaveMode, WriteAction, WriteOptions, WritePlan, WriteRequest, plan_write,
};
use siltstone_rules::{Class, Error, Result, alter};
use siltstone_spark::Frame;

use super::declaration;
use crate::catalog::{DELTA, Ownership, TableEntry};
use crate::change::Change;
use crate::commands::load::forget_loaded;
use crate::commands::rows::{MatchingData, RowCondition};
use crate::commit::CommitContext;
use crate::environment::Environment;
use crate::ownership::{self, Tolerance};
use crate::plan::{Plan, Removes};
use crate::resolve::{ResolvedWrite, Resolver};
use crate::scan::missing_table;
use crate::write::{Destination, FileOptions, Identities, Intake, NewRows, WriteSpec, WriteTracker};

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
    if !options.data_change {
        log.ensure_allows(Upkeep::DataReorganization, "a write with dataChange=false").await?;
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
        transaction.log().ensure_catalog_takes(current.map(|table| &table.metadata), &decided.table.metadata)?;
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
            plan = plan.loading(write.request.load.as_ref().map(|load| load.file_names()));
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
}

/// The rules do not know the table's name.
fn about_table(error: Error, label: &str) -> Error {
    if error.condition() == Class::DELTA_METADATA_MISMATCH { error.context(format!("table {label}")) } else { error }
}
