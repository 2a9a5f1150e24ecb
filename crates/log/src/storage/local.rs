//! What the local disk needs beyond `object_store`: syncing, a cheap listing, and walks that follow no links.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use bytes::Bytes;

use super::{Durability, FileInfo};

pub(super) fn describe(path: String, metadata: &Metadata) -> FileInfo {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    FileInfo {
        path,
        size: metadata.len(),
        modified: i64::try_from(modified.as_millis()).unwrap_or(i64::MAX),
        tag: Some(modified.as_nanos().to_string()),
    }
}

/// Turns "there is no such file" into `None`.
pub(super) fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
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

/// Makes a file that must not exist yet, and the folders above it.
pub(super) fn create_new(path: &Path) -> io::Result<File> {
    match (File::create_new(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            File::create_new(path)
        }
        (result, _) => result,
    }
}

/// A hidden file beside its target, which goes away when this is dropped.
struct Staged(PathBuf);

impl Staged {
    fn write(target: &Path, content: &[u8], durability: Durability) -> io::Result<(Self, Metadata)> {
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let staged = Self(target.with_file_name(format!(".{name}.{}.tmp", uuid::Uuid::new_v4())));
        let mut file = create_new(&staged.0)?;
        file.write_all(content)?;
        if durability == Durability::Synced {
            file.sync_all()?;
        }
        Ok((staged, file.metadata()?))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// Makes the whole file appear at once, unless the name is taken. The caller syncs the folder.
pub(super) fn put_if_absent(path: &Path, content: &[u8], durability: Durability) -> io::Result<Option<Metadata>> {
    if path.try_exists()? {
        return Ok(None);
    }
    let (staged, metadata) = Staged::write(path, content, durability)?;
    match fs::hard_link(&staged.0, path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
        linked => linked.map(|()| Some(metadata)),
    }
}

/// Makes the whole file appear at once, in place of any other.
pub(super) fn replace(path: &Path, content: &[u8], durability: Durability) -> io::Result<Metadata> {
    let (staged, metadata) = Staged::write(path, content, durability)?;
    fs::rename(&staged.0, path)?;
    Ok(metadata)
}

/// Syncs a file or a folder. Some file systems cannot sync a folder, and a folder above the table may be closed to us.
pub(super) fn sync(path: &Path) -> io::Result<()> {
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
pub(super) fn delete(root: &Path, path: &Path) -> io::Result<()> {
    if_found(fs::remove_file(path))?;
    for folder in path.ancestors().skip(1).take_while(|folder| *folder != root && folder.starts_with(root)) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
