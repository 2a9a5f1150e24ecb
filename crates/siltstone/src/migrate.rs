//! Brings tables to the definitions in a file of CREATE TABLE statements.

use std::fmt;

use futures::future::BoxFuture;
use serde::Serialize;
use siltstone_log::{Location, Operation};
use siltstone_plan::{Command, CreateMode, CreateTable, TableRef};
use siltstone_rules::alter::Altered;
use siltstone_rules::diff::{DefinitionChange, DefinitionDiff};
use siltstone_rules::migration::{self, Step, Target};
use siltstone_rules::properties::with_session_defaults;
use siltstone_rules::{Class, Error, Properties, Result, ddl};
use siltstone_sql::{parse_statement, split_statements};

use crate::catalog::DELTA;
use crate::commands::write::declared_metadata;
use crate::commands::{self, alter, create};
use crate::outcome::Outcome;
use crate::resolve::{OpenTable, Resolver, label};
use crate::session::Session;
use crate::statement::RunMode;

/// A comparison of declared tables with the live ones, which can then be made true.
#[derive(Debug, Clone)]
#[must_use]
pub struct Migration {
    session: Session,
    declarations: String,
    allows_drop: bool,
}

/// What one table needs, or got. `Display` gives it as a SQL script, and it serialises as stable JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TableMigration {
    /// The table's name or path.
    pub table: String,
    /// In order. There are none for a table that is as declared.
    pub statements: Vec<String>,
    /// Those of the statements that drop a column, a constraint or a property.
    pub drops: Vec<String>,
    /// What the statements change.
    pub changes: Vec<DefinitionChange>,
    /// Where its catalog does not take them as one commit: how many of the statements come before each further commit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits_after: Vec<usize>,
    /// The commit that made them, or the last of several.
    pub version: Option<i64>,
}

/// The ALTERs that a table needs.
struct Route {
    steps: Vec<Step>,
    end: Altered,
    /// The commits before the last: how many steps lead to each, and the table after them.
    stops: Vec<(usize, Altered)>,
}

struct Declared {
    text: String,
    create: CreateTable,
}

impl Session {
    /// Starts a migration to these CREATE TABLE statements.
    pub fn migrate(&self, declarations: impl Into<String>) -> Migration {
        Migration { session: self.clone(), declarations: declarations.into(), allows_drop: false }
    }
}

impl Migration {
    /// Lets [`apply`](Self::apply) drop the columns, constraints and properties that the statements leave out.
    pub fn allow_drop(self) -> Self {
        Self { allows_drop: true, ..self }
    }

