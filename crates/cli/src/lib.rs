//! The siltstone command.
