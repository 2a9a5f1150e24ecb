//! Parquet's compressions, by the names that Spark and Delta give them.

use parquet::basic::{Compression, GzipLevel, ZstdLevel};
use siltstone_rules::{Class, Error, Result};

/// The compression, and how the name of a file with it ends.
pub fn named(codec: &str) -> Result<(Compression, &'static str)> {
    Ok(match codec.to_lowercase().as_str() {
        "snappy" => (Compression::SNAPPY, ".snappy.parquet"),
        "zstd" => (Compression::ZSTD(ZstdLevel::default()), ".zstd.parquet"),
        "gzip" => (Compression::GZIP(GzipLevel::default()), ".gz.parquet"),
        "lz4" => (Compression::LZ4, ".lz4hadoop.parquet"),
        "lz4_raw" => (Compression::LZ4_RAW, ".lz4raw.parquet"),
        "none" | "uncompressed" => (Compression::UNCOMPRESSED, ".parquet"),
        _ => {
            return Err(Error::new(Class::CODEC_NOT_AVAILABLE, format!("there is no compression {codec}"))
                .with_help("use snappy, zstd, gzip, lz4, lz4_raw or none"));
        }
    })
}
