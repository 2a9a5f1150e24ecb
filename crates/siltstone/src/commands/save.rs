//! What all writes share above the table format: finding the table, and keeping the catalog in step.

use std::sync::Arc;

use siltstone_log::Location;
use siltstone_rules::names::fold;
use siltstone_rules::write::{Matching, SaveMode, V1_OVERWRITE_MARKER, WriteOptions, chooses_rows};
use siltstone_rules::{Error, ErrorKind, Options, Result, StructType, secrets};
use siltstone_spark::Frame;
use siltstone_sql::{CreateMode, TableRef};

use crate::catalog::{Description, Ownership, TableEntry, TableId};
use crate::delta::{Companion, DELTA};
use crate::files::{PARQUET, discover_columns};
use crate::format::{Declaration, Overwritten, TableWrite, WriteAction};
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::resolve::Target;
use crate::run::Run;

const OVERWRITE_MODE: &str = "partitionOverwriteMode";

/// A write, before its final call says what it means.
pub(crate) struct Save {
    pub run: Run,
    pub table: TableRef,
    pub format: Option<String>,
    pub data: Option<Frame>,
    pub declared: Declaration,
    pub options: Options,
    pub companion: Option<Arc<dyn Companion>>,
}

/// A call that creates the table if it is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Defining {
    By(CreateMode),
    OrAppend,
    OrReplaceData,
}

impl Defining {
    /// What `saveAsTable` means by a mode.
    pub fn of(mode: SaveMode) -> Self {
        match mode {
            SaveMode::ErrorIfExists => Self::By(CreateMode::Create),
            SaveMode::Ignore => Self::By(CreateMode::CreateIfNotExists),
            SaveMode::Append => Self::OrAppend,
            SaveMode::Overwrite => Self::OrReplaceData,
        }
    }
}

/// A table that may not exist yet, and the name that the catalog is to give it.
pub(crate) struct Destination {
    pub target: Target,
    pub exists: bool,
    id: Option<TableId>,
}

impl Destination {
    pub async fn find(run: &Run, table: &TableRef, format: Option<&str>, location: Option<&str>) -> Result<Self> {
        let name = match table {
            TableRef::Name(name) => name,
            TableRef::Path { format: prefix, path } => {
                let target = Target::at_path(prefix, path)?;
                if prefix != DELTA || format.is_some_and(|format| fold(format) != DELTA) {
                    return Err(Error::unsupported("only a Delta table can be defined by its path")
                        .with_help("give the table a name and a LOCATION"));
                }
                if location.map(Location::parse).transpose()?.is_some_and(|other| other != target.location) {
                    return Err(Error::refused(
                        "DELTA_AMBIGUOUS_PATHS_IN_CREATE_TABLE",
                        "the table's path and its LOCATION differ",
                    )
                    .with_help("leave LOCATION out"));
                }
                return Ok(Self { exists: run.latest(&run.log(&target.location)?).await?.is_some(), target, id: None });
            }
        };
        let (id, location) = (run.table_id(name)?, location.map(Location::parse).transpose()?);
        if let Some(entry) = run.look_up(&id).await? {
            return Ok(Self { target: Target::of(entry), exists: true, id: Some(id) });
        }
        run.database(&id.database).await?;
        let ownership = if location.is_some() { Ownership::External } else { Ownership::Managed };
        let location = match location {
            Some(location) => location,
            None => run.catalog().home(&id).await?,
        };
        let format = format.map_or_else(|| run.default_format(), fold);
        Ok(Self {
            target: Target { label: id.to_string(), format, location, ownership, entry: None },
            exists: false,
            id: Some(id),
        })
    }

    /// An existing table stays where it is and what it is.
    pub fn ensure_matches(&self, format: Option<&str>, location: Option<&str>) -> Result<()> {
        let Target { label, format: own, location: folder, .. } = &self.target;
        if let Some(other) = format.filter(|format| fold(format) != *own) {
            let class = if own == DELTA { "DELTA_INCONSISTENT_FORMAT" } else { "DELTA_MISSING_DELTA_TABLE" };
            return Err(Error::refused(
                class,
                format!("the table {label} is stored as {own}, and the write asks for {other}"),
            )
            .with_help("leave the format out, or drop the table first"));
        }
        match location.map(Location::parse).transpose()?.filter(|other| other != folder) {
            Some(other) => Err(Error::refused(
                "DELTA_TABLE_LOCATION_MISMATCH",
                format!("the table {label} is at {folder}, and the write asks for {other}"),
            )
            .with_help("leave the location out, or drop the table first")),
            None => Ok(()),
        }
    }

