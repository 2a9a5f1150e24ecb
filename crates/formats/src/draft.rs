//! Builds a file's rows during its survey, by the types of its first records, so that it need not be parsed again.
//!
//! A draft is all of a file or nothing. It is given up at the first thing that a reader would report, as soon as the
//! types turn out to be others, and when it is allowed no more memory. The survey's outcome never depends on it.

use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow::array::RecordBatch;
use siltstone_rules::{Result, StructType, Warnings};

use crate::options::ReadOptions;
use crate::rows::Rows;
use crate::schema::spark_schema;
use crate::shape::Fields;

/// Says whether the rows of a survey may take so many more bytes of memory.
pub type Allowance = Arc<dyn Fn(usize) -> bool + Send + Sync>;

/// All the rows of one file, as Spark's reader gives them by this schema, without a warning.
pub struct ParsedFile {
    pub schema: StructType,
    pub batches: Vec<RecordBatch>,
}

/// What the threads of one draft share.
pub(crate) struct Guess {
    file: String,
    schema: StructType,
    options: Arc<ReadOptions>,
    allowance: Allowance,
    is_given_up: Arc<AtomicBool>,
}

impl Guess {
    pub(crate) fn new(file: &str, first: &Fields, options: &ReadOptions, allowance: Allowance) -> Arc<Self> {
        let is_given_up = Arc::new(AtomicBool::new(false));
        let on_warning = is_given_up.clone();
        let warnings = Warnings::new(move |_| on_warning.store(true, Relaxed));
        let (schema, options) = (spark_schema(first, options), Arc::new(ReadOptions { warnings, ..options.clone() }));
        Arc::new(Self { file: file.to_owned(), schema, options, allowance, is_given_up })
    }

    fn holds(&self) -> bool {
        !self.is_given_up.load(Relaxed)
    }
}

/// One thread's rows. Without a guess it takes none.
#[derive(Default)]
pub(crate) struct Draft {
    open: Option<(Arc<Guess>, Rows)>,
    batches: Vec<RecordBatch>,
    /// How many batches there were when the types were last compared.
    compared: usize,
}

impl Draft {
    /// `text_bytes` is how much text is known to come.
    pub(crate) fn new(guess: Option<&Arc<Guess>>, text_bytes: usize) -> Self {
        let Some(guess) = guess.filter(|guess| guess.holds()) else { return Self::default() };
        let Ok(mut rows) = Rows::new(&guess.file, &guess.schema, guess.options.clone()) else {
            guess.is_given_up.store(true, Relaxed);
            return Self::default();
        };
        rows.anticipate(text_bytes);
        Self { open: Some((guess.clone(), rows)), ..Self::default() }
    }

    pub(crate) fn rows(&self) -> Option<&Rows> {
        self.open.as_ref().map(|(_, rows)| rows)
    }

    /// How many records the next run may have.
    pub(crate) fn room(&self) -> usize {
        self.rows().map_or(usize::MAX, Rows::room)
    }

    /// Returns what `push` does, if it is called and succeeds.
    pub(crate) fn add<T>(&mut self, push: impl FnOnce(&mut Rows) -> Result<T>) -> Option<T> {
        let (guess, rows) = self.open.as_mut()?;
        let outcome = push(rows).ok().filter(|_| guess.holds());
        if outcome.is_none() {
            self.give_up();
        } else if self.room() == 0 {
            self.end_batch();
        }
        outcome
    }

    /// Takes the batches of the piece that comes next.
    pub(crate) fn append(&mut self, piece: Vec<RecordBatch>) {
        self.end_batch();
        match &self.open {
            Some((guess, _)) if guess.holds() => self.batches.extend(piece),
            _ => self.give_up(),
        }
    }

    /// Gives up if the fields so far have other types than the guess. It asks for them once for each batch.
    pub(crate) fn compare(&mut self, fields: impl FnOnce() -> Fields) {
        let Some((guess, _)) = self.open.as_ref().filter(|_| self.compared < self.batches.len()) else { return };
        self.compared = self.batches.len();
        if spark_schema(&fields(), &guess.options) != guess.schema {
            self.give_up();
        }
    }

    pub(crate) fn into_piece(mut self) -> Vec<RecordBatch> {
        self.end_batch();
        self.batches
    }

    /// `fields` are those of the whole file.
    pub(crate) fn into_file(mut self, fields: &Fields) -> Option<ParsedFile> {
        self.end_batch();
        let (guess, _) = self.open?;
        let schema = spark_schema(fields, &guess.options);
        (guess.holds() && schema == guess.schema).then_some(ParsedFile { schema, batches: self.batches })
    }

    fn end_batch(&mut self) {
        let Some((guess, rows)) = self.open.as_mut().filter(|(_, rows)| rows.len() > 0) else { return };
        match rows.take() {
            Ok(full) if full.rejected.is_empty() && (guess.allowance)(full.batch.get_array_memory_size()) => {
                self.batches.push(full.batch);
            }
            _ => self.give_up(),
        }
    }

    fn give_up(&mut self) {
        if let Some((guess, _)) = take(self).open {
            guess.is_given_up.store(true, Relaxed);
        }
    }
}
