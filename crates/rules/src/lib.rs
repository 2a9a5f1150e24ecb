//! Delta Spark's rules for schemas, properties and protocols, as pure functions: no I/O, no Arrow.

pub mod column_mapping;
mod error;
pub mod features;
mod metadata;
pub mod names;
pub mod options;
pub mod properties;
pub mod protocol;
pub mod settings;
pub mod types;
mod warnings;

pub use column_mapping::MappingMode;
pub use error::{Error, ErrorKind, Result};
pub use features::Feature;
pub use metadata::{Format, Metadata, Properties};
pub use names::ColumnPath;
pub use options::Options;
pub use protocol::Protocol;
pub use settings::Settings;
pub use types::{DataType, IntervalUnit, StructField, StructType};
pub use warnings::Warnings;
