//! The first pass over the files: how each is laid out, and what their values have in common.

use std::sync::Arc;

use siltstone_rules::{DataType, Result, StructType};

use crate::ahead::{Ahead, Records, Sharing};
use crate::csv::{self, CsvLayout};
use crate::draft::{Allowance, Draft, Guess, ParsedFile};
use crate::json::JsonRecords;
use crate::options::{BadRecords, Profile, ReadOptions, TextFormat};
use crate::schema::{self, LoadSchema, NewFields, with_rescued_column};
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
        Self::read(input, options, table, sharing, None).map(|(survey, layout, _)| (survey, layout))
    }

    /// Reads one file for Spark's reader. It gives the rows too, if the first ones show the types of all, none is
    /// malformed, and the allowance lasts.
    pub fn with_rows(
        input: &dyn Input,
        options: &ReadOptions,
        sharing: Sharing,
        allowance: Option<Allowance>,
    ) -> Result<(Self, Option<ParsedFile>)> {
        let allowance = allowance.filter(|_| options.profile == Profile::Spark);
        Self::read(input, options, None, sharing, allowance).map(|(survey, _, rows)| (survey, rows))
    }

    fn read(
        input: &dyn Input,
        options: &ReadOptions,
        table: Option<&StructType>,
        sharing: Sharing,
        allowance: Option<Allowance>,
    ) -> Result<(Self, Layout, Option<ParsedFile>)> {
        let (fields, layout, draft) = if options.format == TextFormat::Csv {
            let (fields, layout, draft) = csv::survey(input, options, table, sharing, allowance)?;
            (fields, Layout { csv: Some(layout), ..Layout::default() }, draft)
        } else {
            let (fields, draft) = survey_json(TextWindow::open(input, options)?, options, table, sharing, allowance)?;
            let dated = fields.date_orders().any().then(|| Shape::Struct(fields.clone()));
            (fields, Layout { dated, ..Layout::default() }, draft)
        };
        let rows = draft.into_file(&fields);
        Ok((Self { fields }, layout, rows))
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
        schema::spark_schema(&self.fields, options)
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
    allowance: Option<Allowance>,
) -> Result<(Fields, Draft)> {
    let (file, known) = (window.name().to_owned(), table.cloned().map(DataType::Struct));
    let observer = JsonObserver { file, known, options: options.clone() };
    let mut records = JsonRecords::new(window, options);
    let begin = |allowance| {
        let (first, _) = observer.of_piece(&mut records.head(sharing)?, None).ok()?;
        Some((Guess::new(&observer.file, &first, options, allowance), first))
    };
    let (guess, first) = allowance.and_then(begin).unzip();
    let (mut fields, mut draft) = (first.unwrap_or_default(), Draft::new(guess.as_ref(), 0));
    let own = observer.clone();
    let mut ahead = Ahead::new(sharing, move |piece: &mut JsonRecords| {
        own.of_piece(piece, guess.as_ref()).map(|(fields, draft)| (fields, draft.into_piece()))
    });
    loop {
        // Near the limit, only the records in their order show whether it is passed.
        match ahead.take(&mut records, |(piece, _)| fields.widest() + piece.widest() <= options.max_columns) {
            Some((piece, batches)) => {
                fields.merge(piece);
                draft.append(batches);
            }
            None if observer.observe(&mut records, &mut fields, &mut draft)? => {}
            None => return Ok((fields, draft)),
        }
        draft.compare(|| fields.clone());
    }
}

#[derive(Clone)]
struct JsonObserver {
    file: String,
    known: Option<DataType>,
    options: ReadOptions,
}

impl JsonObserver {
    fn of_piece(&self, piece: &mut JsonRecords, guess: Option<&Arc<Guess>>) -> Result<(Fields, Draft)> {
        let (mut fields, mut draft) = (Fields::default(), Draft::new(guess, piece.between_records().rest().len()));
        while self.observe(piece, &mut fields, &mut draft)? {}
        Ok((fields, draft))
    }

    /// Takes a run of regular records, or else one record. Returns whether there was any.
    fn observe(&self, records: &mut JsonRecords, fields: &mut Fields, draft: &mut Draft) -> Result<bool> {
        let (file, known, options) = (&self.file, self.known.as_ref(), &self.options);
        if let Some(objects) = records.next_run(draft.room()) {
            let fitting = draft.add(|rows| rows.push_objects(&objects)).unwrap_or_default();
            fields.observe_run(&objects, &fitting, known, options).map_err(|error| error.context(file))?;
            return Ok(true);
        }
        let Some(record) = records.next()? else { return Ok(false) };
        draft.add(|rows| rows.push_json(&record));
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
