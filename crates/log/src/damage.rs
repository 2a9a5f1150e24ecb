//! The errors for a damaged log. Each names the file at fault.

use std::fmt::Display;

use siltstone_rules::{Class, Error};

pub(crate) const ASK_THE_DOCTOR: &str = "run `siltstone doctor` on the table to see what is damaged and what to do";
pub(crate) const CHECKSUM_MISMATCH: Class = Class::DELTA_TXN_LOG_FAILED_INTEGRITY;
pub(crate) const MISSING_COMMIT: Class = Class::DELTA_VERSIONS_NOT_CONTIGUOUS;

const RESTORE_THE_COMMIT: &str =
    "restore that file from a backup; earlier versions still read with VERSION AS OF. `siltstone doctor` says more";

pub(crate) fn unreadable_commit(file: impl Display, problem: impl Display) -> Error {
    Error::new(Class::SILTSTONE_COMMIT_UNREADABLE, format!("the commit {file} {problem}")).with_help(RESTORE_THE_COMMIT)
}

pub(crate) fn missing_commit(file: impl Display) -> Error {
    Error::new(MISSING_COMMIT, format!("the log has a gap: the commit {file} is missing")).with_help(RESTORE_THE_COMMIT)
}

pub(crate) fn missing_last_commit(file: impl Display, checksum: &str) -> Error {
    Error::new(MISSING_COMMIT, format!("the commit {file} is missing, though its checksum file shows that it was made"))
        .with_help(format!("restore it from a backup. If it was removed on purpose, delete {checksum} too"))
}

pub(crate) fn checksum_mismatch(file: impl Display, checksum: &str, difference: &str) -> Error {
    Error::new(CHECKSUM_MISMATCH, format!("{file} was cut short or changed: {difference}")).with_help(format!(
        "restore it from a backup. If it was edited on purpose, delete {checksum} and later .crc files"
    ))
}

pub(crate) fn unreadable_checkpoint(file: impl Display, problem: impl Display) -> Error {
    Error::new(Class::SILTSTONE_CHECKPOINT_UNREADABLE, format!("the checkpoint {file} cannot be read: {problem}"))
        .with_help(ASK_THE_DOCTOR)
}

pub(crate) fn lacks_action(log: impl Display, action: &str, version: i64) -> Error {
    let message = format!("{log} holds no {action} action at or before version {version}");
    Error::new(Class::DELTA_STATE_RECOVER_ERROR, message).with_help(ASK_THE_DOCTOR)
}
