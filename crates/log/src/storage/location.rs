//! Where a table or a file is: an absolute local path, or a place in a bucket.

use std::fmt;
use std::path::{Component, Path as FsPath, PathBuf};

use object_store::path::Path;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use siltstone_rules::{Class, Error, Result};

const LOCAL: &str = "file://";

/// What a URI's path must escape, apart from letters outside ASCII. A colon would read as the end of a scheme.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'=').remove(b'~').remove(b'+');

/// Turns a path on storage into the form that the log holds.
pub fn escape_path(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED).to_string()
}

/// Turns a path from the log into the path on storage.
pub fn unescape_path(uri: &str) -> String {
    percent_decode_str(uri).decode_utf8().map_or_else(|_| uri.to_owned(), Into::into)
}

/// An absolute, normalised address. It holds no secrets, so it can be shown and stored.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Location {
    /// The scheme and the bucket, such as `s3://lake`.
    origin: String,
    path: Path,
}

impl Location {
    /// Reads a path, which may be relative, or a URL. As in Spark, `%` in it is an ordinary character, except in a
    /// `file:` URL.
    pub fn parse(text: &str) -> Result<Self> {
        match split_scheme(text) {
            Some(("file", _)) => Self::from_uri(text),
            Some((scheme, rest)) => Self::remote(scheme, rest, str::to_owned),
            None if text.is_empty() => Err(invalid(text, "it is empty")),
            None => Self::local(FsPath::new(text)),
        }
    }

    /// Reads an escaped, absolute URI, as the log holds them.
    pub fn from_uri(uri: &str) -> Result<Self> {
        match split_scheme(uri) {
            Some(("file", rest)) => {
                let path = rest.strip_prefix("//localhost").or_else(|| rest.strip_prefix("//")).unwrap_or(rest);
                match path.starts_with('/') {
                    true => Self::local(FsPath::new(&unescape_path(path))),
                    false => Err(invalid(uri, "a file URL needs an absolute path, as in file:///data/events")),
                }
            }
            Some((scheme, rest)) => Self::remote(scheme, rest, unescape_path),
            None => Self::local(FsPath::new(&unescape_path(uri))),
        }
    }

    pub fn local(path: &FsPath) -> Result<Self> {
        let shown = path.to_string_lossy();
        let mut clean = PathBuf::new();
        for part in std::path::absolute(path).map_err(|error| invalid(&shown, error))?.components() {
            match part {
                Component::ParentDir => drop(clean.pop()),
                other => clean.push(other),
            }
        }
        let path = Path::from_absolute_path(&clean).map_err(|error| invalid(&shown, error))?;
        Ok(Self { origin: LOCAL.to_owned(), path })
    }

    fn remote(scheme: &str, rest: &str, decode: fn(&str) -> String) -> Result<Self> {
        let rest = rest.trim_start_matches('/');
        let (bucket, path) = rest.split_once('/').unwrap_or((rest, ""));
        // Neither a password nor a signed query is repeated in the message.
        let has_password = bucket.contains(':') && rest.contains('@');
        if has_password || rest.contains('?') {
            let problem = "a URL cannot hold credentials or a query";
            return Err(invalid(&format!("{scheme}://..."), problem).with_help("pass credentials as storage options"));
        }
        let origin = format!("{}://{bucket}", scheme.to_ascii_lowercase());
        if bucket.is_empty() {
            return Err(invalid(&origin, "it names no bucket"));
        }
        Self { origin, path: Path::default() }.join(&decode(path))
    }

    /// A place below this one. `relative` is not escaped.
    pub fn join(&self, relative: &str) -> Result<Self> {
        let mut parts: Vec<&str> = Vec::new();
        for part in self.path.as_ref().split('/').chain(relative.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        let path = Path::parse(parts.join("/")).map_err(|error| invalid(relative, error))?;
        Ok(Self { origin: self.origin.clone(), path })
    }

    pub fn parent(&self) -> Option<Self> {
        Some(Self { origin: self.origin.clone(), path: self.path.parent()? })
    }

    /// The last part of the path.
    pub fn name(&self) -> &str {
        self.path.filename().unwrap_or_default()
    }

    /// The path from `folder` to here, if this lies below it.
    pub fn relative_to(&self, folder: &Self) -> Option<&str> {
        let rest = self.path.as_ref().strip_prefix(folder.path.as_ref()).filter(|_| self.origin == folder.origin)?;
        if folder.path.is_root() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// Whether this is the folder, or lies below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        self == folder || self.relative_to(folder).is_some()
    }

    /// One spelling for each place: without local links, and with the store's usual scheme. It need not exist.
    pub fn real(&self) -> Self {
        let Some(path) = self.local_path() else { return self.with_usual_scheme() };
        let resolve = |above: &FsPath| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
        path.ancestors().find_map(resolve).and_then(|real| Self::local(&real).ok()).unwrap_or_else(|| self.clone())
    }

    /// The same place, with `s3://` for S3 and with `abfss://` for a container whose account is named.
    pub fn with_usual_scheme(&self) -> Self {
        let origin = match self.origin.split_once("://") {
            Some(("s3a" | "s3n", bucket)) => format!("s3://{bucket}"),
            Some(("abfs", container)) => format!("abfss://{container}"),
            Some(("az", container)) if container.contains('@') => format!("abfss://{container}"),
            _ => self.origin.clone(),
        };
        Self { origin, path: self.path.clone() }
    }

    /// The scheme and the bucket, such as `s3://lake` or `file://`.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Whether every Siltstone process can reach such a place, given credentials.
    pub fn has_built_in_store(&self) -> bool {
        self.origin == LOCAL || super::cloud::Cloud::of(&self.origin).is_some()
    }

    /// The path inside the object store.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn local_path(&self) -> Option<PathBuf> {
        (self.origin == LOCAL).then(|| FsPath::new("/").join(self.path.as_ref()))
    }

    /// The escaped, absolute URI.
    pub fn url(&self) -> String {
        format!("{}/{}", self.origin, escape_path(self.path.as_ref()))
    }
}

impl serde::Serialize for Location {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.url())
    }
}

impl<'de> serde::Deserialize<'de> for Location {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_uri(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// Shows the text that `Location::parse` reads back.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", if self.origin == LOCAL { "" } else { &self.origin }, self.path)
    }
}

/// The scheme of a URL, and what follows its colon.
pub(super) fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = text.split_once(':')?;
    let is_scheme = scheme.len() > 1 && scheme.chars().all(|letter| letter.is_ascii_alphanumeric());
    (is_scheme && rest.starts_with('/')).then_some((scheme, rest))
}

fn invalid(text: &str, problem: impl fmt::Display) -> Error {
    Error::new(Class::SILTSTONE_INVALID_LOCATION, format!("{text:?} is not a usable location: {problem}"))
}
