//! The condition that picks a command's rows, and the search for them.

use datafusion::logical_expr::{Expr, lit};
use siltstone_log::{Snapshot, Transaction};
use siltstone_plan::SqlExpression;
use siltstone_rules::settings::REPLACE_WHERE_DATA_COLUMNS;
use siltstone_rules::{Class, Error, ErrorKind, Metadata, Result};
use siltstone_spark::{Place, Scope};

use crate::environment::Environment;
use crate::executor::{Executor, Flow};
use crate::plan::Removes;
use crate::resolve::Resolver;
use crate::scan::DeltaScan;
use crate::table::{FoundRows, Positions};

/// A condition over the rows of one table.
pub(crate) struct RowCondition {
    pub text: String,
    pub predicate: Expr,
}

impl RowCondition {
    /// Without a condition, every row matches.
    pub async fn new(
        resolver: &Resolver,
        table: &Metadata,
        qualifier: &[String],
        written: Option<&SqlExpression>,
    ) -> Result<Self> {
        let Some(written) = written else { return Ok(Self { text: "true".to_owned(), predicate: lit(true) }) };
        let scope = Scope::default().with(qualifier, &table.schema, None);
        let predicate = resolver.analyzer().condition(&written.expr, &scope, Place::RowCondition).await?.expr;
        Ok(Self { text: written.text.clone(), predicate })
    }

    /// The predicate of `replaceWhere`, which may read only what the table has `before`. Nothing for a new table.
    pub fn for_overwrite(
        env: &Environment,
        before: Option<&Snapshot>,
        table: &Metadata,
        text: &str,
    ) -> Result<Option<Self>> {
        let written = siltstone_sql::parse_sql_expression(text).map_err(|error| match error.kind() {
            ErrorKind::Syntax => {
                Error::new(Class::DELTA_FAILED_RECOGNIZE_PREDICATE, format!("replaceWhere: {}", error.message()))
                    .with_details(error.details().unwrap_or_default())
                    .with_source(error)
            }
            _ => error,
        })?;
        let Some(before) = before else { return Ok(None) };
        let planned = |table: &Metadata| {
            let condition =
                env.analyzer().condition_at_hand(&written.expr, &Scope::of(&table.schema), Place::ReplaceWhere)?;
            Ok::<_, Error>(Self { text: written.text.clone(), predicate: condition.expr })
        };
        let matching = planned(before.metadata()).and_then(|_| planned(table))?;
        if !env.settings.is_on(&REPLACE_WHERE_DATA_COLUMNS) {
            matching.ensure_reads_partitions(table)?;
        }
        Ok(Some(matching))
    }

    pub fn ensure_reads_partitions(&self, table: &Metadata) -> Result<()> {
        match self.predicate.column_refs().into_iter().find(|column| !table.is_partition_column(&column.name)) {
            // Callers of Delta's API match on these words.
            Some(column) => Err(Error::new(
                Class::DELTA_NON_PARTITION_COLUMN_REFERENCE,
                format!(
                    "Predicate references non-partition column '{}'. Only the partition columns may be referenced: [{}]",
                    column.name,
                    table.partition_columns.join(", ")
                ),
            )
            .with_help("leave that column out of the condition")),
            None => Ok(()),
        }
    }

    /// What a dry run can tell from the log alone.
    pub fn would_remove(
        &self,
        env: &Environment,
        snapshot: &Snapshot,
        table: &Metadata,
    ) -> impl Future<Output = Result<Removes>> + use<> {
        let (settings, snapshot, table) = (env.settings.clone(), snapshot.clone(), table.clone());
        let predicates = [self.predicate.clone()];
        async move {
            let filter = DeltaScan::with_metadata(snapshot.clone(), &table, &settings).file_filter(&predicates)?;
            let files = filter.matching(snapshot.files().await?)?;
            let files = files.iter().map(AsRef::as_ref);
            Ok(if filter.is_exact() { Removes::all_of(files) } else { Removes::at_most(files) })
        }
    }

    /// The files that may hold a match, and whether all their rows do. The transaction has then read them.
    pub(super) async fn candidates(
        &self,
        scan: &DeltaScan,
        transaction: &mut Transaction,
    ) -> Result<(Positions, bool)> {
        let predicates = std::slice::from_ref(&self.predicate);
        let files = scan.declare_read(predicates, transaction).await?;
        Ok((Positions::none_of(files), scan.file_filter(predicates)?.is_exact()))
    }

    /// Reads the condition's columns of the candidates, once.
    pub(super) async fn find(&self, executor: &Executor, scan: &DeltaScan, candidates: Positions) -> Result<Positions> {
        let rows = candidates.numbered(scan.clone())?.filter(self.predicate.clone())?;
        Ok(FoundRows::of(executor, &rows, &candidates, Vec::new(), Flow::Any).await?.any)
    }
}
