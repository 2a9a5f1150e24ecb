//! A finished job's rows, which wait on the executors that made them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use ballista_core::client::BallistaClient;
use ballista_core::extension::BallistaConfigGrpcEndpoint;
use ballista_core::serde::protobuf::{ExecutorMetadata, PartitionLocation};
use ballista_core::utils::GrpcClientConfig;
use futures::{StreamExt, TryStreamExt};
use siltstone::{BatchStream, Result};

use crate::errors::failed;
use crate::{MOST_MESSAGE_BYTES, Token};

const NOWHERE: &str = "the scheduler did not say where a result is";

/// One partition of the result, with a connection to its executor.
pub(crate) struct Part {
    client: BallistaClient,
    executor: String,
    location: PartitionLocation,
}

impl Part {
    /// The parts that hold rows, in order. A job can end before the scheduler notices that one's executor is dead.
    pub async fn reach_all(locations: Vec<PartitionLocation>, token: Option<&Token>) -> Result<Vec<Self>> {
        let (mut clients, mut parts) = (HashMap::new(), Vec::new());
        for location in in_order(locations)? {
            let executor = location.executor_meta.as_ref().ok_or_else(|| failed(NOWHERE))?;
            let client = match clients.entry(executor.id.clone()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(connect(executor, token).await?),
            };
            parts.push(Self { client: client.clone(), executor: executor.id.clone(), location });
        }
        Ok(parts)
    }

    pub async fn fetch(mut self) -> Result<BatchStream> {
        let (layout, file) = (self.location.layout(), self.location.file_id);
        let id = self.location.partition_id.ok_or_else(|| failed(NOWHERE))?;
        let rows = self.client.fetch_partition(&self.executor, &id.into(), file, layout, true).await;
        Ok(rows.map_err(failed)?.map_err(failed).boxed())
    }
}

/// If an executor was given up for lost, Ballista may list a part that it had made as well.
fn in_order(mut parts: Vec<PartitionLocation>) -> Result<Vec<PartitionLocation>> {
    let number = |part: &PartitionLocation| part.partition_id.as_ref().map(|id| id.partition_id);
    parts.sort_by_key(number);
    if parts.windows(2).any(|pair| number(&pair[0]) == number(&pair[1])) {
        return Err(failed("an executor was lost, and a part of the result was computed twice"));
    }
    parts.retain(|part| part.partition_stats.as_ref().is_none_or(|counts| counts.num_rows != 0));
    Ok(parts)
}

async fn connect(executor: &ExecutorMetadata, token: Option<&Token>) -> Result<BallistaClient> {
    let (port, retries) = (u16::try_from(executor.port).map_err(failed)?, GrpcClientConfig::default());
    let (size, times, wait) = (MOST_MESSAGE_BYTES as usize, retries.io_retries_times, retries.io_retry_wait_time_ms);
    let signer = token.map(|token| Arc::new(BallistaConfigGrpcEndpoint::new(token.signer())));
    BallistaClient::try_new(&executor.host, port, size, false, signer, times, wait, 0, 0).await.map_err(failed)
}
