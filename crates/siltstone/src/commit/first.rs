//! The commit that creates a Delta table. For a named one it is also the moment at which the name appears.

use siltstone_log::{Operation, Transaction};
use siltstone_rules::{Error, ErrorKind, Result};

use super::CommitContext;
use crate::catalog::{TableEntry, changed};
use crate::folders::Contents;
use crate::outcome::Outcome;

impl CommitContext {
    /// `entry` is what the catalog is to say of the table, if it has a name.
    pub async fn commit_first(
        &self,
        label: &str,
        entry: Option<&TableEntry>,
        mut transaction: Transaction,
        operation: Operation,
    ) -> Result<Outcome> {
        let (folder, durability) = (transaction.log().storage().clone(), self.env.durability());
        let marker = self.mark_folder(&folder).await?;
        transaction.anchor_to(marker.anchor().clone());
        let table_id =
            transaction.table_id().ok_or_else(|| Error::internal("the first commit of a table must define it"))?;
        let catalog = entry.map_or_else(|| Ok(self.catalogs.own.clone()), |entry| self.catalogs.of(&entry.id))?;
        let reservation = match entry {
            Some(entry) => Some(catalog.reserve(entry, table_id, durability).await?),
            None => None,
        };
        let outcome = match (self.commit(label, transaction, operation).await, reservation) {
            (Ok(outcome), Some(reservation)) => catalog.confirm(reservation, durability).await.map(|()| outcome),
            (Err(error), Some(reservation)) if error.kind() != ErrorKind::OutcomeUnknown => {
                // If the reservation stays, no table ever fits it.
                drop(catalog.cancel(reservation, durability).await);
                Err(error)
            }
            (outcome, _) => outcome,
        };
        let outcome = outcome.map_err(|error| match error.kind() {
            ErrorKind::Conflict => changed(format!("the table {label} was created")),
            _ => error,
        })?;
        self.keep_marked_files();
        // The table is made, and what stays of this is hidden, or left to VACUUM.
        let tidy = async {
            marker.withdraw().await?;
            if folder.list_here().await?.iter().any(|file| crate::folders::Marker::at(&file.path).is_some()) {
                marker.clear_dead(&Contents::of(&folder).await?).await?;
            }
            Ok::<_, Error>(())
        };
        drop(tidy.await);
        Ok(outcome)
    }
}
