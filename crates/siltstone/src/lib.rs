//! Delta Lake without the JVM: write, evolve and alter Delta tables by Delta Spark's rules.
//!
//! Start with a [`Session`]. It runs SQL, reads files and Arrow data into a [`DataFrame`], and opens a
//! [`DeltaTable`]. Every call that changes a table returns an [`Outcome`], and can be a dry run that returns a [`Plan`].

mod batches;
pub mod catalog;
mod change;
mod cluster;
mod commands;
mod commit;
mod delta_table;
mod environment;
mod executor;
mod files;
mod folders;
mod format;
mod frame;
mod input;
mod inspect;
mod joins;
mod limits;
mod load;
mod memory;
mod migrate;
mod observed;
mod outcome;
mod ownership;
mod passages;
mod plan;
mod progress;
mod register;
mod resolve;
mod results;
mod runtime;
mod scan;
mod session;
mod statement;
pub mod streams;
mod table;
mod tasks;
mod write;

pub use arrow;
pub use batches::BatchStream;
pub use cluster::Cluster;
#[doc(hidden)]
pub use cluster::wire;
pub use datafusion;
pub use delta_table::{DeltaTable, MergeBuilder};
pub use format::{SupportsV1Overwrite, TableFormat, TableRead, TableSource, TableWrite};
pub use frame::{DataFrame, DataFrameReader, DataFrameWriter, DataFrameWriterV2};
pub use inspect::{Diagnosis, Finding, SchemaVersion};
pub use load::Load;
pub use migrate::{Migration, TableMigration};
pub use outcome::Outcome;
pub use plan::{Plan, Refusal, Removes};
pub use progress::Progress;
pub use register::{FoundStatus, FoundTable, Registration};
pub use session::{Session, SessionBuilder};
pub use siltstone_rules::alter::{ColumnChange, Dependents, FeatureHistory, Position};
pub use siltstone_rules::diff::DefinitionChange as Change;
pub use siltstone_rules::write::{ColumnFate, Overwritten, SaveMode, V1_OVERWRITE_MARKER, WriteAction};
pub use siltstone_rules::{Class, DataType, Error, ErrorKind, Result, StructField, StructType};
pub use siltstone_spark::{Function, Signature};
pub use siltstone_sql::{Parameter, Parameters};
#[doc(hidden)]
pub use {
    commands::listing::Listed,
    session::names::{Columns, Listing, ListingKind},
};
#[doc(hidden)]
pub use {input::Canonical, passages::Kept, passages::Mapped};
/// For the command line and the Python package, which are released together with this crate.
#[doc(hidden)]
pub use {siltstone_plan as unresolved, siltstone_rules as rules, siltstone_sql as sql};
