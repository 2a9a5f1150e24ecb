//! The first pass over the files: how each is laid out, and what their values have in common.

use siltstone_rules::{DataType, Result, StructField, StructType};

use crate::ahead::{Ahead, Sharing};
use crate::csv::{self, CsvLayout};
use crate::json::JsonRecords;
use crate::options::{BadRecords, Profile, ReadOptions, TextFormat};
use crate::schema::{self, LoadSchema, NewFields};
use crate::shape::{Fields, NameIndex, Shape};
use crate::text::TextWindow;
use crate::{BadRecord, Input, rows};

/// What a reader must know of one file. The default leaves all to the options, which is enough for Spark's profile.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub(crate) csv: Option<CsvLayout>,
    /// A JSON file's fields, if any of them shows the order of day and month.
    pub(crate) dated: Option<Shape>,
    /// All the columns of a CSV file that is read by position, if only some are wanted.
    pub(crate) columns: Option<NameIndex>,
}

impl Layout {
    /// For Spark's reader, where the schema to parse by has only some of these columns.
    pub fn with_columns(all: &StructType) -> Self {
        let mut columns = NameIndex::default();
        all.names().for_each(|name| _ = columns.push(name));
        Self { columns: Some(columns), ..Self::default() }
    }
}

/// The fields of one or more files.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    fields: Fields,
}

impl Survey {
    /// Reads one file. `table` is the schema that a load goes into, whose types need no guessing.
    pub fn of(
        input: &dyn Input,
        options: &ReadOptions,
        table: Option<&StructType>,
        sharing: Sharing,
    ) -> Result<(Self, Layout)> {
        if options.format == TextFormat::Csv {
            let (fields, layout) = csv::survey(input, options, table, sharing)?;
            return Ok((Self { fields }, Layout { csv: Some(layout), ..Layout::default() }));
        }
        let fields = survey_json(TextWindow::open(input, options)?, options, table, sharing)?;
        let dated = fields.date_orders().any().then(|| Shape::Struct(fields.clone()));
        Ok((Self { fields }, Layout { dated, ..Layout::default() }))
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

fn survey_json(
    window: TextWindow,
    options: &ReadOptions,
    table: Option<&StructType>,
    sharing: Sharing,
) -> Result<Fields> {
    let (file, known) = (window.name().to_owned(), table.cloned().map(DataType::Struct));
    let observer = JsonObserver { file, known, options: options.clone() };
    let own = observer.clone();
    let mut ahead = Ahead::new(sharing, move |piece: &mut JsonRecords| {
        let mut fields = Fields::default();
        while own.observe(piece, &mut fields)? {}
        Ok(fields)
    });
    let (mut records, mut fields) = (JsonRecords::new(window, options), Fields::default());
    loop {
        // Near the limit, only the records in their order show whether it is passed.
        match ahead.take(&mut records, |piece| fields.widest() + piece.widest() <= options.max_columns) {
            Some(piece) => fields.merge(piece),
            None if observer.observe(&mut records, &mut fields)? => {}
            None => return Ok(fields),
        }
    }
}

#[derive(Clone)]
struct JsonObserver {
    file: String,
    known: Option<DataType>,
    options: ReadOptions,
}

impl JsonObserver {
    /// Takes a run of regular records, or else one record. Returns whether there was any.
    fn observe(&self, records: &mut JsonRecords, fields: &mut Fields) -> Result<bool> {
        let (file, known, options) = (&self.file, self.known.as_ref(), &self.options);
        if let Some(objects) = records.next_run(usize::MAX) {
            fields.observe_run(&objects, known, options).map_err(|error| error.context(file))?;
            return Ok(true);
        }
        let Some(record) = records.next()? else { return Ok(false) };
        match (record.object, options.bad_records) {
            (Ok(object), _) => fields.observe(object, known, options).map_err(|error| error.context(file))?,
            (Err(problem), BadRecords::Fail) => {
                return Err(rows::refusal(&BadRecord::unparsed(file, record.line, &problem, record.text), options));
            }
            (Err(_), BadRecords::Null) => fields.add(&options.corrupt_column, Shape::Text),
            (Err(_), BadRecords::Drop | BadRecords::SetAside) => {}
        }
        Ok(true)
    }
}

/// Adds the column of rescued values to a schema, if the options ask for one.
pub fn with_rescued_column(mut schema: StructType, options: &ReadOptions) -> StructType {
    if let Some(name) = options.rescued_column.as_ref().filter(|name| schema.field(name).is_none()) {
        schema.fields.push(StructField::new(name, DataType::String));
    }
    schema
}
