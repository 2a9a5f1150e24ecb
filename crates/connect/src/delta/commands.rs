//! The changes that give no rows.

use siltstone_connect_proto::delta::connect as delta;
use siltstone_connect_proto::delta::connect::clone_table::VersionOrTimestamp;
use siltstone_connect_proto::delta::connect::create_delta_table::{Column, Mode};
use siltstone_connect_proto::delta::connect::delta_command::CommandType;
use siltstone_plan::{
    AlterAction, AlterTable, CloneTable, Command, CreateMode, CreateTable, Generate, Maintenance, Partitioning,
    TableRef, TimeTravel, Vacuum, VacuumRun, VacuumScope,
};
use siltstone_rules::alter::{Alteration, FeatureHistory};
use siltstone_rules::properties::{FEATURE_PREFIX, MIN_READER_VERSION, MIN_WRITER_VERSION};
use siltstone_rules::types::keys;
use siltstone_rules::{Class, Error, Result, StructField};
use siltstone_sql::{parse_column_path, parse_table_ref};

use super::maintain;
use crate::errors::{invalid, required, unpacked};
use crate::session::ClientSession;
use crate::translate::{column_path, delta_table};
use crate::types;

pub(crate) async fn command(session: &ClientSession, packed: &prost_types::Any) -> Result<()> {
    let alter = |table: Option<delta::DeltaTable>, action| {
        Ok::<_, Error>(Command::Alter(AlterTable { table: delta_table(table.as_ref())?, action }))
    };
    let set = |properties: Vec<(String, String)>| {
        AlterAction::Change(Alteration::SetProperties(properties.into_iter().collect()))
    };
    let command = match required(unpacked::<delta::DeltaCommand>(packed)?.command_type, "Delta's command")? {
        CommandType::CreateDeltaTable(given) => Command::CreateTable(Box::new(create(given)?)),
        CommandType::CloneTable(given) => Command::Clone(Box::new(clone(given)?)),
        CommandType::VacuumTable(given) => {
            let (table, retain_hours) = (delta_table(given.table.as_ref())?, given.retention_hours);
            let vacuum = Vacuum { table, retain_hours, scope: VacuumScope::Full, run: VacuumRun::Delete };
            return maintain(session, Maintenance::Vacuum(vacuum)).await.map(drop);
        }
        CommandType::Generate(given) => {
            let generate = Generate { table: delta_table(given.table.as_ref())?, mode: given.mode };
            return maintain(session, Maintenance::Generate(generate)).await.map(drop);
        }
        CommandType::UpgradeTableProtocol(given) => {
            let versions =
                [(MIN_READER_VERSION.key, given.reader_version), (MIN_WRITER_VERSION.key, given.writer_version)];
            alter(given.table, set(versions.map(|(key, version)| (key.to_owned(), version.to_string())).into()))?
        }
        CommandType::AddFeatureSupport(given) => {
            alter(given.table, set(vec![(format!("{FEATURE_PREFIX}{}", given.feature_name), "supported".to_owned())]))?
        }
        CommandType::DropFeatureSupport(given) => {
            let history = if given.truncate_history() { FeatureHistory::Truncate } else { FeatureHistory::Keep };
            alter(given.table, AlterAction::DropFeature { name: given.feature_name, history })?
        }
    };
    session.run(command).await.map(drop)
}

fn create(given: delta::CreateDeltaTable) -> Result<CreateTable> {
    let mode = match given.mode() {
        Mode::Create => CreateMode::Create,
        Mode::CreateIfNotExists => CreateMode::CreateIfNotExists,
        Mode::Replace => CreateMode::Replace,
        Mode::CreateOrReplace => CreateMode::CreateOrReplace,
        Mode::Unspecified => return Err(invalid("a table builder has no mode")),
    };
    let table = match (&given.table_name, &given.location) {
        (Some(name), _) => parse_table_ref(name)?,
        (None, Some(location)) => TableRef::delta_path(location),
        (None, None) => {
            return Err(Error::new(
                Class::DELTA_CREATE_TABLE_MISSING_TABLE_NAME_OR_LOCATION,
                "the table has no name and no location",
            )
            .with_help("call tableName() or location() on the builder"));
        }
    };
    let partitioning = given.partitioning_columns.iter().map(|name| column_path(name).map(Partitioning::Column));
    Ok(CreateTable {
        schema: given.columns.iter().map(column).collect::<Result<_>>()?,
        format: Some("delta".to_owned()),
        partitioning: partitioning.collect::<Result<_>>()?,
        cluster_by: given.clustering_columns.iter().map(|name| parse_column_path(name)).collect::<Result<_>>()?,
        location: given.location.filter(|location| table != TableRef::delta_path(location)),
        comment: given.comment,
        properties: given.properties.into_iter().collect(),
        ..CreateTable::new(table, mode)
    })
}

fn column(given: &Column) -> Result<StructField> {
    let declared = required(given.data_type.as_ref(), "a column's type")?;
    let field = StructField { nullable: given.nullable, ..StructField::new(&given.name, types::from_proto(declared)?) };
    let field = given.comment.iter().fold(field, |field, text| field.with_metadata(keys::COMMENT, text.as_str()));
    let field = given
        .generated_always_as
        .iter()
        .fold(field, |field, text| field.with_metadata(keys::GENERATION, text.as_str()));
    Ok(given.identity_info.iter().fold(field, |field, identity| {
        field
            .with_metadata(keys::IDENTITY_START, identity.start)
            .with_metadata(keys::IDENTITY_STEP, identity.step)
            .with_metadata(keys::IDENTITY_ALLOW_EXPLICIT, identity.allow_explicit_insert)
    }))
}

fn clone(given: delta::CloneTable) -> Result<CloneTable> {
    if !given.is_shallow {
        return Err(Error::new(Class::DELTA_UNSUPPORTED_DEEP_CLONE, "Delta has only shallow clones")
            .with_help("pass isShallow=True, or copy the rows with CREATE TABLE .. AS SELECT"));
    }
    let is_path = given.target.starts_with('/') || given.target.contains(":/");
    Ok(CloneTable {
        table: if is_path { TableRef::delta_path(&given.target) } else { parse_table_ref(&given.target)? },
        mode: if given.replace { CreateMode::CreateOrReplace } else { CreateMode::Create },
        source: delta_table(given.table.as_ref())?,
        as_of: given.version_or_timestamp.map(|at| match at {
            VersionOrTimestamp::Version(version) => TimeTravel::Version(version.into()),
            VersionOrTimestamp::Timestamp(text) => TimeTravel::timestamp(text),
        }),
        location: None,
        properties: given.properties.into_iter().collect(),
    })
}
