//! The type that `schema_of_xml` finds in a document.

use std::slice::Iter;

use siltstone_rules::DataType::{self, Array, Null, Struct};
use siltstone_rules::{Options, Result, StructField, StructType};

use super::events::{Document, Event};
use super::{XmlNames, is_blank, java_double};
use crate::records::inferred::{decimal_for, merged, settled, sorted};
use crate::records::time_reader::TimeReader;
use crate::time::Zone;
use crate::values::decimal::Exact;

pub struct XmlInference {
    names: XmlNames,
    times: TimeReader,
    leaves_are_text: bool,
    prefers_decimal: bool,
}

impl XmlInference {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        Ok(Self {
            names: XmlNames::new(options)?,
            times: TimeReader::new(options, zone)?.with_date_pattern()?,
            leaves_are_text: options.flag("inferSchema")? == Some(false),
            prefers_decimal: options.flag("prefersDecimal")? == Some(true),
        })
    }

    /// Nothing if the text is not XML.
    pub fn type_of(&self, text: &str) -> Result<Option<DataType>> {
        let document = Document::read(text)?;
        let events = if document.has_whole_root { document.content() } else { Vec::new() };
        let Some((Event::Start(_, attributes), rest)) = events.split_first() else { return Ok(None) };
        let fields = self.children(&mut rest.iter(), self.attributes(attributes));
        Ok(Some(settled(sorted(fields), false).unwrap_or(Struct(StructType::default()))))
    }

    fn attributes(&self, attributes: &[(String, String)]) -> Vec<StructField> {
        let named = self.names.of_attributes(attributes).into_iter();
        named
            .map(|(name, text)| StructField::new(name, self.names.content(text).map_or(Null, |it| self.leaf(it))))
            .collect()
    }

    /// Adds a field for each name up to the element's end. A name that comes again is an array.
    fn children(&self, events: &mut Iter<Event>, mut fields: Vec<StructField>) -> Vec<StructField> {
        loop {
            let (name, found) = match events.next() {
                Some(Event::Start(name, attributes)) => (self.names.of_element(name), self.element(events, attributes)),
                Some(Event::Text(text)) if is_blank(text) => continue,
                Some(Event::Text(text)) => (&*self.names.text_field, self.leaf(text)),
                _ => return fields,
            };
            self.add(&mut fields, StructField::new(name, found), |both| match both {
                Array { .. } => both,
                _ => DataType::array(both),
            });
        }
    }

    fn element(&self, events: &mut Iter<Event>, attributes: &[(String, String)]) -> DataType {
        let (fields, attributes) = (self.children(events, Vec::new()), self.attributes(attributes));
        match fields.as_slice() {
            [] if attributes.is_empty() => return Null,

            [only] if attributes.is_empty() && only.name == self.names.text_field && !only.data_type.is_nested() => {
                return only.data_type.clone();
            }
            _ => {}
        }
        sorted([fields, attributes].concat())
    }

    fn add(&self, fields: &mut Vec<StructField>, new: StructField, if_known: fn(DataType) -> DataType) {
        match fields.iter_mut().find(|known| siltstone_rules::names::same_name(&known.name, &new.name)) {
            Some(known) => known.data_type = if_known(self.common(known.data_type.clone(), new.data_type)),
            None => fields.push(new),
        }
    }

    /// One value also fits an array, and a leaf fits a struct that has text.
    fn common(&self, left: DataType, right: DataType) -> DataType {
        match (left, right) {
            (Array { element: left, .. }, Array { element: right, .. }) => DataType::array(self.common(*left, *right)),
            (Array { element, .. }, one) => DataType::array(self.common(*element, one)),
            (one, Array { element, .. }) => DataType::array(self.common(one, *element)),
            (Null, other) | (other, Null) => other,
            (Struct(mut all), Struct(more)) => {
                more.fields.into_iter().for_each(|field| self.add(&mut all.fields, field, |both| both));
                sorted(all.fields)
            }
            (Struct(mut all), leaf) | (leaf, Struct(mut all)) if all.field(&self.names.text_field).is_some() => {
                self.add(&mut all.fields, StructField::new(&self.names.text_field, leaf), |both| both);
                sorted(all.fields)
            }
            (left, right) => merged(left, right, &DataType::String),
        }
    }

    fn leaf(&self, text: &str) -> DataType {
        let text = if self.names.trims { text.trim_matches(|letter| letter <= ' ') } else { text };
        let size = text.strip_prefix(['+', '-']).unwrap_or(text);
        let is_number = size.starts_with(|first: char| first.is_ascii_digit() || first == '.')
            && !size.ends_with(['d', 'D', 'f', 'F']);
        let decimal = || Exact::parse(&size.replace(',', "")).filter(|_| is_number).and_then(decimal_for);
        match text {
            _ if self.leaves_are_text => DataType::String,
            "" => Null,
            _ if size.parse::<i64>().is_ok() && is_number => DataType::Long,
            _ if let Some(kind) = decimal().filter(|_| self.prefers_decimal) => kind,
            _ if is_number && java_double(size).is_some() => DataType::Double,
            _ if text.to_lowercase().parse::<bool>().is_ok() => DataType::Boolean,
            _ => {
                let mut moments = [DataType::Date, DataType::Timestamp].into_iter();
                moments.find(|kind| self.times.read(text, kind).is_some()).unwrap_or(DataType::String)
            }
        }
    }
}
