//! The native module of the siltstone Python package.
