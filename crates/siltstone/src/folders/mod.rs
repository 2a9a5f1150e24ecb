//! A table's folder as a whole: what it holds, and the steps that fill, swap, move and erase it.
//!
//! A process can die between any two requests. So each step leaves a [`Marker`] in the folder, by which the next
//! statement finishes it or clears it away.

mod contents;
pub(crate) mod departure;
mod marker;
pub(crate) mod swap;
mod write_marker;

pub(crate) use contents::{
    Contents, DELTA_LOG, SINK_LOG, delta_table_around, part_of_delta_table, partitioned_folders_above,
};
pub(crate) use marker::{Mark, Marker};
pub(crate) use write_marker::WriteMarker;

/// As in Spark: markers such as `_SUCCESS`, checksums, and files that are still being copied.
pub(crate) fn is_hidden(name: &str) -> bool {
    (name.starts_with('_') && !name.contains('=')) || name.starts_with('.') || name.ends_with("._COPYING_")
}

/// A relative path's folders, and its last part.
pub(crate) fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
