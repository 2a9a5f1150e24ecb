//! About where a scan's values lie, for choosing the order of joins.
//!
//! DataFusion is never told: it makes a constant of a column that a filter narrows to one value within its bounds.

use std::sync::Arc;

use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_plan::ExecutionPlan;
use siltstone_rules::DataType;

use super::log_statistics::LogStatistics;
use super::{Leaf, Value};
use crate::scan::file::{Reading, ScanFile};
use crate::scan::layout::Layout;
use crate::scan::source::{Share, Source};

/// The statistics of about so many files are read, evenly spread.
const SAMPLED_FILES: usize = 64;

/// For each column of a table's scan, its least and greatest value in the type's smallest steps, where the log tells.
pub(crate) fn logged_spans(scan: &Arc<dyn ExecutionPlan>) -> Option<Vec<Option<(f64, f64)>>> {
    let (config, source) = scan.downcast_ref::<DataSourceExec>()?.downcast_to_file_source::<Source<Reading>>()?;
    let layout = source.reader.layout();
    let columns: Vec<_> = scan.schema().fields().iter().map(|field| countable(layout, field.name())).collect();
    let leaves: Vec<_> = columns.iter().flatten().cloned().collect();
    let files: Vec<_> = config.file_groups.iter().flat_map(|group| group.iter()).collect();
    let sample = files.iter().step_by(files.len().div_ceil(SAMPLED_FILES).max(1)).chain(files.last());

    let statistics = LogStatistics::new(&leaves, layout);
    let (mut spans, mut summaries) = (vec![None::<(i128, i128)>; leaves.len()], Vec::new());
    for file in sample {
        statistics.summarise(&Share::<ScanFile>::of(file).ok()?.portion.chosen.add, &mut summaries);
        for (span, summary) in spans.iter_mut().zip(&summaries) {
            if let (&Value::Number(low), &Value::Number(high)) = (&summary.min, &summary.max) {
                *span = Some(span.map_or((low, high), |(least, greatest)| (least.min(low), greatest.max(high))));
            }
        }
    }
    let mut spans = spans.into_iter().map(|span| span.map(|(low, high)| (low as f64, high as f64)));
    Some(columns.iter().map(|leaf| leaf.as_ref().and_then(|_| spans.next()?)).collect())
}

/// The column, if its values are whole numbers of some step.
fn countable(layout: &Layout, name: &str) -> Option<Leaf> {
    use DataType::{Date, Decimal, Timestamp, TimestampNtz};
    let column = layout.columns.get(layout.position(name)?)?;
    let data_type = column.field.data_type.clone();
    let is_countable = data_type.is_integral() || matches!(data_type, Date | Decimal { .. } | Timestamp | TimestampNtz);
    is_countable.then(|| Leaf { fields: vec![column.field.clone()], data_type, origin: column.origin })
}
