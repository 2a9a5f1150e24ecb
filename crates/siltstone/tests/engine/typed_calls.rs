//! The calls that Rust has in place of SQL.

use siltstone::datafusion::prelude::SessionContext;
use siltstone::{ColumnChange, DataType, DeltaTable, Dependents, ErrorKind, Position, Session, StructField};

use crate::rows;

async fn table() -> (tempfile::TempDir, Session, DeltaTable) {
    let folder = tempfile::tempdir().unwrap();
    let session = Session::new(folder.path().to_string_lossy()).unwrap();
    let data = session.sql("SELECT * FROM VALUES (1, 'a'), (2, 'b') AS v(id, name)").await.unwrap();
    data.write_to("t").table_property("delta.columnMapping.mode", "name").create().await.unwrap();
    let table = DeltaTable::for_name(&session, "t").await.unwrap();
    (folder, session, table)
}

#[tokio::test]
async fn alters() {
    let (_folder, _session, table) = table().await;
    table.set_properties(&[("delta.enableTypeWidening", "true")]).await.unwrap();
    table.change_column("id", ColumnChange::Type(DataType::Long)).await.unwrap();
    table.add_field(None, StructField::new("day", DataType::Date), Position::First).await.unwrap();
    table.add_constraint("positive", "id > 0").await.unwrap();
    let refusal = table.rename_column("id", "key", Dependents::Restrict).await.unwrap_err();
    assert_eq!((refusal.kind(), refusal.class()), (ErrorKind::Refused, "DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE"));
    table.rename_column("id", "key", Dependents::Cascade).await.unwrap();
    table.drop_columns(&["name"], Dependents::Restrict).await.unwrap();
    assert_eq!(table.schema().await.unwrap().names().collect::<Vec<_>>(), ["day", "key"]);
    assert_eq!(rows(table.to_df().await.unwrap()).await, ["1", "2"]);
    assert_eq!(table.schema_log().await.unwrap().len(), 7);
}

#[tokio::test]
async fn row_changes_and_their_dry_runs() {
    let (_folder, session, table) = table().await;
    let planned = table.dry_run().delete(None).await.unwrap();
    assert_eq!(planned.plan().unwrap().removes.unwrap().rows, Some(2));
    table.update(Some("id = 1"), &[("name", "upper(name)")]).await.unwrap();
    let source = session.sql("SELECT * FROM VALUES (2, 'x'), (3, 'c') AS v(id, name)").await.unwrap().alias("s");
    let merge =
        table.alias("t").merge(&source, "t.id = s.id").when_matched_delete(None).when_not_matched_insert_all(None);
    assert_eq!(merge.execute().await.unwrap().metrics()["numTargetRowsDeleted"], 1);
    assert_eq!(rows(table.to_df().await.unwrap()).await, ["1 A", "3 c"]);
}

#[tokio::test]
async fn a_migration() {
    let (_folder, session, table) = table().await;
    let migration = session.migrate("CREATE TABLE t (id INT, label STRING RENAMED FROM name)");
    assert_eq!(migration.plan().await.unwrap()[0].statements, ["ALTER TABLE t RENAME COLUMN name TO label"]);
    assert_eq!(table.version().await.unwrap(), 0);
    assert_eq!(migration.apply().await.unwrap()[0].version, Some(1));
}

#[tokio::test]
async fn a_table_in_the_users_own_context() {
    let (_folder, _session, table) = table().await;
    let context = SessionContext::new();
    context.register_table("t", table.table_provider().await.unwrap()).unwrap();
    let count = || async { context.sql("SELECT name FROM t WHERE id > 0").await.unwrap().count().await.unwrap() };
    assert_eq!(count().await, 2);
    table.delete(Some("id = 1")).await.unwrap();
    assert_eq!(count().await, 1);
}