    /// What the catalog is to say of the table, if it has a name.
    pub fn entry(&self, described: Description) -> Option<TableEntry> {
        let Target { format, location, ownership, entry, .. } = self.target.clone();
        let revision = entry.and_then(|entry| entry.revision);
        Some(TableEntry { id: self.id.clone()?, revision, format, location, ownership, described })
    }

    /// Jobs that open managed tables by their paths must learn of one that lies elsewhere.
    pub fn tell_unusual_folder(&self, run: &Run) {
        let Target { label, location, ownership, .. } = &self.target;
        let is_unusual = self.id.as_ref().is_some_and(|id| id.name != location.name());
        if is_unusual && !self.exists && *ownership == Ownership::Managed {
            run.warnings().warn(format!(
                "{label} lies at {location}, because an earlier table of that name has its usual folder"
            ));
        }
    }
}

pub(crate) fn already_exists(label: &str) -> Error {
    Error::refused("TABLE_OR_VIEW_ALREADY_EXISTS", format!("the table {label} already exists"))
        .with_help("append to it or overwrite it, replace it with CREATE OR REPLACE, or add IF NOT EXISTS")
}

impl Save {
    pub fn new(run: Run, table: TableRef, data: Option<Frame>) -> Self {
        Self {
            run,
            table,
            format: None,
            data,
            declared: Declaration::default(),
            options: Options::default(),
            companion: None,
        }
    }

    pub async fn into_path(self, path: &str, mode: SaveMode) -> Result<Outcome> {
        let target = Target::at_path(&self.format.clone().unwrap_or_else(|| self.run.default_format()), path)?;
        self.write(target, None, WriteAction::Save(mode), Matching::Exact).await
    }

    pub async fn into_existing(self, action: WriteAction, matching: Matching) -> Result<Outcome> {
        let target = self.run.described_target(&self.table).await?;
        self.write(target, None, action, matching).await
    }

    /// INSERT OVERWRITE, and an overwriting `insertInto`. `partition` is the predicate of a PARTITION clause.
    pub async fn overwrite(self, partition: Option<String>, matching: Matching) -> Result<Outcome> {
        let target = self.run.described_target(&self.table).await?;
        let rows = match self.options.get("replaceWhere") {
            Some(predicate) => Overwritten::Matching(predicate.to_owned()),
            None if self.is_dynamic_for(&target)? => Overwritten::WrittenPartitions,
            None => partition.map_or(Overwritten::Everything, Overwritten::Matching),
        };
        self.write(target, None, WriteAction::Overwrite(rows), matching).await
    }

    /// By the write's option, else by the table's, else by the session.
    fn is_dynamic_for(&self, target: &Target) -> Result<bool> {
        let stored =
            target.entry.iter().flat_map(|entry| &entry.described.options).map(|(key, value)| (&**key, &**value));
        is_dynamic(&self.run, &stored.chain(self.options.iter()).collect())
    }

    /// Whether an overwriting `saveAsTable` keeps partitions of this Parquet table. Otherwise it defines the table anew.
    async fn keeps_partitions(&self, target: &mut Target, to_delta: bool) -> Result<bool> {
        let mut keeps = self.is_dynamic_for(target)?;
        if keeps {
            discover_columns(&self.run, target.entry.as_mut()).await?;
            keeps = target.entry.as_ref().is_some_and(|entry| !entry.described.partition_columns.is_empty());
        }
        let names_rows =
            self.options.iter().any(|(key, _)| chooses_rows(key) && !key.eq_ignore_ascii_case(OVERWRITE_MODE));
        if (to_delta && (keeps || names_rows)) || (keeps && self.options.flag("overwriteSchema")? == Some(true)) {
            let message = format!(
                "the write replaces only some rows of the Parquet table {}, but defines it anew, which loses all",
                target.label
            );
            return Err(Error::refused("DELTA_ILLEGAL_USAGE", message)
                .with_help("run CONVERT TO DELTA first, or overwrite all rows, with partitionOverwriteMode=static"));
        }
        Ok(keeps)
    }

    /// A definition must not seem to choose the rows that go.
    fn ensure_chooses_no_rows(&self, defining: Defining, exists: bool) -> Result<()> {
        if let Some(key) = self.declared.properties.keys().find(|key| chooses_rows(key)) {
            return Err(Error::refused(
                "SILTSTONE_MISPLACED_OPTION",
                format!("{key} does nothing as a table's property"),
            )
            .with_help("give it as an option of the write"));
        }
        let replaces = matches!(defining, Defining::By(CreateMode::Replace | CreateMode::CreateOrReplace))
            && self.options.flag(V1_OVERWRITE_MARKER)? != Some(true);
        if replaces && exists && self.options.get(OVERWRITE_MODE).is_some() && is_dynamic(&self.run, &self.options)? {
            return Err(Error::refused(
                "DELTA_ILLEGAL_USAGE",
                "replacing a table removes all its partitions, and partitionOverwriteMode is dynamic",
            )
            .with_help("use INSERT OVERWRITE or overwritePartitions, or leave the option out"));
        }
        Ok(())
    }

