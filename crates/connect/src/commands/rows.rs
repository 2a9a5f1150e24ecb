//! DELETE, UPDATE and MERGE, whose expressions may name a column by the DataFrame that has it.

use siltstone::DataFrame;
use siltstone_plan::{
    Assignment, Command, Delete, Expression, FrameId, Identifier, Merge, MergeAction, MergeClause, MergeSchema,
    Relation, RowChange, SqlExpression, TableRef, Update,
};

use siltstone_rules::{Class, ColumnPath, Error, Result};

use crate::errors::{invalid, required};
use crate::proto;
use crate::proto::expression::ExprType;
use crate::proto::merge_action::ActionType;
use crate::translate::Translator;

/// The table and the source of one command.
pub(crate) struct RowChanges<'a, 'b> {
    translator: &'a mut Translator<'b>,
    table: TableRef,
    alias: Option<String>,
    /// The DataFrames that stand for the table, the outermost first.
    table_frames: Vec<FrameId>,
    source: Option<Source>,
    clauses: [Vec<MergeClause>; 3],
}

struct Source {
    plan: Relation,
    rows: DataFrame,
    alias: String,
    frames: Vec<FrameId>,
    /// The columns that expressions have named by one of those frames.
    named: Vec<Expression>,
}

#[derive(Clone, Copy)]
pub(crate) enum When {
    Matched,
    NotMatched,
    NotMatchedBySource,
}

type Pair<'a> = (Option<&'a proto::Expression>, Option<&'a proto::Expression>);

impl<'a, 'b> RowChanges<'a, 'b> {
    pub fn new(
        translator: &'a mut Translator<'b>,
        table: TableRef,
        alias: Option<String>,
        table_frames: Vec<FrameId>,
    ) -> Self {
        Self { translator, table, alias, table_frames, source: None, clauses: Default::default() }
    }

    pub async fn with_source(self, given: Option<&proto::Relation>) -> Result<Self> {
        let plan = self.translator.relation(required(given, "the source")?).await?;
        let (rows, frames) = (self.translator.analyzed(&plan).await?, std::mem::take(&mut self.translator.frames));
        // A source without a name needs one for the columns that are named by its DataFrame.
        let alias = rows.dataset().qualifier().last().cloned().unwrap_or_else(|| "__source".to_owned());
        Ok(Self { source: Some(Source { plan, rows, alias, frames, named: Vec::new() }), ..self })
    }

    fn qualifier(&self) -> &str {
        match (&self.alias, &self.table) {
            (Some(alias), _) => alias,
            (None, TableRef::Name(name)) => &name.name,
            (None, TableRef::Path { path, .. }) => path,
        }
    }

    pub fn condition(&mut self, given: Option<&proto::Expression>) -> Result<Option<SqlExpression>> {
        given.map(|given| self.expression(given)).transpose()
    }

    fn expression(&mut self, given: &proto::Expression) -> Result<SqlExpression> {
        let mut translated = self.translator.with_text(given)?;
        self.qualify(&mut translated.expr)?;
        Ok(translated)
    }

    /// Turns `df["x"]` into the name of its side and `x`.
    #[recursive::recursive]
    fn qualify(&mut self, expression: &mut Expression) -> Result<()> {
        let Expression::OfFrame(frame, name) = &*expression else {
            return expression.operands_mut().into_iter().try_for_each(|operand| self.qualify(operand));
        };
        let is_in_table = self.table_frames.contains(frame);
        let is_table_itself = self.table_frames.first() == Some(frame);
        let qualifier = match self.source.as_mut().filter(|source| source.frames.contains(frame)) {
            Some(source) if !is_in_table => {
                source.named.push(expression.clone());
                source.alias.clone()
            }
            Some(source) if !is_table_itself || source.plan.frame() == Some(*frame) => {
                return Err(Error::new(
                    Class::AMBIGUOUS_COLUMN_REFERENCE,
                    format!("{name} could be the table's or the source's"),
                )
                .with_help("give both an alias, and name the column as col(\"alias.name\")"));
            }
            _ if is_in_table => self.qualifier().to_owned(),
            _ => {
                let message = format!("{name} belongs to a DataFrame that is neither the table nor the source");
                return Err(Error::new(Class::CANNOT_RESOLVE_DATAFRAME_COLUMN, message).with_help("name it with col()"));
            }
        };
        let Expression::Column(parts) = &**name else { return Err(invalid(format!("{name} is no single column"))) };
        *expression = Expression::Column([&[Identifier::quoted(qualifier)], &parts[..]].concat());
        Ok(())
    }