    /// What each table needs. Nothing is written.
    pub fn plan(&self) -> BoxFuture<'_, Result<Vec<TableMigration>>> {
        Box::pin(async move { self.plan_all(&parse(&self.declarations)?).await })
    }

    /// Makes the changes, in one commit for each table unless its catalog needs more. All tables are planned before the
    /// first is changed.
    pub fn apply(&self) -> BoxFuture<'_, Result<Vec<TableMigration>>> {
        Box::pin(async move {
            let declared = parse(&self.declarations)?;
            let mut tables = self.plan_all(&declared).await?;
            self.ensure_may_drop(tables.iter().flat_map(|table| &table.drops))?;
            for (table, declared) in tables.iter_mut().zip(&declared).filter(|(table, _)| !table.statements.is_empty())
            {
                for done in [vec![0], table.commits_after.clone()].concat() {
                    let outcome = self.apply_one(declared, &table.statements[done..]).await;
                    let context = match table.version {
                        Some(version) => format!("migrating {}, which is done up to version {version}", table.table),
                        None => format!("migrating {}", table.table),
                    };
                    table.version = outcome.map_err(|error| error.context(context))?.version();
                }
            }
            Ok(tables)
        })
    }

    fn ensure_may_drop<'a>(&self, drops: impl Iterator<Item = &'a String>) -> Result<()> {
        let lines: Vec<_> = drops.map(|statement| format!("    {statement}")).collect();
        if self.allows_drop || lines.is_empty() {
            return Ok(());
        }
        Err(Error::new(Class::SILTSTONE_MIGRATION_DROPS, "the migration would drop something; nothing was changed")
            .with_details(lines.join("\n"))
            .with_help(
                "allow it with --allow-drop. If a column was renamed, write: new_name TYPE RENAMED FROM old_name",
            ))
    }

    async fn plan_all(&self, declared: &[Declared]) -> Result<Vec<TableMigration>> {
        let (mut tables, mut seen) = (Vec::new(), Vec::new());
        for one in declared {
            let (resolver, table) = (self.session.0.resolver()?, label(&one.create.table));
            let identity = match &one.create.table {
                TableRef::Name(name) => resolver.table_id(name)?.to_string(),
                TableRef::Path { path, .. } => Location::parse(path)?.real().to_string(),
            };
            if seen.contains(&identity) {
                return Err(invalid(format!("the table {table} is declared twice")));
            }
            seen.push(identity);
            tables.push(
                self.plan_one(&resolver, one).await.map_err(|error| error.context(format!("migrating {table}")))?,
            );
        }
        Ok(tables)
    }

    async fn plan_one(&self, resolver: &Resolver, Declared { text, create }: &Declared) -> Result<TableMigration> {
        let table = label(&create.table);
        let Some(live) = open(resolver, create).await? else {
            let outcome = create::plan(resolver, &creation(create)).await?.describe().await?;
            let plan = outcome.plan().cloned().unwrap_or_default();
            return Ok(TableMigration {
                table,
                statements: vec![text.clone()],
                drops: Vec::new(),
                changes: plan.changes,
                commits_after: Vec::new(),
                version: None,
            });
        };
        let Route { steps, end, stops } = route(resolver, &live, create).await?;
        Ok(TableMigration {
            table,
            statements: as_sql(create, steps.iter()),
            drops: as_sql(create, steps.iter().filter(|step| step.drops)),
            changes: DefinitionDiff::between(Some(live.snapshot.definition()), &end.table).0,
            commits_after: stops.iter().map(|(count, _)| *count).collect(),
            version: None,
        })
    }

    /// Makes the next commit of the statements that are left.
    async fn apply_one(&self, Declared { text, create }: &Declared, planned: &[String]) -> Result<Outcome> {
        if self.session.0.run_mode(RunMode::Apply) == RunMode::DryRun {
            return Err(Error::new(
                Class::SILTSTONE_INVALID_CALL,
                "a migration cannot be applied under siltstone.dryRun",
            )
            .with_help("without applying it, a migration is its own dry run"));
        }
        if planned == std::slice::from_ref(text) {
            return commands::change(
                &self.session.0,
                RunMode::Apply,
                &Command::CreateTable(Box::new(creation(create))),
            )
            .await;
        }
        let alter = |resolver: Resolver| async move {
            let live = resolver.open_delta(&create.table, "a migration").await?;
            let Route { steps, end, stops } = route(&resolver, &live, create).await?;
            if as_sql(create, steps.iter()) != planned {
                let message = "the table was altered while the migration was planned";
                return Err(Error::new(Class::DELTA_METADATA_CHANGED, message).with_help("migrate again"));
            }
            let transaction = resolver.begin(&live.log).await?;
            let (count, altered) = stops.into_iter().next().unwrap_or((planned.len(), end));
            let operation = Operation::new("MIGRATE").with("statements", &planned[..count]);
            alter::plan_commit(&live, transaction, altered, operation).await
        };
        self.session.0.change(RunMode::Apply, (&label(&create.table), "MIGRATE"), alter).await
    }
}

fn invalid(message: String) -> Error {
    Error::new(Class::SILTSTONE_MIGRATION_INVALID_FILE, message)
        .with_help("give each Delta table one CREATE TABLE with a list of columns, as SHOW CREATE TABLE prints it")
}

fn parse(declarations: &str) -> Result<Vec<Declared>> {
    let one = |(number, text): (usize, &str)| match parse_statement(text)
        .map_err(|error| error.context(format!("statement {number}")))?
    {
        Command::CreateTable(create)
            if create.query.is_none()
                && !create.schema.fields.is_empty()
                && create.format.as_deref().is_none_or(|format| format == DELTA) =>
        {
            Ok(Declared { text: text.trim().to_owned(), create: *create })
        }
        _ => Err(invalid(format!("statement {number} does not declare a Delta table's columns"))),
    };
    let statements = split_statements(declarations);
    if statements.is_empty() {
        return Err(invalid("there is no statement to migrate to".to_owned()));
    }
    (1..).zip(statements.iter().map(|text| &**text)).map(one).collect()
}

