//! A plan under analysis, with the names by which the rest of the query knows its columns.
//!
//! The plan may have more columns than the scope. So a step that only picks or renames columns adds nothing to it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::common::tree_node::TreeNode;
use datafusion::common::{Column, DFSchema, TableReference};
use datafusion::logical_expr::{
    Expr, ExprSchemable, Filter, LogicalPlan, LogicalPlanBuilder, Projection, SubqueryAlias,
};
use siltstone_rules::{Class, DataType, Error, Result};

use super::correlation::is_correlated;
use super::order::{is_sorted, with_sort_keys};
use super::scope::{Attribute, ColumnId, Scope, common_qualifier};
use super::subquery::with_unknown_memberships;
use crate::engine::barrier::{Barrier, Purpose};
use crate::errors::Planned;
use crate::expression::conditions::{case_depth, needs_join};
use crate::expression::deferred::size_of;
use crate::expression::{Builder, Typed};
use crate::frame::Frame;

/// The most nodes that the optimizer may copy into one expression. Unchecked, each step could double them.
const MOST_INLINED: usize = 200;

#[derive(Clone)]
pub(super) struct Rows {
    pub plan: LogicalPlan,
    pub scope: Scope,
}

/// One column of a step's result.
#[derive(Clone)]
pub(super) struct Item {
    pub name: String,
    pub value: Typed,
    pub id: ColumnId,
    pub qualifier: Arc<[String]>,
    pub hidden: bool,
}

impl Item {
    pub fn new(name: impl Into<String>, value: Typed) -> Self {
        Self { name: name.into(), value, id: ColumnId::fresh(), qualifier: Arc::default(), hidden: false }
    }

    /// The column itself, which keeps its identity and its qualifier.
    pub fn passing_on(column: &Attribute) -> Self {
        let Attribute { id, hidden, .. } = *column;
        Self { name: column.field.name.clone(), value: column.typed(), id, qualifier: column.qualifier.clone(), hidden }
    }
}

/// A column that [`Rows::numbered`] adds where an expression reads it.
pub(super) struct RowNumber(pub Typed);

impl RowNumber {
    pub fn new(builder: Builder) -> Self {
        Self(builder.parameter(&DataType::Long).nullable_if(false))
    }

    pub fn is_read_by(&self, expr: &Expr) -> bool {
        expr.exists(|node| Ok(*node == self.0.expr)).unwrap_or(true)
    }
}

impl Rows {
    /// One use of a plan. Its columns, which are these in this order, get ids and names that no other use has.
    pub fn instance(plan: LogicalPlan, columns: impl IntoIterator<Item = Attribute>, builder: Builder) -> Result<Self> {
        let alias = SubqueryAlias::try_new(Arc::new(plan), TableReference::bare(builder.fresh_name("rows")));
        let plan = LogicalPlan::SubqueryAlias(alias.planned()?);
        let columns = columns.into_iter().zip(plan.schema().columns());
        Ok(Self {
            scope: columns.map(|(own, column)| Attribute { id: ColumnId::fresh(), column, ..own }).collect(),
            plan,
        })
    }

    pub fn of(frame: &Frame, builder: Builder) -> Result<Self> {
        Self::instance(frame.plan.clone(), Attribute::all_of(frame), builder)
    }

    pub fn into_frame(self) -> Result<Frame> {
        let columns = self.scope.visible().map(|column| (column.field.clone(), column.column.clone()));
        Ok(Frame::of_columns(self.plan, columns)?.qualified(&common_qualifier(self.scope.visible())))
    }

    pub fn items(&self) -> Vec<Item> {
        self.scope.visible().map(Item::passing_on).collect()
    }

    /// With these as the only columns in scope.
    pub fn project(self, items: Vec<Item>, builder: Builder) -> Result<Self> {
        self.computed(items, false, builder)
    }

    /// Like `project`, and the plan has these columns alone, in this order.
    pub fn project_exactly(self, items: Vec<Item>, builder: Builder) -> Result<Self> {
        self.computed(items, true, builder)
    }

