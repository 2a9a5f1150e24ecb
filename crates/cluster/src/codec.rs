//! Our nodes and functions in Ballista's plans.

use std::sync::Arc;

use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{AggregateUDF, ScalarUDF, WindowUDF};
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use siltstone::wire::{self, Logins, external};

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// What it decodes reaches buckets by this process's own logins.
#[derive(Debug, Default)]
pub struct Codec {
    ballista: BallistaPhysicalExtensionCodec,
    logins: Logins,
}

impl Codec {
    pub fn new(logins: Logins) -> Self {
        Self { ballista: BallistaPhysicalExtensionCodec::default(), logins }
    }
}

impl PhysicalExtensionCodec for Codec {
    fn try_encode(
        &self,
        node: PhysicalPlan,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        match wire::encode_node(&node).map_err(external)? {
            Some(ours) => *bytes = ours,
            None => self.ballista.try_encode(node, bytes, converter)?,
        }
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        children: &[PhysicalPlan],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<PhysicalPlan> {
        match wire::is_ours(bytes) {
            true => wire::decode_node(bytes, children, &self.logins).map_err(external),
            false => self.ballista.try_decode(bytes, children, context, converter),
        }
    }

    fn try_encode_udf(&self, function: &ScalarUDF, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.extend(wire::encode_function(function).map_err(external)?.unwrap_or_default());
        Ok(())
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        if bytes.is_empty() {
            self.ballista.try_decode_udf(name, bytes)
        } else {
            wire::decode_function(bytes).map_err(external)
        }
    }

    fn try_decode_udwf(&self, name: &str, bytes: &[u8]) -> Result<Arc<WindowUDF>> {
        wire::window_function(name).map_or_else(|| self.ballista.try_decode_udwf(name, bytes), Ok)
    }

    fn try_encode_udaf(&self, function: &AggregateUDF, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.extend(wire::encode_aggregate(function).map_err(external)?.unwrap_or_default());
        Ok(())
    }

    fn try_decode_udaf(&self, name: &str, bytes: &[u8]) -> Result<Arc<AggregateUDF>> {
        if bytes.is_empty() {
            wire::aggregate_function(name).map_or_else(|| self.ballista.try_decode_udaf(name, bytes), Ok)
        } else {
            wire::decode_aggregate(bytes).map_err(external)
        }
    }
}
