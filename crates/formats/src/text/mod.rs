//! From a file's bytes to text: decompression, character encodings, and a window that slides over the result.

mod decoding;
mod line_breaks;
mod pieces;
mod window;

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::UTF_8;
use flate2::bufread::ZlibDecoder;
use siltstone_rules::Result;

pub(crate) use line_breaks::{first_line, has_line_break};
pub(crate) use pieces::{Boundary, PieceSize};
pub(crate) use window::TextWindow;

use crate::{Input, TextFormat, errors};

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
    let open = || -> io::Result<Box<dyn Read + Send>> {
        Ok(match Compression::of(input.name(), given) {
            Some(Compression::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(input.open()?)),
            Some(Compression::Zstd) => Box::new(zstd::Decoder::new(input.open()?)?),
            Some(Compression::Bzip2) => Box::new(bzip2::read::MultiBzDecoder::new(input.open()?)),
            Some(Compression::Deflate) => Box::new(ZlibStreams(Some(ZlibDecoder::new(BufReader::new(input.open()?))))),
            None => input.open()?,
        })
    };
    open().map_err(|error| errors::cannot_read(input.name(), error))
}

/// One stream after another, as in files that were joined. The decoder alone ends with the first.
struct ZlibStreams<R>(Option<ZlibDecoder<R>>);

impl<R: BufRead> Read for ZlibStreams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.0 {
            let length = stream.read(buffer)?;
            if length > 0 || buffer.is_empty() || stream.get_mut().fill_buf()?.is_empty() {
                return Ok(length);
            }
            self.0 = self.0.take().map(|ended| ZlibDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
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
