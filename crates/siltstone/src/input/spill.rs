//! A temporary file of batches. It has no name, so it goes with the process however that ends.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use arrow::buffer::MutableBuffer;
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::portable::{decode_batch, encode_batch};

#[derive(Debug)]
pub(crate) struct SpillFile(Mutex<File>);

/// One batch in such a file.
#[derive(Debug, Clone)]
pub(crate) struct Spilled {
    file: Arc<SpillFile>,
    start: u64,
    length: usize,
    rows: usize,
}

fn failed(error: std::io::Error) -> Error {
    Error::new(Class::SILTSTONE_STORAGE_FAILED, format!("cannot keep rows in a temporary file: {error}"))
        .with_help("make room in the folder that TMPDIR names, or raise siltstone.memoryLimit")
}

impl SpillFile {
    pub fn new() -> Result<Arc<Self>> {
        Ok(Arc::new(Self(Mutex::new(tempfile::tempfile().map_err(failed)?))))
    }

    pub fn write(self: &Arc<Self>, rows: &RecordBatch) -> Result<Spilled> {
        let bytes = encode_batch(rows)?;
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0)).map_err(failed)?;
        file.write_all(&bytes).map_err(failed)?;
        Ok(Spilled { file: self.clone(), start, length: bytes.len(), rows: rows.num_rows() })
    }
}

impl Spilled {
    pub fn read(&self) -> Result<RecordBatch> {
        let mut bytes = MutableBuffer::from_len_zeroed(self.length);
        {
            let mut file = self.file.0.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(self.start)).and_then(|_| file.read_exact(&mut bytes)).map_err(failed)?;
        }
        decode_batch(bytes)
    }
}

/// A batch that is kept for later, in memory if there was room.
#[derive(Clone)]
pub(crate) enum KeptBatch {
    InMemory(RecordBatch),
    OnDisk(Spilled),
}

impl KeptBatch {
    pub fn row_count(&self) -> usize {
        match self {
            Self::InMemory(batch) => batch.num_rows(),
            Self::OnDisk(spilled) => spilled.rows,
        }
    }

    pub fn read(self) -> Result<RecordBatch> {
        match self {
            Self::InMemory(batch) => Ok(batch),
            Self::OnDisk(spilled) => spilled.read(),
        }
    }
}
