//! `ExecutePlan`: runs a relation or a command, and sends its result.

use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use siltstone::DataFrame;
use siltstone_rules::Result;

use crate::batches::encoded;
use crate::errors::{locked, required, unsupported};
use crate::operation::Operation;
use crate::proto::command::CommandType;
use crate::proto::execute_plan_response::{ArrowBatch, ResponseType};
use crate::proto::plan::OpType;
use crate::proto::relation::RelType;
use crate::proto::{self, ExecutePlanResponse};
use crate::session::ClientSession;
use crate::translate::Translator;
use crate::{catalog, commands, delta, types};

/// A batch that is larger is halved, unless it is one row.
const LARGEST_BATCH: usize = 8 << 20;

pub(crate) async fn run(
    session: Arc<ClientSession>,
    plan: Option<proto::Plan>,
    operation: Arc<Operation>,
) -> Result<()> {
    if let Some(refusal) = locked(&session.holdings).refused_settings.values().next() {
        return Err(refusal.clone());
    }
    session.python.use_settings(session.engine.settings());
    let mut translator = Translator::for_action(&session);
    match required(plan.and_then(|plan| plan.op_type), "the plan")? {
        OpType::Root(root) => send_rows(&Box::pin(rows_of(&mut translator, &root)).await?, &operation).await?,
        OpType::Command(command) => {
            let result = match required(command.command_type.as_ref(), "the command")? {
                CommandType::Extension(packed) => Box::pin(delta::command(&session, packed)).await.map(|()| None)?,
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
async fn rows_of(translator: &mut Translator<'_>, root: &proto::Relation) -> Result<DataFrame> {
    match &root.rel_type {
        Some(RelType::Catalog(call)) => {
            match catalog::run_once(translator.session, call, crate::translate::plan_id(root)).await? {
                Some(result) => Ok(result),
                None => translator.frame(root).await,
            }
        }
        Some(RelType::Extension(packed)) => match delta::change(translator, packed).await? {
            Some(result) => Ok(result),
            None => translator.frame(root).await,
        },
        _ => translator.frame(root).await,
    }
}

async fn send_rows(rows: &DataFrame, operation: &Operation) -> Result<()> {
    let (mut schema, mut batches) = (Some(types::schema_to_proto(rows.schema())), rows.stream().await?);
    let (mut pending, mut sent_rows) = (Vec::new(), 0);
    loop {
        let batch = match pending.pop() {
            Some(batch) => batch,
            None => match batches.try_next().await? {
                Some(batch) if batch.num_rows() == 0 => continue,
                Some(batch) => batch,
                // The client needs one batch, even without rows.
                None if schema.is_some() => RecordBatch::new_empty(rows.arrow_schema()),
                None => return Ok(()),
            },
        };
        let (data, count) = (encoded(rows.schema(), &batch)?, batch.num_rows());
        if data.len() > LARGEST_BATCH && count > 1 {
            pending.extend([batch.slice(count / 2, count - count / 2), batch.slice(0, count / 2)]);
            continue;
        }
        let batch = ArrowBatch {
            row_count: count as i64,
            data: data.into(),
            start_offset: Some(sent_rows),
            ..Default::default()
        };
        sent_rows += batch.row_count;
        let response_type = Some(ResponseType::ArrowBatch(batch));
        operation.send(ExecutePlanResponse { response_type, schema: schema.take(), ..Default::default() }).await;
        if count == 0 {
            return Ok(());
        }
    }
}
