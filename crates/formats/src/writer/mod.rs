//! The files of Spark's CSV, JSON and text writers. The caller turns values into text.

mod charset;
mod compressor;
mod csv_style;
mod file_style;

pub use compressor::Compressor;
pub use csv_style::CsvStyle;
pub use file_style::{FileFormat, FileStyle};
