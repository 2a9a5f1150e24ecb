//! The second pass over a file: its records, parsed by a schema, as batches.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use siltstone_rules::{Error, Result, StructType, Warnings};

use crate::ahead::{Ahead, Carry, Records, Sharing};
use crate::csv::{CsvLayout, CsvRecords, Placement};
use crate::json::JsonRecords;
use crate::options::{ReadOptions, TextFormat};
use crate::rows::{Decoded, Rows};
use crate::text::{Boundary, TextWindow};
use crate::{Input, Layout};

/// A line of very many records must not fill the memory with rows that wait.
const MOST_BATCHES_OF_A_PIECE: usize = 8;

/// Reads one file. It ends after its first error.
pub struct Reader {
    source: Option<Source>,
    rows: Rows,
    ahead: Ahead<Source, ParsedPiece>,
    ready: VecDeque<Decoded>,
}

impl Reader {
    pub fn new(
        input: &dyn Input,
        layout: &Layout,
        schema: &StructType,
        options: Arc<ReadOptions>,
        sharing: Sharing,
    ) -> Result<Self> {
        let plan = RowPlan { file: input.name().to_owned(), layout: layout.clone(), schema: schema.clone(), options };
        let (rows, options) = (plan.rows(plan.options.clone())?, &*plan.options);
        let window = TextWindow::open(input, options)?;
        let source = match options.format {
            TextFormat::Json => Source::Json(Box::new(JsonRecords::new(window, options))),
            TextFormat::Csv => {
                let (csv, records) = match &layout.csv {
                    Some(csv) => (csv.clone(), csv.rows(window)?),
                    None => CsvLayout::read(window, options, None)?,
                };
                let placement = Placement::new(csv, &rows.members, layout.columns.as_ref(), input.name(), options)?;
                Source::Csv(Box::new(records), Arc::new(placement))
            }
        };
        let sharing = Sharing { piece_lines: sharing.piece_lines.min(rows.room()), ..sharing };
        let ahead = Ahead::new(sharing, move |piece: &mut Source| plan.parse(piece));
        Ok(Self { source: Some(source), rows, ahead, ready: VecDeque::new() })
    }

    fn read_batch(&mut self) -> Result<Option<Decoded>> {
        while self.ready.is_empty()
            && let Some(mut source) = self.source.take()
        {
            let piece = self.ahead.take(&mut source, |_| true);
            let has_more = piece.is_some() || source.read(&mut self.rows)?;
            if self.rows.len() > 0 && (piece.is_some() || !has_more || self.rows.room() == 0) {
                self.ready.push_back(self.rows.take()?);
            }
            if let Some(ParsedPiece { batches, warning }) = piece {
                warning.into_iter().for_each(|warning| self.rows.warn_once(|_| warning));
                self.ready.extend(batches);
            }
            self.source = has_more.then_some(source);
        }
        Ok(self.ready.pop_front())
    }
}

impl Iterator for Reader {
    type Item = Result<Decoded>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_batch().transpose()
    }
}

/// What each thread needs to make rows.
struct RowPlan {
    file: String,
    layout: Layout,
    schema: StructType,
    options: Arc<ReadOptions>,
}

struct ParsedPiece {
    batches: Vec<Decoded>,
    /// It is held back, because an earlier piece may have one.
    warning: Option<String>,
}

impl RowPlan {
    fn rows(&self, options: Arc<ReadOptions>) -> Result<Rows> {
        let mut rows = Rows::new(&self.file, &self.schema, options)?;
        self.layout.dated.iter().for_each(|seen| rows.members.settle_dates(seen, seen.date_orders()));
        Ok(rows)
    }

    fn parse(&self, piece: &mut Source) -> Result<ParsedPiece> {
        let heard = Arc::new(OnceLock::<String>::new());
        let hearer = heard.clone();
        let warnings = Warnings::new(move |message| _ = hearer.set(message.to_owned()));
        let mut rows = self.rows(Arc::new(ReadOptions { warnings, ..(*self.options).clone() }))?;
        rows.anticipate(piece.between_records().rest().len());
        let mut batches = Vec::new();
        while batches.len() < MOST_BATCHES_OF_A_PIECE {
            let has_more = piece.read(&mut rows)?;
            if rows.len() > 0 && (!has_more || rows.room() == 0) {
                batches.push(rows.take()?);
            }
            if !has_more {
                return Ok(ParsedPiece { batches, warning: heard.get().cloned() });
            }
        }
        Err(Error::internal("a piece has too many rows"))
    }
}

enum Source {
    Json(Box<JsonRecords>),
    Csv(Box<CsvRecords>, Arc<Placement>),
}

impl Source {
    /// Takes a run of regular records, or else one record. Returns whether there was any.
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        match self {
            Self::Json(records) => {
                if let Some(found) = records.next_run(rows.room()) {
                    rows.push_objects(&found)?;
                    return Ok(true);
                }
                let Some(found) = records.next()? else { return Ok(false) };
                rows.push_json(&found)?;
            }
            Self::Csv(records, placement) => {
                if let Some((text, run)) = records.next_run(placement.width(), rows.room(), rows.options()) {
                    placement.push_run(text, run, rows)?;
                    return Ok(true);
                }
                let Some(found) = records.next()? else { return Ok(false) };
                placement.push(&found, rows)?;
            }
        }
        Ok(true)
    }
}

impl Records for Source {
    fn between_records(&mut self) -> &mut TextWindow {
        match self {
            Self::Json(records) => records.between_records(),
            Self::Csv(records, _) => records.between_records(),
        }
    }

    fn boundary(&self) -> Boundary {
        match self {
            Self::Json(records) => records.boundary(),
            Self::Csv(records, _) => records.boundary(),
        }
    }

    fn carry(&mut self) -> &mut Carry {
        match self {
            Self::Json(records) => records.carry(),
            Self::Csv(records, _) => records.carry(),
        }
    }

    fn fork(&self, window: TextWindow) -> Self {
        match self {
            Self::Json(records) => Self::Json(Box::new(records.fork(window))),
            Self::Csv(records, placement) => Self::Csv(Box::new(records.fork(window)), placement.clone()),
        }
    }
}
