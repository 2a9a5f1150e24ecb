//! Tests of reading and writing CSV and JSON, through the crate's public surface.

#![allow(clippy::unwrap_used, clippy::panic)]

mod csv_forms;
mod csv_titles;
mod csv_types;
mod drafts;
mod json_forms;
mod pieces;
mod properties;
mod round_trip;
mod spark_reader;
mod support;
mod table_types;
