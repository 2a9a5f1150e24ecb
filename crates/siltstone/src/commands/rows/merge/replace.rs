//! The removal that an overwrite with `replaceUsing` or `replaceOn` begins with: the rows that match a new row.

use datafusion::logical_expr::Expr;
use roaring::RoaringTreemap;
use siltstone_log::{Snapshot, Transaction};
use siltstone_plan::{Binary, Connective, Expression};
use siltstone_rules::settings::DELETE_WITH_VECTORS;
use siltstone_rules::write::ReplaceBy;
use siltstone_rules::{Definition, Metadata, Result};
use siltstone_spark::{Frame, Place, Scope};
use siltstone_sql::parse_expression;

use super::join::{MergeSource, Targets};
use super::{SOURCE, TARGET};
use crate::environment::Environment;
use crate::executor::Executor;
use crate::table::{Edit, Edited, Spool};
use crate::write::ChangeType;

/// A condition over a row of the table and a row of a write's data.
pub(crate) struct MatchingData {
    on: Vec<Expr>,
}

impl MatchingData {
    pub fn new(env: &Environment, by: &ReplaceBy, table: &Metadata, data: &Frame) -> Result<Self> {
        let (condition, table_alias, data_alias) = match by {
            ReplaceBy::Condition { text, table_alias } => {
                (parse_expression(text)?, table_alias.clone(), data.qualifier().to_vec())
            }
            ReplaceBy::Columns(names) => {
                let column = |side, name| Expression::column([side, name]);
                let equal = names.iter().map(|name| column(TARGET, name).binary(Binary::Equal, column(SOURCE, name)));
                (Expression::Chain(Connective::And, equal.collect()), Some(TARGET.to_owned()), vec![SOURCE.to_owned()])
            }
        };
        let scope = Scope::default().with(table_alias.as_slice(), &table.schema, Some(TARGET));
        let scope = scope.with(&data_alias, &data.schema, Some(SOURCE));
        let part = |part| Ok(env.analyzer().condition_at_hand(part, &scope, Place::ReplaceOn)?.expr);
        Ok(Self { on: condition.links(Connective::And).into_iter().map(part).collect::<Result<_>>()? })
    }

    /// `data` becomes the rows as they were computed here, so that those which are written are those that were matched.
    pub async fn remove(
        &self,
        executor: &Executor,
        snapshot: &Snapshot,
        table: &Definition,
        data: &mut Frame,
        transaction: &mut Transaction,
    ) -> Result<Edited> {
        let (source, mut edit) =
            (MergeSource::of(executor, data).await?, Edit::new(executor, snapshot, table, &DELETE_WITH_VECTORS));
        let near_source = source.target_filters(executor, &self.on).await?;
        let candidates = edit.scan().declare_read(&near_source, transaction).await?;
        let targets = Targets::new(edit.scan(), candidates, near_source)?;
        let rows = source.any_matches(executor, &targets, &self.on, Vec::new()).await?.any;
        edit.has_feed &= !edit.uses_vectors;
        edit.record(&rows, ChangeType::Delete)?;
        *data = source.spool.except(RoaringTreemap::new())?.drop(&[Spool::ROW.to_owned()])?;
        edit.finish(&rows, transaction).await
    }
}
