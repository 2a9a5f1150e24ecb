//! Analyses unresolved plans into DataFusion's, with Spark's meaning.
//!
//! DataFusion reads the same SQL differently, so nothing here goes through its SQL planner or its coercion. Every
//! expression leaves this crate with its casts in place and its functions inside it.
//!
//! From the top: `analyzer` resolves names, `functions` is the registry, `expression` builds typed expressions, and
//! `records`, `cast`, `coercion`, `values` and `time` work on values alone.

mod analyzer;
mod cast;
mod coercion;
mod context;
mod engine;
mod errors;
mod expression;
mod frame;
mod functions;
pub mod portable;
mod records;
mod time;
mod values;

pub use analyzer::{
    Analyzer, Compiled, Dataset, Definitions, FileScan, Found, Passage, Place, Scope, SqlFunction, Supplies, Tables,
    Variable, View, constant, plan_expression,
};
pub use analyzer::{BatchInputs, EventTimes, Extent, KeyExpiry, StatefulStep, StreamParts, StreamSource};
pub use cast::{CastMode, can_assign, can_cast, cast_array, cast_by_name, ensure_castable};
pub use coercion::common_type;
pub use context::Context;
pub use engine::arrange::rearranges_rows;
pub use engine::sized::{SizedExec, SizedTable};
pub use engine::stop::StopSignal;
pub use engine::{FEW_ROWS, SparkPlanner, columns_of, physical_rules, with_spark_rules};
pub use errors::{engine_error, external, too_many_rows};
pub use expression::budget::within_budget;
pub use expression::cast::MissingFields;
pub use expression::comparison::COMPARABLE;
pub use expression::conditions::needs_join;
pub use expression::kernel::may_fail;
pub use expression::{Constant, Typed};
pub use frame::Frame;
pub use functions::{Description, Function, Interpreter, Registry, SPARK_VERSION, Signature};
pub use time::Zone;
pub use values::pretty::pretty_texts;

pub use time::time_of_day;
pub use values::sizes::{size_of_rows, size_of_values};
pub use values::style::ValueStyle;
pub use values::text::value_text;
pub use values::variant::with_variants_as_json;
