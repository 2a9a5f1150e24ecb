//! Reading tables: which files a query needs, and how each becomes rows of the table's schema.
//!
//! [`DeltaScan`] and [`ParquetTable`] are the two table providers. Both describe their columns as a `Layout`, let
//! `skipping` drop the files that cannot match, and hand the rest to one `FileSource`, whose reader is in `file`.
//! The source carries its own stores, so a scan needs nothing registered in the DataFusion context that runs it.

mod bitmap;
mod delta;
mod facts;
mod file;
mod hint;
mod informing;
mod layout;
mod live;
mod parquet_table;
mod plan;
mod row_sets;
mod sending;
mod skipping;
mod source;

pub use bitmap::Bitmap;
pub use delta::DeltaScan;
pub use facts::FileFact;
pub use file::{Reading, WholeFile, footer};
pub(crate) use hint::columns_of;
pub(crate) use informing::with_informed_scans;
pub use layout::{ChosenFile, RowColumn, Rows, logged_rows};
pub(crate) use live::{LiveTable, Pins, missing_table};
pub use parquet_table::{ParquetFile, ParquetTable};
pub(crate) use row_sets::{FindOrder, Hits, RowSets};
pub use sending::{ScanDescription, ensure_shared, in_one_task, scanned_bytes};
use siltstone_spark::external;
pub use skipping::FileFilter;
pub(crate) use skipping::logged_spans;
pub use source::{Portion, Reader, Share, scan_exec};
