//! Keeps every pass over a file to one whole version of it.
//!
//! Until a pass has reached the end, each reads the file as it finds it. Later ones read as many bytes as that one, and
//! fail unless they are the same. So a log may grow, but a file that is written anew is never cut or mixed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use flate2::{Crc, CrcReader};
use siltstone_rules::{Class, Error};

/// How far a line that was being appended is followed.
const MOST_REST_OF_LINE: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Version {
    size: u64,
    checksum: u32,
}

/// What the first whole pass over a file has read. Clones share it.
#[derive(Clone, Debug, Default)]
pub(crate) struct FirstRead(Arc<OnceLock<Version>>);

/// One pass. It holds back the last bytes until all are known to be of one version.
pub(super) struct Pass {
    bytes: Box<dyn Read + Send>,
    size: u64,
    done: u64,
    checksum: Crc,
    first: FirstRead,
    /// Only a file on disk can change once it is open.
    on_disk: Option<OpenFile>,
}

struct OpenFile {
    file: File,
    when_opened: Mark,
}

/// A length, and a time of modification.
type Mark = (u64, Option<SystemTime>);

fn mark_of(file: &File) -> io::Result<Mark> {
    file.metadata().map(|found| (found.len(), found.modified().ok()))
}

fn changed() -> io::Error {
    let error = Error::new(Class::SILTSTONE_SOURCE_CHANGED, "it changed while it was read");
    io::Error::other(error.with_help("read or load it again once its writer has finished"))
}

impl Pass {
    /// `found` is the length of `bytes`, and `listed` what the listing said.
    pub fn new(bytes: Box<dyn Read + Send>, found: u64, listed: u64, first: &FirstRead) -> io::Result<Self> {
        let size = first.0.get().map_or(found.max(listed), |version| version.size);
        if found < size {
            return Err(changed());
        }
        Ok(Self { bytes, size, done: 0, checksum: Crc::new(), first: first.clone(), on_disk: None })
    }

    pub fn on_disk(file: File, listed: u64, first: &FirstRead) -> io::Result<Self> {
        let when_opened = mark_of(&file)?;
        let pass = Self::new(Box::new(file.try_clone()?), when_opened.0, listed, first)?;
        Ok(Self { on_disk: Some(OpenFile { file, when_opened }), ..pass })
    }

    /// Judges the pass once it has `size` bytes, or moves its end to that of a line that was being appended.
    fn end(&mut self, last: Option<u8>) -> io::Result<()> {
        let read = Version { size: self.size, checksum: self.checksum.sum() };
        if let (None, Some(OpenFile { file, when_opened })) = (self.first.0.get(), &mut self.on_disk) {
            let now = mark_of(file)?;
            if now.0 > read.size && last != Some(b'\n') {
                let mut rest = Vec::new();
                BufReader::new((&*file).take(MOST_REST_OF_LINE)).read_until(b'\n', &mut rest)?;
                file.seek(SeekFrom::Start(read.size))?;
                self.size += rest.len() as u64;
                return if rest.ends_with(b"\n") { Ok(()) } else { Err(changed()) };
            }
            if now != *when_opened && start_of(file, read.size)? != read {
                return Err(changed());
            }
        }
        if *self.first.0.get_or_init(|| read) == read { Ok(()) } else { Err(changed()) }
    }
}

/// What the file's first bytes are now.
fn start_of(mut file: &File, size: u64) -> io::Result<Version> {
    file.rewind()?;
    let mut bytes = CrcReader::new(file.take(size));
    let size = io::copy(&mut bytes, &mut io::sink())?;
    Ok(Version { size, checksum: bytes.crc().sum() })
}

impl Read for Pass {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.size - self.done).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let length = self.bytes.read(&mut buffer[..wanted])?;
        if length == 0 {
            return Err(changed());
        }
        self.checksum.update(&buffer[..length]);
        if self.done + length as u64 == self.size
            && let Err(error) = self.end(buffer[..length].last().copied())
        {
            // Whoever asks again must not take this for the end.
            self.bytes = Box::new(io::empty());
            return Err(error);
        }
        self.done += length as u64;
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a pass gives if the file is written over after its first two bytes.
    fn read_across(before: &str, after: &str) -> Option<String> {
        let stored = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(stored.path(), before).unwrap();
        stored.as_file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let file = File::open(stored.path()).unwrap();
        let mut pass = Pass::on_disk(file, before.len() as u64, &FirstRead::default()).unwrap();
        let mut text = vec![0; 2];
        pass.read_exact(&mut text).unwrap();
        std::fs::write(stored.path(), after).unwrap();
        pass.read_to_end(&mut text).ok().map(|_| String::from_utf8(text).unwrap())
    }

    #[test]
    fn a_growing_file_gives_whole_lines() {
        assert_eq!(read_across("1\n2\n", "1\n2\n3\n").unwrap(), "1\n2\n");
        assert_eq!(read_across("1\n2", "1\n23\n4\n").unwrap(), "1\n23\n");
        assert_eq!(read_across("1\n2", "1\n23"), None);
    }

    #[test]
    fn two_versions_are_never_mixed() {
        for after in ["3\n", "3\n4\n", "3\n4\n5\n", "33\n44\n"] {
            assert_eq!(read_across("1\n2\n", after), None, "{after}");
        }
    }
}
