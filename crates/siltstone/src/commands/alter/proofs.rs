//! The ALTERs that read the table's rows: a new constraint, a validated NOT NULL, and SYNC IDENTITY.

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use futures::TryStreamExt;
use siltstone_log::{Operation, Snapshot, Transaction};
use siltstone_plan::{Expression, SqlExpression, Unary};
use siltstone_rules::alter::{self, Altered, Proof};
use siltstone_rules::identity::Identity;
use siltstone_rules::{Class, ColumnPath, Error, Result};

use crate::change::Change;
use crate::executor::Executor;
use crate::plan::Plan;
use crate::resolve::{OpenTable, Resolver};
use crate::scan::DeltaScan;
use crate::write::Check;

pub(super) fn description(proof: &Proof) -> String {
    match proof {
        Proof::Constraint { name, expression } => {
            format!("whether every row meets the constraint {name} ({expression})")
        }
        Proof::NotNull(column) => format!("whether every row has a value for {column}"),
    }
}

/// Refuses the change if a row breaks it. A row that another writer adds meanwhile makes the commit conflict.
pub(super) async fn ensure(
    executor: &Executor,
    snapshot: &Snapshot,
    altered: &Altered,
    transaction: &mut Transaction,
) -> Result<()> {
    let table = &altered.table.metadata;
    for proof in &altered.proofs {
        transaction.read_whole_table();
        let (owner, condition, class) = match proof {
            Proof::Constraint { name, expression } => (
                format!("the new CHECK constraint {name}"),
                siltstone_sql::parse_sql_expression(expression)?,
                Class::DELTA_NEW_CHECK_CONSTRAINT_VIOLATION,
            ),
            Proof::NotNull(column) => {
                let name = Expression::column(column.parts());
                let present = SqlExpression { text: format!("{name} IS NOT NULL"), expr: name.unary(Unary::IsNotNull) };
                ("the new NOT NULL".to_owned(), present, Class::DELTA_NEW_NOT_NULL_VIOLATION)
            }
        };
        let rows = DeltaScan::with_metadata(snapshot.clone(), table, &executor.env.settings).into_frame()?;
        let broken =
            executor.env.analyzer().over(rows, |rows| rows.filter(condition.expr.unary(Unary::IsNotTrue))).await?;
        let count = first_number(executor.stream(&broken.count()?.plan).await?.try_collect().await?).unwrap_or(0);
        if count == 0 {
            continue;
        }
        let example: Vec<RecordBatch> = executor.stream(&broken.limit(1)?.plan).await?.try_collect().await?;
        let check = Check::new(&owner, &condition.text, class, &table.schema, &executor.env.spark)?;
        let shown = example
            .iter()
            .find(|batch| batch.num_rows() > 0)
            .map(|batch| check.violation(class, batch, 0, &executor.env.spark));
        let message = format!(
            "{count} row{} of the table {}",
            if count == 1 { "" } else { "s" },
            if count == 1 { "violates" } else { "violate" }
        );
        return Err(Error::new(class, format!("{message} {}", check.description))
            .with_details(shown.as_ref().and_then(Error::details).unwrap_or_default())
            .with_help("change or delete those rows first; a condition that is NULL counts as broken"));
    }
    Ok(())
}

fn first_number(batches: Vec<RecordBatch>) -> Option<i64> {
    batches.iter().find_map(|batch| batch.column(0).as_primitive_opt::<Int64Type>()?.iter().next()?)
}

pub(super) async fn sync_identity(resolver: &Resolver, table: OpenTable, column: &ColumnPath) -> Result<Change> {
    let mut next = table.snapshot.definition().clone();
    let path = alter::locate(&next.metadata.schema, column)?;
    let found = next.metadata.schema.fields.iter().enumerate().find(|(_, field)| path.parts() == [field.name.clone()]);
    let Some((position, identity)) = found.and_then(|(position, field)| Some((position, Identity::of(field)?))) else {
        return Err(Error::new(
            Class::DELTA_IDENTITY_COLUMNS_ALTER_NON_IDENTITY_COLUMN,
            format!("{path} is no identity column"),
        ));
    };
    let mut transaction = resolver.begin(&table.log).await?;
    let plan = Plan::new(&table.label, "CHANGE COLUMN")
        .with_effect(format!("the next value of {path} will lie beyond all that it holds"));
    Ok(Change::new(plan, move |executor, commits| async move {
        let field = &mut next.metadata.schema.fields[position];
        transaction.read_whole_table();
        let furthest =
            Expression::call(if identity.step > 0 { "max" } else { "min" }, vec![Expression::column([&field.name])]);
        let rows = DeltaScan::new(table.snapshot.clone(), &executor.env.settings).into_frame()?;
        let furthest = executor.env.analyzer().over(rows, |rows| rows.select(vec![furthest])).await?;
        if let Some(furthest) = first_number(executor.stream(&furthest.plan).await?.try_collect().await?) {
            siltstone_rules::identity::sync_identity(field, furthest)?;
        }
        let operation = Operation::new("CHANGE COLUMN").with("column", super::operations::described(&path, field));
        transaction.set_definition(next);
        commits.commit(&table.label, transaction, operation).await
    }))
}
