//! CACHE TABLE and its kin. A temporary view keeps its rows as a cached DataFrame does. Anything else is only marked.

use siltstone::catalog::GLOBAL_DATABASE;
use siltstone_plan::{CatalogCommand, DatabaseName, PlanId, Read, Step, TableName, TableRef, ViewScope};
use siltstone_rules::Result;
use siltstone_rules::names::fold;
use siltstone_spark::Supplies;

use super::listings::existing;
use crate::errors::locked;
use crate::proto::StorageLevel;
use crate::session::ClientSession;

fn key(name: &TableName) -> String {
    fold(&name.to_string())
}

pub(super) async fn is_cached(session: &ClientSession, table: &TableRef) -> Result<bool> {
    let name = existing(&session.engine, table).await?.name;
    Ok(locked(&session.holdings).cached_tables.contains_key(&key(&name)))
}

pub(super) fn drop_view(session: &ClientSession, name: &str, scope: ViewScope) -> bool {
    let database = (scope == ViewScope::Global).then(|| DatabaseName::new(GLOBAL_DATABASE));
    uncache(session, &TableName { database, name: name.to_owned() });
    session.engine.drop_temp_view(name, scope)
}

async fn cache(session: &ClientSession, table: &TableRef) -> Result<()> {
    let name = existing(&session.engine, table).await?.name;
    // No client gives a DataFrame a negative id.
    let id = -1 - (PlanId::fresh().0 >> 1).cast_signed();
    if name.database.is_none() {
        let place = locked(&session.holdings).caches.place_for(id);
        let mut supplies = Supplies::default();
        let plan = supplies.through(Step::Read(Read::new(table.clone(), None)).into(), place);
        session.engine.query(&plan, &supplies).await?.create_temp_view(&name.to_string(), false, true)?;
    }
    uncache(session, &name);
    let mut holdings = locked(&session.holdings);
    holdings.caches.persist(id, StorageLevel::default());
    holdings.cached_tables.insert(key(&name), id);
    Ok(())
}

fn uncache(session: &ClientSession, name: &TableName) {
    let mut holdings = locked(&session.holdings);
    let cached = holdings.cached_tables.remove(&key(name));
    holdings.caches.unpersist(|id| Some(id) == cached);
}

/// After the engine has accepted the command.
pub(crate) async fn follow_cache_command(session: &ClientSession, command: &CatalogCommand) -> Result<()> {
    match command {
        CatalogCommand::CacheTable(table, _) => cache(session, table).await?,
        CatalogCommand::UncacheTable(table, _) => {
            if let Some(found) = session.engine.listing(table).await? {
                uncache(session, &found.name);
            }
        }
        CatalogCommand::ClearCache => {
            let mut holdings = locked(&session.holdings);
            holdings.cached_tables.clear();
            holdings.caches.unpersist(|_| true);
        }
        CatalogCommand::RefreshTable(_) | CatalogCommand::RefreshPath => session.pins.refresh_files(),
        _ => {}
    }
    Ok(())
}
