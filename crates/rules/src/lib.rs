//! Delta Spark's rules for schemas, properties and protocols, as pure functions: no I/O, no Arrow.

pub mod alter;
pub mod char_varchar;
pub mod clustering;
pub mod column_mapping;
pub mod ddl;
pub mod definition;
pub mod dependents;
pub mod diff;
mod error;
pub mod features;
pub mod identity;
pub mod merge;
mod metadata;
pub mod migration;
pub mod names;
pub mod near_miss;
pub mod options;
pub mod other_readers;
pub mod properties;
pub mod protocol;
pub mod secrets;
pub mod settings;
pub mod statistics;
pub mod streaming;
#[cfg(test)]
mod testing;
pub mod types;
mod warnings;
pub mod widening;
pub mod write;

pub use column_mapping::MappingMode;
pub use definition::{Definition, catalog_managed};
pub use error::{CheckedBy, Class, Error, ErrorKind, Result};
pub use features::Feature;
pub use metadata::{Format, LogSpelling, Metadata, Properties};
pub use names::ColumnPath;
pub use options::Options;
pub use protocol::Protocol;
pub use settings::Settings;
pub use types::{DataType, IntervalUnit, StructField, StructType};
pub use warnings::Warnings;
