//! What all writes share above the table format: finding the table, and keeping the catalog in step.

mod declaration;
mod delta;
mod folder;
mod folder_files;
mod overwrite;
mod placement;
mod publish;

use std::sync::Arc;

pub(crate) use declaration::{declared_metadata, set_clustering};
pub(crate) use folder::ensure_format_holds;
pub(crate) use placement::{Placement, already_exists};
use siltstone_formats::writer::FileFormat;
use siltstone_log::Location;
use siltstone_plan::TableRef;
use siltstone_rules::names::fold;
use siltstone_rules::write::{Matching, Overwritten, WriteAction};
use siltstone_rules::{Class, Error, ErrorKind, Options, Result, StructType, secrets};
use siltstone_spark::Frame;

use crate::catalog::{DELTA, Description, Ownership, TableEntry, has_plain_files};
use crate::change::Change;
use crate::plan::Plan;
use crate::resolve::{AddedFormat, Declaration, Epoch, Named, Provider, ResolvedWrite, Resolver, Target};
use crate::write::LoadHooks;

/// A write as a front end asks for it.
#[derive(Clone)]
pub(crate) struct Save {
    pub table: TableRef,
    pub action: WriteAction,
    /// How the data's columns find those of a table that the action needs to exist.
    pub matching: Matching,
    pub format: Option<String>,
    pub data: Option<Frame>,
    pub declared: Declaration,
    pub options: Options,
    pub load: Option<Arc<dyn LoadHooks>>,
    pub epoch: Option<Epoch>,
}

impl Save {
    pub fn new(table: TableRef, action: WriteAction, data: Option<Frame>) -> Self {
        let (format, declared, options, load) = Default::default();
        Self { table, action, matching: Matching::Exact, format, data, declared, options, load, epoch: None }
    }

    pub async fn plan(mut self, resolver: &Resolver) -> Result<Change> {
        let target = match (&self.action, &self.table) {
            (WriteAction::Save(_), TableRef::Path { path, .. }) => {
                Target::at_path(&self.format.clone().unwrap_or_else(|| resolver.default_format()), path)?
            }
            (WriteAction::Append | WriteAction::Overwrite(_), table) => resolver.described_target(table).await?,
            _ => return self.plan_definition(resolver).await,
        };
        if let WriteAction::Overwrite(Overwritten::ByOptions(partition)) = &self.action {
            self.action = WriteAction::Overwrite(self.overwritten(&resolver.env, &target, partition.clone())?);
        }
        self.plan_in_format(resolver, target, None).await
    }

