//! What a DataFrame and a view hold: an unresolved plan, which is analysed anew at every action.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use siltstone_plan::{DatabaseName, PlanId, Read, Relation, Step, TableRef};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::definitions::Definitions;
use super::passage::{Passage, Supplies};
use super::rows::{Item, Rows};
use super::scope::{Attribute, common_qualifier};
use super::sql_functions::SqlFunction;
use super::statement::{Lookup, Statement, Surroundings};
use super::streaming::{Extent, StreamSource};
use super::{Analyzer, Found};
use crate::coercion::common_type;
use crate::context::Context;
use crate::frame::Frame;
use crate::functions::Registry;

/// What each name of a plan stood for when the plan was made, by its node's id. Neither USE nor a new view changes it.
pub(super) type Bindings = BTreeMap<u64, Binding>;

#[derive(Clone)]
pub(super) enum Binding {
    Rows(Frame),
    /// The frame has the columns of the source.
    Stream(Frame, StreamSource),
    View(Arc<View>),
    /// A table that is looked up at each use, in this database unless the plan names one.
    Database(DatabaseName),
    Passage(Arc<dyn Passage>),
    /// Of the steps below this node.
    Extent(Extent),
    Function(Arc<SqlFunction>),
    /// The variables and temporary functions as they were when the plan below this node was made.
    Definitions(Arc<Definitions>),
}

/// A plan that has been found valid, and the columns that it gives.
#[derive(Clone)]
pub struct Dataset {
    pub(super) plan: Relation,
    pub(super) bindings: Arc<Bindings>,
    pub(super) columns: Arc<[Attribute]>,
    schema: Arc<StructType>,
    is_streaming: bool,
}

impl Dataset {
    /// Rows that no plan describes, such as a user's Arrow data.
    pub fn holding(rows: Frame) -> Self {
        Self::bound_to(&rows.clone(), Binding::Rows(rows))
    }

    /// A source whose rows come in batches, and have the columns of this frame.
    pub fn streaming(columns: Frame, source: StreamSource) -> Self {
        Self { is_streaming: true, ..Self::bound_to(&columns.clone(), Binding::Stream(columns, source)) }
    }

    fn bound_to(rows: &Frame, binding: Binding) -> Self {
        let (id, columns) = (PlanId::fresh(), Attribute::all_of(rows).collect());
        let (schema, bindings) = (Arc::new(rows.schema.clone()), Arc::new([(id.0, binding)].into()));
        Self { plan: Step::Held(id).into(), columns, schema, bindings, is_streaming: false }
    }

    fn analyzed(surroundings: Surroundings, plan: Relation, earlier: Option<&Self>) -> Result<Self> {
        surroundings.statement.streams.are_allowed.set(true);
        let rows = match earlier {
            // What is known of the earlier steps lacks `_metadata`.
            Some(earlier) if surroundings.statement.shows_metadata => {
                Surroundings { bindings: &earlier.bindings, ..surroundings }.whole(&plan)?
            }
            _ => Surroundings { known: earlier, ..surroundings }.whole(&plan)?,
        };
        let mut bindings = earlier.map(|it| it.bindings.clone()).unwrap_or_default();
        for (id, binding) in surroundings.statement.resolved.take() {
            Arc::make_mut(&mut bindings).entry(id).or_insert(binding);
        }
        let schema = Arc::new(rows.scope.visible().map(|column| column.field.clone()).collect());
        let is_streaming = surroundings.statement.streams.has_any() || earlier.is_some_and(Self::is_streaming);
        Ok(Self { plan, bindings, columns: rows.scope.attributes().into(), schema, is_streaming })
    }

    pub fn plan(&self) -> &Relation {
        &self.plan
    }

    pub fn schema(&self) -> &StructType {
        &self.schema
    }

    pub fn is_streaming(&self) -> bool {
        self.is_streaming
    }

    /// Whether it reads a variable or calls a temporary function.
    pub fn reads_definitions(&self) -> bool {
        self.bindings.values().any(|binding| matches!(binding, Binding::Definitions(_)))
    }

    /// The views that its names were found to stand for.
    pub fn views(&self) -> impl Iterator<Item = &Arc<View>> {
        self.bindings.values().filter_map(|binding| if let Binding::View(view) = binding { Some(view) } else { None })
    }

    /// What may stand before the names of its columns.
    pub fn qualifier(&self) -> Arc<[String]> {
        common_qualifier(self.columns.iter())
    }

    /// The same rows, whose columns this name qualifies.
    pub fn alias(&self, name: &str) -> Self {
        let qualifier = Arc::from([name.to_owned()]);
        let columns = self.columns.iter().filter(|column| !column.hidden).map(|column| column.qualified(&qualifier));
        Self { plan: self.plan.clone().alias(name), columns: columns.collect(), ..self.clone() }
    }