    pub async fn define(mut self, defining: Defining) -> Result<Outcome> {
        let (run, location) = (self.run.clone(), self.take_location()?);
        secrets::ensure_none_is_stored(&self.declared.properties)?;
        let mut place = Destination::find(&run, &self.table, self.format.as_deref(), location.as_deref()).await?;
        let wants_delta = self.format.as_deref().is_some_and(|format| fold(format) == DELTA);
        self.ensure_chooses_no_rows(defining, place.exists)?;
        if defining == Defining::OrAppend {
            discover_columns(&run, place.target.entry.as_mut()).await?;
        }
        if defining == Defining::OrReplaceData && place.target.format == PARQUET {
            if place.exists && self.keeps_partitions(&mut place.target, wants_delta).await? {
                place.ensure_matches(self.format.as_deref(), location.as_deref())?;
                let action = WriteAction::Overwrite(Overwritten::WrittenPartitions);
                return self.write(place.target, None, action, Matching::CastByName).await;
            }
            // As in Spark, an overwrite that asks for Delta makes a managed Parquet table a Delta table.
            if wants_delta && place.target.ownership == Ownership::Managed {
                DELTA.clone_into(&mut place.target.format);
            }
        }
        let target = place.target.clone();
        let tells_apart = run
            .session()
            .format(&target.format)?
            .v1_overwrite()
            .is_some_and(|format| format.tells_v1_overwrite_apart());
        let action = match (defining, place.exists) {
            (Defining::By(CreateMode::Create), true) => return Err(already_exists(&target.label)),
            (Defining::By(CreateMode::CreateIfNotExists), true) => {
                return Ok(Outcome::skipped(&run, &target.label, "CREATE TABLE", "the table exists"));
            }
            (Defining::By(CreateMode::Replace), false) => return Err(self.missing().await),
            (Defining::By(CreateMode::Replace), true) => WriteAction::Replace,
            (Defining::OrAppend, true) => WriteAction::Append,
            (Defining::OrReplaceData, _) if tells_apart => WriteAction::ReplaceData,
            (Defining::OrReplaceData | Defining::By(CreateMode::CreateOrReplace), _) => WriteAction::CreateOrReplace,
            (Defining::By(_) | Defining::OrAppend, false) => WriteAction::Create,
        };
        if place.exists {
            place.ensure_matches(self.format.as_deref(), location.as_deref())?;
        }
        if action == WriteAction::ReplaceData {
            self.options.set(V1_OVERWRITE_MARKER, "true");
        }
        let replaces = matches!(defining, Defining::By(CreateMode::Replace | CreateMode::CreateOrReplace));
        if replaces && target.format == PARQUET && (self.data.is_none() || target.ownership == Ownership::External) {
            let message = format!("replacing {} would delete its Parquet files, which have no history", target.label);
            return Err(Error::refused("UNSUPPORTED_FEATURE.TABLE_OPERATION", message).with_help(
                "use DROP TABLE and CREATE TABLE to define it anew, and INSERT OVERWRITE to replace its rows",
            ));
        }
        let described = match &target.entry {
            _ if target.format == DELTA => Description::default(),
            Some(old) if action == WriteAction::Append => old.described.clone(),
            _ => self.description(),
        };
        // A Delta table whose log has gone is created anew, under its entry.
        let mut entry = place.entry(described).filter(|new| {
            new.format == DELTA || target.entry.as_ref().is_none_or(|old| old.described != new.described)
        });
        if self.data.is_none() {
            discover_columns(&run, entry.as_mut()).await?;
        }
        let matching = if action == WriteAction::Append { Matching::CastByName } else { Matching::Exact };
        let outcome = self.write(target, entry, action, matching).await;
        let outcome = if matching == Matching::Exact { outcome.map_err(as_spark_error)? } else { outcome? };
        place.tell_unusual_folder(&run);
        Ok(outcome)
    }

