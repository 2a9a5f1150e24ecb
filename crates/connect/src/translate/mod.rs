//! From protobuf to unresolved plans. Only sources, and the few steps whose columns depend on rows, touch the engine.

mod expressions;
mod functions;
mod literals;
mod passages;
mod relations;
mod reshapes;
mod sent_rows;
mod sources;
mod streams;
mod transpose;

use std::collections::HashMap;

pub(crate) use expressions::column_path;
pub(crate) use functions::code_of;
use futures::FutureExt;
use futures::future::BoxFuture;
pub(crate) use sent_rows::local_relation;
use siltstone::{BatchStream, DataFrame};
use siltstone_plan::{FrameId, PlanId, Relation};
use siltstone_rules::{Result, StructType};
use siltstone_spark::Supplies;
pub(crate) use sources::{delta_relation, delta_table, single_value};

use crate::errors::required;
use crate::proto;
use crate::session::ClientSession;

/// Translates the plans of one request.
pub(crate) struct Translator<'a> {
    pub session: &'a ClientSession,
    supplies: Supplies,
    /// The subqueries that expressions refer to, by their plans' ids.
    references: HashMap<i64, Relation>,
    /// Nothing unless the request is an action, which reports what it has observed.
    observations: Option<Vec<passages::Observation>>,
    /// The id of the relation at hand, and how many seeds its expressions have drawn.
    draws: (u64, u64),
    /// The ids of all relations so far.
    pub frames: Vec<FrameId>,
}

pub(crate) fn plan_id(relation: &proto::Relation) -> Option<i64> {
    relation.common.as_ref()?.plan_id
}

impl<'a> Translator<'a> {
    pub fn new(session: &'a ClientSession) -> Self {
        // A function can also run during an analysis, as when a pivot looks for its values.
        session.python.use_settings(session.engine.settings());
        let (supplies, references, frames) = Default::default();
        Self { session, supplies, references, observations: None, draws: (PlanId::fresh().0, 0), frames }
    }

    pub fn for_action(session: &'a ClientSession) -> Self {
        Self { observations: Some(Vec::new()), ..Self::new(session) }
    }

    /// Whether the plans so far have an `observe`.
    pub fn observes(&self) -> bool {
        self.observations.as_ref().is_some_and(|all| !all.is_empty())
    }

    /// The relation, analysed.
    pub async fn frame(&mut self, given: &proto::Relation) -> Result<DataFrame> {
        let plan = self.relation(given).await?;
        self.analyzed(&plan).await
    }

    pub async fn analyzed(&self, plan: &Relation) -> Result<DataFrame> {
        self.session.engine.query(plan, &self.supplies).await
    }

    pub async fn stream(&self, plan: &Relation) -> Result<(StructType, BatchStream)> {
        self.session.engine.stream(plan, &self.supplies).await
    }

    pub fn relation<'b>(&'b mut self, given: &'b proto::Relation) -> BoxFuture<'b, Result<Relation>> {
        async move {
            let id = plan_id(given);
            let outer =
                std::mem::replace(&mut self.draws, (id.map_or_else(|| PlanId::fresh().0, i64::cast_unsigned), 0));
            let plan = self.step(given).await?;
            self.draws = outer;
            let Some(id) = id else { return Ok(plan) };
            self.frames.push(FrameId(id));
            Ok(self.through_cache(id, plan).as_frame(FrameId(id)))
        }
        .boxed()
    }

    async fn input(&mut self, given: &Option<Box<proto::Relation>>) -> Result<Relation> {
        self.relation(required(given.as_deref(), "a relation's input")?).await
    }

    /// Like `held`, for a source that keeps what it first stood for.
    async fn pinned(
        &mut self,
        given: &proto::Relation,
        analyze: impl Future<Output = Result<DataFrame>>,
    ) -> Result<Relation> {
        let rows = self.session.pins.rows(&self.session.engine, given, analyze).await?;
        Ok(self.held(&rows))
    }

    pub fn held(&mut self, rows: &DataFrame) -> Relation {
        self.supplies.rows(rows.dataset())
    }
}