    /// Like [`Analyzer::derive`], for a step that names no table and calls no function.
    pub fn derive(&self, step: impl FnOnce(Relation) -> Relation) -> Result<Self> {
        let statement = Statement::new(Registry::built_in());
        Self::analyzed(Surroundings::new(&statement, Context::default()), step(self.plan.clone()), Some(self))
    }

    fn rows(&self, surroundings: Surroundings, changed: Class, fits: Fits) -> Result<Rows> {
        let rows = Surroundings { bindings: &self.bindings, ..surroundings }.whole(&self.plan)?;
        surroundings.conformed(rows, &self.schema, changed, fits)
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dataset({})", self.schema)
    }
}

/// A query under a name.
#[derive(Debug)]
pub struct View {
    rows: Dataset,
    /// New names for the columns, if any.
    names: Vec<String>,
    /// The settings under which CREATE VIEW was run. Nothing for a DataFrame's view.
    made_in: Option<Context>,
    /// The catalog, the database and the name of a view that is not temporary.
    stored_as: Option<[String; 3]>,
}

impl View {
    /// As in Spark, it keeps the tables and the random values that the DataFrame has.
    pub fn of_dataframe(rows: Dataset) -> Self {
        Self { rows, names: Vec::new(), made_in: None, stored_as: None }
    }

    /// A view of the catalog, whose query gave these columns when it was made.
    pub fn stored(name: [String; 3], rows: Dataset, columns: StructType, names: Vec<String>, made_in: Context) -> Self {
        Self {
            rows: Dataset { schema: Arc::new(columns), ..rows },
            names,
            made_in: Some(made_in),
            stored_as: Some(name),
        }
    }

    /// The table, if the view is `SELECT * FROM` it, so that a change of the view's rows is one of the table's.
    pub fn table(&self) -> Option<TableRef> {
        let mut step = self.rows.plan.step();
        loop {
            step = match step {
                Step::Select(input, select) if self.names.is_empty() && select.keeps_everything() => input.step(),
                Step::Alias(input, _) => input.step(),
                Step::Read(Read { table, as_of: None, options, id }) if options.is_empty() => {
                    return match self.rows.bindings.get(&id.0)? {
                        Binding::Database(database) => Some(table.in_database(database)),
                        _ => None,
                    };
                }
                _ => return None,
            };
        }
    }
}

impl Analyzer<'_> {
    /// Checks a plan, and settles what its names stand for.
    pub async fn dataset(&self, plan: &Relation) -> Result<Dataset> {
        self.analyze(|surroundings| self.settled(surroundings, plan.clone(), None)).await
    }

    /// A later SET VAR, or another function of the same name, does not change a DataFrame.
    fn settled(&self, surroundings: Surroundings, plan: Relation, earlier: Option<&Dataset>) -> Result<Dataset> {
        let mut dataset = Dataset::analyzed(surroundings, plan, earlier)?;
        if surroundings.statement.reads_definitions.get() {
            let id = PlanId::fresh();
            Arc::make_mut(&mut dataset.bindings).insert(id.0, Binding::Definitions(self.definitions.clone()));
            dataset.plan = Step::Through(dataset.plan.clone(), id).into();
        }
        Ok(dataset)
    }

    /// The same names, each of which is looked up anew. All but those of temporary views keep today's database.
    pub(super) fn looked_up_at_each_use(&self, found: &Bindings) -> Bindings {
        let stored =
            found.iter().filter(|(_, binding)| !matches!(binding, Binding::View(view) if view.stored_as.is_none()));
        stored.map(|(id, _)| (*id, Binding::Database(self.tables.current_database().to_owned()))).collect()
    }

    /// Like `dataset`, for a plan that holds rows or passages.
    pub async fn supplied(&self, plan: &Relation, Supplies(bindings): &Supplies) -> Result<Dataset> {
        let analyzed =
            self.analyze(|surroundings| self.settled(Surroundings { bindings, ..surroundings }, plan.clone(), None));
        let mut dataset = analyzed.await?;
        Arc::make_mut(&mut dataset.bindings).extend(bindings.clone());
        Ok(dataset)
    }

    /// The rows of such a plan, for one action.
    pub async fn supplied_rows(&self, plan: &Relation, Supplies(bindings): &Supplies) -> Result<Frame> {
        self.analyze(|surroundings| Surroundings { bindings, ..surroundings }.whole(plan)?.into_frame()).await
    }

    /// A dataset with more steps. Only those are analysed, so a chain of calls costs as much as its length.
    pub async fn derive(&self, from: &Dataset, steps: impl FnOnce(Relation) -> Relation) -> Result<Dataset> {
        let plan = steps(from.plan.clone());
        self.analyze(|surroundings| self.settled(surroundings, plan.clone(), Some(from))).await
    }

    /// The rows for one action.
    pub async fn rows(&self, dataset: &Dataset) -> Result<Frame> {
        self.analyze(|surroundings| {
            dataset.rows(surroundings, Class::DELTA_SCHEMA_CHANGE_SINCE_ANALYSIS, widens)?.into_frame()
        })
        .await
    }

    /// Rows that are at hand, after more steps.
    pub async fn over(&self, rows: Frame, steps: impl FnOnce(Relation) -> Relation) -> Result<Frame> {
        self.rows(&self.derive(&Dataset::holding(rows), steps).await?).await
    }

    /// The view of CREATE VIEW. Its tables, and the views under it, are looked up again at each use.
    pub async fn view(&self, name: &str, plan: &Relation, names: &[String]) -> Result<View> {
        let is_itself = |(source, found): &(Lookup, Found)| match (source, found) {
            (Lookup::Read(Read { table: TableRef::Name(read), .. }), Found::View(view)) => {
                view.stored_as.is_none() && same_name(&read.to_string(), name)
            }
            _ => false,
        };
        let mut rows = self
            .analyze(|surroundings| {
                let rows = Dataset::analyzed(surroundings, plan.clone(), None)?;
                if surroundings.statement.fetched.unwrap_or_default().iter().any(is_itself) {
                    return Err(Error::new(Class::RECURSIVE_VIEW, format!("the view {name} would read itself"))
                        .with_help("give the new view another name"));
                }
                Ok(rows)
            })
            .await?;
        if !names.is_empty() {
            rows.derive(|input| Step::NameColumns(input, names.to_vec()).into())?;
        }
        rows.bindings = Arc::new(self.looked_up_at_each_use(&rows.bindings));
        Ok(View { rows, names: names.to_vec(), made_in: Some(self.context), stored_as: None })
    }
}

