//! The pages of Parquet's flat columns of numbers and text, straight from and into Arrow's buffers.
//!
//! The `parquet` crate handles such a column value by value, and cannot decode only some rows of a page. It still does
//! all else: footers, page headers, page indexes, nested columns, and the rarer types and encodings.

mod hybrid;
mod read;
mod snappy;
mod write;

pub use read::{ChunkDecoder, Fetched, Rows};
pub use write::{ChunkEncoder, ChunkStyle, EncodedChunk, text_bounds};

fn damaged(what: &str) -> parquet::errors::ParquetError {
    parquet::errors::ParquetError::General(what.to_owned())
}
