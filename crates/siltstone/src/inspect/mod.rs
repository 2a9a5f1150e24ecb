//! Reports on a table that read its whole log and change nothing.

mod doctor;
mod schema_log;

pub use doctor::{Diagnosis, Finding};
pub use schema_log::SchemaVersion;
