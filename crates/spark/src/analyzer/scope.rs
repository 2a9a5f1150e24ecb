//! The columns that an expression can name.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use datafusion::common::{Column, TableReference};
use siltstone_rules::names::{did_you_mean, fold, same_name};
use siltstone_rules::{ColumnPath, Error, Result, StructField, StructType};

use super::Place;
use super::frames::FrameUse;
use crate::expression::Typed;
use crate::frame::Frame;

/// A column's identity. It stays the same as long as the column is only passed on, whatever its place and its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ColumnId(u64);

impl ColumnId {
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A column as the user knows it, and where DataFusion has it.
#[derive(Debug, Clone)]
pub(super) struct Attribute {
    pub id: ColumnId,
    /// What may stand before the name, such as a database and a table. Any tail of it will do.
    pub qualifier: Arc<[String]>,
    pub field: StructField,
    pub column: Column,
    /// `*` leaves it out. It is `_metadata`, or else only its qualified name finds it, as with the key of a USING join.
    pub hidden: bool,
    /// How many nodes an expression gains if the optimizer puts the column's definition in its place.
    pub inlined_size: usize,
}

/// The qualifier of a DataFrame: the one that all its qualified columns have.
pub(super) fn common_qualifier<'a>(columns: impl Iterator<Item = &'a Attribute>) -> Arc<[String]> {
    let mut all = columns.filter(|column| !column.hidden).map(|column| &column.qualifier).filter(|it| !it.is_empty());
    all.next().filter(|first| all.all(|other| other == *first)).cloned().unwrap_or_default()
}

impl Attribute {
    pub fn new(field: StructField, column: Column) -> Self {
        Self { id: ColumnId::fresh(), qualifier: Arc::default(), field, column, hidden: false, inlined_size: 0 }
    }

    pub fn all_of(frame: &Frame) -> impl Iterator<Item = Self> {
        let (qualifier, columns) = (Arc::<[String]>::from(frame.qualifier()), frame.plan.schema().columns());
        frame
            .schema
            .fields
            .iter()
            .zip(columns)
            .map(move |(field, column)| Self { qualifier: qualifier.clone(), ..Self::new(field.clone(), column) })
    }

    pub fn qualified(&self, qualifier: &Arc<[String]>) -> Self {
        Self { qualifier: qualifier.clone(), ..self.clone() }
    }

    pub fn typed(&self) -> Typed {
        Typed::column(self.column.clone(), &self.field)
    }

    pub fn is_qualified_by(&self, written: &[&str]) -> bool {
        written.len() <= self.qualifier.len()
            && written.iter().rev().zip(self.qualifier.iter().rev()).all(|(written, own)| same_name(written, own))
    }
}

/// The columns of one or more relations. Names match without regard to case.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    attributes: Arc<Vec<Attribute>>,
    by_name: Arc<HashMap<String, Vec<usize>>>,
    /// What each of the steps below has left out, the latest last.
    pub(super) left_out: Arc<Vec<Scope>>,
    /// The DataFrame whose result this is.
    pub(super) frame: Option<Arc<FrameUse>>,
}

impl Scope {
    /// The columns of one schema, without a qualifier.
    pub fn of(schema: &StructType) -> Self {
        Self::default().with(&[], schema, None)
    }

    /// Adds a relation. Users may write `qualifier` before its columns; DataFusion's columns get `relation`.
    pub fn with(mut self, qualifier: &[String], schema: &StructType, relation: Option<&str>) -> Self {
        let (qualifier, relation) = (Arc::<[String]>::from(qualifier), relation.map(TableReference::bare));
        for field in &schema.fields {
            let attribute = Attribute::new(field.clone(), Column::new(relation.clone(), &field.name));
            self.push(Attribute { qualifier: qualifier.clone(), ..attribute });
        }
        self
    }

    pub(super) fn push(&mut self, attribute: Attribute) {
        Arc::make_mut(&mut self.by_name).entry(fold(&attribute.field.name)).or_default().push(self.attributes.len());
        Arc::make_mut(&mut self.attributes).push(attribute);
    }

    pub(super) fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    pub(super) fn visible(&self) -> impl Iterator<Item = &Attribute> {
        self.attributes.iter().filter(|attribute| !attribute.hidden)
    }

    fn shows(&self, name: &str) -> bool {
        self.visible().any(|column| same_name(&column.field.name, name))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(&fold(name))
    }

    /// The column that a dotted name starts with, and how many of the parts name it. The rest are fields.
    pub(super) fn find(&self, parts: &[&str], place: Place) -> Result<Option<(&Attribute, usize)>> {
        self.find_among(parts, place, |column, is_qualified| {
            is_qualified || !column.hidden || (column.is_file_metadata() && !self.shows(&column.field.name))
        })
    }

    /// Like `find`, among the columns that pass a test. That is also told whether the name has a qualifier.
    pub(super) fn find_among(
        &self,
        parts: &[&str],
        place: Place,
        counts: impl Fn(&Attribute, bool) -> bool,
    ) -> Result<Option<(&Attribute, usize)>> {
        for (position, name) in parts.iter().enumerate().take(4).rev() {
            let named = self.by_name.get(&fold(name)).into_iter().flatten().map(|at| &self.attributes[*at]);
            let mut found = named.filter(|one| one.is_qualified_by(&parts[..position]) && counts(one, position > 0));
            let Some(first) = found.next() else { continue };
            if let Some(second) = found.find(|other| other.id != first.id) {
                let full = |one: &Attribute| ColumnPath::new(one.qualifier.iter()).child(&one.field.name);
                let message =
                    format!("{} could be {} or {}", ColumnPath::new(parts.iter().copied()), full(first), full(second));
                return Err(place.ambiguous_column(message));
            }
            return Ok(Some((first, position + 1)));
        }
        Ok(None)
    }

    pub(super) fn unresolved(&self, parts: &[&str], place: Place) -> Error {
        let names = || self.visible().map(|attribute| attribute.field.name.as_str());
        let written = ColumnPath::new(parts.iter().copied());
        let message = format!("there is no column {written}{}", did_you_mean(written.name(), names()));
        place.missing_column(message, names())
    }
}

impl FromIterator<Attribute> for Scope {
    fn from_iter<I: IntoIterator<Item = Attribute>>(attributes: I) -> Self {
        let mut scope = Self::default();
        attributes.into_iter().for_each(|attribute| scope.push(attribute));
        scope
    }
}
