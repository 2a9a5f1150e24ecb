//! `df["x"]` and `df["*"]`: the columns that a certain DataFrame gave, wherever they have been passed on to.

use std::sync::Arc;

use siltstone_plan::{Expression, FrameId, Relation};
use siltstone_rules::{Class, Error, Result};

use super::Place;
use super::binder::{Binder, texts};
use super::scope::{Attribute, ColumnId, Scope};
use super::statement::Surroundings;

/// One use of a DataFrame in a statement. Each side of a self-join is one.
#[derive(Debug)]
pub(super) struct FrameUse {
    frame: FrameId,
    visible: Vec<ColumnId>,
    hidden: Vec<ColumnId>,
}

impl Surroundings<'_> {
    /// Notes which columns a relation gave, if it is a DataFrame.
    pub(super) fn note_frame(self, relation: &Relation, scope: &Scope) -> Option<Arc<FrameUse>> {
        let frame = relation.frame()?;
        let ids = |hidden| scope.attributes().iter().filter(|it| it.hidden == hidden).map(|it| it.id).collect();
        let used = Arc::new(FrameUse { frame, visible: ids(false), hidden: ids(true) });
        self.statement.frames.borrow_mut().entry(frame).or_default().push(used.clone());
        Some(used)
    }
}

impl<'a> Binder<'a> {
    /// The column in scope that a name starts with, and how many of its parts say so. Nothing for other expressions.
    pub(super) fn column_of(&self, written: &Expression) -> Result<Option<(&'a Attribute, usize)>> {
        match written {
            Expression::Column(parts) => self.scope.find(&texts(parts), self.place),
            Expression::OfFrame(frame, inner) => self.column_of_frame(self.scope, *frame, inner),
            _ => Ok(None),
        }
    }

    pub(super) fn column_of_frame<'s>(
        &self,
        scope: &'s Scope,
        frame: FrameId,
        name: &Expression,
    ) -> Result<Option<(&'s Attribute, usize)>> {
        if let Expression::SourceColumn(own) = name {
            let find = |used: &FrameUse| Ok(self.source_column(scope, own, |column| used.hidden.contains(&column.id)));
            return Ok(self.in_one_use(frame, name, find)?.map(|column| (column, 0)));
        }
        let Expression::Column(parts) = name else { return Ok(None) };
        let parts = texts(parts);
        // A command's scope is made of schemas, so there the name alone decides.
        if self.place != Place::Anywhere {
            return scope.find(&parts, self.place);
        }
        self.in_one_use(frame, name, |used| {
            let gave = |column: &Attribute, is_qualified| {
                used.visible.contains(&column.id)
                    || ((is_qualified || column.is_file_metadata()) && used.hidden.contains(&column.id))
            };
            scope.find_among(&parts, self.place, gave)
        })
    }

    pub(super) fn columns_of_frame(&self, frame: FrameId, star: &Expression) -> Result<Vec<&'a Attribute>> {
        let all = self.in_one_use(frame, star, |used| {
            Ok(used.visible.iter().map(|id| self.scope.attributes().iter().find(|column| column.id == *id)).collect())
        });
        all?.ok_or_else(|| not_an_input(star))
    }

    /// What is found in exactly one use of the DataFrame. A side of the join goes before the uses further down.
    fn in_one_use<T>(
        &self,
        frame: FrameId,
        name: &Expression,
        find: impl Fn(&FrameUse) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let frames = self.surroundings.statement.frames.borrow();
        for uses in [self.sides, frames.get(&frame).map_or(&[], Vec::as_slice)] {
            let mut found = uses.iter().filter(|used| used.frame == frame).filter_map(|used| find(used).transpose());
            let Some(first) = found.next() else { continue };
            if found.next().is_some() {
                let message = format!("{name} could be from either side: the DataFrame is joined with itself");
                return Err(Error::new(Class::AMBIGUOUS_COLUMN_REFERENCE, message)
                    .with_help("give each side a name with alias(\"a\"), and write col(\"a.x\")"));
            }
            return first.map(Some);
        }
        Ok(None)
    }

    pub(super) fn missing_in_frame(&self, frame: FrameId, name: &Expression) -> Error {
        let is_input =
            self.place != Place::Anywhere || self.surroundings.statement.frames.borrow().contains_key(&frame);
        match name {
            Expression::Column(parts) if is_input && parts.iter().any(|part| self.scope.has(&part.value)) => {
                Error::new(
                    Class::UNRESOLVED_COLUMN__WITH_SUGGESTION,
                    format!("that DataFrame's column {name} has been replaced or left out by a later step"),
                )
                .with_help("for the column that has this name now, write col(\"name\")")
            }
            Expression::Column(parts) if is_input => self.scope.unresolved(&texts(parts), self.place),
            Expression::SourceColumn(own) if is_input => self.scope.unresolved(&[own], self.place),
            _ => not_an_input(name),
        }
    }

    pub(super) fn ensure_frame_is_input(&self, written: &Expression) -> Result<()> {
        match written {
            Expression::OfFrame(frame, name) if !self.surroundings.statement.frames.borrow().contains_key(frame) => {
                Err(not_an_input(name))
            }
            _ => Ok(()),
        }
    }
}

fn not_an_input(name: &Expression) -> Error {
    Error::new(
        Class::CANNOT_RESOLVE_DATAFRAME_COLUMN,
        format!("{name} is of a DataFrame that these rows do not come from"),
    )
    .with_help("join that DataFrame first, or write col(\"name\")")
}
