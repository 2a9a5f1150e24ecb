//! The bytes of a file on their way to storage.

use std::io;

use bytes::Bytes;

const BLOCK_BYTES: usize = 4 << 20;

/// Blocks of one size. A buffer that doubled would hold a row group up to three times while it grew.
#[derive(Default)]
pub(super) struct Blocks {
    blocks: Vec<Vec<u8>>,
    is_large: bool,
}

impl Blocks {
    pub fn take(&mut self) -> impl Iterator<Item = Bytes> + use<> {
        std::mem::take(&mut self.blocks).into_iter().map(Bytes::from)
    }
}

impl io::Write for Blocks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.blocks.last_mut().filter(|block| block.len() < BLOCK_BYTES) {
            Some(block) => block.write(&bytes[..bytes.len().min(BLOCK_BYTES - block.len())]),
            None => {
                // A file's first grows as it fills, since most files are small.
                self.is_large |= !self.blocks.is_empty();
                self.blocks.push(Vec::with_capacity(if self.is_large { BLOCK_BYTES } else { 0 }));
                self.write(bytes)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
