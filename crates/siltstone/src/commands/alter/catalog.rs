//! The ALTERs that change the catalog: RENAME TO, SET LOCATION, and what it keeps of a Parquet table.

use siltstone_log::Location;
use siltstone_plan::TableName;
use siltstone_rules::alter::{Alteration, NewColumn, Position};
use siltstone_rules::names::same_name;
use siltstone_rules::settings::BYPASS_LOCATION_SCHEMA_CHECK;
use siltstone_rules::types::keys;
use siltstone_rules::{CheckedBy, Class, Error, Result, secrets};

use crate::catalog::{DELTA, Ownership, TableEntry};
use crate::change::Change;
use crate::commands::write::{already_exists, ensure_format_holds};
use crate::outcome::Outcome;
use crate::ownership::{self};
use crate::plan::Plan;
use crate::resolve::{Resolver, Target};

pub(super) async fn rename(resolver: &Resolver, target: Target, name: &TableName) -> Result<Change> {
    const OPERATION: &str = "RENAME TABLE";
    let Some(old) = target.entry else {
        return Err(Error::new(
            Class::DELTA_CANNOT_RENAME_PATH,
            "a table that is known by its path has no name to change",
        )
        .with_help("move the folder"));
    };
    let (catalog, own) = (resolver.catalogs.of(&old.id)?, old.id.database_name());
    let database = name.database.as_ref().unwrap_or(&own).beside(&own);
    let mut id = resolver.table_id(&TableName { database: Some(database), name: name.name.clone() })?;
    if id.catalog != old.id.catalog || !same_name(&id.database, &old.id.database) {
        return Err(Error::new(
            Class::UNSUPPORTED_FEATURE__TABLE_OPERATION,
            "a rename cannot move a table to another database",
        )
        .with_help("copy it there with CREATE TABLE ... AS SELECT"));
    }
    id.database.clone_from(&old.id.database);
    if resolver.look_up(&id).await?.is_some() || catalog.view(&id).await?.is_some() {
        return Err(
            already_exists(Class::TABLE_OR_VIEW_ALREADY_EXISTS, &id.to_string()).with_help("choose another name")
        );
    }
    let mut new = TableEntry { id: id.clone(), revision: None, ..old.clone() };
    let mut neighbours = None;
    // A bucket cannot move a folder.
    if old.ownership == Ownership::Managed && old.location.local_path().is_some() && catalog.names_folders() {
        neighbours = ownership::ensure_may_take_away(resolver, &old, "renamed", &[], None).await?;
    }
    if neighbours.is_some() && resolver.database(&own).await?.location.join(&id.name)? != old.location {
        new.location = catalog.home(&id).await?;
        let home = Target { entry: None, ..Target::of(new.clone()) };
        ownership::ensure_may_move_to(resolver, &home).await?;
    }
    let plan = Plan::new(&target.label, OPERATION)
        .with_effect(format!("the table is called {id}, and lies at {}", new.location));
    Ok(Change::new(plan, move |_, commits| async move {
        let neighbours = neighbours.unwrap_or_default();
        if let Some(problem) = catalog.rename(&old, &new, &neighbours, commits.env.durability()).await? {
            commits.env.warnings.warn(format!("the table is called {id} now, but its folder was not moved; {problem}"));
        }
        Ok(Outcome::new(&id.to_string(), OPERATION))
    }))
}

