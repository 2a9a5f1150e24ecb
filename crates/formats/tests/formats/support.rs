//! Reads bytes as the engine would, and shows the result as text.

use std::sync::{Arc, Mutex};

use arrow::array::RecordBatch;
use bytes::Bytes;
use siltstone_formats::output::write_json_lines;
use siltstone_formats::{
    Allowance, BadRecord, BadRecords, Layout, NewFields, Profile, ReadOptions, Reader, Sharing, Survey, TextFormat,
};
use siltstone_rules::{DataType, Error, Options, Result, StructField, StructType, Warnings};

pub struct Read {
    format: TextFormat,
    profile: Profile,
    options: Options,
    table: Option<StructType>,
    new_fields: NewFields,
    sets_aside: bool,
    name: &'static str,
    sharing: Sharing,
    allowance: Option<Allowance>,
}

#[derive(Debug)]
pub struct Outcome {
    pub schema: StructType,
    pub batches: Vec<RecordBatch>,
    pub rejected: Vec<BadRecord>,
    pub left_out: Vec<String>,
    pub warnings: Vec<String>,
    pub is_parsed_once: bool,
}

pub fn load(format: TextFormat) -> Read {
    let (options, new_fields) = (Options::default(), NewFields::Read);
    Read {
        format,
        profile: Profile::Load,
        options,
        table: None,
        new_fields,
        sets_aside: false,
        name: "input",
        sharing: Sharing::among(1),
        allowance: None,
    }
}

pub fn spark(format: TextFormat) -> Read {
    Read { profile: Profile::Spark, ..load(format) }
}

pub fn schema<const N: usize>(columns: [(&str, DataType); N]) -> StructType {
    StructType::new(columns.map(|(name, data_type)| StructField::new(name, data_type)))
}

impl Read {
    pub fn option(mut self, key: &str, value: &str) -> Self {
        self.options.set(key, value);
        self
    }

    /// The table that a load goes into, or the schema that Spark's reader is given.
    pub fn table(self, table: StructType) -> Self {
        Self { table: Some(table), ..self }
    }

    pub fn new_fields(self, new_fields: NewFields) -> Self {
        Self { new_fields, ..self }
    }

    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn shared(self, sharing: Sharing) -> Self {
        Self { sharing, ..self }
    }

    /// Lets the survey build batches of up to so many bytes.
    pub fn drafting(self, most_bytes: usize) -> Self {
        Self { allowance: Some(Arc::new(move |bytes: usize| bytes <= most_bytes)), ..self }
    }

    pub fn setting_aside(self) -> Self {
        Self { sets_aside: true, ..self }
    }

    pub fn of(&self, bytes: impl AsRef<[u8]>) -> Outcome {
        self.attempt(bytes).unwrap()
    }

    /// The message and the help of the refusal.
    pub fn refusal(&self, bytes: impl AsRef<[u8]>) -> String {
        let error: Error = self.attempt(bytes).unwrap_err();
        format!("{}\n{}", error.message(), error.help().unwrap_or_default())
    }

    pub fn attempt(&self, bytes: impl AsRef<[u8]>) -> Result<Outcome> {
        let input = (self.name, Bytes::copy_from_slice(bytes.as_ref()));
        let heard = Arc::new(Mutex::new(Vec::new()));
        let sink = heard.clone();
        let warnings = Warnings::new(move |message| sink.lock().unwrap().push(message.to_owned()));
        let mut options = ReadOptions::new(self.format, self.profile, &self.options, "UTC", &warnings)?;
        if self.sets_aside {
            options.bad_records = BadRecords::SetAside;
        }
        let mut parsed = None;
        let (schema, layout, left_out) = match (self.profile, &self.table) {
            (Profile::Spark, Some(given)) => (given.clone(), Layout::default(), Vec::new()),
            (Profile::Spark, None) => {
                let (survey, rows) = Survey::with_rows(&input, &options, self.sharing, self.allowance.clone())?;
                parsed = rows;
                (survey.spark_schema(&options), Layout::default(), Vec::new())
            }
            (Profile::Load, table) => {
                let (survey, layout) = Survey::of(&input, &options, table.as_ref(), self.sharing)?;
                let plan = survey.load_schema(table.as_ref(), self.new_fields, &options);
                (plan.schema, layout, plan.left_out.iter().map(ToString::to_string).collect())
            }
        };
        let (mut batches, mut rejected) = (Vec::new(), Vec::new());
        let is_parsed_once = parsed.is_some();
        if let Some(parsed) = parsed {
            assert_eq!(parsed.schema, schema);
            batches = parsed.batches;
        } else {
            for decoded in Reader::new(&input, &layout, &schema, Arc::new(options), self.sharing)? {
                let decoded = decoded?;
                batches.push(decoded.batch);
                rejected.extend(decoded.rejected);
            }
        }
        let warnings = heard.lock().unwrap().clone();
        Ok(Outcome { schema, batches, rejected, left_out, warnings, is_parsed_once })
    }
}

impl Outcome {
    /// Such as `id:bigint,name:string`.
    pub fn types(&self) -> String {
        let columns =
            self.schema.fields.iter().map(|field| format!("{}:{}", field.name, field.data_type.catalog_string()));
        columns.collect::<Vec<_>>().join(",")
    }

    /// Each row as a JSON object.
    pub fn rows(&self) -> Vec<String> {
        let mut text = Vec::new();
        self.batches.iter().for_each(|batch| write_json_lines(batch, &mut text).unwrap());
        String::from_utf8(text).unwrap().lines().map(str::to_owned).collect()
    }
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
