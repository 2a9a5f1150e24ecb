//! JSON: the records of a file, and the values of a record.

mod records;
mod runs;
mod scan;
mod tape;
mod value;

pub(crate) use records::{JsonRecord, JsonRecords};
pub(crate) use runs::JsonRun;
pub use tape::{Kind, Tape};
pub use value::Value;
