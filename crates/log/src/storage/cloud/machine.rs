//! The variables and files of this machine that a login can come from.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::SystemTime;

const PREFIXES: [&str; 7] = [
    "aws_",
    "azure_",
    "google_",
    "cloudsdk_config",
    "identity_endpoint",
    "storage_emulator_host",
    "siltstone_instance",
];

/// The process's variables, with names in lower case.
pub(super) fn all_variables() -> BTreeMap<String, String> {
    variables().collect()
}

fn variables() -> impl Iterator<Item = (String, String)> {
    let text = |(key, value): (OsString, OsString)| {
        Some((key.into_string().ok()?.to_ascii_lowercase(), value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(text)
}

/// The clouds' variables, with names in lower case, and the home folder.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::storage) struct Machine {
    pub(super) variables: BTreeMap<String, String>,
    pub(super) home: Option<PathBuf>,
}

impl Machine {
    pub fn current() -> Self {
        let ours = variables().filter(|(name, _)| PREFIXES.iter().any(|prefix| name.starts_with(prefix)));
        Self { variables: ours.collect(), home: std::env::home_dir() }
    }

    /// An empty variable is none.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The path that a variable names, or else the usual one in the home folder.
    pub(super) fn path(&self, variable: &str, usual: &str) -> Option<PathBuf> {
        let in_home = |path: &str| Some(self.home.as_ref()?.join(path));
        match self.get(variable) {
            Some(path) => path.strip_prefix("~/").map_or_else(|| Some(path.into()), in_home),
            None => in_home(usual),
        }
    }
}

/// A file, which need not exist, as it was at one moment.
pub(super) struct WatchedFile {
    path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
}

impl WatchedFile {
    pub fn new(path: PathBuf) -> Self {
        let mut file = Self { path, stamp: None };
        file.accept();
        file
    }

    pub fn has_changed(&self) -> bool {
        self.current_stamp() != self.stamp
    }

    pub fn accept(&mut self) {
        self.stamp = self.current_stamp();
    }

    fn current_stamp(&self) -> Option<(SystemTime, u64)> {
        let facts = self.path.metadata().ok()?;
        Some((facts.modified().ok()?, facts.len()))
    }
}
