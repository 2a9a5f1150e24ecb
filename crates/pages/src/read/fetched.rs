//! The parts of a file that have been read, as the library's page reader asks for them.

use std::sync::{Arc, OnceLock};

use bytes::{Buf, Bytes};
use parquet::errors::Result;
use parquet::file::reader::{ChunkReader, Length};

use crate::damaged;

/// Each part with its offset, in the order of the file.
pub struct Fetched(Vec<(u64, Bytes)>);

impl FromIterator<(u64, Bytes)> for Fetched {
    fn from_iter<I: IntoIterator<Item = (u64, Bytes)>>(parts: I) -> Self {
        let mut parts: Vec<_> = parts.into_iter().collect();
        parts.sort_by_key(|(offset, bytes)| (*offset, bytes.len()));
        Self(parts)
    }
}

/// A decoder is made before its bytes are read, and they may never be.
#[derive(Default)]
pub(super) struct Awaited(pub OnceLock<Arc<Fetched>>);

impl Awaited {
    /// From an offset to the end of its part, which is at least `least` bytes away.
    fn starting_at(&self, start: u64, least: usize) -> Result<Bytes> {
        let found = self.0.get().and_then(|fetched| {
            let before = fetched.0.partition_point(|(offset, _)| *offset <= start).checked_sub(1)?;
            let (offset, bytes) = &fetched.0[before];
            let skipped = usize::try_from(start - offset).ok()?;
            (bytes.len().checked_sub(skipped)? >= least).then(|| bytes.slice(skipped..))
        });
        found.ok_or_else(|| damaged("a page lies outside its column"))
    }
}

impl Length for Awaited {
    fn len(&self) -> u64 {
        let last = self.0.get().and_then(|fetched| fetched.0.last());
        last.map_or(0, |(offset, bytes)| offset + bytes.len() as u64)
    }
}

impl ChunkReader for Awaited {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(self.starting_at(start, 0)?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        Ok(self.starting_at(start, length)?.slice(..length))
    }
}