    /// Adds columns to those in scope.
    pub fn extend(self, items: Vec<Item>, builder: Builder) -> Result<Self> {
        let items = self.scope.attributes().iter().map(Item::passing_on).chain(items).collect();
        self.project(items, builder)
    }

    fn computed(self, items: Vec<Item>, is_exact: bool, builder: Builder) -> Result<Self> {
        let (plan, sizes) = self.fenced(items.iter().map(|item| &item.value.expr))?;
        let (mut exprs, mut carried, mut scope) = (Vec::new(), HashSet::new(), Scope::default());
        for Item { name, value, id, qualifier, hidden } in items {
            let (field, inlined_size) =
                (value.to_field(&name), inlined_size(&value.expr, &sizes).saturating_add(size_of(&value.expr) - 1));
            let column = match value.expr {
                Expr::Column(column) if !is_exact => {
                    exprs.extend(carried.insert(column.clone()).then(|| Expr::Column(column.clone())));
                    column
                }
                other => {
                    let name = builder.fresh_name(&name);
                    exprs.push(other.alias(&name));
                    Column::from_name(name)
                }
            };
            scope.push(Attribute { id, qualifier, field, column, hidden, inlined_size });
        }
        if !is_exact && exprs.len() == carried.len() {
            return Ok(Self { plan, scope });
        }
        let projection = match plan {
            LogicalPlan::Projection(below) if !is_exact && can_join(&below, &exprs) => joined(below, exprs),
            plan => projection(exprs, plan),
        };
        Ok(Self { plan: LogicalPlan::Projection(projection.planned()?), scope })
    }

    /// The plan, behind a fence if one of these would grow too much, and the sizes that can still be inlined.
    fn fenced<'e>(self, readers: impl IntoIterator<Item = &'e Expr>) -> Result<(LogicalPlan, HashMap<Column, usize>)> {
        let computed = self.scope.attributes().iter().filter(|column| column.inlined_size > 0);
        let sizes: HashMap<_, _> = computed.map(|column| (column.column.clone(), column.inlined_size)).collect();
        let grows = |reader: &Expr| !matches!(reader, Expr::Column(_)) && inlined_size(reader, &sizes) > MOST_INLINED;
        // DataFusion cannot make a join of a subquery across a barrier.
        if sizes.is_empty() || !readers.into_iter().any(grows) || is_correlated(&self.plan) {
            return Ok((self.plan, sizes));
        }
        let mut columns: Vec<_> = sizes.into_keys().map(|column| column.name).collect();
        columns.sort_unstable();
        Ok((Barrier::above(self.plan, Purpose::Fence(columns)).planned()?, HashMap::new()))
    }

    pub fn filter(self, condition: Expr) -> Result<Self> {
        let (scope, condition) = (self.scope.clone(), with_unknown_memberships(condition).planned()?);
        let (plan, _) = self.fenced([&condition])?;
        Ok(Self { plan: LogicalPlan::Filter(Filter::try_new(condition, Arc::new(plan)).planned()?), scope })
    }

    /// With the row number in the plan, if one of these reads it.
    pub fn numbered<'e>(self, number: Option<&RowNumber>, readers: impl IntoIterator<Item = &'e Expr>) -> Result<Self> {
        let read = number.filter(|number| readers.into_iter().any(|reader| number.is_read_by(reader)));
        match read.and_then(|number| number.0.expr.try_as_col()) {
            Some(column) if !self.plan.schema().has_column(column) => {
                let sorted = is_sorted(&self.plan).then(|| with_sort_keys(&self.plan)).transpose().planned()?;
                let (plan, keys) = sorted.flatten().unwrap_or((self.plan, Vec::new()));
                let (name, sort_keys) = (column.name.clone(), keys.into_iter().map(|key| key.expr).collect());
                Ok(Self { plan: Barrier::above(plan, Purpose::Numbering { name, sort_keys }).planned()?, ..self })
            }
            _ => Ok(self),
        }
    }

    pub fn change(
        self,
        step: impl FnOnce(LogicalPlanBuilder) -> datafusion::error::Result<LogicalPlanBuilder>,
    ) -> Result<Self> {
        Ok(Self { plan: step(self.plan.into()).and_then(LogicalPlanBuilder::build).planned()?, ..self })
    }

    /// With each visible column changed, or left out.
    pub fn map_columns(self, change: impl FnMut(&Attribute) -> Option<Attribute>) -> Self {
        Self { scope: self.scope.visible().filter_map(change).collect(), ..self }
    }

    /// Like `map_columns`, and the keys of a USING join stay within reach.
    pub fn edit_columns(self, mut change: impl FnMut(&Attribute) -> Option<Attribute>) -> Self {
        let columns = self.scope.attributes().iter();
        Self { scope: columns.filter_map(|it| if it.hidden { Some(it.clone()) } else { change(it) }).collect(), ..self }
    }

    /// Each column is named after its position, so that an expression can tell namesakes apart.
    pub fn with_numbers_as_names(self) -> Self {
        let mut positions = 0_usize..;
        self.map_columns(|column| Some(renamed(column, &positions.next()?.to_string())))
    }

    pub fn qualified(self, qualifier: impl Into<Arc<[String]>>) -> Self {
        let qualifier = qualifier.into();
        self.map_columns(|column| Some(column.qualified(&qualifier)))
    }

    pub fn with_names(self, names: &[String]) -> Result<Self> {
        let count = self.scope.visible().count();
        if names.len() != count {
            return Err(Error::new(
                Class::ASSIGNMENT_ARITY_MISMATCH,
                format!("{} names are given for {count} columns", names.len()),
            ));
        }
        let mut names = names.iter();
        Ok(self.map_columns(|column| Some(Attribute { qualifier: Arc::default(), ..renamed(column, names.next()?) })))
    }
}

