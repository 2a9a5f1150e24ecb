//! A MERGE's condition and clauses, planned over the target and the source.

use datafusion::common::{Column, TableReference};
use datafusion::logical_expr::{Expr, lit};
use siltstone_plan::{Connective, Expression, Merge, MergeAction, MergeClause, Step, TableRef};
use siltstone_rules::identity::ensure_may_be_given;
use siltstone_rules::{Class, ColumnPath, DataType, Error, Metadata, Result, StructField, StructType};
use siltstone_spark::{MissingFields, Place, Scope, Typed};

use super::{SOURCE, TARGET};
use crate::commands::rows::assign::Assigned;
use crate::resolve::Resolver;
use crate::table::NewValues;
use crate::write::Identities;

pub(super) struct Clause {
    pub condition: Expr,
    /// Whether the condition could refuse a row, and so must see only those that earlier clauses leave.
    pub may_fail: bool,
    /// Nothing for DELETE.
    pub values: Option<NewValues>,
}

pub(super) struct Clauses {
    /// The conjuncts of the condition after ON.
    pub on: Vec<Expr>,
    pub matched: Vec<Clause>,
    pub inserts: Vec<Clause>,
    /// NOT MATCHED BY SOURCE.
    pub unmatched: Vec<Clause>,
    pub identities: Identities,
}

struct Planning<'a> {
    resolver: &'a Resolver,
    table: &'a Metadata,
    qualifier: &'a [String],
    source: &'a StructType,
    evolves: bool,
    missing: MissingFields,
    identities: &'a Identities,
}

fn column(relation: &str, field: &StructField) -> Typed {
    Typed::new(Column::new(Some(TableReference::bare(relation)), &field.name).into(), field.data_type.clone())
}

/// For a MERGE that was built. The grammar checks one that was written.
pub(super) fn ensure_each_can_apply(merge: &Merge) -> Result<()> {
    let kinds = [
        (&merge.matched, Class::DELTA_NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION),
        (&merge.not_matched, Class::DELTA_NON_LAST_NOT_MATCHED_CLAUSE_OMIT_CONDITION),
        (&merge.not_matched_by_source, Class::DELTA_NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION),
    ];
    if kinds.iter().all(|(clauses, _)| clauses.is_empty()) {
        return Err(Error::new(Class::DELTA_MERGE_MISSING_WHEN, "a MERGE needs at least one clause"));
    }
    match kinds.iter().find(|(clauses, _)| clauses.iter().rev().skip(1).any(|clause| clause.condition.is_none())) {
        Some((_, class)) => Err(Error::new(*class, "only the last clause of its kind can be without a condition")),
        None => Ok(()),
    }
}

/// A source that is a table without an alias may be named in full.
fn source_qualifier(resolver: &Resolver, merge: &Merge) -> Vec<String> {
    if let Step::Read(read) = merge.source.step()
        && let TableRef::Name(name) = &read.table
        && merge.source_alias.as_ref() == Some(&name.name)
        && let Ok(id) = resolver.table_id(name)
    {
        return id.parts().to_vec();
    }
    merge.source_alias.as_slice().to_vec()
}

impl Clauses {
    /// Expressions can name the columns that the table has `before`, and assignments those that it has `after`.
    pub async fn plan(
        resolver: &Resolver,
        merge: &Merge,
        evolves: bool,
        (before, after): (&Metadata, &Metadata),
        qualifier: &[String],
        source: &StructType,
    ) -> Result<Self> {
        let known: StructType =
            after.schema.fields.iter().filter(|field| before.schema.field(&field.name).is_some()).cloned().collect();
        let with_target = |scope: Scope| scope.with(qualifier, &known, Some(TARGET));
        let of_source = source_qualifier(resolver, merge);
        let with_source = |scope: Scope| scope.with(&of_source, source, Some(SOURCE));
        let both = with_source(with_target(Scope::default()));
        let identities = Identities::of(&after.schema);
        let planning = Planning {
            identities: &identities,
            resolver,
            table: after,
            qualifier,
            source,
            evolves,
            missing: if evolves { MissingFields::Null } else { MissingFields::Refused },
        };
        let mut on = Vec::new();
        for part in merge.condition.expr.links(Connective::And) {
            on.push(planning.condition(part, &both).await?.expr);
        }
        Ok(Self {
            identities: identities.clone(),
            on,
            matched: planning.clauses(&merge.matched, &both).await?,
            inserts: planning.clauses(&merge.not_matched, &with_source(Scope::default())).await?,
            unmatched: planning.clauses(&merge.not_matched_by_source, &with_target(Scope::default())).await?,
        })
    }

    pub fn only_inserts(&self) -> bool {
        self.matched.is_empty() && self.unmatched.is_empty()
    }

