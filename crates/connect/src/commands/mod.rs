//! Spark's commands: SQL, views, checkpoints, functions and writes.

mod rows;
mod writes;

pub(crate) use rows::{RowChanges, When};
use siltstone::DataFrame;
use siltstone_plan::{Command, ViewScope};
use siltstone_rules::Result;

use crate::errors::{invalid, locked, required, unsupported};
use crate::proto;
use crate::proto::command::CommandType;
use crate::proto::execute_plan_response::{ResponseType, SqlCommandResult};
use crate::proto::relation::RelType;
use crate::translate::{Translator, code_of, local_relation, plan_id};

/// The response, for those that have one.
pub(crate) async fn run(translator: &mut Translator<'_>, command: &CommandType) -> Result<Option<ResponseType>> {
    let session = translator.session;
    match command {
        CommandType::SqlCommand(given) => {
            let relation = Some(sql(translator, required(given.input.as_ref(), "the statement")?).await?);
            return Ok(Some(ResponseType::SqlCommandResult(SqlCommandResult { relation })));
        }
        CommandType::CheckpointCommand(given) => {
            let rows = translator.checkpoint(required(given.relation.as_ref(), "the DataFrame")?).await?;
            if given.eager {
                rows.count().await?;
            }
            let relation_id = uuid::Uuid::new_v4().to_string();
            locked(&session.holdings).checkpoints.insert(relation_id.clone(), rows);
            let relation = Some(proto::CachedRemoteRelation { relation_id });
            return Ok(Some(ResponseType::CheckpointCommandResult(proto::CheckpointCommandResult { relation })));
        }
        CommandType::RemoveCachedRemoteRelationCommand(given) => {
            locked(&session.holdings)
                .checkpoints
                .remove(&required(given.relation.as_ref(), "the checkpoint")?.relation_id);
        }
        CommandType::WriteOperation(given) => session.note(&writes::first(translator, given).await?),
        CommandType::WriteOperationV2(given) => session.note(&writes::second(translator, given).await?),
        CommandType::MergeIntoTableCommand(given) => drop(rows::merge_into(translator, given).await?),
        CommandType::CreateDataframeView(given) => {
            let input = required(given.input.as_ref(), "the DataFrame")?;
            let _cache = plan_id(input).map(|id| locked(&session.holdings).caches.place_for(id));
            let rows = Translator::new(session).frame(input).await?;
            rows.create_temp_view(&given.name, given.is_global, given.replace)?;
        }
        CommandType::RegisterFunction(given) => session.engine.define_function(code_of(given)?),
        CommandType::RegisterTableFunction(_) => return Err(unsupported("Python table functions; use mapInPandas")),
        CommandType::RegisterDataSource(_) => return Err(unsupported("Python data sources")),
        CommandType::WriteStreamOperationStart(_)
        | CommandType::StreamingQueryCommand(_)
        | CommandType::StreamingQueryManagerCommand(_) => return Err(invalid("a command on streams is out of place")),
        CommandType::StreamingQueryListenerBusCommand(_) => {
            return Err(unsupported("listeners of streams; use lastProgress"));
        }
        CommandType::GetResourcesCommand(_) | CommandType::CreateResourceProfileCommand(_) => {
            return Err(unsupported("resource profiles"));
        }
        CommandType::MlCommand(_) => return Err(unsupported("Spark ML")),
        CommandType::PipelineCommand(_) => return Err(unsupported("declarative pipelines")),
        CommandType::ExecuteExternalCommand(_) => return Err(unsupported("executeCommand()")),
        CommandType::Extension(packed) => return Err(unsupported(format!("the extension {}", packed.type_url))),
    }
    Ok(None)
}

/// What the client is to use as the statement's DataFrame: a query as it is, and the rows of anything else.
async fn sql(translator: &mut Translator<'_>, input: &proto::Relation) -> Result<proto::Relation> {
    let (root, references) = match &input.rel_type {
        Some(RelType::WithRelations(with)) => (required(with.root.as_deref(), "the statement")?, &with.references[..]),
        _ => (input, &[][..]),
    };
    let Some(RelType::Sql(statement)) = &root.rel_type else { return Err(invalid("an SQL command has no SQL")) };
    match translator.statement(statement)? {
        Command::Query(_) => {
            let query = crate::pins::marked(input);
            Translator::new(translator.session).frame(&query).await.map(|_| query)
        }
        command => local_relation(&with_views(translator, references, command).await?).await,
    }
}

/// Runs a statement that names DataFrames, as in `spark.sql("INSERT INTO t SELECT * FROM {df}", df=df)`.
async fn with_views(
    translator: &mut Translator<'_>,
    references: &[proto::Relation],
    command: Command,
) -> Result<DataFrame> {
    let (session, mut views) = (translator.session, Vec::new());
    for reference in references {
        let Some(RelType::SubqueryAlias(named)) = &reference.rel_type else { continue };
        views.push((named.alias.clone(), translator.frame(reference).await?));
    }
    views.iter().try_for_each(|(name, rows)| rows.create_or_replace_temp_view(name))?;
    let result = session.run(command).await;
    for (name, _) in views {
        session.engine.drop_temp_view(&name, ViewScope::Session);
    }
    result
}
