//! What the local disk needs beyond `object_store`: syncing, a cheap listing, and walks that follow no links.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use bytes::Bytes;

use super::{Anchor, Durability, FileInfo};

/// Others delete the folders that they leave empty, also between our making one and using it.
const TRIES_TO_CREATE: usize = 8;

pub fn describe(path: String, metadata: &Metadata) -> FileInfo {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    FileInfo {
        path,
        size: metadata.len(),
        modified: i64::try_from(modified.as_millis()).unwrap_or(i64::MAX),
        tag: Some(modified.as_nanos().to_string()),
    }
}

/// Turns "there is no such file" into `None`.
pub fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

pub(super) fn read_ranges(path: &Path, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    let read = |range: &Range<u64>| {
        // The range may come from a damaged log, so the file's size bounds the buffer.
        let length = range.end.min(size).saturating_sub(range.start);
        let mut part = Vec::with_capacity(usize::try_from(length).unwrap_or_default());
        if length > 0 {
            file.seek(SeekFrom::Start(range.start))?;
            (&file).take(length).read_to_end(&mut part)?;
        }
        Ok(Bytes::from(part))
    };
    ranges.iter().map(read).collect()
}

/// Makes a file that must not exist yet, and the folders above it. `root` is not made: a table's folder that was dropped
/// or moved must stay gone.
pub(super) fn create_new(path: &Path, root: Option<&Path>) -> io::Result<File> {
    let folders: Vec<_> = path.ancestors().skip(1).take_while(|folder| Some(*folder) != root).collect();
    let mut made = File::create_new(path);
    for _ in 0..TRIES_TO_CREATE {
        if !made.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            break;
        }
        let make = |folder: &&Path| match fs::create_dir(folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            other => other,
        };
        made = folders
            .iter()
            .rev()
            .filter(|folder| !folder.is_dir())
            .try_for_each(make)
            .and_then(|()| File::create_new(path));
    }
    made
}

/// A hidden file beside its target, which goes away when this is dropped.
///
/// It moves with its folder. So if the anchor holds after it was written, it reaches that table's folder or none.
pub(super) struct TemporaryFile(PathBuf);

