//! CREATE and REPLACE TABLE, with a list of columns, a query, or LIKE.

use siltstone_plan::{CreateMode, CreateTable, CreateTableLike, Partitioning};
use siltstone_rules::alter::ensure_no_reserved_keys;
use siltstone_rules::catalog_managed::without_catalog;
use siltstone_rules::properties::is_kept_by_delta;
use siltstone_rules::types::keys;
use siltstone_rules::write::WriteAction;
use siltstone_rules::{CheckedBy, Class, Error, Result, secrets};
use siltstone_sql::constraint_text;

use crate::catalog::DELTA;
use crate::change::Change;
use crate::commands::write::Save;
use crate::resolve::{Declaration, Named, Resolver};

pub(crate) async fn plan(resolver: &Resolver, create: &CreateTable) -> Result<Change> {
    secrets::ensure_none_is_stored(&create.options)?;
    let data = match &create.query {
        Some(query) => Some(resolver.analyzer().query(query).await?),
        None => None,
    };
    let mut declared = declaration(create)?;
    let mut save = Save::new(create.table.clone(), action(create.mode), data);
    save.format.clone_from(&create.format);
    let is_delta = create.format.clone().unwrap_or_else(|| resolver.default_format()) == DELTA;
    for (key, value) in &create.options {
        // Without a query Delta keeps a table's options as its properties. With one they are the write's.
        if is_delta
            && (create.query.is_none() || key.to_lowercase().starts_with("delta."))
            && !key.eq_ignore_ascii_case("path")
        {
            declared.properties.entry(key.clone()).or_insert_with(|| value.clone());
        }
        if !is_delta || create.query.is_some() || siltstone_rules::write::is_write_option(key) {
            save.options.set(key, value);
        }
    }
    declared.properties.remove(siltstone_rules::write::V1_OVERWRITE_MARKER);
    create.location.iter().for_each(|location| save.options.set("path", location));
    Save { declared, ..save }.plan(resolver).await
}

fn action(mode: CreateMode) -> WriteAction {
    match mode {
        CreateMode::Create => WriteAction::Create,
        CreateMode::CreateIfNotExists => WriteAction::CreateIfNotExists,
        CreateMode::Replace => WriteAction::Replace,
        CreateMode::CreateOrReplace => WriteAction::CreateOrReplace,
    }
}

pub(crate) fn declaration(create: &CreateTable) -> Result<Declaration> {
    ensure_no_reserved_keys(create.properties.keys())?;
    siltstone_rules::merge::ensure_no_duplicates(&create.schema, CheckedBy::Spark)?;
    let column = |item: &Partitioning| match item {
        Partitioning::Column(path) if path.parts().len() == 1 => Ok(path.name().to_owned()),
        Partitioning::Column(path) => Err(Error::new(
            Class::DELTA_OPERATION_NOT_ALLOWED,
            format!("a table cannot be partitioned by the field {path}"),
        )
        .with_help("add a generated column for it, and partition by that")),
        Partitioning::Buckets => {
            Err(Error::new(Class::DELTA_OPERATION_NOT_ALLOWED_DETAIL, "a Delta table has no buckets")
                .with_help("use CLUSTER BY"))
        }
        Partitioning::Transform(text) => {
            Err(Error::new(Class::DELTA_OPERATION_NOT_ALLOWED, format!("a table cannot be partitioned by {text}"))
                .with_help("add a generated column for it, and partition by that"))
        }
    };
    Ok(Declaration {
        schema: create.schema.clone(),
        partition_by: create.partitioning.iter().map(column).collect::<Result<_>>()?,
        cluster_by: create.cluster_by.clone(),
        properties: create.properties.clone(),
        constraints: create
            .constraints
            .iter()
            .map(|(name, check)| Ok((name.clone(), constraint_text(&check.text)?)))
            .collect::<Result<_>>()?,
        comment: create.comment.clone(),
        inherited: None,
    })
}

pub(super) async fn plan_like(resolver: &Resolver, create: &CreateTableLike) -> Result<Change> {
    let mut declared = Declaration { properties: create.properties.clone(), ..Declaration::default() };
    let mut format = create.format.clone();
    match resolver.named(&create.source).await? {
        Named::View(view) => declared.schema = view.definition.schema,
        Named::TemporaryView(_) => declared.schema = resolver.schema_of(&create.source).await?,
        Named::Table(_) => {
            let source = resolver.described_target(&create.source).await?;
            let format = format.get_or_insert_with(|| source.format.clone());
            if source.format == DELTA {
                let snapshot = resolver.open_target(source, "CREATE TABLE LIKE").await?.snapshot;
                let mut table = snapshot.metadata().clone();
                table.configuration.retain(|key, value| !is_kept_by_delta(key) && !secrets::is_secret(key, value));
                declared.schema = table.schema.without_metadata(&keys::MAPPING).without_metadata(&[keys::TYPE_CHANGES]);
                (declared.partition_by, declared.comment) = (table.partition_columns, table.description);
                if format == DELTA {
                    declared.cluster_by = snapshot.clustering_columns().await?.unwrap_or_default();
                    declared.inherited =
                        Some((table.configuration, without_catalog(snapshot.definition().clone()).protocol));
                }
            } else {
                declared.schema = resolver.schema_of(&create.source).await?;
                declared.partition_by = source.entry.map(|entry| entry.described.partition_columns).unwrap_or_default();
            }
        }
    }
    let mut save = Save { declared, format, ..Save::new(create.table.clone(), action(create.mode), None) };
    create.location.iter().for_each(|location| save.options.set("path", location));
    save.plan(resolver).await
}
