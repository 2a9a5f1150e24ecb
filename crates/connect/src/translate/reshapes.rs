//! The calls on a DataFrame that SQL has no clause for, and those of `na` and `stat`.

use futures::FutureExt;
use futures::future::BoxFuture;
use siltstone_plan::{Expression, KeySets, Relation, Reshape, SortKey, Statistic, Step};
use siltstone_rules::{Class, ColumnPath, DataType, Error, Result};

use super::literals::{constant, literal};
use super::{Translator, column_path};
use crate::errors::{invalid, locked, required, unsupported};
use crate::proto;
use crate::proto::aggregate::GroupType;
use crate::proto::expression::literal::LiteralType;
use crate::proto::relation::RelType;

const PIVOT_MAX_VALUES: &str = "spark.sql.pivotMaxValues";

type Input = Option<Box<proto::Relation>>;

fn paths(names: &[String]) -> Result<Vec<ColumnPath>> {
    names.iter().map(|name| column_path(name)).collect()
}

fn value(given: &Option<proto::expression::Literal>) -> Result<Expression> {
    literal(required(given.as_ref(), "a value")?)
}

fn partitions(count: i32) -> Result<usize> {
    usize::try_from(count)
        .ok()
        .filter(|count| *count > 0)
        .ok_or_else(|| invalid("the number of partitions must be positive"))
}

impl Translator<'_> {
    pub(super) fn reshape_or_statistic<'b>(&'b mut self, kind: &'b RelType) -> BoxFuture<'b, Result<Relation>> {
        match self.reshape(kind) {
            Ok(Some((input, how))) => self.over(input, |_, input| Ok(input.reshape(how))),
            Ok(None) => match statistic(kind) {
                Ok((input, which)) => self.over(input, |_, input| Ok(Step::Statistic(input, Box::new(which)).into())),
                Err(refusal) => std::future::ready(Err(refusal)).boxed(),
            },
            Err(refusal) => std::future::ready(Err(refusal)).boxed(),
        }
    }

    fn reshape<'b>(&mut self, kind: &'b RelType) -> Result<Option<(&'b Input, Reshape)>> {
        Ok(Some(match kind {
            RelType::WithColumns(it) => {
                (&it.input, Reshape::WithColumns(it.aliases.iter().map(|one| self.alias(one)).collect::<Result<_>>()?))
            }
            RelType::Sort(it) if it.is_global() => (&it.input, Reshape::Sort(self.sort_keys(&it.order)?)),
            RelType::Sort(it) => (&it.input, Reshape::SortWithin(self.sort_keys(&it.order)?)),
            RelType::Repartition(it) => {
                let partitions = Some(partitions(it.num_partitions)?);
                (&it.input, Reshape::Repartition { partitions, by: Vec::new(), shuffles: it.shuffle() })
            }
            RelType::RepartitionByExpression(it) => {
                let (partitions, by) =
                    (it.num_partitions.map(partitions).transpose()?, self.expressions(&it.partition_exprs)?);
                (&it.input, Reshape::Repartition { partitions, by, shuffles: true })
            }
            RelType::Unpivot(it) => {
                let (ids, values) =
                    (self.expressions(&it.ids)?, it.values.as_ref().map(|all| self.expressions(&all.values)));
                let (name_column, value_column) = (it.variable_column_name.clone(), it.value_column_name.clone());
                (&it.input, Reshape::Unpivot { ids, values: values.transpose()?, name_column, value_column })
            }
            RelType::Deduplicate(it) if it.within_watermark() => (
                &it.input,
                Reshape::DeduplicateWithinWatermark((!it.all_columns_as_keys()).then(|| it.column_names.clone())),
            ),
            RelType::Deduplicate(it) => {
                (&it.input, Reshape::Deduplicate((!it.all_columns_as_keys()).then(|| it.column_names.clone())))
            }
            RelType::Sample(it) => {
                let seed = it.seed.unwrap_or_else(|| self.next_seed().0.cast_signed());
                let (lower, upper) = (it.lower_bound, it.upper_bound);
                (&it.input, Reshape::Sample { lower, upper, with_replacement: it.with_replacement(), seed })
            }
            RelType::SampleBy(it) => {
                let fractions =
                    it.fractions.iter().map(|one| Ok((value(&one.stratum)?, one.fraction))).collect::<Result<_>>()?;
                let seed = it.seed.unwrap_or_else(|| self.next_seed().0.cast_signed());
                (&it.input, Reshape::SampleBy { column: self.operand(it.col.as_ref())?, fractions, seed })
            }
            RelType::ToSchema(it) => (
                &it.input,
                Reshape::ToSchema(crate::types::schema_from_proto(required(it.schema.as_ref(), "the schema")?)?),
            ),
            RelType::FillNa(it) => {
                let values = it.values.iter().map(literal).collect::<Result<_>>()?;
                (&it.input, Reshape::FillNulls { columns: paths(&it.cols)?, values })
            }
            RelType::DropNa(it) => {
                let least_present = it.min_non_nulls.map(|count| usize::try_from(count).unwrap_or(0));
                (&it.input, Reshape::DropNulls { columns: paths(&it.cols)?, least_present })
            }
            RelType::Replace(it) => {
                let pairs = it.replacements.iter().map(|pair| Ok((value(&pair.old_value)?, value(&pair.new_value)?)));
                (&it.input, Reshape::Replace { columns: paths(&it.cols)?, replacements: pairs.collect::<Result<_>>()? })
            }
            _ => return Ok(None),
        }))
    }

    pub(super) async fn aggregate(&mut self, id: Option<i64>, given: &proto::Aggregate) -> Result<Relation> {
        let input = self.input(&given.input).await?;
        let (keys, aggregates) =
            (self.expressions(&given.grouping_expressions)?, self.expressions(&given.aggregate_expressions)?);
        let sets = match given.group_type() {
            GroupType::Groupby | GroupType::Unspecified => KeySets::Whole,
            GroupType::Rollup => KeySets::Rollup,
            GroupType::Cube => KeySets::Cube,
            GroupType::GroupingSets => KeySets::Listed(
                given.grouping_sets.iter().map(|set| self.expressions(&set.grouping_set)).collect::<Result<_>>()?,
            ),
            GroupType::Pivot => {
                let pivot = required(given.pivot.as_ref(), "the column to pivot by")?;
                let column = self.operand(pivot.col.as_ref())?;
                let found =
                    if pivot.values.is_empty() { self.distinct_values(id, &input, &column).await? } else { Vec::new() };
                let values = pivot.values.iter().chain(&found).map(literal).collect::<Result<_>>()?;
                return Ok(input.reshape(Reshape::Pivot { keys, column, values, aggregates }));
            }
        };
        Ok(input.reshape(Reshape::Aggregate { keys, sets, aggregates }))
    }

    pub(super) async fn crosstab(&mut self, id: Option<i64>, given: &proto::StatCrosstab) -> Result<Relation> {
        let (input, down, across) =
            (self.input(&given.input).await?, column_path(&given.col1)?, column_path(&given.col2)?);
        let text = vec![Expression::column(across.parts()).cast(DataType::String), Expression::string("null")];
        let found = self.distinct_values(id, &input, &Expression::call("coalesce", text)).await?;
        let text = |value: proto::expression::Literal| match value.literal_type {
            Some(LiteralType::String(text)) => Some(text),
            _ => None,
        };
        let values = found.into_iter().filter_map(text).collect();
        Ok(Step::Statistic(input, Box::new(Statistic::Crosstab { down, across, values })).into())
    }

    /// In order. They become columns, so they must be known before the plan is.
    async fn distinct_values(
        &self,
        id: Option<i64>,
        input: &Relation,
        of: &Expression,
    ) -> Result<Vec<proto::expression::Literal>> {
        if let Some(known) = id.and_then(|id| locked(&self.session.holdings).pivot_values.get(&id).cloned()) {
            return Ok(known);
        }
        let most =
            self.session.engine.conf(PIVOT_MAX_VALUES).and_then(|text| text.parse::<u32>().ok()).unwrap_or(0) as usize;
        let key = SortKey { value: Expression::column(["value"]), is_ascending: true, nulls_first: true };
        let distinct = input.clone().select(vec![of.clone().alias("value")]).reshape(Reshape::Deduplicate(None));
        let rows = self.analyzed(&distinct.reshape(Reshape::Sort(vec![key])).limit(most + 1)).await?;
        let mut values = Vec::new();
        for batch in rows.collect().await? {
            for row in 0..batch.num_rows() {
                values.push(constant(batch.column(0), row, &rows.schema().fields[0].data_type)?);
            }
        }
        if values.len() > most {
            return Err(Error::new(
                Class::SILTSTONE_LIMIT_EXCEEDED,
                format!("{of} has more than {most} values to make columns of"),
            )
            .with_help(format!("list the values, or raise {PIVOT_MAX_VALUES}")));
        }
        locked(&self.session.holdings).pivot_values.extend(id.map(|id| (id, values.clone())));
        Ok(values)
    }
}

