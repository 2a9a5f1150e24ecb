//! The columns that an expression can name.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::{Column, TableReference};
use siltstone_rules::names::{did_you_mean, fold, quote_if_needed, same_name};
use siltstone_rules::{Class, ColumnPath, Error, Result, StructField, StructType};

use crate::typed::Typed;

/// A column as the user knows it, and where DataFusion has it.
#[derive(Debug, Clone)]
pub(crate) struct Attribute {
    /// What may stand before the name, such as a database and a table. Any tail of it will do.
    pub qualifier: Arc<[String]>,
    pub field: StructField,
    pub column: Column,
    /// The key of one side of a USING join. `*` leaves it out, and only its qualified name finds it.
    pub hidden: bool,
}

impl Attribute {
    pub fn new(field: StructField, column: Column) -> Self {
        Self { qualifier: Arc::new([]), field, column, hidden: false }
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
    attributes: Vec<Attribute>,
    by_name: HashMap<String, Vec<usize>>,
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

    pub(crate) fn push(&mut self, attribute: Attribute) {
        self.by_name.entry(fold(&attribute.field.name)).or_default().push(self.attributes.len());
        self.attributes.push(attribute);
    }

    pub(crate) fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    pub(crate) fn visible(&self) -> impl Iterator<Item = &Attribute> {
        self.attributes.iter().filter(|attribute| !attribute.hidden)
    }

    /// The column that a dotted name starts with, and how many of the parts name it. The rest are fields.
    pub(crate) fn find(&self, parts: &[&str]) -> Result<Option<(&Attribute, usize)>> {
        for (position, name) in parts.iter().enumerate().take(4).rev() {
            let named = self.by_name.get(&fold(name)).into_iter().flatten().map(|at| &self.attributes[*at]);
            let mut found =
                named.filter(|one| one.is_qualified_by(&parts[..position]) && (position > 0 || !one.hidden));
            let Some(first) = found.next() else { continue };
            if let Some(second) = found.find(|other| other.column != first.column) {
                let full = |one: &Attribute| ColumnPath::new(one.qualifier.iter()).child(&one.field.name);
                let message =
                    format!("{} could be {} or {}", ColumnPath::new(parts.iter().copied()), full(first), full(second));
                return Err(Error::new(Class::AMBIGUOUS_REFERENCE, message)
                    .with_help("put the table's name or alias before it"));
            }
            return Ok(Some((first, position + 1)));
        }
        Ok(None)
    }

    pub(crate) fn unresolved(&self, parts: &[&str]) -> Error {
        const LISTED: usize = 20;
        let names = || self.visible().map(|attribute| attribute.field.name.as_str());
        let written = ColumnPath::new(parts.iter().copied());
        let message = format!("there is no column {written}{}", did_you_mean(written.name(), names()));
        if self.attributes.is_empty() {
            return Error::new(Class::UNRESOLVED_COLUMN__WITHOUT_SUGGESTION, message)
                .with_help("text goes in single quotes");
        }
        let listed: Vec<_> = names().take(LISTED).map(quote_if_needed).collect();
        let more = if names().count() > LISTED { ", ..." } else { "" };
        Error::new(Class::UNRESOLVED_COLUMN__WITH_SUGGESTION, message)
            .with_help(format!("the columns are {}{more}", listed.join(", ")))
    }
}

impl FromIterator<Attribute> for Scope {
    fn from_iter<I: IntoIterator<Item = Attribute>>(attributes: I) -> Self {
        let mut scope = Self::default();
        attributes.into_iter().for_each(|attribute| scope.push(attribute));
        scope
    }
}
