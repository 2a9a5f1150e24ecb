//! Where a write of plain files may put its files, and which old ones it may delete.

use futures::{StreamExt, TryStreamExt, stream};
use siltstone_formats::Compression;
use siltstone_formats::writer::FileFormat;
use siltstone_log::Storage;
use siltstone_log::storage::{FileInfo, REQUESTS_AT_ONCE};
use siltstone_rules::{Error, Result};
use uuid::Uuid;
use uuid::fmt::Hyphenated;

use super::{CloneFinder, ensure_apart, in_use, is_below, others, read_by_clone, shown};
use crate::catalog::{Neighbours, PARQUET};
use crate::folders::{Contents, DELTA_LOG, SINK_LOG, is_hidden, part_of_delta_table, split_path};
use crate::resolve::{Resolver, Target};

const PARQUET_MAGIC: &[u8] = b"PAR1";

/// What the catalog says of a folder. That is asked before the folder's lock is taken, since it may wait for it.
pub(crate) struct PlainFolder {
    target: Target,
    pub folder: Storage,
    neighbours: Neighbours,
    clones: CloneFinder,
}

impl PlainFolder {
    pub async fn open(resolver: &Resolver, target: &Target) -> Result<Self> {
        let neighbours = ensure_apart(resolver, target).await?;
        let clones = CloneFinder::new(resolver);
        Ok(Self { target: target.clone(), folder: resolver.handle(target).await?.folder, neighbours, clones })
    }

    /// New files must land in this folder, and count there.
    pub fn ensure_may_add(&self, contents: &Contents, new: &[String]) -> Result<()> {
        let folder = &self.target.location;
        let holds_new = |above: &str| above.is_empty() || new.iter().any(|path| is_below(path, above));
        match contents.tables().into_iter().find(|(above, _)| holds_new(above)) {
            Some((table, DELTA_LOG)) => return Err(part_of_delta_table(&folder.join(table)?, &folder.join(table)?)),
            Some((table, sign)) => {
                let owner = if sign == SINK_LOG {
                    "the output of a stream, which lists its own files"
                } else {
                    "another program's"
                };
                return Err(in_use(
                    format!("{} is {owner}: it has {sign}", shown(folder, table)),
                    "write to another folder",
                ));
            }
            None => {}
        }
        contents.links.iter().find(|link| holds_new(link)).map_or(Ok(()), |link| Err(self.through_link(link)))
    }

    /// `is_whole` says that no old row may stay.
    pub async fn ensure_may_delete(&self, contents: &Contents, doomed: &[FileInfo], is_whole: bool) -> Result<()> {
        let (folder, real) = (&self.target.location, self.target.location.real());
        let is_visible = |path: &&str| !path.split('/').any(is_hidden);
        if let Some(link) = contents.links.iter().map(String::as_str).find(is_visible) {
            return Err(self.through_link(link));
        }
        let named =
            others(&self.neighbours, self.target.entry.as_ref()).filter_map(|it| it.location.relative_to(&real));
        let mut tables = contents.tables().into_iter().map(|(table, _)| table).chain(named).filter(is_visible);
        if let Some(table) = tables.find(|table| is_whole || doomed.iter().any(|file| is_below(&file.path, table))) {
            let message =
                format!("{folder} cannot be overwritten, because another table lies at {}", shown(folder, table));
            return Err(in_use(message, "write to a folder of its own"));
        }
        let clones = if doomed.is_empty() { Vec::new() } else { self.clones.readers_now(folder).await? };
        if let Some(clone) = clones
            .iter()
            .find(|clone| clone.is_being_made || doomed.iter().any(|file| clone.files.contains(&file.path)))
        {
            return Err(read_by_clone(&self.target.label, "overwritten", clone));
        }
        let is_in_plain_folder =
            |file: &&FileInfo| split_path(&file.path).0.split('/').any(|it| !it.is_empty() && !it.contains('='));
        let mut foreign = doomed.iter().find(is_in_plain_folder).map(|file| file.path.clone());
        if foreign.is_none() {
            foreign = self.first_foreign(doomed).await?;
        }
        foreign.map_or(Ok(()), |file| {
            let format = if self.target.format == PARQUET { "Parquet" } else { &self.target.format };
            let message =
                format!("{folder} cannot be overwritten, because it holds {file}, which is none of its {format} files");
            Err(in_use(message, "move that away or delete it, or write to another folder"))
        })
    }

    fn through_link(&self, link: &str) -> Error {
        let message =
            format!("{} is a link, and what it leads to may be another's", shown(&self.target.location, link));
        in_use(message, "remove the link, or write to the folder that it leads to")
    }

    /// Whether it has the extension of the folder's format, or is a part that Spark or we wrote in any format.
    pub fn is_named_as_data(&self, path: &str) -> bool {
        let name = split_path(path).1;
        let id = name.strip_prefix("part-").and_then(|rest| rest.split_once('-')?.1.get(..Hyphenated::LENGTH));
        let has_own_extension = match FileFormat::named(&self.target.format) {
            Some(format) => {
                let bare = name.rsplit_once('.').filter(|(_, last)| Compression::named(last).is_some());
                bare.map_or(name, |(bare, _)| bare).ends_with(&format!(".{}", format.extension()))
            }
            None => name.ends_with(".parquet"),
        };
        has_own_extension || id.is_some_and(|id| Uuid::try_parse(id).is_ok())
    }

    async fn first_foreign(&self, files: &[FileInfo]) -> Result<Option<String>> {
        let mut looks = Vec::new();
        for info in files.iter().filter(|file| file.size > 0 && !self.is_named_as_data(&file.path)) {
            // Hive and others give Parquet files no extension. Text has nothing else to be known by.
            if self.target.format != PARQUET {
                return Ok(Some(info.path.clone()));
            }
            let (file, path) = (self.folder.file(&info.path)?, info.path.clone());
            looks
                .push(async move { file.read_range(0..4).await.map(|start| (start != PARQUET_MAGIC).then_some(path)) });
        }
        let found: Vec<_> = stream::iter(looks).buffered(REQUESTS_AT_ONCE).boxed().try_collect().await?;
        Ok(found.into_iter().flatten().next())
    }
}
