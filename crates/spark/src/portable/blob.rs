//! Bytes and Arrow values inside JSON.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::buffer::Buffer;
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use siltstone_rules::{Error, Result};

/// A batch as an Arrow stream of its own.
pub fn encode_batch(rows: &RecordBatch) -> Result<Vec<u8>> {
    let mut encoder =
        StreamWriter::try_new(Vec::with_capacity(rows.get_array_memory_size().min(16 << 20)), rows.schema_ref())
            .map_err(Error::wrap)?;
    encoder.write(rows).and_then(|()| encoder.into_inner()).map_err(Error::wrap)
}

pub fn decode_batch(bytes: impl Into<Buffer>) -> Result<RecordBatch> {
    let decoded = StreamDecoder::new().decode(&mut bytes.into()).map_err(Error::wrap)?;
    decoded.ok_or_else(|| Error::internal("rows that were set aside are cut short"))
}

/// Bytes, which JSON holds as Base64.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Blob(pub Arc<[u8]>);

impl Blob {
    pub fn of_array(values: ArrayRef) -> Result<Self> {
        let rows = RecordBatch::try_from_iter_with_nullable([("", values, true)]).map_err(Error::wrap)?;
        Ok(Self(encode_batch(&rows)?.into()))
    }

    pub fn to_array(&self) -> Result<ArrayRef> {
        decode_batch(&*self.0)?.columns().first().cloned().ok_or_else(|| Error::internal("a plan has lost a value"))
    }
}

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)?;
        Ok(Self(bytes.into()))
    }
}
