//! Reading tables: which files a query needs, and how each becomes rows of the table's schema.
//!
//! [`DeltaScan`] and [`ParquetTable`] are the two table providers. Both describe their columns as a `Layout`, let
//! `skipping` drop the files that cannot match, and hand the rest to one `FileSource`, whose reader is in `file`.
//! Every file carries its own client, so a scan needs nothing registered in the DataFusion context that runs it.

mod delta;
mod file;
mod layout;
mod parquet_table;
mod plan;
mod skipping;
mod source;

pub use delta::DeltaScan;
pub use file::footer;
pub use layout::{ChosenFile, RowColumn, Rows};
pub use parquet_table::{ParquetFile, ParquetTable};
use siltstone_spark::external;
pub use skipping::FileFilter;
