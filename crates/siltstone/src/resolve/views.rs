//! Views: which kind a name stands for, and the rows of one that the catalog stores as text.

use std::collections::BTreeMap;
use std::sync::Arc;

use siltstone_plan::{Command, Read, Relation, TableName, TableRef};
use siltstone_rules::names::{fold, same_name};
use siltstone_rules::{Class, Error, Result, StructField};
use siltstone_spark::{Dataset, Found, View, Zone};

use super::stored_query::{StoredQuery, temporary_part};
use super::{Resolver, Target, no_versions, wants_changes};
use crate::catalog::{GLOBAL_DATABASE, TableId, ViewEntry};

/// Spark's limit.
const MOST_NESTED_VIEWS: usize = 100;

/// By folded name.
pub(crate) type TemporaryViews = Arc<BTreeMap<String, Arc<View>>>;

/// What a name stands for.
pub(crate) enum Named {
    /// Or a path, at which there may be nothing.
    Table(Box<Target>),
    View(Box<ViewEntry>),
    TemporaryView(Arc<View>),
}

impl Resolver {
    /// The temporary view of this name, which hides any table.
    pub fn find_view(&self, table: &TableRef) -> Option<&Arc<View>> {
        let TableRef::Name(TableName { database, name }) = table else { return None };
        match database {
            None => self.views.get(&fold(name)),
            Some(database) if same_name(&database.name, GLOBAL_DATABASE) => self.global_views.get(&fold(name)),
            Some(_) => None,
        }
    }

    pub async fn named(&self, table: &TableRef) -> Result<Named> {
        let name = match (table, self.find_view(table)) {
            (_, Some(view)) => return Ok(Named::TemporaryView(view.clone())),
            (TableRef::Path { format, path }, _) => return Ok(Named::Table(Target::at_path(format, path)?.into())),
            (TableRef::Name(name), _) => name,
        };
        match self.find_in_catalog(name).await? {
            Some(found) => Ok(found),
            None => Err(self.no_such_table(name).await),
        }
    }

    /// The table or the stored view of this name.
    pub async fn find_in_catalog(&self, name: &TableName) -> Result<Option<Named>> {
        let Some(id) = self.possible_id(name)? else { return Ok(None) };
        Ok(match self.look_up(&id).await? {
            Some(entry) => Some(Named::Table(Target::of(entry).into())),
            None => self.catalogs.of(&id)?.view(&id).await?.map(|view| Named::View(view.into())),
        })
    }

    /// `within` are the stored views whose queries have led here, outermost first.
    pub(super) async fn find_rows(&self, read: &Read, within: &[TableId]) -> Result<Found> {
        let Read { table, as_of, options, .. } = read;
        let target = match table {
            TableRef::Path { .. } => None,
            TableRef::Name(_) => match self.named(table).await? {
                Named::Table(target) => Some(*target),
                _ if as_of.is_some() => return Err(no_versions(table)),
                Named::TemporaryView(view) => return Ok(Found::View(view)),
                Named::View(_) if !options.is_empty() => {
                    return Err(Error::new(Class::EXPECT_TABLE_NOT_VIEW, format!("the view {table} takes no options")));
                }
                Named::View(view) => return self.open_view(&view, within).await.map(Arc::new).map(Found::View),
            },
        };
        let options = options.iter().collect();
        // A table without a log is its list of files, and that list does not follow later writes.
        let is_listed = target.as_ref().is_some_and(|target| target.format != crate::catalog::DELTA);
        let name = target.as_ref().and_then(|target| Some(target.entry.as_ref()?.id.parts()));
        let rows = self.read_target(table, target, as_of.as_ref(), &options, None).await?;
        let rows = match name {
            Some(name) => rows.qualified(&name),
            None => rows,
        };
        Ok(if is_listed || wants_changes(&options)? { Found::RowsUntilNow(rows) } else { Found::Rows(rows) })
    }

    async fn open_view(&self, ViewEntry { id, definition, .. }: &ViewEntry, within: &[TableId]) -> Result<View> {
        if within.contains(id) {
            let circle: Vec<_> = within.iter().chain([id]).map(ToString::to_string).collect();
            let message = format!("the view {id} would read itself: {}", circle.join(" -> "));
            return Err(Error::new(Class::RECURSIVE_VIEW, message).with_help("give one of these another query"));
        }
        if within.len() >= MOST_NESTED_VIEWS {
            let message = format!("views are nested more than {MOST_NESTED_VIEWS} deep");
            return Err(Error::new(Class::VIEW_EXCEED_MAX_NESTED_DEPTH, message).with_help("make one a table"));
        }
        let Command::Query(query) = siltstone_sql::parse_statement(&definition.text)? else {
            return Err(Error::new(Class::SILTSTONE_CATALOG_DAMAGED, format!("the text of the view {id} is no query")));
        };
        let context = self.env.spark.under(Zone::parse(&definition.time_zone)?, !definition.expects_ansi_off);
        let within = [within, std::slice::from_ref(id)].concat();
        let scope = StoredQuery::new(self, id.stored_database(&definition.database), within);
        let columns = definition.schema.fields.iter().zip(&definition.query_columns);
        let columns = columns.map(|(column, name)| StructField { name: name.clone(), ..column.clone() }).collect();
        let names = definition.schema.names().map(str::to_owned).collect();
        Ok(View::stored(id.parts(), scope.analyzer(context).dataset(&query).await?, columns, names, context))
    }

    /// Checks a query that the catalog is to store under this name: any session must be able to run it.
    pub async fn storable_query(&self, id: &TableId, query: &Relation) -> Result<Dataset> {
        let scope = StoredQuery::new(self, self.database.clone(), vec![id.clone()]).of_its_author();
        let in_session = self.analyzer().dataset(query).await;
        match scope.analyzer(self.env.spark).dataset(query).await {
            _ if in_session.as_ref().is_ok_and(Dataset::reads_definitions) => {
                Err(temporary_part("a variable or a temporary function"))
            }
            Err(error) if error.condition() == Class::UNRESOLVED_ROUTINE => {
                in_session.and(Err(temporary_part("a function of this session")))
            }
            analyzed => analyzed,
        }
    }
}
