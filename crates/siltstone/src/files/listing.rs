//! Finds the files that a path means: one file, a folder's, those that match a glob, or a copy of standard input.

use std::collections::HashSet;
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use siltstone_log::storage::is_access_denied;
use siltstone_log::{Location, Storage, Stores};
use siltstone_rules::options::{ensure_no_near_miss, parse_bool};
use siltstone_rules::{Class, Error, Options, Result, Warnings};

use super::source::SourceFile;
use super::walk::Walk;
use crate::folders::is_hidden;

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];
const IMPLEMENTED: [&str; 3] = ["basePath", "pathGlobFilter", "recursiveFileLookup"];
const LACKING: [&str; 4] = ["ignoreCorruptFiles", "ignoreMissingFiles", "modifiedAfter", "modifiedBefore"];

pub(crate) const OPTIONS: [&[&str]; 2] = [&IMPLEMENTED, &LACKING];

/// Which of a folder's files are read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    /// Whether folders that are no partitions are entered too.
    pub recursive: bool,
    /// A glob for the file's name.
    name: Option<GlobMatcher>,
    /// The folder below which `column=value` folders count as partitions.
    base: Option<Location>,
    /// Whether those count that a glob matches. To Spark's reader they do not.
    pub partitions_in_globs: bool,
}

impl Selection {
    /// A load reads all folders below its source, unless told otherwise, and counts every `column=value` among them.
    pub fn for_load(options: &mut Options) -> Result<Self> {
        let recursive = options.flag("recursiveFileLookup")?.unwrap_or(true);
        Ok(Self { recursive, partitions_in_globs: true, ..Self::take(options)? })
    }

    /// Takes the options that concern the listing out of `options`.
    pub fn take(options: &mut Options) -> Result<Self> {
        let mut listing = Options::default();
        for key in IMPLEMENTED.into_iter().chain(LACKING) {
            options.remove(key).into_iter().for_each(|value| listing.set(key, value));
        }
        options.iter().try_for_each(|(key, _)| ensure_no_near_miss(key, &OPTIONS.concat()))?;
        let switched_on: Options = listing.iter().filter(|(_, value)| parse_bool(value) != Some(false)).collect();
        switched_on.review(&IMPLEMENTED, &LACKING, &Warnings::default())?;
        Ok(Self {
            recursive: listing.flag("recursiveFileLookup")?.unwrap_or(false),
            name: listing.get("pathGlobFilter").map(glob).transpose()?,
            base: listing.get("basePath").map(Location::parse).transpose()?,
            partitions_in_globs: false,
        })
    }
}

/// Lists files for one read.
pub(crate) struct Lister<'a> {
    pub stores: &'a Stores,
    pub selection: &'a Selection,
    pub warnings: &'a Warnings,
}

