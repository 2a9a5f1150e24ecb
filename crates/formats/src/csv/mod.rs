//! CSV: the fields of a record, the records of a file, and how a file is laid out.

mod detect;
mod evidence;
mod fields;
mod layout;
mod placement;
mod records;
mod runs;
mod survey;
mod tally;

pub(crate) use layout::{CsvLayout, unnamed};
pub(crate) use placement::Placement;
pub(crate) use records::{CsvRecord, CsvRecords};
pub(crate) use survey::survey;
