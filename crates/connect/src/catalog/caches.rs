//! CACHE TABLE and its kin. A cached table is only marked, and is read as any other. The rest lets go of kept rows.

use siltstone_plan::{CatalogCommand, TableName, TableRef, ViewScope};
use siltstone_rules::Result;
use siltstone_rules::names::fold;

use super::listings::existing;
use crate::errors::locked;
use crate::session::ClientSession;

fn key(name: &TableName) -> String {
    fold(&name.to_string())
}

pub(super) async fn is_cached(session: &ClientSession, table: &TableRef) -> Result<bool> {
    let name = existing(&session.engine, table).await?.name;
    Ok(locked(&session.holdings).cached_tables.contains(&key(&name)))
}

pub(super) fn drop_view(session: &ClientSession, name: &str, scope: ViewScope) -> bool {
    let database = (scope == ViewScope::Global).then(|| "global_temp".to_owned());
    locked(&session.holdings).cached_tables.remove(&key(&TableName { database, name: name.to_owned() }));
    session.engine.drop_temp_view(name, scope)
}

/// After the engine has accepted the command.
pub(crate) async fn follow_cache_command(session: &ClientSession, command: &CatalogCommand) -> Result<()> {
    match command {
        CatalogCommand::CacheTable(table, _) => {
            let found = session.engine.listing(table).await?;
            locked(&session.holdings).cached_tables.extend(found.map(|it| key(&it.name)));
        }
        CatalogCommand::UncacheTable(table, _) => {
            if let Some(found) = session.engine.listing(table).await? {
                locked(&session.holdings).cached_tables.remove(&key(&found.name));
            }
        }
        CatalogCommand::ClearCache => {
            let mut holdings = locked(&session.holdings);
            holdings.cached_tables.clear();
            holdings.caches.unpersist(|_| true);
        }
        CatalogCommand::RefreshTable(_) => session.pins.refresh_files(),
        _ => {}
    }
    Ok(())
}
