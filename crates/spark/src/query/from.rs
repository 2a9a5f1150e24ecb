//! What stands after FROM: tables, subqueries, table functions and lateral views.

use datafusion::common::{NullHandling, UnnestOptions};
use datafusion::logical_expr::LogicalPlanBuilder;
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, DataType, Error, Result};
use siltstone_sql::{TableName, TableRef, TimeTravel};
use sqlparser::ast::{self, FunctionArg, TableFactor};

use super::{Environment, Relation, literal_rows};
use crate::errors::{Planned, not_supported};
use crate::expression::Binder;
use crate::functions::generators::{self, Generated};
use crate::functions::plain_argument;
use crate::planner::Source;
use crate::scope::{Attribute, Scope};
use crate::typed::Typed;

impl Environment<'_> {
    fn one_row() -> Result<Relation> {
        Ok(Relation { plan: LogicalPlanBuilder::empty(true).build().planned()?, scope: Scope::default() })
    }

    pub(super) fn input(self, select: &ast::Select) -> Result<Relation> {
        let mut tables = select.from.iter().map(|table| self.joined(table));
        let first = tables.next().unwrap_or_else(Self::one_row)?;
        let product = tables.try_fold(first, |left, right| left.product(right?))?;
        select.lateral_views.iter().try_fold(product, |relation, view| {
            let generated = generators::plan(&Binder::new(self, &relation.scope), &view.lateral_view)?;
            let generated = generated.ok_or_else(|| not_supported(format!("LATERAL VIEW {}", view.lateral_view)))?;
            let names: Vec<_> = view.lateral_col_alias.iter().map(|name| name.value.clone()).collect();
            let mut scope = relation.scope.clone();
            let rows =
                self.generate(relation, Generated { is_outer: generated.is_outer || view.outer, ..generated })?;
            let rows = rows.named(&view.lateral_view_name.to_string(), &names)?;
            rows.scope.attributes().iter().for_each(|attribute| scope.push(attribute.clone()));
            Ok(Relation { scope, ..rows })
        })
    }

    /// A row for each generated one. The plan keeps the input's columns, and the scope has only the new ones.
    pub(super) fn generate(
        self,
        input: Relation,
        Generated { rows, columns, is_outer }: Generated,
    ) -> Result<Relation> {
        let kept = input.scope.attributes().len();
        let listed = input.extend(vec![(String::new(), rows)], self.statement)?;
        let column = listed.scope.attributes()[kept].column.clone();
        let row = Typed::new(column.clone().into(), DataType::Struct(columns.clone()));
        let nulls = if is_outer { NullHandling::PreserveAndExpandEmpty } else { NullHandling::Drop };
        let unnested = listed
            .change(|plan| plan.unnest_column_with_options(column, UnnestOptions::new().with_null_handling(nulls)))?;
        let fields =
            columns.fields.iter().enumerate().map(|(at, field)| (field.name.clone(), row.clone().field_at(at, field)));
        let spread = unnested.extend(fields.collect(), self.statement)?;
        Ok(Relation { scope: spread.scope.attributes()[kept + 1..].iter().cloned().collect(), ..spread })
    }

    pub(super) fn table(self, factor: &TableFactor) -> Result<Relation> {
        match factor {
            TableFactor::Derived { lateral: false, subquery, alias, .. } => {
                self.query(subquery)?.aliased(alias.as_ref())
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                self.joined(table_with_joins)?.aliased(alias.as_ref())
            }
            TableFactor::Table { name, args: Some(arguments), alias, .. } => {
                self.table_function(&name.to_string().to_lowercase(), &arguments.args)?.aliased(alias.as_ref())
            }
            TableFactor::Table { name, version, alias, .. } => {
                let at = version.as_ref().map(TimeTravel::from_ast).transpose()?;
                self.named_table(TableRef::from_ast(name)?, at)?.aliased(alias.as_ref())
            }
            other => Err(not_supported(other)),
        }
    }

    fn named_table(self, table: TableRef, at: Option<TimeTravel>) -> Result<Relation> {
        let (qualifier, common) = match &table {
            TableRef::Name(TableName { database: None, name }) => {
                let common =
                    self.common_tables.iter().rev().find(|(known, _)| same_name(known, name)).filter(|_| at.is_none());
                (vec![name.clone()], common.map(|(_, frame)| frame))
            }
            TableRef::Name(TableName { database: Some(database), name }) => {
                (vec![database.clone(), name.clone()], None)
            }
            TableRef::Path { format, path } => (vec![format.clone(), path.clone()], None),
        };
        let frame = common.map_or_else(|| self.statement.frame(Source::Table(table, at)), Ok)?;
        let relation = Relation::of(frame, self.statement)?;
        let qualifier: std::sync::Arc<[String]> =
            if frame.qualifier().len() > qualifier.len() { frame.qualifier().into() } else { qualifier.into() };
        let scope = relation
            .scope
            .attributes()
            .iter()
            .map(|one| Attribute { qualifier: qualifier.clone(), ..one.clone() })
            .collect();
        Ok(Relation { scope, ..relation })
    }

    fn table_function(self, name: &str, written: &[FunctionArg]) -> Result<Relation> {
        let no_columns = Scope::default();
        let binder = Binder::new(self, &no_columns);
        let arguments = binder.bind_all(written.iter().map(plain_argument).collect::<Result<Vec<_>>>()?)?;
        if generators::exists(name) {
            return self.generate(Self::one_row()?, generators::apply(&binder, name, arguments)?);
        }
        if name == "range" {
            let number = |argument: Typed| {
                argument.converted(&DataType::Long, binder.context())?.evaluate().map(|it| it.integer())
            };
            let numbers = arguments.into_iter().map(number).collect::<Result<Option<Vec<_>>>>()?;
            let frame = match numbers.as_deref() {
                Some([end]) => literal_rows::range(0, *end, 1),
                Some([start, end]) => literal_rows::range(*start, *end, 1),
                Some([start, end, step] | [start, end, step, _]) if *step != 0 => {
                    literal_rows::range(*start, *end, *step)
                }
                _ => Err(Error::new(
                    Class::FAILED_FUNCTION_CALL,
                    "range takes ([start,] end [, step]), and the step cannot be 0",
                )),
            };
            return Relation::of(&frame?, self.statement);
        }
        let arguments = arguments.into_iter().map(Typed::evaluate).collect::<Result<_>>()?;
        Relation::of(self.statement.frame(Source::Function(name.to_owned(), arguments))?, self.statement)
    }
}
