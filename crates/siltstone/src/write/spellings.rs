//! Keeps the log's text of a TIMESTAMP partition value when its rows move to another file.
//!
//! Older writers leave the zone out, and each reader takes the text in its own. Spelling it anew, as the instant that
//! it is in this session, would shift the rows for every reader in another zone.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use siltstone_log::actions::Add;
use siltstone_log::partition;
use siltstone_rules::{DataType, Metadata, Result};

/// For each partition column by its place in the partitioning, the text to write in place of ours.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Spellings(BTreeMap<usize, BTreeMap<String, String>>);

/// A partition column's place, our text for a file's value, and the file's own.
type Spelt = (usize, String, String);

impl Spellings {
    /// The files in as few groups as keep apart those that spell one instant differently.
    pub fn group<F>(
        files: impl IntoIterator<Item = F>,
        add_of: impl Fn(&F) -> &Add,
        table: &Metadata,
        time_zone: &str,
    ) -> Result<Vec<(Self, Vec<F>)>> {
        let (columns, mut groups) = (table.partition_schema(), Vec::<(Self, Vec<F>)>::new());
        for file in files {
            let mut values = Vec::new();
            for (place, column) in
                columns.fields.iter().enumerate().filter(|(_, it)| it.data_type == DataType::Timestamp)
            {
                let own = add_of(&file).partition_value(column.physical_name(table.mapping_mode()));
                let ours = partition::to_text(&partition::to_array([own], &column.data_type, time_zone)?, 0)?;
                values.extend(ours.zip(own).map(|(ours, own)| (place, ours, own.to_owned())));
            }
            let fitting = groups.iter().position(|(known, _)| values.iter().all(|value| known.allows(value)));
            let number = fitting.unwrap_or_else(|| {
                groups.push((Self::default(), Vec::new()));
                groups.len() - 1
            });
            let (known, members) = &mut groups[number];
            values.into_iter().for_each(|(place, ours, own)| drop(known.0.entry(place).or_default().insert(ours, own)));
            members.push(file);
        }
        groups.iter_mut().for_each(|(known, _)| known.forget_ours());
        Ok(groups)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn text(&self, place: usize, ours: String) -> String {
        self.find(place, &ours).cloned().unwrap_or(ours)
    }

    fn find(&self, place: usize, ours: &str) -> Option<&String> {
        self.0.get(&place)?.get(ours)
    }

    fn allows(&self, (place, ours, own): &Spelt) -> bool {
        self.find(*place, ours).is_none_or(|known| known == own)
    }

    /// So that rows in our own spelling can share their files with new rows.
    fn forget_ours(&mut self) {
        self.0.values_mut().for_each(|texts| texts.retain(|ours, own| ours != own));
        self.0.retain(|_, texts| !texts.is_empty());
    }
}
