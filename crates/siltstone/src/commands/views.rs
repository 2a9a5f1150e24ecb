//! What lasts only as long as the session: temporary views, and the current database.

use std::sync::Arc;

use siltstone_rules::alter::IfMissing;
use siltstone_rules::names::fold;
use siltstone_rules::{Error, Options, Result};
use siltstone_spark::Frame;
use siltstone_sql::{CatalogCommand, CreateMode, CreateView, TableName, TableRef, ViewSource};

use crate::run::Run;
use crate::session::Session;

pub(super) async fn run(run: &Run, command: &CatalogCommand) -> Result<()> {
    match command {
        CatalogCommand::Use(name) => {
            let database = run.database(name).await?;
            run.session().state().database = database.name;
        }
        CatalogCommand::CreateView(create) => register(run.session(), &create.name, rows_of(run, create).await?)?,
        CatalogCommand::DropView { name, if_missing } => {
            let was_there = remove(run.session(), name);
            if !was_there && *if_missing == IfMissing::Refuse {
                return Err(run.no_such_table(&TableName { database: None, name: name.clone() }).await);
            }
        }
        // Every statement looks for the latest version anyway.
        CatalogCommand::RefreshTable(table) if run.find_view(table).is_none() => drop(run.target(table).await?),
        _ => {}
    }
    Ok(())
}

async fn rows_of(run: &Run, create: &CreateView) -> Result<Frame> {
    if create.mode == CreateMode::Create && run.state().views.contains_key(&fold(&create.name)) {
        return Err(Error::refused(
            "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS",
            format!("the view {} already exists", create.name),
        )
        .with_help("use CREATE OR REPLACE"));
    }
    let rows = match &create.source {
        ViewSource::Query(query) => run.planner().query(query).await?,
        ViewSource::Files { format, schema, options } => {
            let mut options: Options = options.iter().collect();
            let path = options
                .remove("path")
                .ok_or_else(|| Error::refused("SILTSTONE_INVALID_CALL", "the view needs the option path"))?;
            run.read_table(&TableRef::Path { format: fold(format), path }, None, &options, schema.as_ref()).await?
        }
    };
    if create.columns.is_empty() { Ok(rows) } else { rows.named(&create.columns) }
}

pub(crate) fn register(session: &Session, name: &str, rows: Frame) -> Result<()> {
    let name = match siltstone_sql::parse_table_ref(name) {
        Ok(TableRef::Name(TableName { database: None, name })) => name,
        Ok(_) => {
            return Err(Error::refused(
                "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS",
                format!("a temporary view has a name of one part, unlike {name}"),
            ));
        }
        Err(_) => name.to_owned(),
    };
    Arc::make_mut(&mut session.state().views).insert(fold(&name), rows.qualified(&[]));
    Ok(())
}

/// Whether there was such a view.
pub(super) fn remove(session: &Session, name: &str) -> bool {
    Arc::make_mut(&mut session.state().views).remove(&fold(name)).is_some()
}
