//! Symlink manifests: for each partition a list of its data files, through which Presto, Trino and Athena read a table.

use std::collections::{BTreeMap, HashSet};

use siltstone_rules::other_readers::ensure_manifest_can_describe;
use siltstone_rules::properties::SYMLINK_MANIFEST;
use siltstone_rules::{Class, Error, MappingMode, Metadata, Result};

use crate::actions::PartitionValues;
use crate::changes::Changes;
use crate::storage::{Durability, Location, Storage};
use crate::{DeltaLog, Snapshot, partition};

const FOLDER: &str = "_symlink_format_manifest";
const NAME: &str = "manifest";
/// Hadoop writes this beside a local manifest, and fails to read one that it does not fit.
const HADOOP_CHECKSUM: &str = ".manifest.crc";
const PURGE: &str = "set delta.enableDeletionVectors to false, and run REORG TABLE ... APPLY (PURGE)";

/// The partitions whose manifests are written.
enum ManifestScope {
    All,
    /// By their folders.
    Partitions(HashSet<String>),
}

impl DeltaLog {
    /// Writes the manifests of every partition, and deletes those of partitions that are gone.
    pub async fn generate_manifest(&self, snapshot: &Snapshot, durability: Durability) -> Result<()> {
        self.write_manifests(snapshot.clone(), &ManifestScope::All, durability).await
    }

    /// Makes the manifests name the table's files in its own folder, after that was moved here. It can be repeated.
    pub async fn repoint_manifests(&self, from: &Location, durability: Durability) -> Result<()> {
        let root = self.storage().folder(FOLDER)?;
        let folders = folders_with_manifests(&root).await?;
        if folders.is_empty() {
            return Ok(());
        }
        // Another process that finishes the same move goes on to commit, and its manifests must not be undone.
        let _lock = self.storage().lock(FOLDER).await?;
        let [old, new] = [from, self.location()].map(|folder| format!("{}/", line(folder).trim_end_matches('\n')));
        for folder in folders {
            let file = root.file(&format!("{folder}{NAME}"))?;
            let Some((text, _)) = file.read().await? else { continue };
            let moved = String::from_utf8_lossy(&text).replace(&old, &new);
            if moved.as_bytes() != &text[..] {
                root.file(&format!("{folder}{HADOOP_CHECKSUM}"))?.delete().await?;
                file.put(moved.into(), durability).await?;
            }
        }
        Ok(())
    }

    /// Brings the manifests in step with a commit, if the table asks for that.
    pub(crate) async fn update_manifest(
        &self,
        after: &Snapshot,
        commit: &Changes,
        durability: Durability,
    ) -> Result<()> {
        let table = after.metadata();
        let changes_nothing = commit.files.is_empty() && commit.metadata.is_none();
        if !SYMLINK_MANIFEST.is_on(table) || changes_nothing || table.mapping_mode() != MappingMode::None {
            return Ok(());
        }
        let added = commit.adds().map(|add| Some(&add.partition_values));
        let touched = added.chain(commit.removes().map(|remove| remove.partition_values.as_ref()));
        let touched: Option<HashSet<_>> = touched.map(|values| Some(folder_of(table, values?))).collect();
        let is_first = self.storage().folder(FOLDER)?.list_folders().await?.is_empty();
        let scope = touched
            .filter(|_| commit.metadata.is_none() && !is_first)
            .map_or(ManifestScope::All, ManifestScope::Partitions);
        self.write_manifests(after.clone(), &scope, durability).await
    }

    /// A writer that committed later may have written its manifests sooner, so this ends only at the latest version.
    async fn write_manifests(
        &self,
        mut snapshot: Snapshot,
        scope: &ManifestScope,
        durability: Durability,
    ) -> Result<()> {
        loop {
            write(&snapshot, scope, durability).await?;
            let latest = self.snapshot().await?;
            if latest.version() == snapshot.version() || !SYMLINK_MANIFEST.is_on(latest.metadata()) {
                return Ok(());
            }
            snapshot = latest;
        }
    }
}

