//! Carries out an accepted write: removes what it replaces, stores its rows and commits.

use std::collections::HashSet;
use std::sync::Arc;

use siltstone_log::actions::{Add, DataChange};
use siltstone_rules::write::Removal;
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::Frame;

use super::{DeltaWrite, adopt};
use crate::commands::rows;
use crate::commit::CommitContext;
use crate::executor::{Executor, Flow};
use crate::outcome::Outcome;
use crate::plan::Removes;
use crate::resolve::ResolvedWrite;
use crate::table::{PartitionKeys, WriteGroup, WritePart};
use crate::write::{ChangeType, NewRows, Step, Written};

impl DeltaWrite {
    pub(super) async fn apply(mut self, executor: &Executor, commits: &CommitContext) -> Result<Outcome> {
        let (table, replaced, matching_data) =
            (self.decided.table.clone(), self.replaced.take(), self.matching_data.take());
        if self.transaction.snapshot().is_none() {
            commits.mark_folder(self.transaction.log().storage()).await?;
        }
        let mut operation = self.operation();
        let (mut data, change) = (self.request.data.clone(), self.change());
        let removed = match (self.transaction.snapshot().cloned(), replaced, matching_data.zip(data.as_mut())) {
            (Some(snapshot), Some(matching), _) => Some(
                rows::remove_matching(executor, &snapshot, &table, &matching, change, &mut self.transaction).await?,
            ),
            (Some(snapshot), _, Some((matching, data))) => {
                Some(matching.remove(executor, &snapshot, &table, data, &mut self.transaction).await?)
            }
            _ => None,
        };
        operation = operation.with_metrics(removed.iter().flat_map(|removed| removed.metrics_of_overwrite()));
        let mut rows_removed = Some(removed.map_or(0, |removed| removed.removed_rows));
        // A commit that has change files must have them for all its changes.
        let has_feed = removed.is_some_and(|removed| removed.wrote_change_files());
        let (mut added, mut rows_added) = (Vec::new(), 0);
        if let (Some(data), Some(rows)) = (&data, self.rows.take()) {
            let written = self.store(executor, data, rows.clone(), has_feed).await?;
            self.transaction.extend(written.change_actions());
            (added, rows_added) = (written.data, written.inserted);
            rows.identities.record(&mut self.decided.table.metadata.schema);
            let count = |measure: fn(&Add) -> Option<u64>| added.iter().filter_map(measure).sum();
            operation = operation.with_metrics([
                (if self.request.epoch.is_some() { "numAddedFiles" } else { "numFiles" }, added.len() as u64),
                ("numOutputRows", written.inserted),
                ("numOutputBytes", count(|file| Some(file.size))),
            ]);
        }
        if let Some(removed) = self.removed_files(&added).await? {
            operation = operation.with_metrics([
                ("numRemovedFiles", removed.len() as u64),
                ("numRemovedBytes", removed.iter().map(|file| file.size).sum()),
            ]);
            self.transaction.extend(removed.iter().map(|file| file.remove(change)));
            if !self.options.data_change {
                rows_removed = Removes::all_of(removed.iter().map(AsRef::as_ref)).rows;
            }
        }
        if let Some(gone) = rows_removed.filter(|gone| !self.options.data_change && *gone != rows_added) {
            let message = format!(
                "a write with dataChange=false only rearranges rows, and this one replaces {gone} by {rows_added}"
            );
            return Err(Error::new(Class::DELTA_DATA_CHANGE_FALSE, message)
                .with_help("leave the option out, so that streams and the change data feed see the change"));
        }
        self.transaction.set_definition(self.decided.table);
        self.transaction.extend(added.into_iter().map(|file| Add { data_change: self.options.data_change, ..file }));
        self.transaction.extend(self.request.epoch.as_ref().and_then(|epoch| epoch.stamp.clone()));
        if let Some(load) = &self.request.load {
            operation = load.complete(&mut self.transaction, operation).await?;
        }
        let ResolvedWrite { target, entry, .. } = &self.request;
        if self.transaction.snapshot().is_some() && target.entry.is_none() {
            // The name comes first: if the commit then fails, it stands for the table as it was.
            adopt(commits, entry.as_ref()).await?;
        }
        match operation.name() {
            _ if self.transaction.snapshot().is_none() => {
                commits.commit_first(&target.label, entry.as_ref(), self.transaction, operation).await
            }
            "WRITE" | "COPY INTO" => commits.commit_if_needed(&target.label, self.transaction, operation).await,
            _ => commits.commit(&target.label, self.transaction, operation).await,
        }
    }

    fn change(&self) -> DataChange {
        if self.options.data_change { DataChange::Rows } else { DataChange::LayoutOnly }
    }

    async fn store(&self, executor: &Executor, data: &Frame, rows: Arc<NewRows>, has_feed: bool) -> Result<Written> {
        let (destination, step) = (self.destination(&executor.tracker, has_feed)?, Step::Add(rows, ChangeType::Insert));
        let Some(load) = &self.request.load else {
            return destination
                .store(executor, vec![WriteGroup::Spread(WritePart { rows: data.plan.clone(), flow: Flow::Any, step })])
                .await;
        };
        executor.note_local("loading files");
        let streams = match load.streams() {
            Some(streams) => streams,
            None => executor.streams_to_write(&data.plan, Flow::Any).await?,
        };
        destination.store_streams(streams, &step).await
    }

    /// The files that go whole, other than by a predicate.
    async fn removed_files(&mut self, added: &[Add]) -> Result<Option<Vec<Arc<Add>>>> {
        let Some(snapshot) = self.transaction.snapshot().cloned() else { return Ok(None) };
        Ok(match self.decided.removal {
            Removal::Nothing | Removal::Matching(_) | Removal::MatchingData(_) => None,
            Removal::Everything => {
                self.transaction.read_whole_table();
                Some(snapshot.files().await?.to_vec())
            }
            Removal::WrittenPartitions => {
                let keys = PartitionKeys {
                    table: snapshot.metadata().clone(),
                    zone: self.env.settings.time_zone().to_owned(),
                };
                let written: HashSet<_> = keys.of(added.iter())?.into_iter().collect();
                let files = snapshot.files().await?;
                let removed = files
                    .iter()
                    .zip(keys.of(files.iter().map(AsRef::as_ref))?)
                    .filter(|(_, key)| written.contains(key));
                let removed: Vec<_> = removed.map(|(file, _)| file.clone()).collect();
                self.transaction.read_files(removed.iter().map(AsRef::as_ref));
                self.transaction
                    .read_where(move |others| Ok(keys.of(others.iter())?.iter().any(|key| written.contains(key))));
                Some(removed)
            }
        })
    }
}
