//! Files that a client sends: the rows of large DataFrames, and modules for its Python functions.

use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use futures::{Stream, TryStreamExt};
use siltstone_rules::{Error, Result};
use tempfile::{NamedTempFile, TempDir};

use crate::errors::{invalid, locked, required, unsupported};
use crate::proto::add_artifacts_request::{ArtifactChunk, Payload};
use crate::proto::add_artifacts_response::ArtifactSummary;

const PYTHON_FOLDER: &str = "pyfiles";

/// They are in a private temporary folder, which goes with the last session that uses it.
#[derive(Default)]
pub(crate) struct Artifacts {
    folder: OnceLock<Result<TempDir>>,
    python_path: Mutex<Vec<PathBuf>>,
}

impl Artifacts {
    pub fn has(&self, name: &str) -> bool {
        self.folder.get().is_some() && self.path(name).is_ok_and(|path| path.is_file())
    }

    pub fn cached(&self, hash: &str) -> Result<BufReader<File>> {
        let opened = File::open(self.path(&format!("cache/{hash}"))?);
        opened.map(BufReader::new).map_err(|_| invalid("the rows of a DataFrame were sent to another session"))
    }

    /// The folders and archives that Python imports from.
    pub fn python_path(&self) -> Vec<PathBuf> {
        locked(&self.python_path).clone()
    }

    /// Stores the files of one call. None is visible before it is whole.
    pub async fn receive(
        &self,
        mut parts: impl Stream<Item = Result<Payload>> + Unpin,
    ) -> Result<Vec<ArtifactSummary>> {
        let mut names = Vec::new();
        while let Some(part) = parts.try_next().await? {
            match part {
                Payload::Batch(batch) => {
                    for artifact in batch.artifacts {
                        let file = self.begin(&artifact.name, artifact.data)?;
                        names.push(self.finish(artifact.name, file)?);
                    }
                }
                Payload::BeginChunk(first) => {
                    let file = self.begin(&first.name, first.initial_chunk)?;
                    for _ in 1..first.num_chunks {
                        let Some(Payload::Chunk(chunk)) = parts.try_next().await? else {
                            return Err(invalid(format!("the file {} ends early", first.name)));
                        };
                        append(file.as_file(), &chunk)?;
                    }
                    names.push(self.finish(first.name, file)?);
                }
                Payload::Chunk(_) => return Err(invalid("a part of a file comes before its name")),
            }
        }
        Ok(names.into_iter().map(|name| ArtifactSummary { name, is_crc_successful: true }).collect())
    }

    fn folder(&self) -> Result<&Path> {
        let make = || {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            builder.prefix("siltstone-session-").tempdir().map_err(Error::wrap)
        };
        self.folder.get_or_init(make).as_ref().map(TempDir::path).map_err(Error::clone)
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        match Path::new(name).components().collect::<Vec<_>>()[..] {
            [Component::Normal(kind), Component::Normal(_)] if kind == "cache" || kind == PYTHON_FOLDER => {
                Ok(self.folder()?.join(name))
            }
            _ => Err(unsupported(format!("the artifact {name}, only Python files and their archives"))),
        }
    }

    fn begin(&self, name: &str, chunk: Option<ArtifactChunk>) -> Result<NamedTempFile> {
        self.path(name)?;
        let file = NamedTempFile::new_in(self.folder()?).map_err(Error::wrap)?;
        append(file.as_file(), &required(chunk, "a file's content")?)?;
        Ok(file)
    }

    fn finish(&self, name: String, file: NamedTempFile) -> Result<String> {
        let path = self.path(&name)?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder).and_then(|()| Ok(file.persist(&path)?)).map_err(Error::wrap)?;
        let (entry, mut known) = (if name.ends_with(".py") { folder } else { &path }, locked(&self.python_path));
        if name.starts_with(PYTHON_FOLDER) && !known.iter().any(|known| known == entry) {
            known.push(entry.to_owned());
        }
        Ok(name)
    }
}

fn append(mut file: &File, chunk: &ArtifactChunk) -> Result<()> {
    if i64::from(crc32fast::hash(&chunk.data)) != chunk.crc {
        return Err(invalid("a file was damaged on its way"));
    }
    file.write_all(&chunk.data).map_err(Error::wrap)
}
