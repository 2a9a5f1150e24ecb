//! Tests of the log layer, on real files.