    /// The option `path`, or the property by which the V2 writer gives a location. Spark's other reserved properties are
    /// no table's either.
    fn take_location(&mut self) -> Result<Option<String>> {
        let properties = &mut self.declared.properties;
        self.format = self.format.take().or(properties.remove("provider"));
        self.declared.comment = self.declared.comment.take().or_else(|| properties.get("comment").cloned());
        properties.retain(|key, _| !["provider", "owner", "external", "is_managed_location"].contains(&key.as_str()));
        let mut given = [self.options.remove("path"), properties.remove("location"), properties.remove("path")]
            .into_iter()
            .flatten();
        let Some(location) = given.next() else { return Ok(None) };
        for other in given {
            if Location::parse(&other)? != Location::parse(&location)? {
                return Err(Error::refused(
                    "DELTA_AMBIGUOUS_PATHS_IN_CREATE_TABLE",
                    "the table is given two locations",
                )
                .with_help("give either the option path or the property location"));
            }
        }
        Ok(Some(location))
    }

    async fn missing(&self) -> Error {
        match &self.table {
            TableRef::Name(name) => self.run.no_such_table(name).await,
            path => {
                Error::refused("DELTA_CANNOT_REPLACE_MISSING_TABLE", format!("there is no table at {path} to replace"))
                    .with_help("use CREATE OR REPLACE")
            }
        }
    }

    /// What the catalog keeps of a table whose files do not say.
    fn description(&self) -> Description {
        let Declaration { schema, partition_by, properties, comment, .. } = &self.declared;
        let columns = self.data.as_ref().map_or(schema, |data| &data.schema).as_nullable();
        let partitions: StructType = partition_by.iter().filter_map(|name| columns.field(name)).cloned().collect();
        let others = columns.fields.iter().filter(|column| partitions.field(&column.name).is_none());
        let is_kept = |(key, value): &(&str, &str)| {
            let is_for_later = ["compression", OVERWRITE_MODE].iter().any(|kept| kept.eq_ignore_ascii_case(key));
            (self.data.is_none() || is_for_later) && !secrets::is_secret(key, value)
        };
        Description {
            schema: others.chain(&partitions.fields).cloned().collect(),
            partition_columns: partitions.names().map(str::to_owned).collect(),
            comment: comment.clone(),
            properties: properties.clone(),
            options: self
                .options
                .iter()
                .filter(is_kept)
                .map(|(key, value)| (key.to_owned(), value.to_owned()))
                .collect(),
        }
    }

    async fn write(
        self,
        target: Target,
        entry: Option<TableEntry>,
        action: WriteAction,
        matching: Matching,
    ) -> Result<Outcome> {
        let Self { run, data, declared, options, companion, .. } = self;
        let format = run.session().format(&target.format)?;
        let request = TableWrite { run, target, entry, action, matching, data, declared, options, companion };
        if request.run.is_dry() && !format.plans_dry_runs() {
            let plan = Plan::new(&request.target.label, request.operation());
            return Ok(plan
                .with_effect(format!("the format {} does the write, and cannot say what it would do", format.name()))
                .into());
        }
        // A format of the user's knows no catalog, so its table is named once it is written.
        let (run, is_built_in) = (request.run.clone(), [DELTA, PARQUET].contains(&request.target.format.as_str()));
        let entry = request.entry.clone().filter(|_| !is_built_in && !run.is_dry());
        let outcome = format.write(request).await?;
        match entry {
            Some(entry) => {
                run.catalog().put_table(&entry, None, run.durability()).await.map(|()| outcome).map_err(|error| {
                    if error.kind() == ErrorKind::Conflict { already_exists(&entry.id.to_string()) } else { error }
                })
            }
            None => Ok(outcome),
        }
    }
}

/// Whether an overwrite with these options replaces only the partitions that get rows.
pub(crate) fn is_dynamic(run: &Run, options: &Options) -> Result<bool> {
    let mode = Options::from_iter(options.get(OVERWRITE_MODE).map(|mode| (OVERWRITE_MODE, mode)));
    WriteOptions::parse(&mode, run.settings(), run.warnings())?.is_dynamic()
}

/// For a named table, and for Parquet, Spark checks these itself, under its own classes.
pub(crate) fn as_spark_error(error: Error) -> Error {
    match error.class() {
        "DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION" => error.with_class("ALL_PARTITION_COLUMNS_NOT_ALLOWED"),
        "DELTA_INVALID_PARTITION_COLUMN_TYPE" => error.with_class("INVALID_PARTITION_COLUMN_DATA_TYPE"),
        "DELTA_DUPLICATE_COLUMNS_FOUND" => error.with_class("COLUMN_ALREADY_EXISTS"),
        "DELTA_COLUMN_NOT_FOUND_IN_SCHEMA"
            if std::error::Error::source(&error)
                .is_some_and(|it| it.is::<siltstone_rules::clustering::NoSuchColumn>()) =>
        {
            error.with_class("UNSUPPORTED_FEATURE.PARTITION_WITH_NESTED_COLUMN_IS_UNSUPPORTED")
        }
        _ => error,
    }
}
