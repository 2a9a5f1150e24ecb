//! The rows from which the client makes its `Database`, `Table`, `Column` and `Function`. It takes them by position.

use arrow::array::AsArray;
use serde_json::{Value, json};
use siltstone::catalog::Ownership;
use siltstone::{DataFrame, Listed, Listing, ListingKind, Session};
use siltstone_plan::{Command, DatabaseName, FunctionKind, Show, TableRef};
use siltstone_rules::{Class, ColumnPath, Error, Result, StructField};

use super::database;

const DATABASE: &str = "name STRING, catalog STRING, description STRING, locationUri STRING";
const TABLE: &str =
    "name STRING, catalog STRING, namespace ARRAY<STRING>, description STRING, tableType STRING, isTemporary BOOLEAN";
const COLUMN: &str = "name STRING, description STRING, dataType STRING, nullable BOOLEAN, isPartition BOOLEAN, \
                      isBucket BOOLEAN, isCluster BOOLEAN";
const FUNCTION: &str =
    "name STRING, catalog STRING, namespace ARRAY<STRING>, description STRING, className STRING, isTemporary BOOLEAN";

/// The names that a SHOW of one column gives.
async fn shown(engine: &Session, show: Show) -> Result<Vec<String>> {
    let batches = engine.run(Command::Show(show)).await?.collect().await?;
    let columns = batches.iter().filter_map(|batch| batch.columns().first()?.as_string_opt::<i32>());
    Ok(columns.flatten().flatten().map(str::to_owned).collect())
}

pub(super) async fn catalogs(engine: &Session, pattern: Option<String>) -> Result<DataFrame> {
    let rows: Vec<_> = shown(engine, Show::Catalogs { pattern }).await?.iter().map(|it| json!({"name": it})).collect();
    engine.rows_of_json("name STRING, description STRING", &rows)
}

pub(super) async fn databases(engine: &Session, pattern: Option<String>) -> Result<DataFrame> {
    let names = shown(engine, Show::Databases { catalog: None, pattern }).await?;
    these_databases(engine, &names.into_iter().map(DatabaseName::new).collect::<Vec<_>>()).await
}

pub(super) async fn these_databases(engine: &Session, names: &[DatabaseName]) -> Result<DataFrame> {
    let mut rows = Vec::new();
    for name in names {
        let (found, catalog) = (engine.database(name).await?, name.beside(&engine.current_database()).catalog);
        let (description, location) = (found.comment.unwrap_or_default(), found.location.url());
        rows.push(json!({"name": found.name, "catalog": catalog, "description": description, "locationUri": location}));
    }
    engine.rows_of_json(DATABASE, &rows)
}

pub(super) async fn tables(
    engine: &Session,
    listed: Listed,
    in_database: &Option<String>,
    pattern: &Option<String>,
) -> Result<DataFrame> {
    let found = engine.listings(listed, in_database.as_deref().map(database).as_ref(), pattern.as_deref()).await?;
    engine.rows_of_json(TABLE, &found.iter().map(|listing| table_row(engine, listing)).collect::<Vec<_>>())
}

pub(super) async fn table(engine: &Session, table: &TableRef) -> Result<DataFrame> {
    engine.rows_of_json(TABLE, &[table_row(engine, &existing(engine, table).await?)])
}

pub(super) async fn existing(engine: &Session, table: &TableRef) -> Result<Listing> {
    engine.listing(table).await?.ok_or_else(|| {
        Error::new(Class::TABLE_OR_VIEW_NOT_FOUND, format!("there is no table or view {table}"))
            .with_help("listTables() gives those of a database")
    })
}

fn table_row(engine: &Session, Listing { name, kind, comment }: &Listing) -> Value {
    let is_temporary = *kind == ListingKind::TemporaryView;
    let database = name.database.as_ref().map(|database| database.beside(&engine.current_database()));
    let namespace: Vec<_> = database.iter().map(|database| &database.name).collect();
    let catalog = database.as_ref().filter(|_| !is_temporary).map(|database| &database.catalog);
    json!({
        "name": name.name,
        "catalog": catalog,
        "namespace": namespace,
        "description": comment,
        "tableType": match kind {
            ListingKind::Table(Ownership::Managed) => "MANAGED",
            ListingKind::Table(Ownership::External) => "EXTERNAL",
            ListingKind::View => "VIEW",
            ListingKind::TemporaryView => "TEMPORARY",
        },
        "isTemporary": is_temporary,
    })
}

pub(super) async fn columns(engine: &Session, table: &TableRef) -> Result<DataFrame> {
    let found = engine.columns(table).await?;
    let row = |column: &StructField| {
        json!({
            "name": column.name,
            "description": column.comment(),
            "dataType": column.data_type.catalog_string(),
            "nullable": column.nullable,
            "isPartition": found.partitioning.contains(&column.name),
            "isBucket": false,
            "isCluster": found.clustering.contains(&ColumnPath::column(&column.name)),
        })
    };
    engine.rows_of_json(COLUMN, &found.schema.fields.iter().map(row).collect::<Vec<_>>())
}

pub(super) async fn functions(
    engine: &Session,
    in_database: &Option<String>,
    pattern: Option<String>,
) -> Result<DataFrame> {
    let database = in_database.as_deref().map(database);
    function_rows(engine, &shown(engine, Show::Functions { kind: FunctionKind::All, database, pattern }).await?)
}

/// One that is in no database goes first, unless a database is named.
pub(super) async fn function(engine: &Session, name: &str, in_database: &Option<String>) -> Result<DataFrame> {
    let (database, own) = match (in_database, siltstone_sql::parse_table_ref(name)) {
        (None, Ok(TableRef::Name(parsed))) => (parsed.database, parsed.name),
        _ => (in_database.as_deref().map(database), name.to_owned()),
    };
    let is_stored = database.is_some();
    let all = match shown(engine, Show::Functions { kind: FunctionKind::All, database, pattern: None }).await {
        Err(error) if error.condition() == Class::SCHEMA_NOT_FOUND => Vec::new(),
        listed => listed?,
    };
    let temporary = all.iter().find(|known| !is_stored && known.eq_ignore_ascii_case(&own));
    let stored =
        all.iter().find(|known| known.rsplit_once('.').is_some_and(|(_, last)| last.eq_ignore_ascii_case(&own)));
    let found = temporary.or(stored).ok_or_else(|| {
        Error::new(Class::UNRESOLVED_ROUTINE, format!("Siltstone has no function {name}"))
            .with_help("listFunctions() gives those that it has")
    })?;
    function_rows(engine, std::slice::from_ref(found))
}

fn function_rows(engine: &Session, names: &[String]) -> Result<DataFrame> {
    let row = |name: &String| match name.split('.').collect::<Vec<_>>()[..] {
        [catalog, database, name] => {
            json!({"name": name, "catalog": catalog, "namespace": [database], "isTemporary": false})
        }
        _ => json!({"name": name, "isTemporary": true}),
    };
    engine.rows_of_json(FUNCTION, &names.iter().map(row).collect::<Vec<_>>())
}
