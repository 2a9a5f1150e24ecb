//! The changes that arrive as relations, because they give rows.

use siltstone::{DataFrame, DeltaTable};
use siltstone_connect_proto::delta::connect as delta;
use siltstone_connect_proto::delta::connect::convert_to_delta::PartitionSchema;
use siltstone_connect_proto::delta::connect::delta_relation::RelationType;
use siltstone_connect_proto::delta::connect::merge_into_table::action::ActionType;
use siltstone_connect_proto::delta::connect::restore_table::VersionOrTimestamp;
use siltstone_plan::{
    Command, ConvertToDelta, Expression, FrameId, Maintenance, MergeAction, Restore, Statistics, TableRef, TimeTravel,
};
use siltstone_rules::Result;

use super::maintain;
use crate::commands::{RowChanges, When};
use crate::errors::{invalid, required};
use crate::proto::relation::RelType;
use crate::translate::{Translator, delta_relation, delta_table, plan_id, single_value};
use crate::{proto, types};

/// Runs the relation and gives its result, unless it changes nothing.
pub(crate) async fn change(translator: &mut Translator<'_>, packed: &prost_types::Any) -> Result<Option<DataFrame>> {
    let session = translator.session;
    let result = match delta_relation(packed)? {
        RelationType::DeleteFromTable(given) => {
            let mut changes = target(translator, given.target.as_ref())?;
            let condition = changes.condition(given.condition.as_ref())?;
            changes.delete(condition).await?
        }
        RelationType::UpdateTable(given) => {
            let mut changes = target(translator, given.target.as_ref())?;
            let (condition, assignments) =
                (changes.condition(given.condition.as_ref())?, changes.assignments(pairs(&given.assignments))?);
            changes.update(condition, assignments).await?
        }
        RelationType::MergeIntoTable(given) => merge(translator, &given).await?,
        RelationType::RestoreTable(given) => {
            let to = match required(given.version_or_timestamp, "the version to restore")? {
                VersionOrTimestamp::Version(version) => TimeTravel::Version(version),
                VersionOrTimestamp::Timestamp(text) => TimeTravel::timestamp(text),
            };
            maintain(session, Maintenance::Restore(Restore { table: delta_table(given.table.as_ref())?, to })).await?
        }
        RelationType::OptimizeTable(given) => {
            let table = DeltaTable::open(&session.engine, delta_table(given.table.as_ref())?).await?;
            let [conditions, columns] = [&given.partition_filters, &given.zorder_columns]
                .map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
            session.noted(table.result_of(table.optimize_where_all(&conditions, &columns).await?)?)
        }
        RelationType::ConvertToDelta(given) => convert(translator, given).await?,
        _ => return Ok(None),
    };
    // The client makes a DataFrame of the result, and cannot do that without rows.
    if result.schema().fields.is_empty() || result.count().await? == 0 {
        return translator.analyzed(&single_value("num_affected_rows", Expression::integer(0))).await.map(Some);
    }
    Ok(Some(result))
}

/// The table under a `DeltaTable`'s aliases.
fn target<'a, 'b>(
    translator: &'a mut Translator<'b>,
    mut given: Option<&proto::Relation>,
) -> Result<RowChanges<'a, 'b>> {
    let (mut alias, mut frames) = (None, Vec::new());
    loop {
        let relation = required(given, "the table")?;
        frames.extend(plan_id(relation).map(FrameId));
        match &relation.rel_type {
            Some(RelType::SubqueryAlias(named)) => {
                (given, _) = (named.input.as_deref(), alias.get_or_insert(named.alias.clone()))
            }
            Some(RelType::Extension(packed)) if let RelationType::Scan(scan) = delta_relation(packed)? => {
                return Ok(RowChanges::new(translator, delta_table(scan.table.as_ref())?, alias, frames));
            }
            _ => return Err(invalid("only a DeltaTable can be changed")),
        }
    }
}

fn pairs(
    given: &[delta::Assignment],
) -> impl Iterator<Item = (Option<&proto::Expression>, Option<&proto::Expression>)> {
    given.iter().map(|assignment| (assignment.field.as_ref(), assignment.value.as_ref()))
}

async fn merge(translator: &mut Translator<'_>, given: &delta::MergeIntoTable) -> Result<DataFrame> {
    let mut changes = target(translator, given.target.as_ref())?.with_source(given.source.as_ref()).await?;
    let kinds = [
        (When::Matched, &given.matched_actions),
        (When::NotMatched, &given.not_matched_actions),
        (When::NotMatchedBySource, &given.not_matched_by_source_actions),
    ];
    for (when, clause) in kinds.into_iter().flat_map(|(when, all)| all.iter().map(move |clause| (when, clause))) {
        let action = match required(clause.action_type.as_ref(), "a clause's action")? {
            ActionType::DeleteAction(_) => MergeAction::Delete,
            ActionType::UpdateAction(it) => MergeAction::Update(changes.assignments(pairs(&it.assignments))?),
            ActionType::UpdateStarAction(_) => MergeAction::UpdateAll,
            ActionType::InsertAction(it) => MergeAction::Insert(changes.assignments(pairs(&it.assignments))?),
            ActionType::InsertStarAction(_) => MergeAction::InsertAll,
        };
        changes.add_clause(when, clause.condition.as_ref(), action)?;
    }
    changes.merge(given.condition.as_ref(), given.with_schema_evolution()).await
}

/// Its result is the name by which the client opens the new table.
async fn convert(translator: &Translator<'_>, given: delta::ConvertToDelta) -> Result<DataFrame> {
    let table = siltstone_sql::parse_table_ref(&given.identifier)?;
    let partition_schema = given.partition_schema.map(|schema| match schema {
        PartitionSchema::PartitionSchemaString(text) => types::schema_from_text(&text),
        PartitionSchema::PartitionSchemaStruct(declared) => types::schema_from_proto(&declared),
    });
    let converted = match &table {
        TableRef::Path { path, .. } => TableRef::delta_path(path),
        named => named.clone(),
    };
    let convert =
        ConvertToDelta { table, statistics: Statistics::Collect, partition_schema: partition_schema.transpose()? };
    translator.session.run(Command::Convert(convert)).await?;
    translator.analyzed(&single_value("value", Expression::string(converted.to_string()))).await
}
