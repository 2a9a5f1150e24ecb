//! `describe`, `summary` and `DataFrame.stat`, each as an aggregation.

use siltstone_plan::{Binary, Call, Expression, JoinCondition, JoinKind, KeySets, Select, SortKey, Statistic, Unary};
use siltstone_rules::DataType::{self, Double};
use siltstone_rules::{Class, ColumnPath, Error, Result};

use super::aggregation::as_select;
use super::pivot::numbered;
use super::relations::one_row;
use super::reshape::column_at;
use super::rows::Rows;
use super::scope::Attribute;
use super::statement::Surroundings;

const SUMMARY: [&str; 8] = ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"];
/// That of `percentile_approx` where none is given.
const ACCURACY: i64 = 10_000;
const LEAST_SUPPORT: f64 = 1e-4;

fn of_one(function: &str, value: Expression) -> Expression {
    Expression::call(function, vec![value])
}

fn or_else(value: Expression, otherwise: Expression) -> Expression {
    Expression::call("coalesce", vec![value, otherwise])
}

impl Surroundings<'_> {
    pub(super) fn statistic(self, input: Rows, statistic: &Statistic) -> Result<Rows> {
        let of_pair = |input, function: &str, pair: [&ColumnPath; 2], of_nothing: f64, name: &str| {
            let input = self.numbers(input, pair, function)?;
            let values = [0, 1].map(|at| or_else(numbered(at).cast(Double), Expression::double(0.0)));
            let value = or_else(Expression::call(function, values.into()), Expression::double(of_nothing));
            self.select_items(input, [value.alias(name)])
        };
        match statistic {
            Statistic::Summary { columns, statistics } => self.summary(input, columns, statistics),
            Statistic::Crosstab { down, across, values } => self.crosstab(input, down, across, values),
            Statistic::Covariance(left, right) => of_pair(input, "covar_samp", [left, right], 0.0, "cov"),
            Statistic::Correlation(left, right) => of_pair(input, "corr", [left, right], f64::NAN, "corr"),
            Statistic::Quantiles { columns, probabilities, relative_error } => {
                self.quantiles(self.numbers(input, columns, "approxQuantile")?, probabilities, *relative_error)
            }
            Statistic::FrequentItems { columns, support } => self.frequent_items(&input, columns, *support),
        }
    }

    /// These columns, which must be numeric, under their positions as names.
    fn numbers<'p>(self, input: Rows, columns: impl IntoIterator<Item = &'p ColumnPath>, user: &str) -> Result<Rows> {
        let rows = self.select_items(input, columns.into_iter().map(column_at))?;
        if let Some(field) =
            rows.scope.visible().map(|column| &column.field).find(|field| !field.data_type.is_numeric())
        {
            let message = format!("{user} needs numbers, and {} is {}", field.name, field.data_type);
            return Err(Error::new(Class::INVALID_PARAMETER_VALUE, message));
        }
        Ok(rows.with_numbers_as_names())
    }

    fn summary(self, input: Rows, columns: &[ColumnPath], statistics: &[String]) -> Result<Rows> {
        let input = if columns.is_empty() { input } else { self.select_items(input, columns.iter().map(column_at))? };
        let is_described = |kind: &DataType| kind.is_numeric() || kind.is_string();
        let input = input.map_columns(|column| is_described(&column.field.data_type).then(|| column.clone()));
        let fields: Vec<_> = input.scope.visible().map(|column| column.field.clone()).collect();
        let statistics = if statistics.is_empty() {
            SUMMARY.into()
        } else {
            statistics.iter().map(String::as_str).collect::<Vec<_>>()
        };
        let row = |statistic: &str| {
            let cells = fields.iter().enumerate().map(|(at, field)| {
                Ok(summarized(statistic, numbered(at), &field.data_type)?.cast(DataType::String).alias(at.to_string()))
            });
            [Ok(Expression::string(statistic).alias("summary"))]
                .into_iter()
                .chain(cells)
                .collect::<Result<_>>()
                .map(Expression::Row)
        };
        let rows = Expression::call("array", statistics.into_iter().map(row).collect::<Result<_>>()?);
        let total =
            self.select(input.with_numbers_as_names(), &as_select(&[], &KeySets::Whole, &[rows.alias("rows")])?)?;
        let names: Vec<_> =
            ["summary".to_owned()].into_iter().chain(fields.into_iter().map(|field| field.name)).collect();
        let (rows, mut columns) = self.exploded(total, "inline", Expression::column(["rows"]))?;
        columns.iter_mut().for_each(|column| column.field.nullable = true);
        Rows { scope: columns.into_iter().collect(), ..rows }.with_names(&names)
    }

    fn crosstab(self, input: Rows, down: &ColumnPath, across: &ColumnPath, values: &[String]) -> Result<Rows> {
        let text = |path| {
            let arms = vec![(column_at(path).unary(Unary::IsNull), Expression::string("null"))];
            Expression::Case { operand: None, arms, otherwise: Some(Box::new(column_at(path).cast(DataType::String))) }
        };
        let count = |value: &String| {
            let filter = Some(text(across).binary(Binary::Equal, Expression::string(value)));
            Expression::Call(Box::new(Call { filter, ..Call::new("count", vec![Expression::STAR]) }))
                .alias(value.replace('`', ""))
        };
        let key = text(down).alias(format!("{}_{}", down.parts().join("."), across.parts().join(".")));
        self.select(input, &as_select(&[key], &KeySets::Whole, &values.iter().map(count).collect::<Vec<_>>())?)
    }

    fn quantiles(self, numbers: Rows, probabilities: &[f64], relative_error: f64) -> Result<Rows> {
        if relative_error < 0.0 || !probabilities.iter().all(|it| (0.0..=1.0).contains(it)) {
            let message = "approxQuantile takes probabilities from 0 to 1, and an error that is not negative";
            return Err(Error::new(Class::INVALID_PARAMETER_VALUE, message));
        }
        let accuracy = Expression::integer(((1.0 / relative_error).ceil() as i32).max(1).into());
        let list = |items| Expression::call("array", items).cast(DataType::array(Double));
        let quantiles = |at| {
            let value = Expression::call("nanvl", vec![numbered(at).cast(Double), Expression::NULL.cast(Double)]);
            let probabilities = list(probabilities.iter().copied().map(Expression::double).collect());
            or_else(
                Expression::call("percentile_approx", vec![value, probabilities, accuracy.clone()]),
                list(Vec::new()),
            )
        };
        let all = Expression::call("array", (0..numbers.scope.visible().count()).map(quantiles).collect());
        self.select(numbers, &as_select(&[], &KeySets::Whole, &[all.alias("approx_quantile")])?)
    }

    /// The most frequent `1 / support` values. Those with that share are among them, and as in Spark others may be.
    fn frequent_items(self, input: &Rows, columns: &[ColumnPath], support: f64) -> Result<Rows> {
        if !(LEAST_SUPPORT..=1.0).contains(&support) {
            let message = format!("the support of freqItems must be from {LEAST_SUPPORT} to 1, and is {support}");
            return Err(Error::new(Class::INVALID_PARAMETER_VALUE, message));
        }
        columns.iter().try_fold(one_row()?, |others, path| {
            let most_first =
                SortKey { value: of_one("count", Expression::STAR), is_ascending: false, nulls_first: false };
            let counted = Select { order_by: vec![most_first], ..as_select(&[column_at(path)], &KeySets::Whole, &[])? };
            let top = self
                .select(self.another_use(input.clone())?, &counted)?
                .change(|plan| plan.limit(0, Some((1.0 / support) as usize)))?;
            // Inside a struct, a NULL is collected too.
            let items = of_one("collect_list", Expression::Row(vec![numbered(0).alias("item")]));
            let items = Expression::Index(Box::new(items), Box::new(Expression::string("item")));
            let own = self.select_items(
                top.with_numbers_as_names(),
                [items.alias(format!("{}_freqItems", path.parts().join(".")))],
            )?;
            let own =
                own.map_columns(|column| Some(Attribute { field: column.field.clone().not_null(), ..column.clone() }));
            self.join(others, own, JoinKind::Inner, &JoinCondition::Always)
        })
    }

    fn another_use(self, rows: Rows) -> Result<Rows> {
        let items = rows.items();
        let rows = rows.project_exactly(items, self.builder())?;
        Rows::instance(rows.plan, rows.scope.attributes().to_vec(), self.builder())
    }
}

fn summarized(statistic: &str, column: Expression, kind: &DataType) -> Result<Expression> {
    let number = || match kind.is_string() {
        true => Expression::Cast { value: Box::new(column.clone()), to: Double, is_try: true },
        false => column.clone(),
    };
    let percent = statistic.strip_suffix('%').and_then(|digits| digits.parse::<f64>().ok());
    Ok(match (statistic.to_lowercase().as_str(), percent) {
        (name @ ("count" | "min" | "max" | "approx_count_distinct"), _) => of_one(name, column),
        (name @ ("mean" | "stddev"), _) => of_one(name, number()),
        ("count_distinct", _) => {
            Expression::Call(Box::new(Call { is_distinct: true, ..Call::new("count", vec![column]) }))
        }
        (_, Some(percent @ 0.0..=100.0)) => Expression::call(
            "percentile_approx",
            vec![number(), Expression::double(percent / 100.0), Expression::integer(ACCURACY)],
        ),
        _ => {
            return Err(Error::new(Class::UNRECOGNIZED_STATISTIC, format!("there is no statistic {statistic}"))
                .with_help("use count, count_distinct, approx_count_distinct, mean, stddev, min, max or a percentile such as 75%"));
        }
    })
}
