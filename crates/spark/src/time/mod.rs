//! Intervals, beside the calendar, zones and patterns that they build on.

pub mod interval;

pub use siltstone_time::*;
