//! What the functions of JSON, CSV and XML records share: their schema, their options, and what a malformed record gives.

use siltstone_rules::{Class, DataType, Error, Options, Result, StructField, StructType};

use super::Call;
use crate::errors::{not_supported, shortened};
use crate::values::Value;

impl Call<'_> {
    /// A constant `map(...)` of texts, if the call has this argument. As in Spark, an unknown option means nothing.
    pub(super) fn options(&self, position: usize) -> Result<Options> {
        let Some(given) = self.arguments.get(position) else { return Ok(Options::default()) };
        let pairs = match (&given.data_type, given.value()) {
            (DataType::Map { key, value, .. }, Some(pairs)) if key.is_string() && value.is_string() => pairs,
            // The client sends this for an empty dictionary.
            (DataType::Map { .. }, Some(pairs)) if pairs.items().is_empty() => pairs,
            (DataType::Map { .. }, Some(_)) => {
                let message = format!("the names and values of the options of {} must be text", self.name);
                return Err(Error::new(Class::INVALID_OPTIONS__NON_STRING_TYPE, message));
            }
            _ => {
                let message = format!("the options of {} must be a constant map(...)", self.name);
                return Err(Error::new(Class::INVALID_OPTIONS__NON_MAP_FUNCTION, message));
            }
        };
        let options: Options = pairs.items().iter().map(|pair| (pair.item(0).text(), pair.item(1).text())).collect();
        match options.get("locale").filter(|locale| !["en", "en-us"].contains(&&*locale.to_lowercase())) {
            Some(locale) => Err(not_supported(format!("the locale {locale} in {}", self.name))),
            None => Ok(options),
        }
    }

    /// A type, a list of columns, or the JSON of a type. All in it may be NULL.
    pub(super) fn schema(&self, position: usize) -> Result<DataType> {
        let Some(Value::Text(text)) = self.get(position).value() else {
            let message = format!("the schema of {} must be a constant text", self.name);
            return Err(Error::new(Class::INVALID_SCHEMA__NON_STRING_LITERAL, message));
        };
        let schema = match serde_json::from_str::<DataType>(&text) {
            Ok(schema) => schema,
            Err(error) if text.trim_start().starts_with('{') => {
                return Err(Error::new(Class::PARSE_SYNTAX_ERROR, format!("the schema of {}: {error}", self.name)));
            }
            Err(_) => siltstone_sql::parse_data_type(&text).or_else(|_| {
                let columns = siltstone_sql::parse_schema(&text).map(DataType::Struct);
                columns.map_err(|error| {
                    Error::new(Class::PARSE_SYNTAX_ERROR, format!("the schema of {}: {}", self.name, error.message()))
                })
            })?,
        };
        if schema.contains(&|inner| matches!(inner, DataType::Char(_) | DataType::Varchar(_))) {
            let message = format!("the schema of {} cannot have CHAR or VARCHAR", self.name);
            return Err(Error::new(Class::UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING, message).with_help("write STRING"));
        }
        Ok(schema.as_nullable())
    }
}

/// What becomes of a record that does not fit its schema.
pub(super) struct Malformed {
    pub fails: bool,
    /// The field that gets the record's text. It is not read from the record.
    corrupt_field: Option<usize>,
    /// What is read from a record.
    pub wanted: DataType,
    /// Whether that is one variant, which becomes the only field.
    is_single_variant: bool,
}

impl Malformed {
    pub fn new(function: &str, options: &Options, schema: &DataType) -> Result<Self> {
        let mode = options.get("mode").unwrap_or_default().to_uppercase();
        if mode == "DROPMALFORMED" {
            return Err(Error::new(Class::PARSE_MODE_UNSUPPORTED, format!("{function} cannot drop a row"))
                .with_help("use the mode PERMISSIVE or FAILFAST"));
        }
        let (name, mut wanted) = (Self::field_name(options), schema.clone());
        let corrupt_field = schema.as_struct().and_then(|shape| shape.names().position(|known| known == name));
        if let (DataType::Struct(shape), Some(at)) = (&mut wanted, corrupt_field)
            && shape.fields.remove(at).data_type != DataType::String
        {
            return Err(Error::new(Class::INVALID_CORRUPT_RECORD_TYPE, format!("the field {name} must be a STRING")));
        }
        let single = options.get("singleVariantColumn").filter(|_| schema.as_struct().is_some());
        if let Some(name) = single {
            if wanted != DataType::Struct(StructType::new([StructField::new(name, DataType::Variant)])) {
                let message = format!("with singleVariantColumn, the schema of {function} must be {name} VARIANT");
                return Err(Error::new(Class::INVALID_SINGLE_VARIANT_COLUMN, message));
            }
            wanted = DataType::Variant;
        }
        Ok(Self { fails: mode == "FAILFAST", corrupt_field, wanted, is_single_variant: single.is_some() })
    }

    /// Of the field that gets the text of a malformed record.
    pub fn field_name(options: &Options) -> &str {
        options.get("columnNameOfCorruptRecord").unwrap_or("_corrupt_record")
    }

    /// The result for a record, of which this much could be read.
    pub fn settle(&self, text: &str, read: Option<Value>, is_whole: bool) -> Result<Value> {
        let is_whole = is_whole && read.is_some();
        if self.fails && !is_whole {
            let message = format!("'{}' does not fit {}", shortened(text), self.wanted);
            return Err(Error::new(Class::MALFORMED_RECORD_IN_PARSING, message)
                .with_help("the mode PERMISSIVE gives NULL for what does not fit"));
        }
        let mut record = match (read, self.wanted.as_struct()) {
            (read, _) if self.is_single_variant => Value::List(vec![read.into()]),
            (None, Some(shape)) => Value::List(vec![Value::Null; shape.fields.len()]),
            (read, _) => read.unwrap_or_default(),
        };
        if let (Value::List(fields), Some(at)) = (&mut record, self.corrupt_field) {
            fields.insert(at, (!is_whole).then_some(text).into());
        }
        Ok(record)
    }
}
