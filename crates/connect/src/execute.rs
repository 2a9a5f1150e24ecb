//! `ExecutePlan`: runs a relation or a command, and sends its result.

use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use siltstone::BatchStream;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_plan::Relation;
use siltstone_rules::{Result, StructType};

use crate::batches::encoded_in_parts;
use crate::errors::{locked, required, unsupported};
use crate::operation::Operation;
use crate::proto::command::CommandType;
use crate::proto::execute_plan_response::{ArrowBatch, ResponseType};
use crate::proto::plan::OpType;
use crate::proto::relation::RelType;
use crate::proto::{self, ExecutePlanResponse};
use crate::session::ClientSession;
use crate::translate::{Translator, plan_id};
use crate::{catalog, commands, delta, streams, types};

pub(crate) async fn run(
    session: Arc<ClientSession>,
    plan: Option<proto::Plan>,
    operation: Arc<Operation>,
) -> Result<()> {
    if let Some(refusal) = locked(&session.holdings).refused_settings.values().next() {
        return Err(refusal.clone());
    }

    let mut translator = Translator::for_action(&session);
    match required(plan.and_then(|plan| plan.op_type), "the plan")? {
        OpType::Root(root) => {
            let plan = Box::pin(plan_of(&mut translator, &root)).await?;
            let (columns, rows) = translator.stream(&plan).await?;
            send_rows(&columns, rows, &operation).await?;
        }
        OpType::Command(command) => {
            let result = match required(command.command_type.as_ref(), "the command")? {
                CommandType::Extension(packed) => Box::pin(delta::command(&session, packed)).await.map(|()| None)?,
                command if streams::is_about_streams(command) => Some(Box::pin(streams::run(&session, command)).await?),
                command => Box::pin(commands::run(&mut translator, command)).await?,
            };
            if let Some(result) = result {
                operation.send(ExecutePlanResponse { response_type: Some(result), ..Default::default() }).await;
            }
        }
        OpType::CompressedOperation(_) => return Err(unsupported("compressed plans")),
    }
    let observed_metrics = translator.observed_metrics().await?;
    if !observed_metrics.is_empty() {
        operation.send(ExecutePlanResponse { observed_metrics, ..Default::default() }).await;
    }
    Ok(())
}

/// The relations that change something are run only here, as the root of an execution.
async fn plan_of(translator: &mut Translator<'_>, root: &proto::Relation) -> Result<Relation> {
    let changed = match &root.rel_type {
        Some(RelType::Catalog(call)) => catalog::run_once(translator.session, call, plan_id(root)).await?,
        Some(RelType::Extension(packed)) => delta::change(translator, packed).await?,
        _ => None,
    };
    match changed {
        Some(result) => Ok(translator.held(&result)),
        None => translator.relation(root).await,
    }
}

async fn send_rows(columns: &StructType, mut batches: BatchStream, operation: &Operation) -> Result<()> {
    let (mut schema, mut sent_rows) = (Some(types::schema_to_proto(columns)), 0);
    loop {
        let batch = match batches.try_next().await? {
            Some(batch) if batch.num_rows() == 0 => continue,
            Some(batch) => batch,
            // The client needs one batch, even without rows.
            None if schema.is_some() => RecordBatch::new_empty(to_arrow_schema(columns)),
            None => return Ok(()),
        };
        for (data, count) in encoded_in_parts(columns, &batch)? {
            let row_count = count as i64;
            let part = ArrowBatch { row_count, data: data.into(), start_offset: Some(sent_rows), ..Default::default() };
            sent_rows += row_count;
            let response_type = Some(ResponseType::ArrowBatch(part));
            operation.send(ExecutePlanResponse { response_type, schema: schema.take(), ..Default::default() }).await;
        }
        if batch.num_rows() == 0 {
            return Ok(());
        }
    }
}