pub(super) async fn set_location(resolver: &Resolver, target: Target, path: &str) -> Result<Change> {
    const OPERATION: &str = "SET LOCATION";
    let (Some(entry), location) = (target.entry.clone(), Location::parse(path)?) else {
        return Err(Error::new(
            Class::DELTA_CANNOT_SET_LOCATION_ON_PATH_IDENTIFIER,
            "a table that is known by its path cannot be pointed elsewhere",
        ));
    };
    resolver.catalogs.of(&entry.id)?.ensure_can_alter_entries()?;
    if target.format == DELTA {
        let new = resolver.open_target(Target::at_path(DELTA, path)?, OPERATION).await?.snapshot;
        let old = resolver
            .latest(&resolver.log(&target).await?)
            .await?
            .filter(|_| !resolver.env.settings.is_on(&BYPASS_LOCATION_SCHEMA_CHECK));
        let shape = |table: &siltstone_rules::Metadata| {
            let internal = [keys::IDENTITY_HIGH_WATER_MARK, keys::TYPE_CHANGES];
            (table.schema.without_metadata(&keys::MAPPING).without_metadata(&internal), table.partition_columns.clone())
        };
        if let Some(old) = old.filter(|old| shape(old.metadata()) != shape(new.metadata())) {
            return Err(Error::new(
                Class::DELTA_SET_LOCATION_SCHEMA_MISMATCH,
                format!("the table at {location} has other columns or partitions than {}", target.label),
            )
            .with_details(format!("    now    {}\n    there  {}", old.metadata().schema, new.metadata().schema))
            .with_help(format!("set {} to true to point it there anyway", BYPASS_LOCATION_SCHEMA_CHECK.key)));
        }
    }
    if target.format != DELTA {
        ownership::ensure_apart(resolver, &Target { location: location.clone(), ..target.clone() }).await?;
    }
    let plan = Plan::new(&target.label, OPERATION).with_effect(format!("the name stands for the table at {location}"));
    // A folder that the user chose is never deleted by DROP TABLE.
    let ownership = if location == entry.location { entry.ownership } else { Ownership::External };
    let entry = TableEntry { location, ownership, ..entry };
    Ok(Change::without_version(plan, move |commits| async move { commits.put_entry(&entry).await }))
}

/// The few changes that a table without a log can take.
pub(super) fn alter_description(resolver: &Resolver, target: Target, change: &Alteration) -> Result<Change> {
    let only_delta = |class| {
        Error::new(
            class,
            format!("this change needs a Delta table, and {} is stored as {}", target.label, target.format),
        )
        .with_help("CONVERT TO DELTA turns a Parquet table into a Delta table in place")
    };
    let is_delta_key = |key: &String| key.to_lowercase().starts_with("delta.");
    let is_plain = |new: &NewColumn| new.parent.is_empty() && new.position == Position::Last && new.field.nullable;
    let mut entry = target.entry.clone().ok_or_else(|| only_delta(Class::DELTA_ONLY_OPERATION))?;
    resolver.catalogs.of(&entry.id)?.ensure_can_alter_entries()?;
    let described = &mut entry.described;
    match change {
        Alteration::SetProperties(properties) if !properties.keys().any(is_delta_key) => {
            secrets::ensure_none_is_stored(properties)?;
            described.properties.extend(properties.clone())
        }
        Alteration::UnsetProperties { keys, .. } if !keys.iter().any(is_delta_key) => {
            described.properties.retain(|key, _| !keys.contains(key))
        }
        Alteration::SetComment(comment) => described.comment.clone_from(comment),
        Alteration::AddColumns(columns) if columns.iter().all(is_plain) && !described.schema.fields.is_empty() => {
            ensure_format_holds(&target.format, &columns.iter().map(|new| new.field.clone()).collect())?;
            let end = described.schema.fields.len() - described.partition_columns.len();
            described.schema.fields.splice(end..end, columns.iter().map(|new| new.field.clone()));
            siltstone_rules::merge::ensure_no_duplicates(&described.schema, CheckedBy::Spark)?;
        }
        Alteration::RenameColumn { .. } | Alteration::DropColumns { .. } | Alteration::ReplaceColumns(_) => {
            return Err(only_delta(Class::UNSUPPORTED_FEATURE__TABLE_OPERATION));
        }
        _ => return Err(only_delta(Class::DELTA_ONLY_OPERATION)),
    }
    let plan = Plan::new(&target.label, "ALTER TABLE").with_effect("the catalog's entry changes, and no file does");
    Ok(Change::without_version(plan, move |commits| async move { commits.put_entry(&entry).await }))
}
