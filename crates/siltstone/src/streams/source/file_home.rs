//! The folder that a source's files lie in, and what the files of a checkpoint are called there.

use std::collections::HashMap;

use siltstone_log::Location;
use siltstone_rules::Result;

pub(super) struct Home {
    pub folder: Location,
    real: Location,
    /// Folders outside it, each with its name inside if it is another spelling of such a place.
    spellings: HashMap<Location, Option<Location>>,
}

impl Home {
    /// That of a glob is the folder before its first pattern.
    pub fn of(path: &str) -> Result<Self> {
        let fixed = match path.find(['*', '?', '[', '{', '\\']) {
            Some(first) => path[..first].rfind('/').map_or(".", |slash| &path[..=slash]),
            None => path,
        };
        let folder = Location::parse(fixed)?;
        Ok(Self { real: folder.real(), folder, spellings: HashMap::new() })
    }

    /// The name that a listing gives the file, though it was read through a link or under another scheme of its store.
    pub fn name_of(&mut self, file: Location) -> Location {
        let Some(parent) = file.parent().filter(|_| !file.is_within(&self.folder)) else { return file };
        let (folder, real) = (&self.folder, &self.real);
        let inside = self.spellings.entry(parent).or_insert_with_key(|parent| {
            std::iter::successors(Some(parent.clone()), Location::parent).find_map(|above| {
                let real_above = above.real();
                folder.join(way(real, &real_above)?).ok()?.join(way(&above, parent)?).ok()
            })
        });
        let renamed = inside.as_ref().and_then(|inside| inside.join(file.name()).ok());
        renamed.unwrap_or(file)
    }
}

fn way<'a>(from: &Location, to: &'a Location) -> Option<&'a str> {
    if from == to { Some("") } else { to.relative_to(from) }
}
