//! Temporary views, of one session or of all the sessions of a server.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

use siltstone_plan::{CreateMode, CreateView, DatabaseName, TableName, TableRef, ViewChange, ViewScope, ViewSource};
use siltstone_rules::names::{fold, same_name};
use siltstone_rules::{Class, Error, Options, Result};
use siltstone_spark::{Dataset, View};

use super::stored_views::named_columns;
use crate::catalog::GLOBAL_DATABASE;
use crate::resolve::Resolver;
use crate::statement::SessionCore;

type Views = BTreeMap<String, Arc<View>>;

/// The name by which a query reads the temporary view that is made under this one.
fn full_name(name: &str, scope: ViewScope) -> TableName {
    TableName {
        database: (scope == ViewScope::Global).then(|| DatabaseName::new(GLOBAL_DATABASE)),
        name: name.to_owned(),
    }
}

/// Works on the views among which this name would be. Nothing, if it cannot be a temporary view's.
fn among<T>(session: &SessionCore, name: &TableName, work: impl FnOnce(&mut Views, String) -> T) -> Option<T> {
    let key = fold(&name.name);
    match &name.database {
        None => Some(work(Arc::make_mut(&mut session.state().views), key)),
        Some(database) if same_name(&database.name, GLOBAL_DATABASE) => {
            Some(work(Arc::make_mut(&mut session.global_views.lock().unwrap_or_else(PoisonError::into_inner)), key))
        }
        Some(_) => None,
    }
}

pub(super) fn exists(session: &SessionCore, name: &TableName) -> bool {
    among(session, name, |views, key| views.contains_key(&key)).unwrap_or(false)
}

/// Whether there was such a view.
pub(crate) fn remove(session: &SessionCore, name: &TableName) -> bool {
    among(session, name, |views, key| views.remove(&key)).flatten().is_some()
}

fn put(session: &SessionCore, name: &TableName, view: Arc<View>, mode: CreateMode) -> Result<()> {
    let put = |views: &mut Views, key| {
        if mode == CreateMode::Create && views.contains_key(&key) {
            return Err(Error::new(
                Class::TEMP_TABLE_OR_VIEW_ALREADY_EXISTS,
                format!("the view {name} already exists"),
            )
            .with_help("use CREATE OR REPLACE, or another name"));
        }
        views.insert(key, view);
        Ok(())
    };
    among(session, name, put).unwrap_or_else(|| Err(too_many_parts(&name.to_string())))
}

fn too_many_parts(name: &str) -> Error {
    Error::new(
        Class::TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS,
        format!("a temporary view has a name of one part, unlike {name}"),
    )
}

pub(super) async fn create(session: &SessionCore, resolver: &Resolver, create: &CreateView) -> Result<()> {
    let name = full_name(&create.name.name, create.scope);
    let view = match &create.source {
        ViewSource::Query(query) => {
            if !create.columns.is_empty() {
                named_columns(resolver.analyzer().dataset(&query.plan).await?.schema(), &create.columns)?;
            }
            let columns: Vec<_> = create.columns.iter().map(|(name, _)| name.clone()).collect();
            resolver.analyzer().view(&name.to_string(), &query.plan, &columns).await?
        }
        ViewSource::Files { format, schema, options } => {
            let mut options: Options = options.iter().collect();
            let path = options
                .remove("path")
                .ok_or_else(|| Error::new(Class::SILTSTONE_INVALID_CALL, "the view needs the option path"))?;
            let files = TableRef::Path { format: fold(format), path };
            View::of_dataframe(Dataset::holding(resolver.read_table(&files, None, &options, schema.as_ref()).await?))
        }
    };
    put(session, &name, Arc::new(view), create.mode)
}

pub(super) async fn alter(
    session: &SessionCore,
    resolver: &Resolver,
    name: &TableName,
    change: &ViewChange,
) -> Result<()> {
    let Some(view) = resolver.find_view(&TableRef::Name(name.clone())) else {
        return Err(resolver.no_such_table(name).await);
    };
    match change {
        ViewChange::Query(query) => {
            let view = resolver.analyzer().view(&name.to_string(), &query.plan, &[]).await?;
            put(session, name, Arc::new(view), CreateMode::CreateOrReplace)
        }
        ViewChange::RenameTo(new) => {
            if new
                .database
                .as_ref()
                .is_some_and(|new| name.database.as_ref().is_none_or(|old| !same_name(&old.name, &new.name)))
            {
                return Err(too_many_parts(&new.to_string()));
            }
            put(session, &TableName { name: new.name.clone(), ..name.clone() }, view.clone(), CreateMode::Create)?;
            remove(session, name);
            Ok(())
        }
        ViewChange::SetProperties(_) | ViewChange::UnsetProperties(_) => Err(Error::new(
            Class::EXPECT_PERMANENT_VIEW_NOT_TEMP,
            format!("{name} is a temporary view, and has no properties"),
        )),
    }
}

/// The name that a call gives a temporary view. One that is no identifier is taken as it stands.
pub(crate) fn given_name(name: &str, scope: ViewScope) -> Result<TableName> {
    match siltstone_sql::parse_table_ref(name) {
        Ok(TableRef::Name(TableName { database: None, name })) => Ok(full_name(&name, scope)),
        Ok(_) => Err(too_many_parts(name)),
        Err(_) => Ok(full_name(name, scope)),
    }
}

pub(crate) fn register(
    session: &SessionCore,
    name: &str,
    scope: ViewScope,
    mode: CreateMode,
    rows: Dataset,
) -> Result<()> {
    put(session, &given_name(name, scope)?, Arc::new(View::of_dataframe(rows)), mode)
}
