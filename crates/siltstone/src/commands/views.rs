//! What lasts only as long as the session: temporary views, and the current database.

use std::sync::Arc;

use siltstone_plan::{CatalogCommand, CreateMode, CreateView, TableName, TableRef, ViewSource};
use siltstone_rules::alter::IfMissing;
use siltstone_rules::names::fold;
use siltstone_rules::{Class, Error, Options, Result};
use siltstone_spark::{Dataset, View};

use crate::resolve::Resolver;
use crate::statement::SessionCore;

pub(super) async fn run(session: &SessionCore, resolver: &Resolver, command: &CatalogCommand) -> Result<()> {
    match command {
        CatalogCommand::Use(name) => {
            let database = resolver.database(name).await?;
            session.state().database = database.name;
        }
        CatalogCommand::CreateView(create) => register(session, &create.name, view_of(resolver, create).await?)?,
        CatalogCommand::DropView { name, if_missing } => {
            let was_there = remove(session, name);
            if !was_there && *if_missing == IfMissing::Refuse {
                return Err(resolver.no_such_table(&TableName { database: None, name: name.clone() }).await);
            }
        }
        // Every statement looks for the latest version anyway.
        CatalogCommand::RefreshTable(table) if resolver.find_view(table).is_none() => {
            drop(resolver.target(table).await?)
        }
        _ => {}
    }
    Ok(())
}

async fn view_of(resolver: &Resolver, create: &CreateView) -> Result<View> {
    if create.mode == CreateMode::Create && resolver.views.contains_key(&fold(&create.name)) {
        return Err(Error::new(
            Class::TEMP_TABLE_OR_VIEW_ALREADY_EXISTS,
            format!("the view {} already exists", create.name),
        )
        .with_help("use CREATE OR REPLACE"));
    }
    match &create.source {
        ViewSource::Query(query) => resolver.analyzer().view(&create.name, query, &create.columns).await,
        ViewSource::Files { format, schema, options } => {
            let mut options: Options = options.iter().collect();
            let path = options
                .remove("path")
                .ok_or_else(|| Error::new(Class::SILTSTONE_INVALID_CALL, "the view needs the option path"))?;
            let files = TableRef::Path { format: fold(format), path };
            Ok(View::of_dataframe(Dataset::holding(
                resolver.read_table(&files, None, &options, schema.as_ref()).await?,
            )))
        }
    }
}

pub(crate) fn register(session: &SessionCore, name: &str, view: View) -> Result<()> {
    let name = match siltstone_sql::parse_table_ref(name) {
        Ok(TableRef::Name(TableName { database: None, name })) => name,
        Ok(_) => {
            return Err(Error::new(
                Class::TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS,
                format!("a temporary view has a name of one part, unlike {name}"),
            ));
        }
        Err(_) => name.to_owned(),
    };
    Arc::make_mut(&mut session.state().views).insert(fold(&name), Arc::new(view));
    Ok(())
}

/// Whether there was such a view.
pub(super) fn remove(session: &SessionCore, name: &str) -> bool {
    Arc::make_mut(&mut session.state().views).remove(&fold(name)).is_some()
}
