//! Work on one table's rows: storing new ones, finding and editing old ones, and reading the change data feed.
//!
//! It takes a snapshot and an [`Executor`](crate::executor::Executor), and puts file actions into a transaction. It
//! knows no session, no catalog and no statement, and it commits nothing.

mod edit;
mod feed;
mod new_values;
mod partition_keys;
mod positions;
mod remote;
mod spool;
mod store;

pub(crate) use edit::{Edit, Edited, Tracking, row_count};
pub(crate) use feed::{changes_in, changes_no_row, ensure_recorded, read_changes};
pub(crate) use new_values::NewValues;
pub(crate) use partition_keys::PartitionKeys;
pub(crate) use positions::{FoundRows, Positions, first_true};
pub(crate) use remote::JOBS_AT_ONCE;
pub(crate) use spool::Spool;
pub(crate) use store::{WriteGroup, WritePart};
