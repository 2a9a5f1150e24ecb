//! The first pass over the files: how each is laid out, and what their values have in common.

use siltstone_rules::{DataType, Result, StructField, StructType};

use crate::csv::{self, CsvLayout};
use crate::json::JsonRecords;
use crate::options::{BadRecords, Profile, ReadOptions, TextFormat};
use crate::schema::{self, LoadSchema, NewFields};
use crate::shape::{Fields, Shape};
use crate::text::TextWindow;
use crate::{BadRecord, Input, rows};

/// What a reader must know of one file. The default leaves all to the options, which is enough for Spark's profile.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub(crate) csv: Option<CsvLayout>,
    /// A JSON file's fields, if any of them shows the order of day and month.
    pub(crate) dated: Option<Shape>,
}

/// The fields of one or more files.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    fields: Fields,
}

impl Survey {
    /// Reads one file. `table` is the schema that a load goes into, whose types need no guessing.
    pub fn of(input: &dyn Input, options: &ReadOptions, table: Option<&StructType>) -> Result<(Self, Layout)> {
        if options.format == TextFormat::Csv {
            let (fields, layout) = csv::survey(input, options, table)?;
            return Ok((Self { fields }, Layout { csv: Some(layout), dated: None }));
        }
        let fields = survey_json(TextWindow::open(input, options)?, options, table)?;
        let dated = fields.date_orders().any().then(|| Shape::Struct(fields.clone()));
        Ok((Self { fields }, Layout { csv: None, dated }))
    }

    /// Of rows that bring their own types, such as a Parquet file's.
    pub fn of_types(columns: &StructType) -> Self {
        Self { fields: Fields::of_types(columns) }
    }

    /// Whether one file's first record settles the schema, so that the other files need no survey.
    pub fn needs_only_first_file(options: &ReadOptions) -> bool {
        options.profile == Profile::Spark && options.format == TextFormat::Csv && !options.infers_types
    }

    pub fn is_empty(&self) -> bool {
        self.fields.iter().next().is_none()
    }

    /// Adds another file's fields. Spark matches the columns of CSV files by position.
    pub fn merge(&mut self, other: Self, options: &ReadOptions) {
        if options.profile == Profile::Load || options.format == TextFormat::Json || self.is_empty() {
            return self.fields.merge(other.fields);
        }
        let names: Vec<String> = self.fields.iter().map(|(name, _)| name.to_owned()).collect();
        names.iter().zip(other.fields.iter()).for_each(|(name, (_, shape))| self.fields.add(name, shape.clone()));
    }

    pub fn spark_schema(&self, options: &ReadOptions) -> StructType {
        with_rescued_column(schema::for_spark(&self.fields, options), options)
    }

    pub fn load_schema(&self, table: Option<&StructType>, new_fields: NewFields, options: &ReadOptions) -> LoadSchema {
        let plan = schema::for_load(&self.fields, table.unwrap_or(&StructType::default()), new_fields, options);
        LoadSchema { schema: with_rescued_column(plan.schema, options), ..plan }
    }
}

fn survey_json(window: TextWindow, options: &ReadOptions, table: Option<&StructType>) -> Result<Fields> {
    let (file, known) = (window.name().to_owned(), table.cloned().map(DataType::Struct));
    let mut records = JsonRecords::new(window, options);
    let mut fields = Fields::default();
    while let Some(record) = records.next()? {
        match (record.object, options.bad_records) {
            (Ok(object), _) => fields.observe(object, known.as_ref(), options).map_err(|error| error.context(&file))?,
            (Err(problem), BadRecords::Fail) => {
                return Err(rows::refusal(&BadRecord::unparsed(&file, record.line, &problem, record.text), options));
            }
            (Err(_), BadRecords::Null) => fields.add(&options.corrupt_column, Shape::Text),
            (Err(_), BadRecords::Drop | BadRecords::SetAside) => {}
        }
    }
    Ok(fields)
}

/// Adds the column of rescued values to a schema, if the options ask for one.
pub fn with_rescued_column(mut schema: StructType, options: &ReadOptions) -> StructType {
    if let Some(name) = options.rescued_column.as_ref().filter(|name| schema.field(name).is_none()) {
        schema.fields.push(StructField::new(name, DataType::String));
    }
    schema
}
