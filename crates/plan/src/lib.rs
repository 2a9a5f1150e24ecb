//! What a statement or a DataFrame asks for, as plain data. Every front end builds it, and no name in it is resolved.

mod call_names;
mod code;
mod command;
mod expression;
mod id;
mod names;
mod relation;
mod reshape;
mod spelling;
mod window;

pub use code::*;
pub use command::*;
pub use expression::*;
pub use id::PlanId;
pub use names::{DatabaseName, SESSION_CATALOG, TableName, TableRef, TimeTravel};
pub use relation::*;
pub use reshape::*;
pub use window::*;
