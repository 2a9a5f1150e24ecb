//! `AnalyzePlan`: what a client asks about a plan without running it.

use siltstone_rules::Result;
use siltstone_spark::SPARK_VERSION;

use crate::errors::{invalid, locked, required, unsupported};
use crate::proto::analyze_plan_request::Analyze;
use crate::proto::analyze_plan_response::{self as response, Result as Analysis};
use crate::proto::plan::OpType;
use crate::proto::relation::RelType;
use crate::session::ClientSession;
use crate::translate::{Translator, plan_id};
use crate::{proto, show, types};

pub(crate) async fn answer(session: &ClientSession, asked: Analyze) -> Result<Analysis> {
    let frame = async |plan: &Option<proto::Plan>| Translator::new(session).frame(root_of(plan)?).await;
    Ok(match asked {
        Analyze::Schema(it) => {
            Analysis::Schema(response::Schema { schema: Some(types::schema_to_proto(frame(&it.plan).await?.schema())) })
        }
        Analyze::TreeString(it) => {
            let levels = usize::try_from(it.level()).ok().filter(|levels| *levels > 0).unwrap_or(usize::MAX);
            Analysis::TreeString(response::TreeString {
                tree_string: show::tree(frame(&it.plan).await?.schema(), levels),
            })
        }
        Analyze::Explain(it) => {
            let explain_string = format!("== Physical Plan ==\n{}", frame(&it.plan).await?.explain().await?);
            Analysis::Explain(response::Explain { explain_string })
        }
        Analyze::IsLocal(it) => {
            let is_local = matches!(root_of(&it.plan)?.rel_type, Some(RelType::LocalRelation(_)));
            Analysis::IsLocal(response::IsLocal { is_local })
        }
        Analyze::IsStreaming(it) => {
            Analysis::IsStreaming(response::IsStreaming { is_streaming: frame(&it.plan).await?.is_streaming() })
        }
        Analyze::InputFiles(_) => return Err(unsupported("inputFiles()")),
        Analyze::SparkVersion(_) => {
            Analysis::SparkVersion(response::SparkVersion { version: SPARK_VERSION.to_owned() })
        }
        Analyze::DdlParse(it) => {
            Analysis::DdlParse(response::DdlParse { parsed: Some(types::to_proto(&types::from_text(&it.ddl_string)?)) })
        }
        Analyze::JsonToDdl(it) => {
            let schema = types::schema_from_text(&it.json_string)?;
            let columns = schema.fields.into_iter().map(|field| siltstone_rules::StructType::new([field]).to_string());
            Analysis::JsonToDdl(response::JsonToDdl { ddl_string: columns.collect::<Vec<_>>().join(",") })
        }
        Analyze::SameSemantics(_) | Analyze::SemanticHash(_) => {
            return Err(unsupported("sameSemantics() and semanticHash()"));
        }
        Analyze::Persist(it) => {
            let relation = required(it.relation, "the DataFrame")?;
            Translator::new(session).frame(&relation).await?;
            let id = required(plan_id(&relation), "the id of the DataFrame")?;
            locked(&session.holdings).caches.persist(id, it.storage_level.unwrap_or_default());
            Analysis::Persist(response::Persist {})
        }
        Analyze::Unpersist(it) => {
            let id = it.relation.as_ref().and_then(plan_id);
            locked(&session.holdings).caches.unpersist(|other| Some(other) == id);
            Analysis::Unpersist(response::Unpersist {})
        }
        Analyze::GetStorageLevel(it) => {
            let id = it.relation.as_ref().and_then(plan_id);
            let level = id.and_then(|id| locked(&session.holdings).caches.level(id));
            let none = proto::StorageLevel { replication: 1, ..Default::default() };
            Analysis::GetStorageLevel(response::GetStorageLevel { storage_level: Some(level.unwrap_or(none)) })
        }
    })
}

fn root_of(plan: &Option<proto::Plan>) -> Result<&proto::Relation> {
    match plan.as_ref().and_then(|plan| plan.op_type.as_ref()) {
        Some(OpType::Root(root)) => Ok(root),
        _ => Err(invalid("only a relation can be analysed")),
    }
}
