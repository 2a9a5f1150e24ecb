//! Turns a file's bytes into text, block by block.
//!
//! It drives `encoding_rs`'s decoder itself, because `encoding_rs_io` replaces malformed bytes without saying so.

use std::io::{self, ErrorKind, Read};

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use siltstone_rules::{Error, Result};

use super::{decompressed, line_breaks};
use crate::relaxed_json::Relaxed;
use crate::{Input, ReadOptions, errors};

pub(super) const BLOCK_BYTES: usize = 256 * 1024;

pub(super) struct Decoding {
    name: String,
    bytes: Box<dyn Read + Send>,
    decoder: Decoder,
    relaxed: Option<Relaxed>,
    block: Vec<u8>,
    is_complete: bool,
}

impl Decoding {
    /// A byte-order mark wins over the option `encoding`.
    pub(super) fn open(input: &dyn Input, options: &ReadOptions) -> Result<Self> {
        Ok(Self {
            name: input.name().to_owned(),
            bytes: decompressed(input, options.compression)?,
            decoder: options.encoding.unwrap_or(UTF_8).new_decoder(),
            relaxed: Relaxed::new(options.liberties, !options.multi_line),
            block: vec![0; BLOCK_BYTES],
            is_complete: false,
        })
    }

    pub(super) fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub(super) fn undecodable(&self, line: u64) -> Error {
        errors::undecodable(&self.name, line, self.decoder.encoding().name())
    }

    /// Appends the next `length` bytes to a text that starts on `line`.
    pub(super) fn append(&mut self, mut length: usize, text: &mut String, line: u64) -> Result<()> {
        while length > 0 && !self.is_complete {
            let wanted = length.min(BLOCK_BYTES);
            let read = fill(&mut self.bytes, &mut self.block[..wanted]);
            let read = read.map_err(|error| errors::cannot_read(&self.name, error))?;
            (self.is_complete, length) = (read < wanted, length - wanted);
            text.reserve(self.decoder.max_utf8_buffer_length_without_replacement(read).unwrap_or(0));
            let start = text.len();
            let outcome =
                self.decoder.decode_to_string_without_replacement(&self.block[..read], text, self.is_complete);
            if let Some(relaxed) = &mut self.relaxed {
                let piece = text.split_off(start);
                relaxed.rewrite(&piece, self.is_complete, text);
            }
            if outcome.0 != DecoderResult::InputEmpty {
                return Err(self.undecodable(line + line_breaks::count(text, text.len())));
            }
        }
        Ok(())
    }
}

/// Fills less than the block only at the end of the bytes.
fn fill(bytes: &mut impl Read, block: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < block.len() {
        match bytes.read(&mut block[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
