//! An optimistic transaction: it notes what a command read and what it changes, and commits if nobody got in between.

mod commit;
mod conflicts;
mod follow_up;
mod operation;
mod promises;
mod revival;

use std::collections::HashSet;
use std::fmt;

use siltstone_rules::properties::APPEND_ONLY;
use siltstone_rules::{Class, Definition, Error, Result, Settings, settings};

use crate::actions::{Action, Add, DomainMetadata, SetTransaction};
use crate::changes::Changes;
use crate::storage::{Anchor, Durability};
use crate::{DeltaLog, Snapshot};
pub use operation::Operation;

type CouldMatch = Box<dyn Fn(&[Add]) -> Result<bool> + Send + Sync>;

/// What a command's result depends on.
#[derive(Default)]
struct Reads {
    whole_table: bool,
    /// Paths, as `FileKey` spells them.
    files: HashSet<String>,
    predicates: Vec<CouldMatch>,
}

impl Reads {
    fn is_empty(&self) -> bool {
        !self.whole_table && self.files.is_empty() && self.predicates.is_empty()
    }
}

/// The next commit of a table. Dropping it changes nothing.
///
/// The transaction itself keeps what the table's features promise: in-commit timestamps, row ids, and append-only.
#[must_use]
pub struct Transaction {
    log: DeltaLog,
    snapshot: Option<Snapshot>,
    reads: Reads,
    changes: Changes,
    durability: Durability,
    user_metadata: Option<String>,
    /// For a new table, which has no commit to hold on to.
    anchor: Option<Anchor>,
    /// Whether it adds files again that had left the table.
    revives_files: bool,
}

/// A commit that is in the log.
#[derive(Debug, Clone)]
pub struct Committed {
    pub version: i64,
    pub snapshot: Snapshot,
}

impl Transaction {
    /// A transaction on this version. Without a snapshot it creates the table, and needs a definition.
    pub fn new(log: &DeltaLog, snapshot: Option<Snapshot>, settings: &Settings) -> Result<Self> {
        snapshot.iter().try_for_each(|snapshot| snapshot.protocol().ensure_writable())?;
        snapshot.iter().try_for_each(|snapshot| log.ensure_reached_rightly(snapshot.protocol()))?;
        log.storage().ensure_no_dynamo_lock(settings)?;
        Ok(Self {
            log: log.following(snapshot.as_ref()),
            snapshot,
            reads: Reads::default(),
            changes: Changes::default(),
            durability: Durability::of(settings),
            user_metadata: settings.text(&settings::USER_METADATA).map(str::to_owned),
            anchor: None,
            revives_files: false,
        })
    }

    pub fn log(&self) -> &DeltaLog {
        &self.log
    }

    /// The version that the transaction started from.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    /// Has the first commit of a table fail if its folder is dropped or moved before it lands.
    pub fn anchor_to(&mut self, anchor: Anchor) {
        self.anchor = Some(anchor);
    }

    /// The id of the table that the transaction defines.
    pub fn table_id(&self) -> Option<&str> {
        self.changes.metadata.as_ref().map(|table| table.id.as_str())
    }

    /// The version that the commit will try first.
    pub fn next_version(&self) -> i64 {
        self.snapshot.as_ref().map_or(0, |snapshot| snapshot.version() + 1)
    }

    /// Gives the table the definition that the rules returned. Only the parts that differ are written.
    pub fn set_definition(&mut self, Definition { metadata, protocol }: Definition) {
        let old = self.snapshot.as_ref();
        self.changes.metadata = Some(metadata).filter(|new| old.is_none_or(|old| old.metadata() != new));
        self.changes.protocol = Some(protocol).filter(|new| old.is_none_or(|old| old.protocol() != new));
    }

    /// Any rows that another writer adds or removes meanwhile are a conflict.
    pub fn read_whole_table(&mut self) {
        self.reads.whole_table = true;
    }

    /// It is a conflict if another writer removes one of these files meanwhile.
    pub fn read_files<'a>(&mut self, files: impl IntoIterator<Item = &'a Add>) {
        self.reads.files.extend(files.into_iter().map(|add| add.key().path.into_owned()));
    }

    /// It is a conflict if another writer adds files meanwhile, and `could_match` says that the command would have
    /// read one of them.
    pub fn read_where(&mut self, could_match: impl Fn(&[Add]) -> Result<bool> + Send + Sync + 'static) {
        self.reads.predicates.push(Box::new(could_match));
    }

    /// Adds actions to the commit. A file that a transaction adds without reading anything must be new to the table.
    pub fn extend<A: Into<Action>>(&mut self, actions: impl IntoIterator<Item = A>) {
        for action in actions.into_iter().map(Into::into) {
            // A commit holds one action for each application and domain.
            match &action {
                Action::SetTransaction(new) => self.changes.transactions.retain(|old| old.app_id != new.app_id),
                Action::DomainMetadata(new) => self.changes.domains.retain(|old| old.domain != new.domain),
                _ => {}
            }
            self.changes.push(action);
        }
    }

    pub fn set_domain(&mut self, name: &str, configuration: String) {
        self.extend([DomainMetadata::new(name, configuration)]);
    }

    /// Removes a domain, if the table has it.
    pub fn remove_domain(&mut self, name: &str) {
        self.extend([DomainMetadata { removed: true, ..DomainMetadata::new(name, "") }]);
    }

    /// Records an application's version with the commit. `false` says that the table has it already: skip the write.
    pub async fn claim(&mut self, app_id: &str, version: i64) -> Result<bool> {
        if let Some(snapshot) = &self.snapshot
            && snapshot.transaction_version(app_id).await?.is_some_and(|written| written >= version)
        {
            return Ok(false);
        }
        self.extend([SetTransaction { app_id: app_id.to_owned(), version, last_updated: Some(crate::now_millis()) }]);
        Ok(true)
    }

    /// Refuses to delete or change the rows of an append-only table. The commit checks this too.
    fn ensure_may_remove_rows(&self) -> Result<()> {
        if self.snapshot.as_ref().is_some_and(|snapshot| APPEND_ONLY.is_on(snapshot.metadata())) {
            let message =
                format!("the table {} is append-only, so its rows cannot be changed or deleted", self.log.location());
            return Err(Error::new(Class::DELTA_CANNOT_MODIFY_APPEND_ONLY, message)
                .with_help("to allow it, set the table property delta.appendOnly to false"));
        }
        Ok(())
    }

    /// Whether the commit would change nothing.
    pub fn is_empty(&self) -> bool {
        let Changes { metadata, protocol, transactions, domains, files, change_files, .. } = &self.changes;
        let no_registers = transactions.is_empty() && domains.is_empty();
        metadata.is_none() && protocol.is_none() && no_registers && files.is_empty() && change_files.is_empty()
    }
}

impl fmt::Debug for Transaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Transaction({} for version {})", self.log.location(), self.next_version())
    }
}