/// `Projection::try_new`, without its linear search for each column.
fn projection(exprs: Vec<Expr>, input: LogicalPlan) -> datafusion::error::Result<Projection> {
    let known: HashMap<_, _> =
        input.schema().iter().map(|(relation, field)| ((relation, field.name()), field)).collect();
    let field = |expr: &Expr| match expr.try_as_col() {
        Some(column) if let Some(field) = known.get(&(column.relation.as_ref(), &column.name)) => {
            Ok((column.relation.clone(), Arc::clone(field)))
        }
        _ => expr.to_field(input.schema()),
    };
    let fields = exprs.iter().map(field).collect::<datafusion::error::Result<_>>()?;
    let schema = DFSchema::new_with_metadata(fields, input.schema().metadata().clone())?;
    Projection::try_new_with_schema(exprs, Arc::new(input), Arc::new(schema))
}

/// Whether the new values read only what the projection below passes on, so that it can compute them too.
fn can_join(below: &Projection, exprs: &[Expr]) -> bool {
    let passed: HashSet<_> = below.expr.iter().filter_map(Expr::try_as_col).collect();
    let mut new = exprs.iter().filter(|expr| expr.try_as_col().is_none());
    new.all(|expr| !needs_join(expr) && expr.column_refs().is_subset(&passed))
}

/// One projection in place of two. A loop of `withColumn` would else cost the cube of its length.
fn joined(below: Projection, exprs: Vec<Expr>) -> datafusion::error::Result<Projection> {
    let new = exprs.into_iter().filter(|expr| expr.try_as_col().is_none()).collect();
    let new = Projection::try_new(new, below.input.clone())?;
    let schema = Arc::new(below.schema.join(&new.schema)?);
    Projection::try_new_with_schema(below.expr.into_iter().chain(new.expr).collect(), below.input, schema)
}

pub(super) fn renamed(column: &Attribute, name: &str) -> Attribute {
    let mut renamed = Attribute { id: ColumnId::fresh(), ..column.clone() };
    name.clone_into(&mut renamed.field.name);
    renamed
}

/// How many nodes the definitions of its columns would add to an expression. Those in a CASE count double.
fn inlined_size(expr: &Expr, sizes: &HashMap<Column, usize>) -> usize {
    let counts = expr.column_refs_counts().into_iter();
    counts
        .map(|(column, uses)| uses.saturating_mul(sizes.get(column).copied().unwrap_or(0)))
        .fold(0, usize::saturating_add)
        .saturating_mul(2_usize.saturating_pow(case_depth(expr)))
}