    pub fn assignments<'e>(&mut self, given: impl Iterator<Item = Pair<'e>>) -> Result<Vec<Assignment>> {
        let assignment = |(column, value): Pair| {
            let column = match self.expression(required(column, "the column to set")?)?.expr {
                Expression::Column(parts) => ColumnPath::new(parts.into_iter().map(|part| part.value)),
                other => return Err(invalid(format!("{other} is no column, so it cannot be set"))),
            };
            Ok(Assignment { column, value: self.expression(required(value, "the value to set")?)? })
        };
        given.map(assignment).collect()
    }

    pub fn add_clause(&mut self, when: When, condition: Option<&proto::Expression>, action: MergeAction) -> Result<()> {
        let fits = match action {
            MergeAction::Insert(_) | MergeAction::InsertAll => matches!(when, When::NotMatched),
            MergeAction::UpdateAll => matches!(when, When::Matched),
            MergeAction::Update(_) | MergeAction::Delete => !matches!(when, When::NotMatched),
        };
        if !fits {
            return Err(invalid("a clause of MERGE has an action that its rows cannot take"));
        }
        let condition = self.condition(condition)?;
        self.clauses[when as usize].push(MergeClause { condition, action });
        Ok(())
    }

    pub async fn delete(self, condition: Option<SqlExpression>) -> Result<DataFrame> {
        let delete = Delete { table: self.table, alias: self.alias, condition };
        self.translator.session.run(Command::Rows(Box::new(RowChange::Delete(delete)))).await
    }

    pub async fn update(self, condition: Option<SqlExpression>, assignments: Vec<Assignment>) -> Result<DataFrame> {
        let update = Update { table: self.table, alias: self.alias, assignments, condition };
        self.translator.session.run(Command::Rows(Box::new(RowChange::Update(update)))).await
    }

    pub async fn merge(mut self, condition: Option<&proto::Expression>, evolves: bool) -> Result<DataFrame> {
        let condition = self.expression(required(condition, "the condition of MERGE")?)?;
        let Source { plan, rows, alias, named, .. } = required(self.source, "the source")?;
        if !named.is_empty() {
            // They are looked up by name, which is right only if the source still has those very columns.
            self.translator.analyzed(&plan.clone().select(named)).await?;
        }
        let [matched, not_matched, not_matched_by_source] = self.clauses;
        let merge = Merge {
            table: self.table,
            alias: self.alias,
            source: plan,
            source_alias: Some(alias),
            condition,
            matched,
            not_matched,
            not_matched_by_source,
            schema: if evolves { MergeSchema::Evolve } else { MergeSchema::BySetting },
        };
        let session = self.translator.session;
        session.engine.merge(&merge, &rows).await.map(|result| session.noted(result))
    }
}

/// Spark's own `mergeInto`.
pub(super) async fn merge_into(
    translator: &mut Translator<'_>,
    given: &proto::MergeIntoTableCommand,
) -> Result<DataFrame> {
    let table = siltstone_sql::parse_table_ref(&given.target_table_name)?;
    let mut changes =
        RowChanges::new(translator, table, None, Vec::new()).with_source(given.source_table_plan.as_ref()).await?;
    let kinds = [
        (When::Matched, &given.match_actions),
        (When::NotMatched, &given.not_matched_actions),
        (When::NotMatchedBySource, &given.not_matched_by_source_actions),
    ];
    for (when, clause) in kinds.into_iter().flat_map(|(when, all)| all.iter().map(move |clause| (when, clause))) {
        let Some(ExprType::MergeAction(clause)) = &clause.expr_type else {
            return Err(invalid("a clause of MERGE is none"));
        };
        let assignments =
            changes.assignments(clause.assignments.iter().map(|it| (it.key.as_ref(), it.value.as_ref())))?;
        let action = match clause.action_type() {
            ActionType::Delete => MergeAction::Delete,
            ActionType::Insert => MergeAction::Insert(assignments),
            ActionType::InsertStar => MergeAction::InsertAll,
            ActionType::Update => MergeAction::Update(assignments),
            ActionType::UpdateStar => MergeAction::UpdateAll,
            ActionType::Invalid => return Err(invalid("a clause of MERGE has no action")),
        };
        changes.add_clause(when, clause.condition.as_deref(), action)?;
    }
    changes.merge(given.merge_condition.as_ref(), given.with_schema_evolution).await
}
