//! Reads and writes CSV and JSON as people save them.
