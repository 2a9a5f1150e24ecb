//! From a file's bytes to text: decompression, character encodings, and a window that slides over the result.
//!
//! It drives `encoding_rs`'s decoder itself, because `encoding_rs_io` replaces malformed bytes without saying so.

use std::io::{self, Cursor, Read};

use chardetng::EncodingDetector;
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use siltstone_rules::Result;

use crate::{Input, Profile, ReadOptions, TextFormat, errors};

const BLOCK_BYTES: usize = 256 * 1024;
const PARQUET_START: &[u8] = b"PAR1\x15";

type Bytes = Box<dyn Read + Send>;

/// Opens the input, and undoes gzip or zstd if its first bytes show either.
pub fn decompressed(input: &dyn Input) -> Result<Bytes> {
    let open = || -> io::Result<(Vec<u8>, Bytes)> {
        let (head, bytes) = peek(input.open()?, 8)?;
        let plain: Bytes = match head.as_slice() {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Box::new(zstd::Decoder::new(bytes)?),
            _ => bytes,
        };
        Ok((head, plain))
    };
    let (head, bytes) = open().map_err(|error| errors::cannot_read(input.name(), error))?;
    let unreadable = match head.as_slice() {
        [b'P', b'K', 3, 4, ..] => "a ZIP archive or an Excel workbook",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "an Excel workbook",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "compressed with bzip2",
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "compressed with xz",
        [0x04, 0x22, 0x4d, 0x18, ..] => "compressed with LZ4",
        _ => return Ok(bytes),
    };
    Err(errors::not_text(input.name(), unreadable))
}

/// The text format that a file's first characters suggest; `None` for Parquet.
pub fn sniff(input: &dyn Input) -> Result<Option<TextFormat>> {
    let (head, _) = peek(decompressed(input)?, 4096).map_err(|error| errors::cannot_read(input.name(), error))?;
    if head.starts_with(PARQUET_START) {
        return Ok(None);
    }
    let text = unicode_encoding(&head).decode(&head).0;
    let mut characters = text.chars().filter(|character| !character.is_whitespace());
    let is_json =
        matches!((characters.next(), characters.next()), (Some('{'), _) | (Some('['), None | Some('{' | ']')));
    Ok(Some(if is_json { TextFormat::Json } else { TextFormat::Csv }))
}

/// The first bytes, and a reader that still starts at the beginning.
fn peek(mut bytes: Bytes, length: u64) -> io::Result<(Vec<u8>, Bytes)> {
    let mut head = Vec::new();
    bytes.by_ref().take(length).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(bytes))))
}

/// UTF-16 without a byte-order mark shows in the zero half of each ASCII character.
fn unicode_encoding(head: &[u8]) -> &'static Encoding {
    let zeros_at = |half: usize| head.iter().skip(half).step_by(2).filter(|byte| **byte == 0).count();
    match (zeros_at(0), zeros_at(1)) {
        (even, odd) if odd > head.len() / 8 && odd > even * 4 => UTF_16LE,
        (even, odd) if even > head.len() / 8 && even > odd * 4 => UTF_16BE,
        _ => UTF_8,
    }
}

/// The detector's guess for a file that can be taken for Windows-1252; `None` for UTF-8 or UTF-16 that is damaged.
///
/// The detector is unsure between the Latin code pages, but a run of bytes beyond ASCII is another script's mark.
pub(crate) fn legacy_encoding(input: &dyn Input) -> Result<Option<&'static Encoding>> {
    let (head, mut bytes) =
        peek(decompressed(input)?, 512).map_err(|error| errors::cannot_read(input.name(), error))?;
    if Encoding::for_bom(&head).is_some() || head.contains(&0) {
        return Ok(None);
    }
    let mut detector = EncodingDetector::new();
    let mut block = Vec::new();
    let (mut well_formed, mut malformed, mut in_runs, mut beyond_ascii) = (0, 0, 0, 0);
    loop {
        block.clear();
        let read = bytes.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block);
        let is_last = read.map_err(|error| errors::cannot_read(input.name(), error))? == 0;
        detector.feed(&block, is_last);
        if is_last {
            break;
        }
        for run in block.split(u8::is_ascii).filter(|run| !run.is_empty()) {
            *(if str::from_utf8(run).is_ok() { &mut well_formed } else { &mut malformed }) += 1;
            beyond_ascii += run.len();
            in_runs += if run.len() >= 4 { run.len() } else { 0 };
        }
    }
    let guess = detector.guess(None, false);
    if well_formed * 4 >= malformed {
        Ok(None)
    } else if guess != WINDOWS_1252 && in_runs * 10 >= beyond_ascii {
        Err(errors::unknown_encoding(input.name(), guess.name()))
    } else {
        Ok(Some(guess))
    }
}

/// The decoded text of an input. It holds the part that has not been consumed, and knows its line number.
pub(crate) struct TextWindow {
    name: String,
    bytes: Bytes,
    decoder: Decoder,
    profile: Profile,
    max_record_bytes: usize,
    text: String,
    consumed: usize,
    line: u64,
    is_complete: bool,
    /// The first line in which bytes that the encoding lacks were replaced.
    pub(crate) first_replacement: Option<u64>,
}

impl TextWindow {
    /// A byte-order mark wins over `encoding`.
    pub(crate) fn open(input: &dyn Input, encoding: Option<&'static Encoding>, options: &ReadOptions) -> Result<Self> {
        let (head, bytes) =
            peek(decompressed(input)?, 512).map_err(|error| errors::cannot_read(input.name(), error))?;
        if head.starts_with(PARQUET_START) {
            return Err(errors::not_text(input.name(), "a Parquet file"));
        }
        if head.starts_with(&[0xff, 0xfe, 0, 0]) || head.starts_with(&[0, 0, 0xfe, 0xff]) {
            return Err(errors::not_text(input.name(), "encoded as UTF-32"));
        }
        let mut window = Self {
            name: input.name().to_owned(),
            bytes,
            decoder: encoding.unwrap_or_else(|| unicode_encoding(&head)).new_decoder(),
            profile: options.profile,
            max_record_bytes: options.max_record_bytes,
            text: String::new(),
            consumed: 0,
            line: 1,
            is_complete: false,
            first_replacement: None,
        };
        window.extend()?;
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
        let mut pending = block.as_slice();
        loop {
            self.text.reserve(pending.len() + 16);
            let (outcome, used) =
                self.decoder.decode_to_string_without_replacement(pending, &mut self.text, self.is_complete);
            pending = &pending[used..];
            match outcome {
                DecoderResult::InputEmpty => return Ok(()),
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => self.replace_malformed()?,
            }
        }
    }

    fn replace_malformed(&mut self) -> Result<()> {
        let line = self.first_replacement.unwrap_or_else(|| self.line_at(self.rest().len()));
        if self.profile == Profile::Load {
            return Err(errors::undecodable(&self.name, line, self.decoder.encoding().name()));
        }
        self.first_replacement = Some(line);
        self.text.push(char::REPLACEMENT_CHARACTER);
        Ok(())
    }
}
