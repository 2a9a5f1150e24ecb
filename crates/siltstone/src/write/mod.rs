//! The one write path. Every row is cast, filled in and checked by a [`Preparer`], and stored by an [`Output`].

mod blocks;
mod checks;
mod column;
mod curve;
mod destination;
mod encoder;
mod encoding;
mod fill;
mod layout;
mod load_hooks;
mod options;
mod order;
mod output;
mod partitioner;
mod patch;
mod prepare;

mod repetition;
mod spellings;
mod splice;
mod staging;
mod statistics;
mod step;
mod text;

pub(crate) use checks::Check;
pub(crate) use curve::Curve;
pub(crate) use destination::{Destination, Drained, WriteSpec, Written};
pub(crate) use fill::{Identities, TaskNumber, default_value};
pub(crate) use load_hooks::LoadHooks;
pub(crate) use options::FileOptions;
pub(crate) use order::{WriteOrder, WriteReport};
pub(crate) use output::{CHANGE_TYPE, FileKind, Output, WriteTracker};
pub(crate) use patch::Patch;
pub(crate) use prepare::Preparer;
pub(crate) use spellings::Spellings;
pub(crate) use staging::{FileFamily, Staging};
pub(crate) use statistics::FileStatistics;
pub(crate) use step::{ChangeType, Intake, NewRows, Step};
pub(crate) use text::TextEncoding;
