//! The ALTER TABLE family as pure functions.

mod alteration;

pub use alteration::{Alteration, ColumnChange, Dependents, FeatureHistory, IfMissing, NewColumn, Position};
