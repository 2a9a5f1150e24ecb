//! Plans queries and expressions on DataFusion with Spark's meaning, with ANSI on.
//!
//! DataFusion reads the same SQL differently, so nothing here goes through its SQL planner or its coercion. Every
//! expression leaves this crate with its casts in place and its functions inside it.

mod cast;
mod coercion;
mod context;
mod deferred;
mod errors;
mod expression;
mod frame;
mod functions;
mod kernel;
mod optimizer;
mod planner;
pub mod portable;
mod query;
mod scope;
mod stored;
mod time;
mod typed;
mod values;

pub use cast::{CastMode, MissingFields, can_assign, can_cast, cast_array, cast_by_name};
pub use coercion::common_type;
pub use context::Context;
pub use errors::{engine_error, external, too_many_rows};
pub use expression::comparison::COMPARABLE;
pub use expression::conditions::conjuncts;
pub use frame::Frame;
pub use functions::function_names;
pub use kernel::may_fail;
pub use optimizer::optimizer_rules;
pub use planner::{Planner, Tables, constant, plan_expression, plan_predicate};
pub use scope::Scope;
pub use stored::Compiled;
pub use time::Zone;
pub use typed::{Constant, Typed};
pub use values::text::value_text;
