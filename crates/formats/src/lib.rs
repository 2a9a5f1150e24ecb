//! Reads and writes CSV and JSON as people save them.
//!
//! Reading takes two passes over an [`Input`]. A [`Survey`] learns each file's layout and the shape of its values,
//! from which the schema follows; a [`Reader`] then parses the file by that schema, one batch at a time.
//! Both take regular records in runs, column by column, and share a large file out among threads.
//! For Spark's reader the survey can build the rows as well, which then spares the second pass.

mod ahead;
mod columns;
mod csv;
mod draft;
mod errors;
pub mod json;
mod lines;
mod options;
pub mod output;
mod reader;
mod refit;
mod relaxed_json;
mod rows;
mod run;
mod schema;
mod shape;
mod survey;
mod text;
mod values;
pub mod writer;

use std::io::{self, Cursor, Read};

pub use ahead::Sharing;
pub use draft::{Allowance, ParsedFile};
pub use errors::BadRecord;
pub use lines::{LINE_OPTIONS, LineOptions, Lines};
pub use options::{BadRecords, Profile, ReadOptions, TextFormat, followed_options, read_option_names};
pub use reader::Reader;
pub use refit::Refit;
pub use rows::Decoded;
pub use schema::{LoadSchema, NewFields, with_rescued_column};
pub use survey::{Layout, Survey};
pub use text::{Compression, decompressed, sniff};

/// A file that can be read from its start more than once.
pub trait Input: Send + Sync {
    /// What messages and rescued values call the file.
    fn name(&self) -> &str;

    fn open(&self) -> io::Result<Box<dyn Read + Send>>;
}

/// A named file in memory.
impl Input for (&str, bytes::Bytes) {
    fn name(&self) -> &str {
        self.0
    }

    fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(Cursor::new(self.1.clone())))
    }
}
