//! A set of row positions that can be sent to another process.

use std::ops::{Deref, DerefMut};

use roaring::RoaringTreemap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use siltstone_spark::portable::Blob;

#[derive(Debug, Clone, Default)]
pub struct Bitmap(RoaringTreemap);

impl From<RoaringTreemap> for Bitmap {
    fn from(rows: RoaringTreemap) -> Self {
        Self(rows)
    }
}

impl Deref for Bitmap {
    type Target = RoaringTreemap;

    fn deref(&self) -> &RoaringTreemap {
        &self.0
    }
}

impl DerefMut for Bitmap {
    fn deref_mut(&mut self) -> &mut RoaringTreemap {
        &mut self.0
    }
}

impl Serialize for Bitmap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::with_capacity(self.serialized_size());
        self.serialize_into(&mut bytes).map_err(ser::Error::custom)?;
        Blob(bytes.into()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Bitmap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        RoaringTreemap::deserialize_from(&*Blob::deserialize(deserializer)?.0).map(Self).map_err(de::Error::custom)
    }
}
