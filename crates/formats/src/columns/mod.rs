//! Builds Arrow columns of given types from JSON values and CSV fields. What does not fit is noted and becomes NULL.

mod findings;
mod leaf;
mod plain;

use std::collections::HashSet;
use std::mem::replace;
use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, MapArray, NullBufferBuilder, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType as ArrowType, Fields};
use arrow::error::ArrowError;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, Result, StructType};

pub(crate) use findings::{Fault, Findings, Misfit};

use self::leaf::{Leaf, Spelling};
use crate::json::{JsonRun, Kind, Tape, Value};
use crate::options::ReadOptions;
use crate::run::{Fitting, Form, Token};
use crate::shape::{NameIndex, Shape};
use crate::values::Notation;
use crate::values::date_orders::DateOrders;

/// The columns of a row, or the fields of a struct.
pub(crate) struct Members {
    pub(crate) names: NameIndex,
    pub(crate) columns: Vec<Column>,
    /// Which columns the current object has filled.
    is_filled: Vec<bool>,
}

impl Members {
    pub(crate) fn new(schema: &StructType) -> Result<Self> {
        let mut names = NameIndex::default();
        let columns = schema.fields.iter().map(|field| {
            names.push(&field.name);
            Column::new(&field.data_type).map_err(|error| error.context(format!("column {}", field.name)))
        });
        Ok(Self { columns: columns.collect::<Result<_>>()?, names, is_filled: vec![false; schema.fields.len()] })
    }

    pub(crate) fn push_object(&mut self, object: Value<'_>, findings: &mut Findings<'_>) {
        let mut guess = 0;
        for (name, value) in object.fields() {
            let Some(at) = self.names.find(&name, guess) else {
                findings.note_unexpected(&name, value);
                continue;
            };
            guess = at + 1;
            if value.kind() == Kind::Null {
                continue;
            }
            if replace(&mut self.is_filled[at], true) {
                findings.note_value(&name, value, Fault::Repeated);
            } else {
                findings.within(|| name.to_string(), |findings| self.columns[at].push_value(value, findings));
            }
        }
        for (column, is_filled) in self.columns.iter_mut().zip(&mut self.is_filled) {
            if !replace(is_filled, false) {
                column.push_null();
            }
        }
    }

    /// The same for a run of objects, one key at a time.
    pub(crate) fn push_objects(&mut self, objects: &JsonRun<'_>, findings: &mut Findings<'_>) -> Fitting {
        let (mut spare, mut guess, options) = (Tape::default(), 0, findings.options);
        let mut fitting = vec![false; objects.names.len()];
        for (key, name) in objects.names.iter().enumerate() {
            let mut tokens = objects.run.column(key);
            if let Some(at) = self.names.find(name, guess) {
                (guess, self.is_filled[at]) = (at + 1, true);
                let column = &mut self.columns[at];
                fitting[key] = !column.takes_any_text();
                while let Some((row, token)) = column.push_plain(objects.text, &mut tokens, Notation::PLAIN, options) {
                    fitting[key] = false;
                    let value = objects.value(token, &mut spare);
                    findings.within(|| name.clone(), |findings| column.push_value(value, findings));
                    findings.place(row, token);
                }
            } else if findings.minds_unexpected() {
                for (row, token) in tokens.filter(|(_, token)| !token.is_null()) {
                    findings.note_unexpected(name, objects.value(token, &mut spare));
                    findings.place(row, token);
                }
            }
        }
        for (column, is_filled) in self.columns.iter_mut().zip(&mut self.is_filled) {
            if !replace(is_filled, false) {
                column.push_nulls(objects.run.records.len());
            }
        }
        Fitting(fitting)
    }

    /// Makes room in the flat columns for `growth` times their values so far.
    pub(crate) fn reserve(&mut self, growth: f64) -> Result<(), ArrowError> {
        self.columns.iter_mut().try_for_each(|column| match column {
            Column::Leaf(leaf) => leaf.reserve(growth),
            Column::Nested(_) => Ok(()),
        })
    }