impl Snapshot {
    /// Refuses a version that readers of a manifest would misread.
    pub async fn ensure_fits_manifest(&self) -> Result<()> {
        if self.files().await?.iter().any(|file| file.deletion_vector.is_some()) {
            let message = "a symlink manifest cannot leave out the rows that the table's deletion vectors hide";
            return Err(Error::new(Class::DELTA_UNSUPPORTED_GENERATE_WITH_DELETION_VECTORS, message).with_help(PURGE));
        }
        ensure_manifest_can_describe(self.metadata())
    }

    /// Refuses a definition that asks for manifests of this version's files, if they have deletion vectors.
    pub async fn ensure_may_keep_manifest(&self, next: &Metadata) -> Result<()> {
        ensure_can_follow(next, &Changes::default(), Some(self)).await
    }
}

/// Refuses a commit after which a table that keeps manifests would have deletion vectors.
pub(crate) async fn ensure_can_follow(table: &Metadata, commit: &Changes, before: Option<&Snapshot>) -> Result<()> {
    if !SYMLINK_MANIFEST.is_on(table) {
        return Ok(());
    }
    let mut has_vectors = commit.adds().any(|add| add.deletion_vector.is_some());
    if let Some(before) = before.filter(|before| !SYMLINK_MANIFEST.is_on(before.metadata())) {
        let removed: HashSet<_> = commit.removes().map(|remove| remove.key()).collect();
        let mut staying = before.files().await?.iter().filter(|file| !removed.contains(&file.key()));
        has_vectors |= staying.any(|file| file.deletion_vector.is_some());
    }
    if !has_vectors {
        return Ok(());
    }
    let message = format!("{} cannot be true for a table that has deletion vectors", SYMLINK_MANIFEST.key);
    Err(Error::new(Class::DELTA_VIOLATE_TABLE_PROPERTY_VALIDATION_FAILED, message).with_help(PURGE))
}

async fn write(snapshot: &Snapshot, scope: &ManifestScope, durability: Durability) -> Result<()> {
    snapshot.ensure_fits_manifest().await?;
    // Writing would make the folder of a table that was dropped or renamed again.
    if !snapshot.is_still_there().await? {
        return Err(crate::table_is_gone(snapshot));
    }
    let (table, root) = (snapshot.metadata(), snapshot.storage().folder(FOLDER)?);
    let mut manifests = BTreeMap::<String, String>::new();
    if table.partition_columns.is_empty() {
        manifests.insert(String::new(), String::new());
    }
    for file in snapshot.files().await? {
        let folder = folder_of(table, &file.partition_values);
        if !matches!(scope, ManifestScope::Partitions(wanted) if !wanted.contains(&folder)) {
            manifests.entry(folder).or_default().push_str(&line(&snapshot.storage().locate(&file.path)?));
        }
    }
    let known = match scope {
        ManifestScope::All => folders_with_manifests(&root).await?,
        ManifestScope::Partitions(folders) => folders.clone(),
    };
    let emptied =
        known.iter().filter(|folder| !manifests.contains_key(*folder)).map(|folder| format!("{folder}{NAME}"));
    let outdated: Vec<_> = known.iter().map(|folder| format!("{folder}{HADOOP_CHECKSUM}")).chain(emptied).collect();
    root.delete(&outdated).await?;
    let put = |(folder, text): (String, String)| {
        let file = root.file(&format!("{folder}{NAME}"));
        async move { file?.put(text.into(), durability).await }
    };
    crate::in_order(manifests.into_iter().map(put).collect()).await.map(drop)
}

/// Empty, or with a slash at its end.
fn folder_of(table: &Metadata, values: &PartitionValues) -> String {
    let level = |column: &String| {
        let value = values.iter().find(|(name, _)| siltstone_rules::names::same_name(name, column));
        partition::folder([(column.as_str(), value.and_then(|(_, value)| value.as_deref()))]) + "/"
    };
    table.partition_columns.iter().map(level).collect()
}

async fn folders_with_manifests(root: &Storage) -> Result<HashSet<String>> {
    let files = root.list_files(|_| false).await?;
    let folders = files.iter().filter_map(|file| file.path.strip_suffix(NAME));
    Ok(folders.filter(|folder| folder.is_empty() || folder.ends_with('/')).map(str::to_owned).collect())
}

/// A path as Hadoop prints it, which escapes nothing.
fn line(file: &Location) -> String {
    format!("{}{file}\n", if file.local_path().is_some() { "file:" } else { "" })
}
