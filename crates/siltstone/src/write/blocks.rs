//! The bytes of a file on their way to storage.

use std::io;

use bytes::Bytes;

const BLOCK_BYTES: usize = 4 << 20;

/// Blocks of one size. A buffer that doubled would hold a row group up to three times while it grew.
#[derive(Default)]
pub(super) struct Blocks(Vec<Vec<u8>>);

impl Blocks {
    pub fn take(&mut self) -> impl Iterator<Item = Bytes> + use<> {
        std::mem::take(&mut self.0).into_iter().map(Bytes::from)
    }
}

impl io::Write for Blocks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.last_mut().filter(|block| block.len() < BLOCK_BYTES) {
            Some(block) => block.write(&bytes[..bytes.len().min(BLOCK_BYTES - block.len())]),
            None => {
                // The first grows as it fills, since most files are small.
                self.0.push(Vec::with_capacity(if self.0.is_empty() { 0 } else { BLOCK_BYTES }));
                self.write(bytes)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