impl Surroundings<'_> {
    /// The rows of a view, where the node `id` reads it.
    pub(super) fn view(self, view: &View, id: PlanId) -> Result<Rows> {
        let inside = Surroundings::new(
            self.statement,
            view.made_in.map_or(self.context, |it| self.context.under(it.zone(), it.is_ansi())),
        );
        let (salt, changed) = match view.made_in {
            Some(_) => (self.seed(id), Class::INCOMPATIBLE_VIEW_SCHEMA_CHANGE),
            None => (0, Class::DELTA_SCHEMA_CHANGE_SINCE_ANALYSIS),
        };
        let steps_outside = self.steps_outside + view.rows.plan.height();
        let fits = if view.stored_as.is_some() { crate::cast::can_cast } else { widens };
        let definitions = if view.stored_as.is_some() { Definitions::none() } else { self.definitions };
        let inside =
            Surroundings { salt, steps_outside, definitions, invocation: self.invocation, batch: self.batch, ..inside };
        let rows = view.rows.rows(inside, changed, fits)?.map_columns(|column| Some(column.clone()));
        let rows = if view.names.is_empty() { rows } else { rows.with_names(&view.names)? };
        Ok(match &view.stored_as {
            Some(name) => rows.qualified(name.clone()),
            None => rows,
        })
    }

    /// The columns that the plan gave when it was made, from those that it gives today.
    fn conformed(self, rows: Rows, schema: &StructType, changed: Class, fits: Fits) -> Result<Rows> {
        let is_same = |(now, then): (&Attribute, &StructField)| {
            now.field.name == then.name && now.field.data_type == then.data_type
        };
        if rows.scope.visible().count() == schema.fields.len() && rows.scope.visible().zip(&schema.fields).all(is_same)
        {
            return Ok(rows);
        }
        let help = "make the view or the DataFrame again";
        let item = |(position, then): (usize, &StructField)| {
            let namesakes = schema.names().take(position).filter(|name| same_name(name, &then.name)).count();
            let now = rows.scope.visible().filter(|now| same_name(&now.field.name, &then.name)).nth(namesakes);
            let now = now.ok_or_else(|| {
                Error::new(changed, format!("the query no longer has a column {}", then.name)).with_help(help)
            })?;
            if !fits(&now.field.data_type, &then.data_type) {
                let message =
                    format!("column {} was {}, and is now {}", then.name, then.data_type, now.field.data_type);
                return Err(Error::new(Class::CANNOT_UP_CAST_DATATYPE, message).with_help(help));
            }
            let wanted = if now.field.data_type.same_type(&then.data_type) {
                now.field.data_type.clone()
            } else {
                then.data_type.as_nullable()
            };
            Ok(Item {
                name: then.name.clone(),
                value: now.typed().converted(&wanted, &self.context.with_ansi(true))?,
                ..Item::passing_on(now)
            })
        };
        let items = schema.fields.iter().enumerate().map(item).collect::<Result<_>>()?;
        rows.project(items, self.builder())
    }
}

/// Whether a column that has come to be of the first type may still be read as the second.
type Fits = fn(&DataType, &DataType) -> bool;

/// Spark's up-cast.
fn widens(from: &DataType, to: &DataType) -> bool {
    let is_widest = common_type(from, to, &Context::default()).is_some_and(|common| common.same_type(to));
    let loses_digits = matches!(from, DataType::Decimal { .. }) && to.is_floating();
    if to.is_string() { !from.is_nested() } else { is_widest && !from.is_string() && !loses_digits }
}
