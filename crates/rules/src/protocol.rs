//! A table's protocol: which features its readers and writers must know.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Class;
use crate::error::{Error, Result};
use crate::features::{Feature, Support};

pub type FeatureSet = BTreeSet<Feature>;

/// From these versions on, a protocol lists its features by name.
pub const READER_FEATURES_VERSION: u32 = 3;
pub const WRITER_FEATURES_VERSION: u32 = 7;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Protocol {
    pub min_reader_version: u32,
    pub min_writer_version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reader_features: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writer_features: Option<Vec<String>>,
}

/// The protocol of a new table that needs nothing special.
impl Default for Protocol {
    fn default() -> Self {
        Self::legacy(1, 2)
    }
}

impl Protocol {
    /// A protocol of versions alone.
    pub fn legacy(min_reader_version: u32, min_writer_version: u32) -> Self {
        Self { min_reader_version, min_writer_version, reader_features: None, writer_features: None }
    }

    /// The lowest protocol that has exactly these features and those that they need.
    pub fn of(features: impl IntoIterator<Item = Feature>) -> Self {
        let features = with_requirements(features);
        let reader = features.iter().map(|feature| feature.versions().0).max().unwrap_or(1);
        let writer = features.iter().map(|feature| feature.versions().1).max().unwrap_or(1);
        let by_versions = Self::legacy(reader, writer);
        if by_versions.features() == features {
            return by_versions;
        }
        let names = |keep: fn(Feature) -> bool| {
            features.iter().filter(|feature| keep(**feature)).map(|feature| feature.name().to_owned()).collect()
        };
        Self {
            min_reader_version: reader,
            min_writer_version: WRITER_FEATURES_VERSION,
            reader_features: (reader >= READER_FEATURES_VERSION).then(|| names(Feature::binds_readers)),
            writer_features: Some(names(|_| true)),
        }
    }

    /// The known features that it names or that its versions imply.
    pub fn features(&self) -> FeatureSet {
        Feature::all().filter(|feature| self.supports(*feature)).collect()
    }

    /// Whether it names the feature, or its versions imply it. A supported feature may still be switched off.
    pub fn supports(&self, feature: Feature) -> bool {
        let (reader, writer) = feature.versions();
        let implied = self.min_writer_version < WRITER_FEATURES_VERSION
            && reader <= self.min_reader_version
            && writer <= self.min_writer_version;
        implied || self.named().any(|name| name.eq_ignore_ascii_case(feature.name()))
    }

    /// This protocol if it has all the features already, else the lowest that has them too.
    #[must_use]
    pub fn with(&self, features: impl IntoIterator<Item = Feature>) -> Self {
        let (had, wanted) = (self.features(), with_requirements(features));
        if wanted.is_subset(&had) { self.clone() } else { Self::of(had.union(&wanted).copied()) }
    }

    /// The lowest protocol that has every other feature of this one.
    #[must_use]
    pub fn without(&self, feature: Feature) -> Self {
        Self::of(self.features().into_iter().filter(|kept| *kept != feature))
    }

    /// Refuses a table that needs something of its readers that Siltstone lacks.
    pub fn ensure_readable(&self) -> Result<()> {
        if self.min_reader_version > READER_FEATURES_VERSION {
            return Err(self.too_new());
        }
        let needed = self.reader_features.iter().flatten();
        ensure_supported(needed, Support::Read, Class::DELTA_UNSUPPORTED_FEATURES_FOR_READ, "read")
    }

    /// Refuses a table that needs something of its writers that Siltstone lacks.
    pub fn ensure_writable(&self) -> Result<()> {
        self.ensure_readable()?;
        if self.min_writer_version > WRITER_FEATURES_VERSION {
            return Err(self.too_new());
        }
        let needed = self.writer_features.iter().flatten();
        ensure_supported(needed, Support::ReadAndWrite, Class::DELTA_UNSUPPORTED_FEATURES_FOR_WRITE, "write")
    }

    fn named(&self) -> impl Iterator<Item = &String> {
        self.reader_features.iter().chain(&self.writer_features).flatten()
    }

    fn too_new(&self) -> Error {
        let message = format!("the table needs protocol {self}, which is newer than Siltstone knows");
        Error::new(Class::DELTA_INVALID_PROTOCOL_VERSION, message)
            .with_help("use a newer Siltstone, or the engine that wrote the table")
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "(reader {}, writer {})", self.min_reader_version, self.min_writer_version)
    }
}

fn with_requirements(features: impl IntoIterator<Item = Feature>) -> FeatureSet {
    let mut pending: Vec<Feature> = features.into_iter().collect();
    let mut all = FeatureSet::new();
    while let Some(feature) = pending.pop() {
        if all.insert(feature) {
            pending.extend(feature.requires());
        }
    }
    all
}

fn ensure_supported<'a>(
    needed: impl Iterator<Item = &'a String>,
    level: Support,
    class: Class,
    verb: &str,
) -> Result<()> {
    let lacks = |name: &&String| Feature::from_name(name).is_none_or(|feature| feature.support() < level);
    let lacking: Vec<&str> = needed.filter(lacks).map(String::as_str).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let message = format!("Siltstone cannot {verb} a table with the feature {}", lacking.join(", "));
    Err(Error::new(class, message)
        .with_help(format!("{verb} it with an engine that has the feature; docs/features.md lists ours")))
}
