//! A statement's notice that it writes into a folder without a log. If it dies, its files are known for leftovers.

use bytes::Bytes;
use siltstone_log::storage::{Anchor, Lock};
use siltstone_log::{Durability, Storage, now_millis};
use siltstone_rules::Result;

use super::{Contents, Mark, Marker};

/// A writer that has not begun a file may not have locked its marker yet.
const TIME_TO_START_MILLIS: i64 = 60_000;
/// After this long a writer counts as dead, also where no lock can tell. It is VACUUM's default.
const LONGEST_WRITE_MILLIS: i64 = 7 * 24 * 60 * 60 * 1000;

pub(crate) struct WriteMarker {
    folder: Storage,
    /// What the name of each of the statement's files holds.
    family: String,
    anchor: Anchor,
    made_folder: bool,
    _alive: Lock,
}

impl WriteMarker {
    pub async fn put(folder: &Storage, family: String) -> Result<Self> {
        let made_folder = folder.location().local_path().is_some_and(|path| !path.exists());
        let marker = Mark::Writing.file(folder, &family)?;
        let seen = marker.put(Bytes::new(), Durability::Buffered).await?;
        let alive = marker.hold().await?;
        Ok(Self { folder: folder.clone(), family, anchor: Anchor::new(marker, seen), made_folder, _alive: alive })
    }

    pub fn family(&self) -> &str {
        &self.family
    }

    /// Holds until the folder is dropped or moved.
    pub fn anchor(&self) -> &Anchor {
        &self.anchor
    }

    /// The statement's files are the table's now.
    pub async fn withdraw(&self) -> Result<()> {
        Mark::Writing.file(&self.folder, &self.family)?.delete().await
    }

    /// The statement has failed, and leaves the folder as it was.
    pub async fn abandon(&self) -> Result<()> {
        clear(&self.folder, &Contents::of(&self.folder).await?, &self.family).await?;
        if let Some(path) = self.folder.location().local_path().filter(|_| self.made_folder) {
            drop(std::fs::remove_dir(path));
        }
        Ok(())
    }

    /// Deletes what dead writers left. Only for a folder in which no log names their files.
    pub async fn clear_dead(&self, contents: &Contents) -> Result<()> {
        let own_level = contents.files.iter().filter(|file| !file.path.contains('/'));
        let markers: Vec<_> = own_level.filter_map(|file| Some((Marker::at(&file.path)?, file))).collect();
        for (marker, file) in markers.iter().filter(|(it, _)| it.mark == Mark::Writing && it.id != self.family) {
            let has = |mark| markers.iter().any(|(other, _)| other.id == marker.id && other.mark == mark);
            let age = now_millis() - file.modified;
            let has_begun = age > TIME_TO_START_MILLIS
                || contents.files.iter().any(|other| other.path != file.path && marker.hides(&other.path));
            // Some catalog may yet say that a prepared swap counts.
            let is_dead = has_begun && !has(Mark::Prepared) && self.folder.file(&file.path)?.is_let_go();
            if !has(Mark::Committed) && (is_dead || age > LONGEST_WRITE_MILLIS) {
                clear(&self.folder, contents, &marker.id).await?;
            }
        }
        Ok(())
    }
}

/// The marker goes last, since it is what shows whose the other files are.
async fn clear(folder: &Storage, contents: &Contents, family: &str) -> Result<()> {
    let marker = Marker { id: family.to_owned(), mark: Mark::Writing };
    let paths = contents.files.iter().map(|file| file.path.clone());
    folder.delete(&paths.filter(|path| marker.hides(path) && *path != marker.to_string()).collect::<Vec<_>>()).await?;
    if let Some(root) = folder.location().local_path() {
        drop(std::fs::remove_dir_all(root.join(super::swap::aside(family))));
    }
    Mark::Prepared.file(folder, family)?.delete().await?;
    Mark::Writing.file(folder, family)?.delete().await
}
