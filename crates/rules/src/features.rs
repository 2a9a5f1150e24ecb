//! Delta's table features, as one table: who must know each, what it needs, and whether Siltstone can honour it.

use std::fmt;

/// A table feature that Delta defines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Feature {
    AppendOnly,
    Invariants,
    CheckConstraints,
    ChangeDataFeed,
    GeneratedColumns,
    ColumnMapping,
    IdentityColumns,
    AllowColumnDefaults,
    CheckpointProtection,
    Clustering,
    DeletionVectors,
    DomainMetadata,
    InCommitTimestamp,
    MaterializePartitionColumns,
    RowTracking,
    TimestampNtz,
    TypeWidening,
    TypeWideningPreview,
    V2Checkpoint,
    VacuumProtocolCheck,
    VariantType,
    VariantTypePreview,
    VariantShredding,
    VariantShreddingPreview,
    IcebergCompatV1,
    IcebergCompatV2,
    IcebergCompatV3,
    CoordinatedCommits,
    CatalogManaged,
    Geospatial,
}

/// What Siltstone can do with a table that has a feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    Neither,
    Read,
    ReadAndWrite,
}

struct FeatureFacts {
    feature: Feature,
    name: &'static str,
    /// The lowest reader and writer versions that can hold it. A writer version below 7 marks a legacy feature.
    versions: (u32, u32),
    requires: &'static [Feature],
    support: Support,
}

const WRITERS: (u32, u32) = (1, 7);
const EVERYONE: (u32, u32) = (3, 7);

#[rustfmt::skip]
const TABLE: [FeatureFacts; 30] = {
    use Feature::*;
    use Support::*;
    const fn row(feature: Feature, name: &'static str, versions: (u32, u32), requires: &'static [Feature], support: Support) -> FeatureFacts {
        FeatureFacts { feature, name, versions, requires, support }
    }
    [
        row(AppendOnly,                  "appendOnly",                  (1, 2),   &[], ReadAndWrite),
        row(Invariants,                  "invariants",                  (1, 2),   &[], ReadAndWrite),
        row(CheckConstraints,            "checkConstraints",            (1, 3),   &[], ReadAndWrite),
        row(ChangeDataFeed,              "changeDataFeed",              (1, 4),   &[], ReadAndWrite),
        row(GeneratedColumns,            "generatedColumns",            (1, 4),   &[], ReadAndWrite),
        row(ColumnMapping,               "columnMapping",               (2, 5),   &[], ReadAndWrite),
        row(IdentityColumns,             "identityColumns",             (1, 6),   &[], ReadAndWrite),
        row(AllowColumnDefaults,         "allowColumnDefaults",         WRITERS,  &[], ReadAndWrite),
        row(CheckpointProtection,        "checkpointProtection",        WRITERS,  &[], ReadAndWrite),
        row(Clustering,                  "clustering",                  WRITERS,  &[DomainMetadata], ReadAndWrite),
        row(DeletionVectors,             "deletionVectors",             EVERYONE, &[], ReadAndWrite),
        row(DomainMetadata,              "domainMetadata",              WRITERS,  &[], ReadAndWrite),
        row(InCommitTimestamp,           "inCommitTimestamp",           WRITERS,  &[], ReadAndWrite),
        row(MaterializePartitionColumns, "materializePartitionColumns", WRITERS,  &[], ReadAndWrite),
        row(RowTracking,                 "rowTracking",                 WRITERS,  &[DomainMetadata], ReadAndWrite),
        row(TimestampNtz,                "timestampNtz",                EVERYONE, &[], ReadAndWrite),
        row(TypeWidening,                "typeWidening",                EVERYONE, &[], ReadAndWrite),
        row(TypeWideningPreview,         "typeWidening-preview",        EVERYONE, &[], ReadAndWrite),
        row(V2Checkpoint,                "v2Checkpoint",                EVERYONE, &[], ReadAndWrite),
        row(VacuumProtocolCheck,         "vacuumProtocolCheck",         EVERYONE, &[], ReadAndWrite),
        row(VariantType,                 "variantType",                 EVERYONE, &[], ReadAndWrite),
        row(VariantTypePreview,          "variantType-preview",         EVERYONE, &[], ReadAndWrite),
        row(VariantShredding,            "variantShredding",            EVERYONE, &[VariantType], ReadAndWrite),
        row(VariantShreddingPreview,     "variantShredding-preview",    EVERYONE, &[], ReadAndWrite),
        row(IcebergCompatV1,             "icebergCompatV1",             WRITERS,  &[ColumnMapping], Read),
        row(IcebergCompatV2,             "icebergCompatV2",             WRITERS,  &[ColumnMapping], Read),
        row(IcebergCompatV3,             "icebergCompatV3",             WRITERS,  &[ColumnMapping, RowTracking], Read),
        row(CoordinatedCommits,          "coordinatedCommits-preview",  WRITERS,  &[InCommitTimestamp, VacuumProtocolCheck], Read),
        row(CatalogManaged,              "catalogManaged",              EVERYONE, &[InCommitTimestamp, VacuumProtocolCheck], ReadAndWrite),
        row(Geospatial,                  "geospatial",                  EVERYONE, &[], Neither),
    ]
};

const _: () = {
    let mut at = 0;
    while at < TABLE.len() {
        assert!(TABLE[at].feature as usize == at, "the table lists features in the enum's order");
        at += 1;
    }
};

impl Feature {
    pub fn all() -> impl Iterator<Item = Feature> {
        TABLE.iter().map(|row| row.feature)
    }

    /// The feature of this name, without regard to case.
    pub fn from_name(name: &str) -> Option<Feature> {
        Self::all().find(|feature| feature.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The lowest reader and writer versions of a protocol that has it.
    pub fn versions(self) -> (u32, u32) {
        self.row().versions
    }

    /// Whether protocol versions from before table features imply it.
    pub fn is_legacy(self) -> bool {
        self.versions().1 < 7
    }

    /// Whether readers must know it, and not only writers.
    pub fn binds_readers(self) -> bool {
        self.versions().0 > 1
    }

    pub fn requires(self) -> &'static [Feature] {
        self.row().requires
    }

    pub fn support(self) -> Support {
        self.row().support
    }

    fn row(self) -> &'static FeatureFacts {
        &TABLE[self as usize]
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
