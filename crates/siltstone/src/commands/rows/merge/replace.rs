//! The removal that an overwrite with `replaceUsing` or `replaceOn` begins with: the rows that match a new row.

use datafusion::logical_expr::Expr;
use roaring::RoaringTreemap;
use siltstone_log::{Snapshot, Transaction};
use siltstone_rules::names::quote;
use siltstone_rules::settings::DELETE_WITH_VECTORS;
use siltstone_rules::write::ReplaceBy;
use siltstone_rules::{Class, Definition, Error, Metadata, Result};
use siltstone_spark::{Frame, Scope, conjuncts};
use siltstone_sql::SqlExpression;

use super::join::MergeSource;
use super::{SOURCE, TARGET};
use crate::commands::rows::condition::plan_condition;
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
        let (text, table_alias, data_alias) = match by {
            ReplaceBy::Condition { text, table_alias } => {
                (text.clone(), table_alias.clone(), data.qualifier().to_vec())
            }
            ReplaceBy::Columns(names) => {
                let equal = |name: &String| format!("{TARGET}.{0} = {SOURCE}.{0}", quote(name));
                let text = names.iter().map(equal).collect::<Vec<_>>().join(" AND ");
                (text, Some(TARGET.to_owned()), vec![SOURCE.to_owned()])
            }
        };
        let scope = Scope::default().with(table_alias.as_slice(), &table.schema, Some(TARGET));
        let scope = scope.with(&data_alias, &data.schema, Some(SOURCE));
        let part = |expr: &sqlparser::ast::Expr| {
            plan_condition(env, &SqlExpression { text: expr.to_string(), expr: expr.clone() }, &scope).map(|it| it.expr)
        };
        let on = conjuncts(&SqlExpression::parse(&text)?.expr).into_iter().map(part).collect::<Result<_>>();
        Ok(Self { on: on.map_err(with_advice_on_aliases)? })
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
        let rows = source.matches(executor, edit.scan(), candidates, near_source, &self.on, Vec::new()).await?.any;
        edit.has_feed &= !edit.uses_vectors;
        edit.record(&rows, ChangeType::Delete)?;
        *data = source.spool.except(RoaringTreemap::new())?.drop(&[Spool::ROW.to_owned()])?;
        edit.finish(&rows, transaction).await
    }
}

fn with_advice_on_aliases(error: Error) -> Error {
    let class = match error.condition() {
        Class::AMBIGUOUS_REFERENCE => Class::DELTA_INSERT_REPLACE_ON_AMBIGUOUS_COLUMNS_IN_CONDITION,
        class if class.is_within(Class::UNRESOLVED_COLUMN) => {
            Class::DELTA_INSERT_REPLACE_ON_UNRESOLVED_COLUMNS_IN_CONDITION
        }
        _ => return error,
    };
    error.with_class(class).with_help("name the table with the option targetAlias, and the data with alias()")
}