    /// Tells each column of dates whether its day or its month comes first.
    pub(crate) fn settle_dates(&mut self, seen: &Shape, file: DateOrders) {
        let named = self.names.as_slice().iter().zip(&mut self.columns);
        named.for_each(|(name, column)| column.settle_dates(seen.child(name), file));
    }

    pub(crate) fn push_nulls(&mut self) {
        self.columns.iter_mut().for_each(Column::push_null);
    }

    pub(crate) fn finish(&mut self) -> Result<Vec<ArrayRef>, ArrowError> {
        self.columns.iter_mut().map(Column::finish).collect()
    }
}

pub(crate) enum Column {
    Leaf(Leaf),
    Nested(Box<Nested>),
}

impl Column {
    fn new(data_type: &DataType) -> Result<Self> {
        let children = match data_type {
            DataType::Struct(fields) => Children::Struct(Members::new(fields)?),
            DataType::Array { element, .. } => Children::Array(Self::new(element)?),
            DataType::Map { key, value, .. } => Children::Map(Self::new(key)?, Self::new(value)?),
            _ => return Leaf::new(data_type).map(Self::Leaf),
        };
        let (lengths, present) = (Vec::new(), NullBufferBuilder::new(0));
        Ok(Self::Nested(Box::new(Nested { data_type: data_type.clone(), children, lengths, present })))
    }

    fn settle_dates(&mut self, seen: &Shape, file: DateOrders) {
        match self {
            Self::Leaf(leaf) => {
                let own = seen.date_orders();
                leaf.stray = own.stray(file);
                leaf.date_order = own.shown(file).filter(|_| leaf.stray.is_none());
            }
            Self::Nested(nested) => match &mut nested.children {
                Children::Struct(members) => members.settle_dates(seen, file),
                Children::Array(inner) | Children::Map(_, inner) => inner.settle_dates(seen.child("value"), file),
            },
        }
    }

    pub(crate) fn takes_any_text(&self) -> bool {
        matches!(self, Self::Leaf(leaf) if leaf.can_be_empty())
    }

    pub(crate) fn push_null(&mut self) {
        match self {
            Self::Leaf(leaf) => leaf.push_null(),
            Self::Nested(nested) => nested.push_null(),
        }
    }

    pub(crate) fn push_nulls(&mut self, count: usize) {
        match self {
            Self::Leaf(leaf) => leaf.push_nulls(count),
            Self::Nested(nested) => (0..count).for_each(|_| nested.push_null()),
        }
    }

    /// Appends tokens of `text` up to the first that needs the general rules, and returns that one with its row.
    pub(crate) fn push_plain(
        &mut self,
        text: &str,
        tokens: &mut impl Iterator<Item = (usize, Token)>,
        notation: Notation,
        options: &ReadOptions,
    ) -> Option<(usize, Token)> {
        match self {
            Self::Leaf(leaf) => leaf.push_plain(text, tokens, notation, options),
            Self::Nested(_) => tokens.next(),
        }
    }

    /// Takes a CSV field. A nested value is JSON.
    pub(crate) fn push_cell(&mut self, text: &str, notation: Notation, findings: &mut Findings<'_>) {
        if text.trim().is_empty() && !self.takes_any_text() {
            return self.push_null();
        }
        let mut whole = std::iter::once((0, Token::new(Form::Cell, 0, text.len())));
        if self.push_plain(text, &mut whole, notation, findings.options).is_some()
            && let Err(fault) = self.try_push_text(text, notation, findings)
        {
            findings.note_text("", text, fault);
            self.push_null();
        }
    }

    fn push_value(&mut self, value: Value<'_>, findings: &mut Findings<'_>) {
        if let Some((text, token)) = value.token()
            && self.push_plain(text, &mut std::iter::once((0, token)), Notation::PLAIN, findings.options).is_none()
        {
            return;
        }
        let outcome = match (&mut *self, value.kind()) {
            (_, Kind::Null) => return self.push_null(),
            (Self::Leaf(leaf), kind) => leaf.try_push(&value.text(), Spelling::Json(kind), findings.options),
            (Self::Nested(nested), _) => nested.try_push(value, findings),
        };
        if let Err(fault) = outcome {
            findings.note_value("", value, fault);
            self.push_null();
        }
    }

