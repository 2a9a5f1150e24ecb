//! CREATE, ALTER and DROP of the views that the catalog keeps.

use siltstone_plan::{CreateMode, CreateView, SqlQuery, TableName, ViewChange, ViewSource};
use siltstone_rules::alter::IfMissing;
use siltstone_rules::types::keys;
use siltstone_rules::{CheckedBy, Class, Error, Result, StructField, StructType, merge, secrets};

use crate::catalog::{TableId, ViewDefinition, ViewEntry};
use crate::change::Change;
use crate::plan::Plan;
use crate::resolve::{Named, Resolver};

pub(super) async fn create(resolver: &Resolver, create: &CreateView) -> Result<Change> {
    const OPERATION: &str = "CREATE VIEW";
    let ViewSource::Query(query) = &create.source else {
        return Err(Error::unsupported("only a temporary view can be made with USING"));
    };
    secrets::ensure_none_is_stored(&create.properties)?;
    let id = resolver.table_id(&create.name)?;
    resolver.database(&id.database_name()).await?;
    let old = match (resolver.find_in_catalog(&create.name).await?, create.mode) {
        (None, _) => None,
        (Some(_), CreateMode::CreateIfNotExists) => {
            return Ok(Change::nothing(&id.to_string(), OPERATION, "the name is taken"));
        }
        (Some(_), CreateMode::Create) => return Err(taken(&id).with_help("add OR REPLACE or IF NOT EXISTS")),
        (Some(Named::View(old)), _) => Some(*old),
        (Some(_), _) => return Err(not_a_view(&create.name)),
    };
    let (comment, properties) = (create.comment.clone(), create.properties.clone());
    let definition = ViewDefinition { comment, properties, ..define(resolver, &id, query, &create.columns).await? };
    let verb = if old.is_some() { "replaced" } else { "created" };
    let effect = format!("the view is {verb}, with the columns {}", definition.schema);
    Ok(exchange(Plan::new(&id.to_string(), OPERATION).with_effect(effect), old, Some((id, definition))))
}

pub(super) async fn alter(resolver: &Resolver, name: &TableName, change: &ViewChange) -> Result<Change> {
    let old = match resolver.find_in_catalog(name).await? {
        Some(Named::View(view)) => *view,
        Some(_) => return Err(not_a_view(name)),
        None => return Err(resolver.no_such_table(name).await),
    };
    let ViewEntry { mut id, mut definition, .. } = old.clone();
    let effect = match change {
        ViewChange::Query(query) => {
            let ViewDefinition { comment, properties, .. } = definition;
            definition = ViewDefinition { comment, properties, ..define(resolver, &id, query, &[]).await? };
            format!("the view gets another query, with the columns {}", definition.schema)
        }
        ViewChange::RenameTo(new) => {
            let own = id.database_name();
            let new = TableName {
                database: Some(new.database.as_ref().unwrap_or(&own).beside(&own)),
                name: new.name.clone(),
            };
            id = resolver.table_id(&new)?;
            if id.database_name() != own {
                let message = "a rename cannot move a view to another database";
                return Err(
                    Error::new(Class::UNSUPPORTED_FEATURE__TABLE_OPERATION, message).with_help("create it there")
                );
            }
            if resolver.find_in_catalog(&new).await?.is_some() {
                return Err(taken(&id).with_help("choose another name"));
            }
            format!("the view is called {id}")
        }
        ViewChange::SetProperties(properties) => {
            secrets::ensure_none_is_stored(properties)?;
            definition.properties.extend(properties.clone());
            "the view's properties change".to_owned()
        }
        ViewChange::UnsetProperties(keys) => {
            definition.properties.retain(|key, _| !keys.contains(key));
            "the view's properties change".to_owned()
        }
    };
    Ok(exchange(Plan::new(&old.id.to_string(), "ALTER VIEW").with_effect(effect), Some(old), Some((id, definition))))
}

