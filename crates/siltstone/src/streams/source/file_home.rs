//! Where a source's files lie, however that place is spelled.

use std::collections::HashMap;

use siltstone_log::Location;
use siltstone_rules::Result;

/// The folder of a source. That of a glob is the part before its first pattern.
pub(super) fn home_of(path: &str) -> Result<Location> {
    Location::parse(match path.find(['*', '?', '[', '{', '\\']) {
        Some(first) => path[..first].rfind('/').map_or(".", |slash| &path[..=slash]),
        None => path,
    })
}

/// Gives a file one name, whichever links or scheme of its store lead to its folder. Each folder is looked up once.
#[derive(Default)]
pub(super) struct RealNames(HashMap<Location, Location>);

impl RealNames {
    pub fn of(&mut self, file: &Location) -> Result<Location> {
        let Some(parent) = file.parent() else { return Ok(file.clone()) };
        self.0.entry(parent).or_insert_with_key(Location::real).join(file.name())
    }
}