    /// Appends nothing if it fails.
    fn try_push_text(&mut self, text: &str, notation: Notation, findings: &mut Findings<'_>) -> Result<(), Fault> {
        match self {
            Self::Leaf(leaf) => leaf.try_push(text, Spelling::Cell(notation), findings.options),
            Self::Nested(nested) => match Tape::default().parse_whole(text) {
                Some(value) => nested.try_push(value, findings),
                None => Err(Fault::WrongType(nested.data_type.clone())),
            },
        }
    }

    fn finish(&mut self) -> Result<ArrayRef, ArrowError> {
        match self {
            Self::Leaf(leaf) => leaf.finish(),
            Self::Nested(nested) => nested.finish(),
        }
    }
}

pub(crate) struct Nested {
    data_type: DataType,
    children: Children,
    /// How many values of the children each row has.
    lengths: Vec<usize>,
    present: NullBufferBuilder,
}

enum Children {
    Struct(Members),
    Array(Column),
    Map(Column, Column),
}

impl Nested {
    fn push_null(&mut self) {
        if let Children::Struct(members) = &mut self.children {
            members.push_nulls();
        }
        self.lengths.push(0);
        self.present.append_null();
    }

    fn try_push(&mut self, value: Value<'_>, findings: &mut Findings<'_>) -> Result<(), Fault> {
        let mut length = 0;
        match (&mut self.children, value.kind()) {
            (Children::Struct(members), Kind::Object) => members.push_object(value, findings),
            (Children::Array(items), Kind::Array) => {
                for item in value.items() {
                    findings.within(|| format!("[{length}]"), |findings| items.push_value(item, findings));
                    length += 1;
                }
            }
            (Children::Map(keys, values), Kind::Object) => {
                let mut seen = HashSet::new();
                for (key, value) in value.fields() {
                    let number =
                        if let Column::Leaf(leaf) = &*keys { leaf.key_identity(&key, findings.options) } else { None };
                    let is_new =
                        if seen.insert(number.ok_or_else(|| key.clone())) { Ok(()) } else { Err(Fault::Repeated) };
                    match is_new.and_then(|()| keys.try_push_text(&key, Notation::PLAIN, findings)) {
                        Ok(()) => {
                            findings.within(|| key.to_string(), |findings| values.push_value(value, findings));
                            length += 1;
                        }
                        Err(fault) => findings.note_value(&key, value, fault),
                    }
                }
            }
            _ => return Err(Fault::WrongType(self.data_type.clone())),
        }
        self.lengths.push(length);
        self.present.append_non_null();
        Ok(())
    }

    fn finish(&mut self) -> Result<ArrayRef, ArrowError> {
        let (rows, nulls): (usize, Option<NullBuffer>) = (self.lengths.len(), self.present.finish());
        let offsets = OffsetBuffer::from_lengths(self.lengths.drain(..));
        Ok(match (&mut self.children, to_arrow_type(&self.data_type)) {
            (Children::Struct(members), ArrowType::Struct(fields)) => {
                Arc::new(StructArray::try_new_with_length(fields, members.finish()?, nulls, rows)?)
            }
            (Children::Array(items), ArrowType::List(field)) => {
                Arc::new(ListArray::try_new(field, offsets, items.finish()?, nulls)?)
            }
            (Children::Map(keys, values), ArrowType::Map(field, is_sorted)) => {
                let pair = if let ArrowType::Struct(pair) = field.data_type() { pair.clone() } else { Fields::empty() };
                let entries = StructArray::try_new(pair, vec![keys.finish()?, values.finish()?], None)?;
                Arc::new(MapArray::try_new(field, offsets, entries, nulls, is_sorted)?)
            }
            (_, other) => {
                return Err(ArrowError::SchemaError(format!("{other} is not the type of {}", self.data_type)));
            }
        })
    }
}