pub(super) async fn drop(resolver: &Resolver, name: &TableName, if_missing: IfMissing) -> Result<Change> {
    const OPERATION: &str = "DROP VIEW";
    match (resolver.find_in_catalog(name).await?, if_missing) {
        (Some(Named::View(view)), _) => {
            let plan = Plan::new(&view.id.to_string(), OPERATION).with_effect("the view is dropped, and no row is");
            Ok(exchange(plan, Some(*view), None))
        }
        (Some(_), _) => Err(Error::new(Class::WRONG_COMMAND_FOR_OBJECT_TYPE, format!("{name} is a table, not a view"))
            .with_help("use DROP TABLE")),
        (None, IfMissing::Ignore) => Ok(Change::nothing(&name.to_string(), OPERATION, "there is no such view")),
        (None, IfMissing::Refuse) => Err(resolver.no_such_table(name).await),
    }
}

fn exchange(plan: Plan, old: Option<ViewEntry>, new: Option<(TableId, ViewDefinition)>) -> Change {
    let new = new.map(|(id, definition)| ViewEntry { id, revision: None, definition });
    Change::without_version(plan, move |commits| async move {
        let Some(view) = old.as_ref().or(new.as_ref()) else { return Ok(()) };
        commits.catalogs.of(&view.id)?.exchange_view(old.as_ref(), new.as_ref(), commits.env.durability()).await
    })
}

async fn define(
    resolver: &Resolver,
    id: &TableId,
    query: &SqlQuery,
    columns: &[(String, Option<String>)],
) -> Result<ViewDefinition> {
    let rows = resolver.storable_query(id, &query.plan).await?;
    Ok(ViewDefinition {
        text: query.text.clone(),
        schema: named_columns(rows.schema(), columns)?,
        query_columns: rows.schema().names().map(str::to_owned).collect(),
        database: id.stored_form_of(&resolver.database),
        time_zone: resolver.env.settings.time_zone().to_owned(),
        expects_ansi_off: !resolver.env.spark.is_ansi(),
        ..ViewDefinition::default()
    })
}

/// A view's columns: its query's, under the names and comments that it lists, if any.
pub(super) fn named_columns(query: &StructType, listed: &[(String, Option<String>)]) -> Result<StructType> {
    let (given, named) = (query.fields.len(), listed.len());
    if named != 0 && named != given {
        let class = match named > given {
            true => Class::CREATE_VIEW_COLUMN_ARITY_MISMATCH__NOT_ENOUGH_DATA_COLUMNS,
            false => Class::CREATE_VIEW_COLUMN_ARITY_MISMATCH__TOO_MANY_DATA_COLUMNS,
        };
        return Err(Error::new(class, format!("the view names {named} column(s), and its query gives {given}")));
    }
    let column = |(position, own): (usize, &StructField)| {
        let (name, comment) =
            listed.get(position).map_or((&own.name, own.comment()), |(name, comment)| (name, comment.as_deref()));
        let mut column = StructField::new(name, own.data_type.as_nullable());
        column.metadata.extend(comment.map(|comment| (keys::COMMENT.to_owned(), comment.into())));
        column
    };
    let columns: StructType = query.fields.iter().enumerate().map(column).collect();
    // A table's physical names mean nothing to a view, at any depth.
    let columns = columns.without_metadata(&keys::MAPPING);
    merge::ensure_no_duplicates(&columns, CheckedBy::Spark).map(|()| columns)
}

pub(super) fn taken(id: &TableId) -> Error {
    Error::new(Class::TABLE_OR_VIEW_ALREADY_EXISTS, format!("a table or view {id} already exists"))
}

fn not_a_view(name: &TableName) -> Error {
    Error::new(Class::EXPECT_VIEW_NOT_TABLE, format!("{name} is a table, and this needs a view"))
        .with_help("use ALTER TABLE, or drop the table first")
}
