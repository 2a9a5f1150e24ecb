//! Writes a file again without some of its rows. The row groups that lose none are copied as bytes.

use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use parquet::file::metadata::RowGroupMetaData;
use serde::{Deserialize, Serialize};
use siltstone_log::actions::Add;
use siltstone_rules::{Error, Result};

use super::series::FileSeries;
use super::splice::Splice;
use super::{FileStatistics, Output};
use crate::batches::BatchStream;
use crate::scan::{Bitmap, WholeFile};

/// Smaller row groups are better put together.
const LEAST_GROUP_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Thinning {
    /// It has no deletion vector.
    pub file: WholeFile,
    pub removed: Bitmap,
}

pub(super) struct ThinnedFile {
    splice: Splice,
    /// For each row group, how many rows it has and how many of them stay.
    groups: Vec<(usize, usize)>,
}

impl ThinnedFile {
    /// Nothing if no row group can be copied.
    pub async fn plan(output: &Arc<Output>, thinning: &Thinning) -> Result<Option<Self>> {
        let Some(splice) = Splice::plan(output, &thinning.file, |_| true).await? else { return Ok(None) };
        let before = |position: u64| position.checked_sub(1).map_or(0, |last| thinning.removed.rank(last));
        let mut start = 0_u64;
        let count = |group: &RowGroupMetaData| {
            let (rows, first) = (group.num_rows().unsigned_abs(), start);
            start += rows;
            (rows as usize, (rows - (before(start) - before(first))) as usize)
        };
        let groups: Vec<_> = splice.footer.row_groups().iter().map(count).collect();
        let has_large_groups = thinning.file.add().size >= groups.len() as u64 * LEAST_GROUP_BYTES;
        let has_whole_group = groups.iter().any(|(rows, staying)| *rows > 0 && rows == staying);
        Ok((has_whole_group && has_large_groups && splice.has_page_index()).then_some(Self { splice, groups }))
    }

    /// `staying` has the rows that stay, in order. All are decoded, since the file's bounds must be tight.
    pub async fn write(self, output: &Arc<Output>, mut staying: BatchStream) -> Result<Vec<Add>> {
        let uneven = || Error::internal("a file's rows and its footer disagree");
        let mut unread: Option<RecordBatch> = staying.try_next().await?;
        let mut series = FileSeries::new(output, Some(unread.as_ref().ok_or_else(uneven)?), 1)?;
        let ((path, mut encoder), mut statistics) = (series.create()?, output.statistics.clone());
        for (number, (rows, mut left)) in self.groups.into_iter().enumerate().filter(|(_, (_, left))| *left > 0) {
            let mut copy = if rows == left { Some(self.splice.open_group(number)?) } else { None };
            while left > 0 {
                let all = unread.take().ok_or_else(uneven)?;
                let batch = all.slice(0, all.num_rows().min(left));
                unread = match all.num_rows() - batch.num_rows() {
                    0 => staying.try_next().await?,
                    rest => Some(all.slice(left, rest)),
                };
                left -= batch.num_rows();
                output.tracker.meter.add_rows(batch.num_rows() as u64);
                statistics.iter_mut().try_for_each(|statistics| statistics.add(&batch))?;
                match &mut copy {
                    Some(group) => self.splice.encode(group, &batch)?,
                    None => encoder.write(output.layout.stored(&batch)?).await?,
                }
            }
            if let Some(group) = copy {
                encoder.close_group().await?;
                self.splice.close_group(group, &mut encoder).await?;
            }
        }
        if unread.is_some() {
            return Err(uneven());
        }
        series.note(&path, encoder.finish().await?, statistics.as_ref().map(FileStatistics::to_json));
        series.finish().await
    }
}
