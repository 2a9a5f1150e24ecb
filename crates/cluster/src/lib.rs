//! Runs Siltstone's statements on Apache DataFusion Ballista.
//!
//! Give a [`Ballista`] to [`siltstone::SessionBuilder::cluster`]. The command `siltstone-cluster` starts the scheduler
//! and the executors.

mod address;
mod client;
mod codec;
mod errors;
mod job;
mod results;
mod token;

#[doc(hidden)]
pub use address::Address;
pub use client::Ballista;
#[doc(hidden)]
pub use codec::Codec;
#[doc(hidden)]
pub use token::Token;

/// The limit on one plan, report or batch. A plan names every file that it reads.
#[doc(hidden)]
pub const MOST_MESSAGE_BYTES: u32 = 1 << 30;
