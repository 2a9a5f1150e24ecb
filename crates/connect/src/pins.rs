//! What the sources of a client's DataFrames stood for when they were first analysed.
//!
//! A client sends a DataFrame's whole plan with each action. Jobs count on what a local Spark does: the DataFrame keeps
//! its files, its random values and its views, even when a view's name is used again.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, Weak};

use siltstone::{DataFrame, Session};
use siltstone_plan::DatabaseName;
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::View;

use crate::errors::locked;
use crate::proto;
use crate::proto::read::ReadType;
use crate::proto::relation::RelType;

/// A client never says that it is done with a DataFrame, and each may hold a table's list of files.
const MOST_PINS: usize = 500;

#[derive(Default)]
pub(crate) struct Pins(Mutex<State>);

#[derive(Default)]
struct State {
    /// The one that was used last comes first.
    recent: VecDeque<Pin>,
    /// Enough of the others to tell whether a new analysis means the same.
    let_go: HashMap<String, Names>,
}

struct Pin {
    key: String,
    source: Option<RelType>,
    rows: DataFrame,
    names: Names,
}

struct Names {
    database: DatabaseName,
    views: Vec<Weak<View>>,
}

/// A client gives the result of `spark.sql` a new id, but keeps the mark that the server has put on it.
fn key_of(relation: &proto::Relation) -> Option<String> {
    let common = relation.common.as_ref()?;
    #[allow(deprecated)]
    Some(common.source_info.clone()).filter(|mark| !mark.is_empty()).or(common.plan_id.map(|id| id.to_string()))
}

pub(crate) fn marked(relation: &proto::Relation) -> proto::Relation {
    #[allow(deprecated)]
    let common = proto::RelationCommon { source_info: uuid::Uuid::new_v4().to_string(), ..Default::default() };
    proto::Relation { common: Some(common), rel_type: relation.rel_type.clone() }
}

fn reads_paths(source: &Option<RelType>) -> bool {
    matches!(source, Some(RelType::Read(proto::Read { read_type: Some(ReadType::DataSource(_)), .. })))
}

impl Pins {
    /// The source's rows. `analyze` is run only the first time.
    pub async fn rows(
        &self,
        engine: &Session,
        relation: &proto::Relation,
        analyze: impl Future<Output = Result<DataFrame>>,
    ) -> Result<DataFrame> {
        let Some(key) = key_of(relation) else { return analyze.await };
        if let Some(rows) = locked(&self.0).find(&key, relation) {
            return Ok(rows);
        }
        let (database, rows) = (engine.current_database(), analyze.await?);
        let names = Names { database, views: rows.dataset().views().map(Arc::downgrade).collect() };
        let mut state = locked(&self.0);
        if state.let_go.get(&key).is_some_and(|earlier| !earlier.are(&names)) {
            let message = format!(
                "this DataFrame was last used over {MOST_PINS} reads ago, and a view that it names or the current database has changed since"
            );
            return Err(Error::new(Class::SILTSTONE_LIMIT_EXCEEDED, message)
                .with_help("make it again, or checkpoint() it when it is made"));
        }
        state.recent.push_front(Pin { key, source: relation.rel_type.clone(), rows: rows.clone(), names });
        if state.recent.len() > MOST_PINS {
            let oldest = state.recent.pop_back().filter(|pin| !reads_paths(&pin.source));
            state.let_go.extend(oldest.map(|pin| (pin.key, pin.names)));
        }
        Ok(rows)
    }

    /// Has each read of files list them again.
    pub fn refresh_files(&self) {
        locked(&self.0).recent.retain(|pin| !reads_paths(&pin.source));
    }
}

impl State {
    fn find(&mut self, key: &str, relation: &proto::Relation) -> Option<DataFrame> {
        let position = self.recent.iter().position(|pin| pin.key == key && pin.source == relation.rel_type)?;
        let pin = self.recent.remove(position)?;
        Some(self.recent.push_front_mut(pin).rows.clone())
    }
}

impl Names {
    fn are(&self, other: &Self) -> bool {
        let is_shared = |view: &Weak<View>| other.views.iter().any(|theirs| theirs.ptr_eq(view));
        self.database == other.database && self.views.len() == other.views.len() && self.views.iter().all(is_shared)
    }
}
