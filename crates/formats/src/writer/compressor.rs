//! Compresses a file piece by piece, in memory, for a writer that must not block on its store.

use std::io::{self, Write};

use siltstone_rules::Result;

use crate::{Compression, errors};

pub struct Compressor(Stream);

enum Stream {
    Plain(Vec<u8>),
    Gzip(flate2::write::GzEncoder<Vec<u8>>),
    Deflate(flate2::write::ZlibEncoder<Vec<u8>>),
    Bzip2(bzip2::write::BzEncoder<Vec<u8>>),
    Zstd(zstd::Encoder<'static, Vec<u8>>),
}

impl Compressor {
    pub(super) fn new(compression: Option<Compression>) -> Result<Self> {
        let out = Vec::new();
        Ok(Self(match compression {
            None => Stream::Plain(out),
            Some(Compression::Gzip) => Stream::Gzip(flate2::write::GzEncoder::new(out, Default::default())),
            Some(Compression::Deflate) => Stream::Deflate(flate2::write::ZlibEncoder::new(out, Default::default())),
            Some(Compression::Bzip2) => Stream::Bzip2(bzip2::write::BzEncoder::new(out, bzip2::Compression::best())),
            Some(Compression::Zstd) => Stream::Zstd(zstd::Encoder::new(out, 0).map_err(errors::cannot_write)?),
        }))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let stream: &mut dyn Write = match &mut self.0 {
            Stream::Plain(stream) => stream,
            Stream::Gzip(stream) => stream,
            Stream::Deflate(stream) => stream,
            Stream::Bzip2(stream) => stream,
            Stream::Zstd(stream) => stream,
        };
        stream.write_all(bytes).map_err(errors::cannot_write)
    }

    /// The file's next bytes, as far as they are ready.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(match &mut self.0 {
            Stream::Plain(out) => out,
            Stream::Gzip(stream) => stream.get_mut(),
            Stream::Deflate(stream) => stream.get_mut(),
            Stream::Bzip2(stream) => stream.get_mut(),
            Stream::Zstd(stream) => stream.get_mut(),
        })
    }

    /// The file's last bytes.
    pub fn finish(self) -> Result<Vec<u8>> {
        let rest: io::Result<_> = match self.0 {
            Stream::Plain(out) => Ok(out),
            Stream::Gzip(stream) => stream.finish(),
            Stream::Deflate(stream) => stream.finish(),
            Stream::Bzip2(stream) => stream.finish(),
            Stream::Zstd(stream) => stream.finish(),
        };
        rest.map_err(errors::cannot_write)
    }
}