impl TemporaryFile {
    /// `None` if the anchor's folder has gone.
    fn write(
        target: &Path,
        content: &[u8],
        durability: Durability,
        anchor: Option<&Anchor>,
    ) -> io::Result<Option<(Self, Metadata)>> {
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let staged = Self(target.with_file_name(format!(".{name}.{}.tmp", uuid::Uuid::new_v4())));
        let made = create_new(&staged.0, anchor.and_then(Anchor::folder_on_disk).as_deref());
        let Some(mut file) = if_anchored(made, anchor)? else { return Ok(None) };
        file.write_all(content)?;
        if durability == Durability::Synced {
            file.sync_all()?;
        }
        Ok(Some((staged, file.metadata()?)))
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// Under an anchor, a missing file or folder means that the table has gone.
fn if_anchored<T>(result: io::Result<T>, anchor: Option<&Anchor>) -> io::Result<Option<T>> {
    if anchor.is_some() { if_found(result) } else { result.map(Some) }
}

fn holds(anchor: Option<&Anchor>) -> io::Result<bool> {
    anchor.map_or(Ok(true), Anchor::holds_on_disk)
}

/// A put-if-absent before its link.
pub(super) enum Staged {
    Written(TemporaryFile, Metadata),
    Taken,
    Adrift,
}

/// How a put-if-absent ended.
#[derive(Debug)]
pub(super) enum Linked {
    Ours(Metadata),
    Theirs,
    Adrift,
    Unknown(io::Error),
}

/// The first half of a put-if-absent, of which no reader sees anything.
pub(super) fn stage(
    path: &Path,
    content: &[u8],
    durability: Durability,
    anchor: Option<&Anchor>,
) -> io::Result<Staged> {
    if path.try_exists()? {
        return Ok(Staged::Taken);
    }
    let written = TemporaryFile::write(path, content, durability, anchor)?;
    Ok(written.map_or(Staged::Adrift, |(file, metadata)| Staged::Written(file, metadata)))
}

/// Makes the whole file appear at once, unless the name is taken. The caller syncs the folder.
pub(super) fn link(staged: Staged, path: &Path, content: &[u8], anchor: Option<&Anchor>) -> io::Result<Linked> {
    if !holds(anchor)? {
        return Ok(Linked::Adrift);
    }
    let (staged, metadata) = match staged {
        Staged::Written(file, metadata) => (file, metadata),
        Staged::Taken => return Ok(Linked::Theirs),
        Staged::Adrift => return Ok(Linked::Adrift),
    };
    let Err(error) = fs::hard_link(&staged.0, path) else {
        remove_hadoop_checksum(path);
        return Ok(Linked::Ours(metadata));
    };
    use ErrorKind::{NotFound, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull, Unsupported};
    // Over NFS a link can be made and still report an error.
    match (if_found(fs::read(path)), error.kind()) {
        (Ok(Some(found)), _) if found == content => Ok(Linked::Ours(metadata)),
        (Ok(_), NotFound) if anchor.is_some() => Ok(Linked::Adrift),
        (Ok(Some(_)), _) => Ok(Linked::Theirs),
        (Ok(None), NotFound | PermissionDenied | QuotaExceeded | ReadOnlyFilesystem | StorageFull | Unsupported) => {
            Err(error)
        }
        (Ok(None), ErrorKind::AlreadyExists) if !staged.0.exists() => Ok(Linked::Adrift),
        _ => Ok(Linked::Unknown(error)),
    }
}

/// Makes the whole file appear at once, in place of any other. `None` if the anchor does not hold.
pub(super) fn replace(
    path: &Path,
    content: &[u8],
    durability: Durability,
    anchor: Option<&Anchor>,
) -> io::Result<Option<Metadata>> {
    let Some((staged, metadata)) = TemporaryFile::write(path, content, durability, anchor)? else { return Ok(None) };
    if !holds(anchor)? {
        return Ok(None);
    }
    remove_hadoop_checksum(path);
    Ok(if_anchored(fs::rename(&staged.0, path), anchor)?.map(|()| metadata))
}

/// Spark keeps `.name.crc` beside a local file, and takes the file for damaged if that is of older content.
fn remove_hadoop_checksum(path: &Path) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let _ = fs::remove_file(path.with_file_name(format!(".{name}.crc")));
}

/// Syncs a file or a folder. Some file systems cannot sync a folder, and a folder above the table may be closed to us.
pub fn sync(path: &Path) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match if_found(File::open(path).and_then(|file| file.sync_all())) {
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported | PermissionDenied) && path.is_dir() => Ok(()),
        other => other.map(drop),
    }
}

/// The entries of one folder whose names sort after `after`. Only those cost a `stat`.
pub(super) fn list_after(folder: &Path, after: &str) -> io::Result<Vec<FileInfo>> {
    let mut files = Vec::new();
    for entry in if_found(fs::read_dir(folder))?.into_iter().flatten() {
        let entry = entry?;
        let Some(name) = entry.file_name().into_string().ok().filter(|name| name.as_str() > after) else { continue };
        if let Some(metadata) = if_found(fs::metadata(entry.path()))?.filter(Metadata::is_file) {
            files.push(describe(name, &metadata));
        }
    }
    Ok(files)
}

pub(super) fn list_folders(folder: &Path) -> io::Result<Vec<String>> {
    let entries: Vec<_> = if_found(fs::read_dir(folder))?.into_iter().flatten().collect::<io::Result<_>>()?;
    let folders = entries.iter().filter(|entry| entry.path().is_dir());
    Ok(folders.filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

/// Every regular file below `root`, except in the folders that `skip` names. Links are not followed.
pub(super) fn walk(root: &Path, skip: &dyn Fn(&str) -> bool) -> io::Result<Vec<FileInfo>> {
    let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in if_found(fs::read_dir(root.join(&folder)))?.into_iter().flatten() {
            let entry = entry?;
            let Ok(name) = entry.file_name().into_string() else { continue };
            let path = format!("{folder}{name}");
            match if_found(entry.metadata())? {
                Some(metadata) if metadata.is_dir() && !skip(&path) => folders.push(path + "/"),
                Some(metadata) if metadata.is_file() => files.push(describe(path, &metadata)),
                _ => {}
            }
        }
    }
    Ok(files)
}

/// Deletes a file, and then the folders between it and `root` that this leaves empty.
pub fn delete(root: &Path, path: &Path) -> io::Result<()> {
    if_found(fs::remove_file(path))?;
    remove_hadoop_checksum(path);
    for folder in path.ancestors().skip(1).take_while(|folder| *folder != root && folder.starts_with(root)) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
