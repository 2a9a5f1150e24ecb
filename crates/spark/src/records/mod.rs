//! JSON, CSV and XML text as typed values, and the types that such text suggests.

pub mod csv_line;
pub mod inferred;
pub mod json_typed;
pub mod time_reader;
pub mod xml;
