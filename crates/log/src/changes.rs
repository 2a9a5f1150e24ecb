//! The actions of one commit, sorted by kind, and the reading of commit files.

use std::sync::Arc;

use bytes::Bytes;
use siltstone_rules::{Metadata, Protocol, Result};

use crate::actions::{
    Action, Add, Cdc, CommitInfo, DomainMetadata, FileKey, Remove, SetTransaction, parse_actions, write_line,
};
use crate::damage;
use crate::storage::{FileInfo, FileRef};

/// Below this size, parsing costs less than a hop to another thread.
const PARSED_IN_PLACE: usize = 64 << 10;

#[derive(Debug, Clone)]
pub(crate) enum FileAction {
    Add(Arc<Add>),
    Remove(Arc<Remove>),
}

impl FileAction {
    pub fn key(&self) -> FileKey<'_> {
        match self {
            Self::Add(add) => add.key(),
            Self::Remove(remove) => remove.key(),
        }
    }

    pub fn changes_rows(&self) -> bool {
        match self {
            Self::Add(add) => add.data_change,
            Self::Remove(remove) => remove.data_change,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Changes {
    /// The version that these changes lead to.
    pub version: i64,
    pub info: Option<CommitInfo>,
    pub metadata: Option<Metadata>,
    pub protocol: Option<Protocol>,
    pub transactions: Vec<SetTransaction>,
    pub domains: Vec<DomainMetadata>,
    /// In the commit's order.
    pub files: Vec<FileAction>,
    pub change_files: Vec<Cdc>,
}

/// How much of a commit to parse.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Everything,
    /// File actions, which are nearly all of a large commit, may be left out.
    WithoutFiles,
}

impl Changes {
    pub fn new(version: i64, actions: Vec<Action>) -> Self {
        let mut changes = Self { version, ..Self::default() };
        actions.into_iter().for_each(|action| changes.push(action));
        changes
    }

    /// The commit in this file, if the file exists.
    pub async fn read(file: FileRef, version: i64, depth: Depth) -> Result<Option<(Self, FileInfo)>> {
        Ok(read_actions(file, depth).await?.map(|(actions, info)| (Self::new(version, actions), info)))
    }

    pub fn push(&mut self, action: Action) {
        match action {
            Action::CommitInfo(info) => self.info = Some(info),
            Action::Metadata(metadata) => self.metadata = Some(metadata),
            Action::Protocol(protocol) => self.protocol = Some(protocol),
            Action::SetTransaction(transaction) => self.transactions.push(transaction),
            Action::DomainMetadata(domain) => self.domains.push(domain),
            Action::Add(add) => self.files.push(FileAction::Add(Arc::new(add))),
            Action::Remove(remove) => self.files.push(FileAction::Remove(Arc::new(remove))),
            Action::Cdc(file) => self.change_files.push(file),
            Action::Sidecar(_) | Action::CheckpointMetadata(_) => {}
        }
    }

    pub fn adds(&self) -> impl Iterator<Item = &Add> {
        self.files.iter().filter_map(|action| if let FileAction::Add(add) = action { Some(&**add) } else { None })
    }

    pub fn removes(&self) -> impl Iterator<Item = &Remove> {
        self.files.iter().filter_map(|action| if let FileAction::Remove(gone) = action { Some(&**gone) } else { None })
    }

    pub fn in_commit_timestamp(&self) -> Option<i64> {
        self.info.as_ref()?.in_commit_timestamp
    }

    pub fn operation(&self) -> Option<&str> {
        self.info.as_ref()?.operation.as_deref()
    }

    pub fn txn_id(&self) -> Option<&str> {
        self.info.as_ref()?.txn_id.as_deref()
    }

    /// The text of the commit file. File actions come last, so that a cut anywhere shows in the checksum's totals.
    pub fn to_text(&self) -> Result<Bytes> {
        let mut text = Vec::new();
        self.info.iter().try_for_each(|info| write_line(&mut text, "commitInfo", info))?;
        self.metadata.iter().try_for_each(|metadata| write_line(&mut text, "metaData", metadata))?;
        self.protocol.iter().try_for_each(|protocol| write_line(&mut text, "protocol", protocol))?;
        self.transactions.iter().try_for_each(|transaction| write_line(&mut text, "txn", transaction))?;
        self.domains.iter().try_for_each(|domain| write_line(&mut text, "domainMetadata", domain))?;
        self.change_files.iter().try_for_each(|file| write_line(&mut text, "cdc", file))?;
        for action in &self.files {
            match action {
                FileAction::Add(add) => write_line(&mut text, "add", add)?,
                FileAction::Remove(remove) => write_line(&mut text, "remove", remove)?,
            }
        }
        Ok(text.into())
    }
}

/// The actions in a commit file, if it exists.
pub(crate) async fn read_actions(file: FileRef, depth: Depth) -> Result<Option<(Vec<Action>, FileInfo)>> {
    let Some((text, info)) = file.read().await? else { return Ok(None) };
    let actions = match text.len() < PARSED_IN_PLACE {
        true => parse(&text, Depth::Everything, &file),
        false => crate::blocking(move || parse(&text, depth, &file)).await?,
    };
    Ok(Some((actions?, info)))
}

fn parse(text: &[u8], depth: Depth, file: &FileRef) -> Result<Vec<Action>> {
    if text.trim_ascii().is_empty() {
        return Err(damage::unreadable_commit(file, "is empty"));
    }
    let parsed = match (depth, str::from_utf8(text)) {
        (Depth::WithoutFiles, Ok(text)) => parse_actions(without_files(text).as_bytes()),
        _ => parse_actions(text),
    };
    parsed.map_err(|error| match error.is_eof() {
        true => damage::unreadable_commit(file, format!("is cut short in line {}", error.line())),
        false => damage::unreadable_commit(file, format!("is not valid: {error}")),
    })
}

/// Blanks the lines of file actions, so that an error's line number stays true.
fn without_files(text: &str) -> String {
    let is_file =
        |line: &str| line.ends_with("}}") && (line.starts_with(r#"{"add":"#) || line.starts_with(r#"{"remove":"#));
    text.lines().flat_map(|line| [if is_file(line) { "" } else { line }, "\n"]).collect()
}
