//! What goes wrong on a cluster, as errors of ours.

use std::error::Error as StdError;

use siltstone::wire::decode_error;
use siltstone::{Class, Error};

use crate::Address;

pub(crate) fn failed(reason: impl std::fmt::Display) -> Error {
    let reason = reason.to_string();
    decode_error(&reason).unwrap_or_else(|| {
        Error::new(Class::SILTSTONE_CLUSTER_FAILED, format!("the cluster could not finish: {reason}"))
            .with_help("look at the logs of the scheduler and the executors, and run the statement again")
    })
}

pub(crate) fn unreachable(address: &Address, error: &(dyn StdError + 'static)) -> Error {
    let cause = std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error);
    Error::new(Class::SILTSTONE_CLUSTER_UNREACHABLE, format!("no scheduler answers at {address}: {cause}"))
        .with_help("start one with `siltstone-cluster scheduler`, or check the address")
}