impl Lister<'_> {
    /// The files of all the paths, each once. A path that does not exist is refused; an empty folder is not.
    pub async fn paths(&self, paths: &[String]) -> Result<Vec<SourceFile>> {
        let mut files = Vec::new();
        for path in paths {
            files.extend(self.path(path).await?);
        }
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.file.location.clone()));
        Ok(files)
    }

    pub async fn path(&self, path: &str) -> Result<Vec<SourceFile>> {
        // A name such as `report[1].csv` is first taken as it stands. In a URL, `?` can only be a glob's.
        let literal = match Location::parse(path) {
            Err(_) if path.contains('?') => None,
            parsed => self.location(&parsed?).await?,
        };
        let (Some(first), None) = (path.find(GLOB_CHARACTERS), &literal) else {
            return literal.ok_or_else(|| not_found(&format!("Path does not exist: {path}")));
        };
        let (folder, pattern) = path.split_at(path[..first].rfind('/').map_or(0, |slash| slash + 1));
        let folder = Location::parse(if folder.is_empty() { "." } else { folder })?;
        let files = self.matching(&folder, pattern).await?;
        if files.is_empty() {
            Err(not_found(&format!("Path does not exist: no file matches {path}")))
        } else {
            Ok(files)
        }
    }

    /// The files of a file or folder, if it exists.
    pub async fn location(&self, location: &Location) -> Result<Option<Vec<SourceFile>>> {
        let file = self.stores.file(location.clone())?;
        let kind = location.local_path().map(|path| std::fs::metadata(path).map(|metadata| metadata.file_type()));
        let mut refusal = None;
        let single = match &kind {
            Some(Ok(kind)) if kind.is_dir() => None,
            Some(Ok(kind)) if !kind.is_file() => {
                return Ok(Some(vec![SourceFile::from_pipe(location, self.stores).await?]));
            }
            None if location.path().is_root() => None,
            // A login that is confined to a folder may not ask for a file of the folder's own name.
            _ => match file.info().await {
                Err(error) if kind.is_none() && is_access_denied(&error) => {
                    refusal = Some(error);
                    None
                }
                found => found?,
            },
        };
        // Some stores mark a folder with an empty file of its name.
        if single.as_ref().is_none_or(|info| info.size == 0 && kind.is_none()) {
            let folder = self.stores.open(location)?;
            let walk = Walk::of(&folder, Arc::new(|_| true)).await?;
            if !walk.files.is_empty() || matches!(kind, Some(Ok(_))) {
                return self.select(&folder, &walk, |_| Some(0)).await.map(Some);
            }
        }
        // Vended keys are for a table's folder, which may be empty.
        if let Some(error) = refusal.filter(|_| !self.stores.has_vended_keys()) {
            return Err(error);
        }
        single.map(|info| Ok(vec![self.in_partitions(SourceFile::new(file, &info), "")?])).transpose()
    }

    /// The files whose path below `folder` matches, and those in the folders that match.
    pub async fn matching(&self, folder: &Location, pattern: &str) -> Result<Vec<SourceFile>> {
        let (folder, pattern) = (self.stores.open(folder)?, pattern.trim_end_matches('/'));
        let matcher = glob(pattern)?;
        let levels = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
        let enters = {
            let matcher = matcher.clone();
            move |path: &str| path.split('/').count() < levels || matched_length(&matcher, path).is_some()
        };
        let walk = Walk::of(&folder, Arc::new(enters)).await?;
        self.select(&folder, &walk, |path| matched_length(&matcher, path)).await
    }

    /// `named` says how much of a file's path the user named, if the file is wanted. The rest must be partitions.
    async fn select(
        &self,
        folder: &Storage,
        walk: &Walk,
        named: impl Fn(&str) -> Option<usize>,
    ) -> Result<Vec<SourceFile>> {
        let (mut files, mut passed_over) = (Vec::new(), Vec::new());
        for info in &walk.files {
            let Some(named) = named(&info.path) else { continue };
            let (folders, name) = info.path.rsplit_once('/').unwrap_or(("", &info.path));
            if is_hidden(name) || self.selection.name.as_ref().is_some_and(|glob| !glob.is_match(name)) {
                continue;
            }
            let below = folders.get(named..).unwrap_or_default();
            if !self.selection.recursive && below.split('/').any(|level| !level.is_empty() && !level.contains('=')) {
                passed_over.push(&info.path);
                continue;
            }
            let partitions = match self.selection.partitions_in_globs {
                true => folders,
                false if self.selection.recursive => "",
                false => below,
            };
            let file = folder.file(&info.path)?;
            if !file.is_reachable() && info.size > 0 {
                let message =
                    format!("{file} cannot be read: its key has an empty part, as in a//b, or a control character");
                return Err(Error::new(Class::SILTSTONE_INVALID_LOCATION, message)
                    .with_help("give it another key, or choose the other files with a glob"));
            }
            files.push(self.in_partitions(SourceFile::new(file, info), partitions)?);
        }
        walk.ensure_none_is_deltas(folder, &files).await?;
        if let Some(first) = passed_over.first() {
            self.warnings.warn(format!(
                "{} file(s) in folders below {} are not read, such as {first}; the option recursiveFileLookup=true reads them",
                passed_over.len(),
                folder.location()
            ));
        }
        Ok(files)
    }

    fn in_partitions(&self, file: SourceFile, folders: &str) -> Result<SourceFile> {
        let Some(base) = &self.selection.base else { return Ok(file.in_folders(folders)) };
        let Some(path) = file.file.location.relative_to(base).map(str::to_owned) else {
            return Err(Error::new(
                Class::SILTSTONE_INVALID_OPTION,
                format!("{} is not below the basePath {base}", file.name),
            ));
        };
        Ok(file.in_folders(path.rsplit_once('/').map_or("", |(folders, _)| folders)))
    }
}

fn not_found(message: &str) -> Error {
    Error::new(Class::PATH_NOT_FOUND, message)
}

fn glob(pattern: &str) -> Result<GlobMatcher> {
    let built = GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build();
    built.map(|glob| glob.compile_matcher()).map_err(|error| {
        Error::new(Class::SILTSTONE_INVALID_LOCATION, format!("{pattern} is not a glob: {}", error.kind()))
    })
}

/// The length of the path itself if it matches, or else of the deepest folder above it that does.
fn matched_length(matcher: &GlobMatcher, path: &str) -> Option<usize> {
    let ends = path.rmatch_indices('/').map(|(end, _)| end);
    std::iter::once(path.len()).chain(ends).find(|end| matcher.is_match(&path[..*end]))
}
