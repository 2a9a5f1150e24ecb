//! The one write path. Every row is cast, filled in and checked by a [`Preparer`], and stored by an [`Output`].

mod blocks;
mod checks;
mod column;
mod destination;
mod encoder;
mod encoding;
mod fill;
mod layout;
mod options;
mod output;
mod partitioner;
mod patch;
mod prepare;
mod remote;
mod repetition;
mod spellings;
mod splice;
mod staging;
mod statistics;
mod step;
mod store;
pub(crate) mod tasks;

pub(crate) use checks::Check;
pub(crate) use destination::{Destination, Target, Written};
pub(crate) use fill::{Identities, default_value};
pub(crate) use options::FileOptions;
pub(crate) use output::{CHANGE_TYPE, FileKind, Output, Site};
pub(crate) use patch::Patch;
pub(crate) use prepare::Preparer;
pub(crate) use remote::{JOBS_AT_ONCE, WriteOrder};
pub(crate) use spellings::Spellings;
pub(crate) use staging::{Family, Staging};
pub(crate) use statistics::Statistics;
pub(crate) use step::{Change, Intake, NewRows, Step};
pub(crate) use store::{Group, Part};