    /// An action that creates the table if it is missing.
    async fn plan_definition(mut self, resolver: &Resolver) -> Result<Change> {
        let location = self.take_location()?;
        secrets::ensure_none_is_stored(&self.declared.properties)?;
        if let TableRef::Name(name) = &self.table
            && let Some(Named::View(view)) = resolver.find_in_catalog(name).await?
        {
            match self.action {
                WriteAction::Create => {}
                WriteAction::CreateIfNotExists => {
                    return Ok(Change::nothing(&view.id.to_string(), "CREATE TABLE", "a view has the name"));
                }
                _ => {
                    return Err(Error::new(
                        Class::DELTA_CANNOT_WRITE_INTO_VIEW,
                        format!("{name} is a view, and holds no rows"),
                    )
                    .with_help("drop it with DROP VIEW, or choose another name"));
                }
            }
        }
        let mut place = Placement::find(resolver, &self.table, self.format.as_deref(), location.as_deref()).await?;
        let wants_delta = self.format.as_deref().is_some_and(|format| fold(format) == DELTA);
        self.ensure_chooses_no_rows(&resolver.env, place.exists)?;
        if self.action == WriteAction::CreateOrAppend {
            resolver.discover_columns(place.target.entry.as_mut()).await?;
        }
        if self.action == WriteAction::ReplaceData && has_plain_files(&place.target.format) {
            if place.exists && self.keeps_partitions(resolver, &mut place.target, wants_delta).await? {
                place.ensure_matches(self.format.as_deref(), location.as_deref())?;
                let (action, matching) = (WriteAction::Overwrite(Overwritten::WrittenPartitions), Matching::CastByName);
                return Self { action, matching, ..self }.plan_in_format(resolver, place.target, None).await;
            }
            // As in Spark, an overwrite that asks for Delta makes a managed Parquet table a Delta table.
            if wants_delta && place.target.ownership == Ownership::Managed {
                DELTA.clone_into(&mut place.target.format);
            }
        }
        let target = place.target.clone();
        let tells_apart = match resolver.provider(&target.format)? {
            Provider::Delta => true,
            Provider::Added(format) => format.tells_v1_overwrite_apart(),
            Provider::Parquet | Provider::Text(_) => false,
        };
        let action = match (&self.action, place.exists) {
            (WriteAction::Create, true) => {
                return Err(already_exists(Class::TABLE_OR_VIEW_ALREADY_EXISTS, &target.label));
            }
            (WriteAction::CreateIfNotExists, true) => {
                return Ok(Change::nothing(&target.label, "CREATE TABLE", "the table exists"));
            }
            (WriteAction::Replace, false) => return Err(self.missing(resolver).await),
            (WriteAction::CreateOrAppend, true) => WriteAction::Append,
            (WriteAction::CreateIfNotExists | WriteAction::CreateOrAppend, false) => WriteAction::Create,
            (WriteAction::ReplaceData, _) if !tells_apart => WriteAction::CreateOrReplace,
            (action, _) => action.clone(),
        };
        if place.exists {
            place.ensure_matches(self.format.as_deref(), location.as_deref())?;
        }

        if action != WriteAction::Append {
            place.require_properties(resolver, &mut self.declared.properties).await?;
        }

        let replaces = matches!(self.action, WriteAction::Replace | WriteAction::CreateOrReplace);
        if replaces
            && has_plain_files(&target.format)
            && (self.data.is_none() || target.ownership == Ownership::External)
        {
            let message = format!("replacing {} would delete its files, which have no history", target.label);
            return Err(Error::new(Class::UNSUPPORTED_FEATURE__TABLE_OPERATION, message).with_help(
                "use DROP TABLE and CREATE TABLE to define it anew, and INSERT OVERWRITE to replace its rows",
            ));
        }
        let described = match &target.entry {
            _ if target.format == DELTA => Description::default(),
            Some(old) if action == WriteAction::Append => old.described.clone(),
            _ => self.description(&target.format),
        };
        // A Delta table whose log has gone is created anew, under its entry.
        let mut entry = place.entry(described).filter(|new| {
            new.format == DELTA || target.entry.as_ref().is_none_or(|old| old.described != new.described)
        });
        if self.data.is_none() {
            resolver.discover_columns(entry.as_mut()).await?;
        }
        let matching = if action == WriteAction::Append { Matching::CastByName } else { Matching::Exact };
        let columns = self.data.as_ref().map_or(&self.declared.schema, |data| &data.schema);
        if matching == Matching::Exact && !columns.fields.is_empty() {
            siltstone_rules::definition::ensure_spark_accepts(
                columns,
                &self.declared.partition_by,
                &self.declared.cluster_by,
            )?;
        }
        let change = Self { action, matching, ..self }.plan_in_format(resolver, target, entry).await?;
        Ok(change.with_warning(place.unusual_folder()))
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
            if Location::parse(&other)?.real() != Location::parse(&location)?.real() {
                return Err(Error::new(
                    Class::DELTA_AMBIGUOUS_PATHS_IN_CREATE_TABLE,
                    "the table is given two locations",
                )
                .with_help("give either the option path or the property location"));
            }
        }
        Ok(Some(location))
    }

    async fn missing(&self, resolver: &Resolver) -> Error {
        match &self.table {
            TableRef::Name(name) => resolver.no_such_table(name).await,
            path => {
                Error::new(Class::DELTA_CANNOT_REPLACE_MISSING_TABLE, format!("there is no table at {path} to replace"))
                    .with_help("use CREATE OR REPLACE")
            }
        }
    }

    /// What the catalog keeps of a table whose files do not say.
    fn description(&self, format: &str) -> Description {
        let Declaration { schema, partition_by, properties, comment, .. } = &self.declared;
        let columns = self.data.as_ref().map_or(schema, |data| &data.schema).as_nullable();
        let partitions: StructType = partition_by.iter().filter_map(|name| columns.field(name)).cloned().collect();
        let others = columns.fields.iter().filter(|column| partitions.field(&column.name).is_none());
        let is_kept = |(key, value): &(&str, &str)| {
            let is_for_later =
                ["compression", overwrite::OVERWRITE_MODE].iter().any(|kept| kept.eq_ignore_ascii_case(key));
            // Text files cannot be read without the options that they were written with.
            (self.data.is_none() || is_for_later || FileFormat::named(format).is_some())
                && !secrets::is_secret(key, value)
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

    async fn plan_in_format(self, resolver: &Resolver, target: Target, entry: Option<TableEntry>) -> Result<Change> {
        let Self { action, matching, data, declared, options, load, epoch, .. } = self;
        let name = target.format.clone();
        let request = ResolvedWrite { target, entry, action, matching, data, declared, options, load, epoch };
        match resolver.provider(&name)? {
            Provider::Delta => Box::pin(delta::plan(resolver, request)).await,
            Provider::Parquet | Provider::Text(_) => Box::pin(folder::plan(resolver, request)).await,
            Provider::Added(format) => Ok(by_added_format(format.clone(), request)),
        }
    }
}

/// A format of the user's knows no catalog, so its table is named once it is written.
fn by_added_format(format: Arc<dyn AddedFormat>, request: ResolvedWrite) -> Change {
    let effect = format!("the format {} does the write, and cannot say what it would do", request.target.format);
    let plan = Plan::new(&request.target.label, request.operation()).with_effect(effect);
    Change::new(plan, move |_, commits| async move {
        let entry = request.entry.clone();
        let outcome = format.write(request).await?;
        let Some(entry) = entry else { return Ok(outcome) };
        commits.put_entry(&entry).await.map(|()| outcome).map_err(|error| match error.kind() {
            ErrorKind::Conflict => already_exists(Class::TABLE_OR_VIEW_ALREADY_EXISTS, &entry.id.to_string()),
            _ => error,
        })
    })
}