fn statistic(kind: &RelType) -> Result<(&Input, Statistic)> {
    Ok(match kind {
        RelType::Summary(it) => {
            (&it.input, Statistic::Summary { columns: Vec::new(), statistics: it.statistics.clone() })
        }
        RelType::Describe(it) => {
            let statistics = ["count", "mean", "stddev", "min", "max"].map(str::to_owned).into();
            (&it.input, Statistic::Summary { columns: paths(&it.cols)?, statistics })
        }
        RelType::Cov(it) => (&it.input, Statistic::Covariance(column_path(&it.col1)?, column_path(&it.col2)?)),
        RelType::Corr(it) if it.method.as_ref().is_none_or(|method| method == "pearson") => {
            (&it.input, Statistic::Correlation(column_path(&it.col1)?, column_path(&it.col2)?))
        }
        RelType::Corr(it) => return Err(unsupported(format!("the correlation {}", it.method()))),
        RelType::ApproxQuantile(it) => {
            let (probabilities, relative_error) = (it.probabilities.clone(), it.relative_error);
            (&it.input, Statistic::Quantiles { columns: paths(&it.cols)?, probabilities, relative_error })
        }
        RelType::FreqItems(it) => {
            (&it.input, Statistic::FrequentItems { columns: paths(&it.cols)?, support: it.support.unwrap_or(0.01) })
        }
        _ => return Err(invalid("a relation is of no known kind")),
    })
}
