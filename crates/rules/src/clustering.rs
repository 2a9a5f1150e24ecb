//! A table's clustering columns, which the log keeps by physical name in a metadata domain.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::metadata::Metadata;
use crate::names::{ColumnPath, did_you_mean};
use crate::statistics::{has_bounds, indexed_columns};
use crate::types::StructType;
use crate::{CheckedBy, Class};

pub const DOMAIN: &str = "delta.clustering";
const MAX_COLUMNS: usize = 4;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClusteringDomain {
    clustering_columns: Vec<Vec<String>>,
    #[serde(default)]
    domain_name: String,
}

/// The domain's configuration for these columns, or the refusal of columns that cannot cluster the table.
pub fn configuration(table: &Metadata, columns: &[ColumnPath]) -> Result<String> {
    ensure_columns_exist(&table.schema, columns, CheckedBy::Delta)?;
    let indexed = indexed_columns(table);
    let located = |column| {
        Some((column, table.schema.type_at(column)?, table.schema.physical_path(column, table.mapping_mode())?))
    };
    let physical: Vec<_> = columns.iter().filter_map(located).collect();
    if columns.len() > MAX_COLUMNS {
        let message = format!("a table clusters by at most {MAX_COLUMNS} columns, and {} are named", columns.len());
        return Err(Error::new(Class::DELTA_CLUSTER_BY_INVALID_NUM_COLUMNS, message)
            .with_help("keep those that queries filter on most"));
    }
    if let Some((column, kind, _)) = physical.iter().find(|(_, kind, _)| !has_bounds(kind)) {
        return Err(Error::new(
            Class::DELTA_CLUSTERING_COLUMNS_DATATYPE_NOT_SUPPORTED,
            format!("cannot cluster by {column}, which is {kind}"),
        )
        .with_help("cluster by numbers, text, dates or timestamps"));
    }
    if let Some(column) = columns.iter().find(|column| !indexed.iter().any(|leaf| leaf.same(column))) {
        return Err(Error::new(
            Class::DELTA_CLUSTERING_COLUMN_MISSING_STATS,
            format!("cannot cluster by {column}, which has no statistics"),
        )
        .with_help("add it to the table property delta.dataSkippingStatsColumns"));
    }
    let clustering_columns = physical.into_iter().map(|(_, _, path)| path.parts().to_vec()).collect();
    serde_json::to_string(&ClusteringDomain { clustering_columns, domain_name: DOMAIN.to_owned() }).map_err(Error::wrap)
}

/// The logical columns that a stored configuration names.
pub fn columns(table: &Metadata, configuration: &str) -> Result<Vec<ColumnPath>> {
    let damaged = || {
        Error::new(
            Class::SILTSTONE_MALFORMED_CLUSTERING,
            format!("the table's clustering does not fit its schema: {configuration}"),
        )
        .with_help("set it again with ALTER TABLE ... CLUSTER BY")
    };
    let stored: ClusteringDomain = serde_json::from_str(configuration).map_err(|_| damaged())?;
    let logical = |parts| table.schema.logical_path(&ColumnPath::new(parts), table.mapping_mode()).ok_or_else(damaged);
    stored.clustering_columns.into_iter().map(logical).collect()
}

pub(crate) fn ensure_columns_exist(schema: &StructType, columns: &[ColumnPath], by: CheckedBy) -> Result<()> {
    for (at, column) in columns.iter().enumerate() {
        if schema.type_at(column).is_none() {
            let class = by.class(
                Class::UNSUPPORTED_FEATURE__PARTITION_WITH_NESTED_COLUMN_IS_UNSUPPORTED,
                Class::DELTA_COLUMN_NOT_FOUND_IN_SCHEMA,
            );
            let hint = did_you_mean(column.name(), schema.names());
            return Err(Error::new(class, format!("the table has no column {column} to cluster by{hint}")));
        }
        if columns[..at].iter().any(|earlier| earlier.same(column)) {
            let class = by.class(Class::COLUMN_ALREADY_EXISTS, Class::DELTA_DUPLICATE_COLUMNS_FOUND);
            return Err(Error::new(class, format!("CLUSTER BY names {column} twice")));
        }
    }
    Ok(())
}
