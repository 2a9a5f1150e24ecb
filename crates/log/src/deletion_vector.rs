//! Deletion vectors: the positions of a file's deleted rows, inline in the log or in files of their own.

use roaring::{RoaringBitmap, RoaringTreemap};
use siltstone_rules::{Class, Error, Result};
use uuid::Uuid;

use crate::actions::DeletionVectorDescriptor;
use crate::storage::{Storage, escape_path};

const FILE_FORMAT_VERSION: u8 = 1;
const PORTABLE_MAGIC: u32 = 1_681_511_377;
/// The format that came before the portable one: an array of 32-bit bitmaps, each with its length.
const NATIVE_MAGIC: u32 = 1_681_511_376;
const ENCODED_UUID_LENGTH: usize = 20;
/// A stored vector has its length in front and its checksum behind.
const FRAME_BYTES: u64 = 8;

impl DeletionVectorDescriptor {
    /// The vector's file, in the form of an `Add`'s path. An inline vector has none.
    pub fn path(&self) -> Result<Option<String>> {
        match self.storage_type.as_str() {
            "i" => Ok(None),
            "p" => Ok(Some(self.path_or_inline_dv.clone())),
            "u" => relative_path(&self.path_or_inline_dv).map(Some).ok_or_else(|| malformed("has an invalid id")),
            other => Err(malformed(&format!("has the unknown storage type {other:?}"))),
        }
    }

    /// The same vector as seen from another table's folder.
    pub fn with_absolute_path(&self, storage: &Storage) -> Result<Self> {
        let Some(path) = self.path()? else { return Ok(self.clone()) };
        Ok(Self { storage_type: "p".to_owned(), path_or_inline_dv: storage.absolute_uri(&path)?, ..self.clone() })
    }
}

fn relative_path(encoded: &str) -> Option<String> {
    let (folder, id) = encoded.split_at_checked(encoded.len().checked_sub(ENCODED_UUID_LENGTH)?)?;
    let name = file_name(Uuid::from_slice(&decode_z85(id)?).ok()?);
    Some(if folder.is_empty() { name } else { format!("{}/{name}", escape_path(folder)) })
}

fn file_name(id: Uuid) -> String {
    format!("deletion_vector_{id}.bin")
}

/// Delta pads to whole groups. The crate's own short last group, which starts with `#`, is not valid here.
fn decode_z85(text: &str) -> Option<Vec<u8>> {
    let whole_groups = text.len().is_multiple_of(5) && text.as_bytes().chunks(5).all(|group| !group.starts_with(b"#"));
    whole_groups.then(|| z85::decode(text).ok())?
}

/// The positions of the deleted rows, checked against the descriptor's size and count and the file's checksum.
pub async fn read(storage: &Storage, vector: &DeletionVectorDescriptor) -> Result<RoaringTreemap> {
    let Some(path) = vector.path()? else { return read_inline(vector) };
    let file = storage.resolve(&path)?;
    let start = u64::from(vector.offset.unwrap_or(1));
    let framed = file.read_range(start..start + u64::from(vector.size_in_bytes) + FRAME_BYTES).await?;
    unframe(&framed, vector).and_then(|bitmap| decode(bitmap, vector)).map_err(|error| error.context(&file))
}

/// The positions of a vector that the log holds itself.
pub fn read_inline(vector: &DeletionVectorDescriptor) -> Result<RoaringTreemap> {
    let padded = decode_z85(&vector.path_or_inline_dv).ok_or_else(|| malformed("is not valid Z85 text"))?;
    decode(padded.get(..vector.size_in_bytes as usize).ok_or_else(wrong_size)?, vector)
}

fn unframe<'a>(framed: &'a [u8], vector: &DeletionVectorDescriptor) -> Result<&'a [u8]> {
    let (size, rest) = framed.split_first_chunk().ok_or_else(wrong_size)?;
    let (bitmap, checksum) = rest.split_last_chunk().ok_or_else(wrong_size)?;
    if u32::from_be_bytes(*size) != vector.size_in_bytes || bitmap.len() != vector.size_in_bytes as usize {
        return Err(wrong_size());
    }
    if u32::from_be_bytes(*checksum) != crc32fast::hash(bitmap) {
        return Err(damaged(Class::DELTA_DELETION_VECTOR_CHECKSUM_MISMATCH, "does not match its checksum"));
    }
    Ok(bitmap)
}

