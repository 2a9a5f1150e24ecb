//! The catalog's format 1, with a file for each database and table. It is read as it is, until the first change takes
//! all of it into the first commit.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use siltstone_log::storage::{FileInfo, REQUESTS_AT_ONCE};
use siltstone_log::{Durability, Storage};
use siltstone_rules::Result;

use super::journal::{FORMAT_VERSION, decode};
use super::state::{CatalogState, StoredClone, StoredTable};
use super::{TableId, database_name};

/// What a file is about: `<database>.json`, or `<database>/<table>.json`.
enum Subject {
    Database(String),
    Table(TableId),
}

fn subject(path: &str) -> Option<Subject> {
    let name = path.strip_suffix(".json")?;
    match name.split_once('/') {
        Some((database, table)) => TableId::new(super::SESSION_CATALOG, database, table).ok().map(Subject::Table),
        None => database_name(name).ok().map(Subject::Database),
    }
}

pub(super) async fn files(folder: &Storage, except: &'static str) -> Result<Vec<FileInfo>> {
    let mut files = folder.list_files(move |path| path == except).await?;
    files.retain(|file| subject(&file.path).is_some());
    Ok(files)
}

pub(super) async fn read(folder: &Storage, files: &[FileInfo]) -> Result<CatalogState> {
    let mut reads = Vec::new();
    for (subject, file) in files.iter().filter_map(|file| Some((subject(&file.path)?, folder.file(&file.path)))) {
        let file = file?;
        reads.push(async move { file.read().await.map(|found| found.map(|(text, _)| (subject, file, text))) });
    }
    let found: Vec<_> = stream::iter(reads).buffered(REQUESTS_AT_ONCE).boxed().try_collect().await?;
    let mut state = CatalogState::default();
    for (subject, file, text) in found.into_iter().flatten() {
        match subject {
            Subject::Database(name) => drop(state.databases.insert(name, decode(&file, &text, 1)?)),
            Subject::Table(id) => {
                let table: StoredTable = decode(&file, &text, 1)?;
                if table.format == "delta" {
                    // That format did not say which tables are clones.
                    let unknown = StoredClone { location: table.location.clone(), source: None, pending_since: None };
                    state.clones.insert(table.location.key(), Arc::new(unknown));
                }
                state.tables.insert(id.key(), Arc::new(table));
            }
        }
    }
    Ok(state)
}

/// Has an older release refuse the files, where it would otherwise drop or write to a folder that is another table's now.
pub(super) async fn retire(folder: &Storage, except: &'static str, durability: Durability) -> Result<()> {
    let stub = json!({"formatVersion": FORMAT_VERSION, "writeId": "retired"}).to_string();
    let mut writes = Vec::new();
    for file in files(folder, except).await?.into_iter().filter(|file| file.size != stub.len() as u64) {
        let (file, stub) = (folder.file(&file.path)?, stub.clone());
        writes.push(async move { file.put(stub.into(), durability).await.map(drop) });
    }
    stream::iter(writes).buffer_unordered(REQUESTS_AT_ONCE).boxed().try_collect().await
}
