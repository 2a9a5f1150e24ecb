//! A Spark Connect and Delta Connect server. It translates protobuf to Siltstone's plans, and results to Arrow.
//!
//! From the top: `server` listens, `service` answers the calls, `execute` and `analyze` serve a plan, `commands`,
//! `delta` and `catalog` change things, and `translate` makes plans. `session` is what one client has.

// The compiler proves that a request's future is `Send` through every layer of the engine.
#![recursion_limit = "256"]

mod analyze;
mod artifacts;
mod batches;
mod caches;
mod callbacks;
mod catalog;
mod clients;
mod commands;
mod config;
mod delta;
mod errors;
mod execute;
mod operation;
mod pins;
mod python;
mod queries;
mod server;
mod service;
mod session;
mod show;
mod streams;
mod translate;
mod types;

pub use callbacks::Callback;
pub use server::{Server, ServerOptions, Tls, spark_defaults};
pub use session::PlanReceiver;
use siltstone_connect_proto::spark::connect as proto;
