//! What a front end supplies with a plan: rows that it holds, and passages that rows go through.

use std::sync::Arc;

use siltstone_plan::{PlanId, Relation, Step};
use siltstone_rules::{Error, Result};

use super::dataset::{Binding, Bindings, Dataset};
use super::rows::{Item, Rows};
use super::scope::Attribute;
use super::statement::Surroundings;
use super::streaming::{Extent, RowFlow};
use crate::frame::Frame;

/// A step that the engine carries out, such as a cache.
pub trait Passage: Send + Sync {
    /// The rows that come out. Nothing is computed yet.
    fn rows(&self, input: Frame) -> Result<Frame>;

    /// Whether the columns that come out are those that went in, so that they keep their identity.
    fn keeps_columns(&self) -> bool;

    /// Whether the plan is, for now, to do without it.
    fn is_idle(&self) -> bool {
        false
    }
}

/// What the nodes of a plan stand for, where no name says it.
#[derive(Clone, Default)]
pub struct Supplies(pub(super) Bindings);

impl Supplies {
    /// The dataset's plan, whose names go on meaning what they meant.
    pub fn rows(&mut self, dataset: &Dataset) -> Relation {
        self.0.extend(dataset.bindings.iter().map(|(id, binding)| (*id, binding.clone())));
        dataset.plan().clone()
    }

    pub fn through(&mut self, input: Relation, passage: Arc<dyn Passage>) -> Relation {
        self.bound(input, Binding::Passage(passage))
    }

    /// The same rows, where the steps that give them are meant for so much of a stream.
    pub fn with_extent(&mut self, input: Relation, extent: Extent) -> Relation {
        self.bound(input, Binding::Extent(extent))
    }

    fn bound(&mut self, input: Relation, binding: Binding) -> Relation {
        let id = PlanId::fresh();
        self.0.insert(id.0, binding);
        Step::Through(input, id).into()
    }
}

impl Surroundings<'_> {
    pub(super) fn through(self, input: Rows, id: PlanId) -> Result<Rows> {
        let Some(Binding::Passage(passage)) = self.bindings.get(&id.0) else {
            return Err(Error::internal("a plan has lost one of its steps"));
        };
        // A cache would give a stream the same rows in every batch.
        let flow = self.flow_of(&input.plan);
        if passage.is_idle() || (passage.keeps_columns() && flow != RowFlow::Static) {
            return Ok(input);
        }
        if !passage.keeps_columns() {
            return Ok(self.flowing(Rows::of(&passage.rows(input.into_frame()?)?, self.builder())?, flow));
        }
        // The rows that a cache holds must be the same whether or not a statement asks for `_metadata`.
        let columns: Vec<_> =
            input.scope.attributes().iter().filter(|column| !column.is_file_metadata()).cloned().collect();
        let all = columns.iter().map(|column| Item { hidden: false, ..Item::passing_on(column) }).collect();
        let output = Rows::of(&passage.rows(input.project(all, self.builder())?.into_frame()?)?, self.builder())?;
        let same =
            |(old, new): (Attribute, &Attribute)| Attribute { column: new.column.clone(), inlined_size: 0, ..old };
        Ok(Rows { scope: columns.into_iter().zip(output.scope.attributes()).map(same).collect(), ..output })
    }
}