fn decode(bitmap: &[u8], vector: &DeletionVectorDescriptor) -> Result<RoaringTreemap> {
    let rows = match bitmap.split_first_chunk() {
        Some((magic, rest)) if u32::from_le_bytes(*magic) == PORTABLE_MAGIC => {
            RoaringTreemap::deserialize_from(rest).ok()
        }
        Some((magic, rest)) if u32::from_le_bytes(*magic) == NATIVE_MAGIC => decode_native(rest, u32::from_le_bytes),
        Some((magic, rest)) if u32::from_be_bytes(*magic) == NATIVE_MAGIC => decode_native(rest, u32::from_be_bytes),
        _ => None,
    };
    let rows = rows.ok_or_else(|| malformed("is not a valid bitmap"))?;
    if rows.len() != vector.cardinality {
        let problem = format!("holds {} rows, but the log says {}", rows.len(), vector.cardinality);
        return Err(damaged(Class::DELTA_DELETION_VECTOR_CARDINALITY_MISMATCH, &problem));
    }
    Ok(rows)
}

fn decode_native(bytes: &[u8], number: fn([u8; 4]) -> u32) -> Option<RoaringTreemap> {
    let (count, mut rest) = bytes.split_first_chunk()?;
    let mut bitmaps = Vec::new();
    for high_bits in 0..number(*count) {
        let (size, tail) = rest.split_first_chunk()?;
        let (bitmap, tail) = tail.split_at_checked(number(*size) as usize)?;
        bitmaps.push((high_bits, RoaringBitmap::deserialize_from(bitmap).ok()?));
        rest = tail;
    }
    Some(RoaringTreemap::from_bitmaps(bitmaps))
}

/// Collects the vectors of one command in one file.
#[derive(Debug)]
pub struct Writer {
    id: Uuid,
    content: Vec<u8>,
}

impl Default for Writer {
    fn default() -> Self {
        Self { id: Uuid::new_v4(), content: vec![FILE_FORMAT_VERSION] }
    }
}

impl Writer {
    /// Adds a vector. Its descriptor is valid once `finish` has returned.
    pub fn push(&mut self, rows: &RoaringTreemap) -> Result<DeletionVectorDescriptor> {
        let mut compact = rows.clone();
        compact.optimize();
        let mut bitmap = PORTABLE_MAGIC.to_le_bytes().to_vec();
        compact.serialize_into(&mut bitmap).map_err(Error::wrap)?;
        // The log holds sizes and offsets as signed 32-bit numbers.
        let fit = |bytes: usize| i32::try_from(bytes).map(i32::cast_unsigned).map_err(Error::wrap);
        let (offset, size_in_bytes) = (fit(self.content.len())?, fit(bitmap.len())?);
        self.content.extend(size_in_bytes.to_be_bytes());
        self.content.extend(&bitmap);
        self.content.extend(crc32fast::hash(&bitmap).to_be_bytes());
        Ok(DeletionVectorDescriptor {
            storage_type: "u".to_owned(),
            path_or_inline_dv: z85::encode(self.id.as_bytes()),
            offset: Some(offset),
            size_in_bytes,
            cardinality: rows.len(),
        })
    }

    /// The bytes collected so far. A caller with many vectors starts a new file when this grows large.
    pub fn size(&self) -> usize {
        self.content.len()
    }

    /// Writes the file into the table's folder and returns its name. Without vectors it writes nothing.
    pub async fn finish(self, storage: &Storage) -> Result<Option<String>> {
        if self.content == [FILE_FORMAT_VERSION] {
            return Ok(None);
        }
        let name = file_name(self.id);
        let mut file = storage.create(&name)?;
        file.write(self.content.into()).await?;
        file.finish().await?;
        Ok(Some(name))
    }
}

fn wrong_size() -> Error {
    damaged(Class::DELTA_DELETION_VECTOR_SIZE_MISMATCH, "does not have the size that the log gives")
}

fn malformed(problem: &str) -> Error {
    damaged(Class::SILTSTONE_DELETION_VECTOR_INVALID, problem)
}

fn damaged(class: Class, problem: &str) -> Error {
    Error::new(class, format!("a deletion vector {problem}")).with_help(crate::damage::ASK_THE_DOCTOR)
}
