//! A third table format, to see what reaches one.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use siltstone::{
    Error, Outcome, Result, SaveMode, Session, SupportsV1Overwrite, TableFormat, TableRead, TableSource, TableWrite,
    V1_OVERWRITE_MARKER, WriteAction,
};

struct ByDefault;
impl SupportsV1Overwrite for ByDefault {}

struct Declines;
impl SupportsV1Overwrite for Declines {
    fn tells_v1_overwrite_apart(&self) -> bool {
        false
    }
}

struct Recorder {
    opted_in: Option<Box<dyn SupportsV1Overwrite + Send + Sync>>,
    writes: Mutex<Vec<(WriteAction, bool)>>,
}

#[async_trait]
impl TableFormat for Recorder {
    fn name(&self) -> &str {
        "recorder"
    }

    async fn read(&self, _: TableRead) -> Result<TableSource> {
        Err(Error::unsupported("a recorder keeps no rows"))
    }

    async fn write(&self, request: TableWrite) -> Result<Outcome> {
        self.writes
            .lock()
            .unwrap()
            .push((request.action().clone(), request.option(V1_OVERWRITE_MARKER) == Some("true")));
        Ok(request.done())
    }

    fn v1_overwrite(&self) -> Option<&dyn SupportsV1Overwrite> {
        self.opted_in.as_deref().map(|choice| choice as _)
    }
}

/// What a V1 overwrite and then a V2 replace look like to the format.
async fn seen_by(opted_in: Option<Box<dyn SupportsV1Overwrite + Send + Sync>>) -> Vec<(WriteAction, bool)> {
    let (folder, recorder) = (tempfile::tempdir().unwrap(), Arc::new(Recorder { opted_in, writes: Mutex::default() }));
    let session =
        Session::builder().warehouse(folder.path().to_string_lossy()).format(recorder.clone()).build().unwrap();
    let data = session.sql("SELECT 1 AS id").await.unwrap();
    data.write().format("recorder").mode(SaveMode::Overwrite).save_as_table("t").await.unwrap();
    data.write_to("t").using("recorder").create_or_replace().await.unwrap();
    recorder.writes.lock().unwrap().clone()
}

#[tokio::test]
async fn the_marker_reaches_only_a_format_that_asks_for_it() {
    let replace = (WriteAction::CreateOrReplace, false);
    assert_eq!(seen_by(Some(Box::new(ByDefault))).await, [(WriteAction::ReplaceData, true), replace.clone()]);
    assert_eq!(seen_by(Some(Box::new(Declines))).await, [replace.clone(), replace.clone()]);
    assert_eq!(seen_by(None).await, [replace.clone(), replace]);
}
