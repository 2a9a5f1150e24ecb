//! From a file's bytes to text: decompression, character encodings, and a window that slides over the result.
//!
//! It drives `encoding_rs`'s decoder itself, because `encoding_rs_io` replaces malformed bytes without saying so.

use std::io::Read;

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use siltstone_rules::Result;

use crate::relaxed_json::Relaxed;
use crate::{Input, ReadOptions, TextFormat, errors};

const BLOCK_BYTES: usize = 256 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
    Bzip2,
    Deflate,
}

impl Compression {
    /// By an option's value or a file's extension.
    pub fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().as_str() {
            "gz" | "gzip" => Some(Self::Gzip),
            "zst" | "zstd" => Some(Self::Zstd),
            "bz2" | "bzip2" => Some(Self::Bzip2),
            "deflate" => Some(Self::Deflate),
            _ => None,
        }
    }

    pub fn of(file: &str, given: Option<Self>) -> Option<Self> {
        given.or_else(|| Self::named(file.rsplit_once('.')?.1))
    }
}

/// Opens the input, and undoes the compression that is given or that its extension names.
pub fn decompressed(input: &dyn Input, given: Option<Compression>) -> Result<Box<dyn Read + Send>> {
    let open = || -> std::io::Result<Box<dyn Read + Send>> {
        Ok(match Compression::of(input.name(), given) {
            Some(Compression::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(input.open()?)),
            Some(Compression::Zstd) => Box::new(zstd::Decoder::new(input.open()?)?),
            Some(Compression::Bzip2) => Box::new(bzip2::read::MultiBzDecoder::new(input.open()?)),
            Some(Compression::Deflate) => Box::new(flate2::read::ZlibDecoder::new(input.open()?)),
            None => input.open()?,
        })
    };
    open().map_err(|error| errors::cannot_read(input.name(), error))
}

/// The format of an input whose name does not tell, such as standard input; `None` for Parquet.
pub fn sniff(input: &dyn Input, compression: Option<Compression>) -> Result<Option<TextFormat>> {
    let mut head = Vec::new();
    let read = decompressed(input, compression)?.take(4096).read_to_end(&mut head);
    read.map_err(|error| errors::cannot_read(input.name(), error))?;
    let text = UTF_8.decode(&head).0;
    let mut characters = text.chars().filter(|character| !character.is_whitespace() && *character != '\0');
    Ok(match (characters.next(), characters.next()) {
        _ if head.starts_with(b"PAR1\x15") => None,
        (Some('{'), _) | (Some('['), None | Some('{' | ']')) => Some(TextFormat::Json),
        _ => Some(TextFormat::Csv),
    })
}

/// The decoded text of an input. It holds the part that has not been consumed, and knows its line number.
pub(crate) struct TextWindow {
    name: String,
    bytes: Box<dyn Read + Send>,
    decoder: Decoder,
    relaxed: Option<Relaxed>,
    max_record_bytes: usize,
    text: String,
    consumed: usize,
    line: u64,
    is_complete: bool,
}

impl TextWindow {
    /// A byte-order mark wins over the option `encoding`.
    pub(crate) fn open(input: &dyn Input, options: &ReadOptions) -> Result<Self> {
        let mut window = Self {
            name: input.name().to_owned(),
            bytes: decompressed(input, options.compression)?,
            decoder: options.encoding.unwrap_or(UTF_8).new_decoder(),
            relaxed: Relaxed::new(options.liberties, !options.multi_line),
            max_record_bytes: options.max_record_bytes,
            text: String::new(),
            consumed: 0,
            line: 1,
            is_complete: false,
        };
        window.extend()?;
        // Binary files and UTF-16 can be valid in another encoding, but then have zeros where the header should be.
        let top = if options.encoding.is_some() {
            8
        } else {
            window.text.find(['\n', '\r']).map_or(usize::MAX, |end| end + 2)
        };
        if window.text.bytes().take(top).any(|byte| byte == 0) {
            return Err(errors::undecodable(input.name(), 1, window.decoder.encoding().name()));
        }
        Ok(window)
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn rest(&self) -> &str {
        &self.text[self.consumed..]
    }

    /// Whether [`Self::rest`] reaches to the end of the input.
    pub(crate) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The line on which [`Self::rest`] starts.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// The line of a position in [`Self::rest`].
    pub(crate) fn line_at(&self, offset: usize) -> u64 {
        let rest = self.rest().as_bytes();
        let passed = &rest[..offset];
        let mut ends = passed.iter().filter(|byte| **byte == b'\n').count();
        if passed.contains(&b'\r') {
            ends += (0..offset).filter(|at| rest[*at] == b'\r' && rest.get(at + 1) != Some(&b'\n')).count();
        }
        self.line + ends as u64
    }

    pub(crate) fn consume(&mut self, length: usize) {
        self.line = self.line_at(length);
        self.consumed += length;
    }

    pub(crate) fn skip_to_line(&mut self, line: u64) -> Result<()> {
        while self.line < line && !(self.is_complete && self.rest().is_empty()) {
            match self.rest().find(['\n', '\r']) {
                Some(end) => self.consume(end + 1),
                None if self.is_complete => self.consume(self.rest().len()),
                None => self.extend()?,
            }
        }
        Ok(())
    }

    /// Whether the window may still be extended.
    pub(crate) fn has_room(&self) -> bool {
        self.rest().len() <= self.max_record_bytes
    }

    pub(crate) fn ensure_within_limit(&self, record_bytes: usize) -> Result<()> {
        if record_bytes > self.max_record_bytes {
            return Err(errors::record_too_large(&self.name, self.line, self.max_record_bytes));
        }
        Ok(())
    }

    /// Reads on, for a record that the window cuts off. The window doubles, so that re-parsing stays linear.
    pub(crate) fn extend(&mut self) -> Result<()> {
        self.ensure_within_limit(self.rest().len())?;
        self.text.drain(..self.consumed);
        self.consumed = 0;
        self.decode_block(BLOCK_BYTES.max(self.text.len()))?;
        // Whether a carriage return ends a line by itself shows only in the character after it.
        for _ in 0..4 {
            if self.text.ends_with('\r') && !self.is_complete {
                self.decode_block(1)?;
            }
        }
        Ok(())
    }

    fn decode_block(&mut self, length: usize) -> Result<()> {
        let mut block = Vec::with_capacity(length);
        let read = self.bytes.by_ref().take(length as u64).read_to_end(&mut block);
        self.is_complete = read.map_err(|error| errors::cannot_read(&self.name, error))? < length;
        self.text.reserve(self.decoder.max_utf8_buffer_length_without_replacement(block.len()).unwrap_or(0));
        let start = self.text.len();
        let outcome = self.decoder.decode_to_string_without_replacement(&block, &mut self.text, self.is_complete).0;
        if let Some(relaxed) = &mut self.relaxed {
            relaxed.rewrite(&self.text.split_off(start), self.is_complete, &mut self.text);
        }
        match outcome {
            DecoderResult::InputEmpty => Ok(()),
            _ => Err(errors::undecodable(&self.name, self.line_at(self.rest().len()), self.decoder.encoding().name())),
        }
    }
}
