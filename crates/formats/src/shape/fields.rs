//! The fields of the records or structs seen so far, each with its shape.

use std::collections::HashMap;

use siltstone_rules::names::fold;
use siltstone_rules::{DataType, Result, StructType};

use super::Shape;
use crate::errors;
use crate::json::{JsonRun, Value};
use crate::options::ReadOptions;
use crate::run::Fitting;
use crate::values::date_orders::DateOrders;

/// Names in the order of their first appearance, found without regard to case.
#[derive(Clone, Debug, Default)]
pub(crate) struct NameIndex {
    names: Vec<String>,
    positions: HashMap<String, usize>,
}

impl NameIndex {
    /// Records mostly repeat their order of fields, so `guess` is tried first.
    pub(crate) fn find(&self, name: &str, guess: usize) -> Option<usize> {
        if self.names.get(guess).is_some_and(|known| known == name) {
            return Some(guess);
        }
        self.positions.get(name).or_else(|| self.positions.get(&fold(name))).copied()
    }

    pub(crate) fn push(&mut self, name: &str) -> usize {
        self.positions.entry(fold(name)).or_insert(self.names.len());
        self.names.push(name.to_owned());
        self.names.len() - 1
    }

    pub(crate) fn as_slice(&self) -> &[String] {
        &self.names
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Fields {
    names: NameIndex,
    /// Each field's shape, and its place in the table's type.
    shapes: Vec<(Shape, Option<usize>)>,
}

impl Fields {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Shape)> {
        self.names.as_slice().iter().map(String::as_str).zip(self.shapes.iter().map(|entry| &entry.0))
    }

    pub(crate) fn of_types(columns: &StructType) -> Self {
        let mut fields = Self::default();
        columns.fields.iter().for_each(|column| fields.add(&column.name, Shape::of_type(&column.data_type)));
        fields
    }

    pub(crate) fn get(&self, name: &str) -> &Shape {
        self.names.find(name, 0).map_or(&Shape::Null, |position| &self.shapes[position].0)
    }

    pub(crate) fn date_orders(&self) -> DateOrders {
        self.iter().fold(DateOrders::default(), |all, (_, shape)| all.with(shape.date_orders()))
    }

    pub(crate) fn add(&mut self, name: &str, shape: Shape) {
        let position = self.position(name, 0, None);
        self.shapes[position].0.merge(shape);
    }

    pub(crate) fn merge(&mut self, other: Fields) {
        for (guess, (name, (shape, place))) in other.names.as_slice().iter().zip(other.shapes).enumerate() {
            let position = self.position(name, guess, None);
            let own = &mut self.shapes[position];
            own.0.merge(shape);
            own.1 = own.1.or(place);
        }
    }

    /// The most fields that it, or any struct in it, has.
    pub(crate) fn widest(&self) -> usize {
        let inside = |mut shape: &Shape| {
            while let Shape::Array(item) = shape {
                shape = &**item;
            }
            if let Shape::Struct(fields) = shape { fields.widest() } else { 0 }
        };
        self.shapes.iter().map(|entry| inside(&entry.0)).fold(self.shapes.len(), usize::max)
    }

    /// Takes in a run of records, whose keys are no longer new.
    pub(crate) fn observe_run(
        &mut self,
        objects: &JsonRun<'_>,
        fitting: &Fitting,
        known: Option<&DataType>,
        options: &ReadOptions,
    ) -> Result<()> {
        for (key, name) in objects.names.iter().enumerate().filter(|(key, _)| !fitting.has(*key)) {
            let position = self.position(name, key, known);
            let (shape, place) = &mut self.shapes[position];
            shape.observe_column(objects, key, field_type(known, *place), options)?;
        }
        Ok(())
    }

    pub(crate) fn observe(&mut self, object: Value<'_>, known: Option<&DataType>, options: &ReadOptions) -> Result<()> {
        // The keys of a map are data.
        if let Some(DataType::Map { value: known, .. }) = known {
            let position = self.position("value", 0, None);
            return object
                .fields()
                .try_for_each(|(_, value)| self.shapes[position].0.observe(value, Some(known), options));
        }
        let mut guess = 0;
        for (name, value) in object.fields() {
            let position = self.position(&name, guess, known);
            if position >= options.max_columns {
                return Err(errors::too_many_fields(options.max_columns));
            }
            let (shape, place) = &mut self.shapes[position];
            shape.observe(value, field_type(known, *place), options)?;
            guess = position + 1;
        }
        Ok(())
    }

    fn position(&mut self, name: &str, guess: usize, known: Option<&DataType>) -> usize {
        self.names.find(name, guess).unwrap_or_else(|| {
            self.shapes.push((Shape::Null, known.and_then(DataType::as_struct).and_then(|known| known.index_of(name))));
            self.names.push(name)
        })
    }
}

fn field_type(known: Option<&DataType>, place: Option<usize>) -> Option<&DataType> {
    Some(&known?.as_struct()?.fields.get(place?)?.data_type)
}
