//! The Delta transaction log: snapshots, commits, checkpoints and storage.
