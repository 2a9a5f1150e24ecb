//! The one write path. Every row is cast, filled in and checked by a [`Preparer`], and stored by an [`Output`].

mod checks;
mod encoder;
mod fill;
mod layout;
mod output;
mod partitioner;
mod prepare;
mod staging;
mod statistics;
pub(crate) mod tasks;

pub(crate) use checks::Check;
pub(crate) use fill::{Identities, default_value};
pub(crate) use output::{CHANGE_TYPE, FileKind, Output, change_files, with_change_type};
pub(crate) use prepare::Preparer;
pub(crate) use staging::Staging;
pub(crate) use statistics::Statistics;
