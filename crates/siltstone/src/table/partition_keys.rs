//! Tells which files lie in the same partition.

use siltstone_log::actions::Add;
use siltstone_log::partition;
use siltstone_rules::{Metadata, Result};

/// Partition values in one spelling: other writers spell the same timestamp or decimal differently.
pub(crate) struct PartitionKeys {
    pub table: Metadata,
    pub zone: String,
}

impl PartitionKeys {
    pub fn of<'a>(&self, files: impl Iterator<Item = &'a Add> + Clone) -> Result<Vec<Vec<Option<String>>>> {
        let mut keys = vec![Vec::new(); files.clone().count()];
        for column in &self.table.partition_schema().fields {
            let texts = files.clone().map(|file| file.partition_value(column.physical_name(self.table.mapping_mode())));
            let values = partition::to_array(texts, &column.data_type, &self.zone)?;
            keys.iter_mut()
                .enumerate()
                .try_for_each(|(row, key)| partition::to_text(&values, row).map(|text| key.push(text)))?;
        }
        Ok(keys)
    }
}