/// Whatever the file says, a migration never replaces a table.
fn creation(create: &CreateTable) -> CreateTable {
    CreateTable { mode: CreateMode::Create, format: Some(DELTA.to_owned()), ..create.clone() }
}

async fn open(resolver: &Resolver, create: &CreateTable) -> Result<Option<OpenTable>> {
    let exists = match &create.table {
        TableRef::Name(name) => resolver.find_table(name).await?.is_some(),
        TableRef::Path { path, .. } => resolver.latest(&resolver.logs.open(&Location::parse(path)?)?).await?.is_some(),
    };
    if !exists {
        return Ok(None);
    }
    let table = resolver.open_delta(&create.table, "a migration").await?;
    match &create.location {
        Some(declared) if Location::parse(declared)?.real() != table.snapshot.location().real() => {
            let message = format!("the table is at {}, and the file says {declared}", table.snapshot.location());
            Err(Error::new(Class::DELTA_TABLE_LOCATION_MISMATCH, message)
                .with_help("correct the file, or use ALTER TABLE ... SET LOCATION"))
        }
        _ => Ok(Some(table)),
    }
}

async fn route(resolver: &Resolver, live: &OpenTable, create: &CreateTable) -> Result<Route> {
    let mut declared = create::declaration(create)?;
    let cluster_by = std::mem::take(&mut declared.cluster_by);
    let options: Properties = create.options.clone();
    let mut metadata = declared_metadata(&resolver.env, &declared, &options)?;
    metadata.configuration = with_session_defaults(&metadata.configuration, &resolver.env.settings)?;
    let target =
        Target { name: &create.table.to_string(), metadata, cluster_by: &cluster_by, renames: &create.renames };
    let start = Altered::new(live.snapshot.definition().clone(), live.snapshot.clustering_columns().await?);
    let transaction = resolver.begin(&live.log).await?;
    let rules = resolver.env.rules(&transaction);
    let (steps, end) = migration::plan(start.clone(), &target, &rules)?;
    alter::ensure_defaults_compute(&resolver.env, live, &end)?;
    let takes = |before: &Altered, after: &Altered| {
        live.log.ensure_catalog_takes(Some(&before.table.metadata), &after.table.metadata)
    };
    let mut stops = Vec::new();
    if takes(&start, &end).is_err() {
        // Each commit gets as many steps as the catalog takes at once.
        let (mut committed, mut now) = (start.clone(), start);
        for (count, step) in steps.iter().enumerate() {
            let next = now.clone().apply(&step.alteration, &rules)?;
            if takes(&committed, &next).is_err() {
                takes(&now, &next)?;
                committed = now.clone();
                stops.push((count, now));
            }
            now = next;
        }
    }
    Ok(Route { steps, end, stops })
}

fn as_sql<'a>(create: &CreateTable, steps: impl Iterator<Item = &'a Step>) -> Vec<String> {
    let table = create.table.to_string();
    steps.map(|step| ddl::statement(&table, &step.alteration)).collect()
}

impl fmt::Display for TableMigration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "-- {}: ", self.table.escape_debug())?;
        match (self.statements.len(), self.version) {
            (0, _) => f.write_str("up to date")?,
            (_, Some(version)) => write!(f, "migrated, as version {version}")?,
            (1, None) => f.write_str("1 statement to apply")?,
            (count, None) => write!(f, "{count} statements to apply")?,
        }
        let is_new = |change: &&DefinitionChange| matches!(change, DefinitionChange::Protocol { from: Some(_), .. });
        self.changes.iter().filter(is_new).try_for_each(|change| write!(f, "\n-- {change}"))?;
        self.statements.iter().enumerate().try_for_each(|(count, statement)| {
            if self.commits_after.contains(&count) {
                f.write_str("\n-- a new commit begins here, as the table's catalog requires")?;
            }
            let needs_leave = self.version.is_none() && self.drops.contains(statement);
            write!(f, "\n{statement};{}", if needs_leave { "  -- needs --allow-drop" } else { "" })
        })
    }
}
