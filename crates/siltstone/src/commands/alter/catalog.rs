//! The ALTERs that change the catalog: RENAME TO, SET LOCATION, and what it keeps of a Parquet table.

use siltstone_log::Location;
use siltstone_rules::alter::{Alteration, NewColumn, Position};
use siltstone_rules::column_mapping::MAPPING_KEYS;
use siltstone_rules::settings::BYPASS_LOCATION_SCHEMA_CHECK;
use siltstone_rules::types::keys;
use siltstone_rules::{Error, Result, secrets};
use siltstone_sql::TableName;

use crate::catalog::{Ownership, TableEntry, TableId};
use crate::commands::save::already_exists;
use crate::delta::DELTA;
use crate::outcome::Outcome;
use crate::ownership::{self, Tolerance};
use crate::plan::Plan;
use crate::resolve::Target;
use crate::run::Run;

pub(super) async fn rename(run: &Run, target: Target, name: &TableName) -> Result<Outcome> {
    const OPERATION: &str = "RENAME TABLE";
    let Some(old) = target.entry else {
        return Err(Error::refused(
            "DELTA_CANNOT_RENAME_PATH",
            "a table that is known by its path has no name to change",
        )
        .with_help("move the folder"));
    };
    let id = TableId::new(name.database.as_deref().unwrap_or(&old.id.database), &name.name)?;
    if id.database != old.id.database {
        return Err(Error::refused(
            "UNSUPPORTED_FEATURE.TABLE_OPERATION",
            "a rename cannot move a table to another database",
        )
        .with_help("copy it there with CREATE TABLE ... AS SELECT"));
    }
    if run.look_up(&id).await?.is_some() {
        return Err(already_exists(&id.to_string()).with_help("choose another name"));
    }
    let mut new = TableEntry { id: id.clone(), revision: None, ..old.clone() };
    let mut neighbours = None;
    // A bucket cannot move a folder.
    if old.ownership == Ownership::Managed && old.location.local_path().is_some() {
        neighbours = ownership::ensure_may_take_away(run, &old, "renamed", &[], None).await?;
    }
    if neighbours.is_some() && run.database(&id.database).await?.location.join(&id.name)? != old.location {
        new.location = run.catalog().home(&id).await?;
        let home = Target { entry: None, ..Target::of(new.clone()) };
        ownership::ensure_free(run, &home, Tolerance::Nothing).await.map_err(|error| match error.class() {
            "DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION" => error.with_class("LOCATION_ALREADY_EXISTS"),
            _ => error,
        })?;
    }
    if run.is_dry() {
        return Ok(Plan::new(&target.label, OPERATION)
            .with_effect(format!("the table is called {id}, and lies at {}", new.location))
            .into());
    }
    if let Some(problem) = run.catalog().rename(&old, &new, &neighbours.unwrap_or_default(), run.durability()).await? {
        run.warnings().warn(format!("the table is called {id} now, but its folder was not moved; {problem}"));
    }
    Ok(Outcome::new(&id.to_string(), OPERATION))
}

pub(super) async fn set_location(run: &Run, target: Target, path: &str) -> Result<Outcome> {
    const OPERATION: &str = "SET LOCATION";
    let (Some(entry), location) = (target.entry.clone(), Location::parse(path)?) else {
        return Err(Error::refused(
            "DELTA_CANNOT_SET_LOCATION_ON_PATH_IDENTIFIER",
            "a table that is known by its path cannot be pointed elsewhere",
        ));
    };
    if target.format == DELTA {
        let new = run.open_target(Target::at_path(DELTA, path)?, OPERATION).await?.snapshot;
        let old = run
            .latest(&run.log(&target.location)?)
            .await?
            .filter(|_| !run.settings().is_on(&BYPASS_LOCATION_SCHEMA_CHECK));
        let shape = |table: &siltstone_rules::Metadata| {
            let internal = [keys::IDENTITY_HIGH_WATER_MARK, keys::TYPE_CHANGES];
            (table.schema.without_metadata(&MAPPING_KEYS).without_metadata(&internal), table.partition_columns.clone())
        };
        if let Some(old) = old.filter(|old| shape(old.metadata()) != shape(new.metadata())) {
            return Err(Error::refused(
                "DELTA_SET_LOCATION_SCHEMA_MISMATCH",
                format!("the table at {location} has other columns or partitions than {}", target.label),
            )
            .with_details(format!("    now    {}\n    there  {}", old.metadata().schema, new.metadata().schema))
            .with_help(format!("set {} to true to point it there anyway", BYPASS_LOCATION_SCHEMA_CHECK.key)));
        }
    }
    if target.format != DELTA {
        ownership::ensure_apart(run, &Target { location: location.clone(), ..target.clone() }).await?;
    }
    if run.is_dry() {
        return Ok(Plan::new(&target.label, OPERATION)
            .with_effect(format!("the name stands for the table at {location}"))
            .into());
    }
    // A folder that the user chose is never deleted by DROP TABLE.
    let ownership = if location == entry.location { entry.ownership } else { Ownership::External };
    run.catalog().put_table(&TableEntry { location, ownership, ..entry }, None, run.durability()).await?;
    Ok(Outcome::new(&target.label, OPERATION))
}

/// The few changes that a table without a log can take.
pub(super) async fn alter_description(run: &Run, target: Target, change: &Alteration) -> Result<Outcome> {
    let only_delta = |class| {
        Error::refused(
            class,
            format!("this change needs a Delta table, and {} is stored as {}", target.label, target.format),
        )
        .with_help("CONVERT TO DELTA turns a Parquet table into a Delta table in place")
    };
    let is_delta_key = |key: &String| key.to_lowercase().starts_with("delta.");
    let is_plain = |new: &NewColumn| new.parent.is_empty() && new.position == Position::Last && new.field.nullable;
    let mut entry = target.entry.clone().ok_or_else(|| only_delta("DELTA_ONLY_OPERATION"))?;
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
            let end = described.schema.fields.len() - described.partition_columns.len();
            described.schema.fields.splice(end..end, columns.iter().map(|new| new.field.clone()));
            siltstone_rules::merge::ensure_no_duplicates(&described.schema)
                .map_err(|error| error.with_class("COLUMN_ALREADY_EXISTS"))?;
        }
        Alteration::RenameColumn { .. } | Alteration::DropColumns { .. } | Alteration::ReplaceColumns(_) => {
            return Err(only_delta("UNSUPPORTED_FEATURE.TABLE_OPERATION"));
        }
        _ => return Err(only_delta("DELTA_ONLY_OPERATION")),
    }
    if run.is_dry() {
        return Ok(Plan::new(&target.label, "ALTER TABLE")
            .with_effect("the catalog's entry changes, and no file does")
            .into());
    }
    run.catalog().put_table(&entry, None, run.durability()).await?;
    Ok(Outcome::new(&target.label, "ALTER TABLE"))
}
