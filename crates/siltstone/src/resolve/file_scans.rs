//! The fields of `_metadata` that each kind of table has, and the same table with a column for each.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use siltstone_rules::StructField;
use siltstone_spark::FileScan;

use crate::files::FileStreams;
use crate::scan::{DeltaScan, FileFact, LiveTable, ParquetTable, RowColumn};

pub(super) fn of(table: &dyn TableProvider) -> Option<FileScan> {
    let mut columns = Vec::from(FileFact::ALL.map(RowColumn::File));
    let table: Arc<dyn TableProvider> = if let Some(FileStreams(text)) = table.downcast_ref() {
        Arc::new(FileStreams(Arc::new((**text).clone().with_facts())))
    } else if let Some(parquet) = table.downcast_ref::<ParquetTable>() {
        columns.push(RowColumn::RowIndex);
        Arc::new(parquet.clone().with_columns(&columns))
    } else if let Some(latest) = table.downcast_ref::<LiveTable>() {
        columns.extend(latest.metadata_columns());
        Arc::new(latest.clone().with_columns(&columns))
    } else {
        let version = table.downcast_ref::<DeltaScan>()?;
        columns.extend(version.metadata_columns());
        Arc::new(version.clone().with_columns(&columns))
    };
    columns.retain(|column| *column != RowColumn::File(FileFact::InputName));
    let field = |column: RowColumn| {
        StructField::new(column.name().trim_start_matches(FileScan::PREFIX), column.field().data_type).not_null()
    };
    Some(FileScan { table, metadata: columns.into_iter().map(field).collect() })
}
