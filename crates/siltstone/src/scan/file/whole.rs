//! One file of a table, for a writer that reads it without a plan.

use std::sync::Arc;

use parquet::file::metadata::ParquetMetaData;
use serde::{Deserialize, Serialize};
use siltstone_log::actions::Add;
use siltstone_log::storage::FileRef;
use siltstone_log::{Location, Stores};
use siltstone_rules::Result;

use super::calendar::Calendars;
use super::footer::ParquetBytes;
use super::{Reading, ScanFile};
use crate::batches::BatchStream;
use crate::scan::layout::Layout;
use crate::scan::source::{DEFAULT_BATCH_ROWS, Reader, Share};

#[derive(Serialize, Deserialize)]
pub struct WholeFile {
    layout: Arc<Layout>,
    location: Location,
    add: Arc<Add>,
}

impl WholeFile {
    pub(in crate::scan) fn new(layout: Arc<Layout>, location: Location, add: Arc<Add>) -> Self {
        Self { layout, location, add }
    }

    pub fn add(&self) -> &Add {
        &self.add
    }

    /// These of the scan's columns, for every row in order.
    pub async fn rows(&self, columns: Vec<usize>, stores: &Stores) -> Result<BatchStream> {
        let file = ScanFile { index: 0, location: self.location.clone(), chosen: self.add.clone().into(), tag: None };
        let reading = Reading::new(self.layout.clone(), columns, Default::default(), 0);
        Arc::new(reading).open(Share::whole(file), stores, DEFAULT_BATCH_ROWS).await
    }

    /// The file and its footer with the page index, unless its bytes would mean other values in a file of ours.
    pub async fn copyable(&self, stores: &Stores) -> Result<Option<(FileRef, Arc<ParquetMetaData>)>> {
        let file = stores.file(self.location.clone())?;
        let mut bytes = ParquetBytes::new(file.clone(), self.add.size);
        let footer = bytes.footer().await?;
        if Calendars::of(&footer, &self.layout.time_zone).has_legacy_numbers() {
            return Ok(None);
        }
        Ok(Some((file, bytes.with_page_index(&footer).await?)))
    }
}