    /// Two source rows for one row are harmless only if nothing depends on which of them is meant.
    pub fn needs_single_matches(&self) -> bool {
        !self.only_inserts()
            && !matches!(self.matched.as_slice(), [Clause { values: None, condition, .. }] if *condition == lit(true))
    }
}

impl Planning<'_> {
    async fn condition(&self, written: &Expression, scope: &Scope) -> Result<Typed> {
        let condition =
            self.resolver.analyzer().condition(written, scope, Place::MergeCondition { evolves: self.evolves }).await?;
        if condition.is_deterministic() {
            return Ok(condition);
        }
        Err(Error::new(
            Class::DELTA_NON_DETERMINISTIC_FUNCTION_NOT_SUPPORTED,
            format!("the condition {written} gives another answer each time"),
        )
        .with_help("compute it as a column of the source"))
    }

    async fn clauses(&self, written: &[MergeClause], scope: &Scope) -> Result<Vec<Clause>> {
        let (mut clauses, schema) = (Vec::new(), &self.table.schema);
        for MergeClause { condition, action } in written {
            let condition = match condition {
                Some(written) => Some(self.condition(&written.expr, scope).await?),
                None => None,
            };
            let assigned = match action {
                MergeAction::Delete => None,
                MergeAction::Update(list) | MergeAction::Insert(list) => {
                    let repeated = match action {
                        MergeAction::Insert(_) => Class::DELTA_DUPLICATE_COLUMNS_ON_INSERT,
                        _ => Class::DELTA_CONFLICT_SET_COLUMN,
                    };
                    let place = Place::MergeValue { evolves: self.evolves };
                    Some(Assigned::plan(self.resolver, list, schema, self.qualifier, scope, place, repeated).await)
                }
                MergeAction::UpdateAll | MergeAction::InsertAll => Some(self.star(*action == MergeAction::UpdateAll)),
            };
            let columns = assigned.map(|assigned| match action {
                MergeAction::Update(_) | MergeAction::UpdateAll => {
                    assigned?.updating(schema, |field| column(TARGET, field))
                }
                _ => self.inserted(assigned?),
            });
            clauses.push(Clause {
                may_fail: condition.as_ref().is_some_and(Typed::may_fail),
                condition: condition.map_or(lit(true), |condition| condition.expr),
                values: columns
                    .map(|columns| NewValues::new(&self.resolver.env, columns?, self.table, self.identities))
                    .transpose()?,
            });
        }
        Ok(clauses)
    }

    /// Each column from the source's column of its name. With evolution, the source may lack some.
    fn star(&self, updates: bool) -> Result<Assigned> {
        let mut values = Vec::new();
        for field in &self.table.schema.fields {
            let value = match self.source.field(&field.name) {
                Some(given) if updates && self.evolves => {
                    self.overlay(column(SOURCE, given), column(TARGET, field), field)?
                }
                Some(given) => column(SOURCE, given).assigned(field, self.missing, &self.resolver.env.spark)?,
                None if self.evolves => continue,
                None => {
                    return Err(Error::new(
                        Class::DELTA_MERGE_UNRESOLVED_EXPRESSION,
                        format!("* needs the source to have the table's column {}", field.name),
                    )
                    .with_help("list the columns, or write MERGE WITH SCHEMA EVOLUTION to leave it alone"));
                }
            };
            values.push((ColumnPath::column(&field.name), value));
        }
        Ok(Assigned(values))
    }

    /// The source's value, in which the fields that only the table has keep theirs.
    fn overlay(&self, new: Typed, old: Typed, field: &StructField) -> Result<Typed> {
        let (Some(given), DataType::Struct(stored)) = (new.data_type.as_struct(), &field.data_type) else {
            return new.assigned(field, self.missing, &self.resolver.env.spark);
        };
        let (mut fields, mut is_absent) = (Vec::new(), new.expr.clone().is_null());
        for inner in &stored.fields {
            let old = old.clone().field(&inner.name)?;
            let value = if given.field(&inner.name).is_some() {
                self.overlay(new.clone().field(&inner.name)?, old, inner)?
            } else {
                old
            };
            is_absent = is_absent.and(value.expr.clone().is_null());
            fields.push((inner.name.clone(), value));
        }
        Typed::structure(fields)?.null_where(is_absent)
    }

    fn inserted(&self, assigned: Assigned) -> Result<Vec<(String, Typed)>> {
        let whole = |(path, value): (ColumnPath, Typed)| match self
            .table
            .schema
            .field(path.name())
            .filter(|_| path.parts().len() == 1)
        {
            Some(field) => ensure_may_be_given(field).map(|()| (field.name.clone(), value)),
            None => Err(Error::new(
                Class::DELTA_UNSUPPORTED_NESTED_FIELD_IN_OPERATION,
                format!("INSERT gives whole columns, and {path} is a field"),
            )),
        };
        assigned.0.into_iter().map(whole).collect()
    }
}
