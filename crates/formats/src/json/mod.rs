//! JSON: the records of a file, and the values of a record.

mod records;
mod tape;

pub(crate) use records::JsonRecords;
pub use tape::{Kind, Tape, Value};
