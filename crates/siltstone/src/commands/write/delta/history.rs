//! What a table's history says of a write.

use siltstone_log::Operation;
use siltstone_rules::write::{Removal, ReplaceBy, WriteAction};

use super::DeltaWrite;
use crate::catalog::Ownership;
use crate::resolve::Epoch;

impl DeltaWrite {
    pub(super) fn operation(&self) -> Operation {
        let (request, options, table) = (&self.request, &self.options, &self.decided.table.metadata);
        let operation = Operation::new(self.name()).with_user_metadata(options.user_metadata.as_deref());
        if let Some(Epoch { query_id, batch_id, mode, .. }) = &request.epoch {
            let operation = operation.with("outputMode", mode.to_string()).with("queryId", query_id.as_str());
            return operation.with("epochId", *batch_id).with_metric("numRemovedFiles", 0);
        }
        if !matches!(operation.name(), "WRITE" | "COPY INTO") {
            let cluster_by: Vec<_> = request.declared.cluster_by.iter().map(ToString::to_string).collect();
            let operation = operation.with_table(table, request.target.ownership == Ownership::Managed, &cluster_by);
            let is_v1_overwrite = !options.defines_anew(&request.action);
            return if is_v1_overwrite { operation.with("isV1SaveAsTableOverwrite", true) } else { operation };
        }
        let mode = match &request.action {
            WriteAction::Save(mode) => format!("{mode:?}"),
            WriteAction::Append => "Append".to_owned(),
            _ => "Overwrite".to_owned(),
        };
        let flags = [
            ("isDynamicPartitionOverwrite", self.decided.removal == Removal::WrittenPartitions),
            ("canOverwriteSchema", options.overwrite_schema == Some(true)),
            ("canMergeSchema", options.merge_schema),
        ];
        let operation = operation.with("mode", mode).with("partitionBy", request.declared.partition_by.clone());
        let operation =
            options.replace_where.iter().fold(operation, |operation, text| operation.with("predicate", text.as_str()));
        let operation = match &self.decided.removal {
            Removal::MatchingData(ReplaceBy::Columns(names)) => operation.with("replaceUsingCols", names.join(", ")),
            Removal::MatchingData(ReplaceBy::Condition { text, .. }) => operation.with("replaceOnCond", text.as_str()),
            _ => operation,
        };
        flags.into_iter().filter(|(_, is_on)| *is_on).fold(operation, |operation, (name, _)| operation.with(name, true))
    }

    pub(super) fn name(&self) -> &'static str {
        let replaces_some = self.options.replace_where.is_some() || self.options.replace_by.is_some();
        // Spark calls a partial overwrite a write, also through these calls.
        let may_create = matches!(self.request.action, WriteAction::ReplaceData | WriteAction::CreateOrReplace);
        if replaces_some && may_create && self.request.data.is_some() { "WRITE" } else { self.request.operation() }
    }
}
