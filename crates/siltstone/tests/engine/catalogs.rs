//! A catalog of our own, whose one table is committed to through it.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use siltstone::catalog::{
    Catalog, Claim, Committer, DatabaseEntry, Location, Ownership, ProposedCommit, PutIfAbsent, Stores, TableEntry,
    TableHandle, TableId,
};
use siltstone::{Error, ErrorKind, Result, Session};

use crate::rows;

/// Notes each version, and allows none beyond the second.
#[derive(Default)]
struct Ledger(Mutex<Vec<i64>>);

#[async_trait]
impl Committer for Ledger {
    async fn commit(&self, proposed: ProposedCommit<'_>) -> Result<Claim> {
        self.0.lock().unwrap().push(proposed.version);
        if proposed.version > 2 { Err(Error::unsupported("closed")) } else { PutIfAbsent.commit(proposed).await }
    }
}

/// Has `lake.sales.orders`.
struct Lake {
    orders: Location,
    ledger: Arc<Ledger>,
}

#[async_trait]
impl Catalog for Lake {
    fn name(&self) -> &str {
        "lake"
    }

    async fn databases(&self) -> Result<Vec<String>> {
        Ok(vec!["sales".to_owned()])
    }

    async fn database(&self, name: &str) -> Result<Option<DatabaseEntry>> {
        let (location, properties) = (self.orders.parent().unwrap(), Default::default());
        Ok((name == "sales").then(|| DatabaseEntry { name: name.to_owned(), location, comment: None, properties }))
    }

    async fn tables(&self, _: &str) -> Result<Vec<String>> {
        Ok(vec!["orders".to_owned()])
    }

    async fn table(&self, id: &TableId) -> Result<Option<TableEntry>> {
        Ok((*id == TableId::new("lake", "sales", "orders")?).then(|| TableEntry {
            id: id.clone(),
            revision: Some("1".to_owned()),
            format: "delta".to_owned(),
            location: self.orders.clone(),
            ownership: Ownership::External,
            described: Default::default(),
        }))
    }

    async fn open(&self, table: &TableEntry, stores: &Stores) -> Result<TableHandle> {
        Ok(TableHandle { folder: stores.open(&table.location)?, committer: self.ledger.clone() })
    }
}

#[tokio::test]
async fn a_catalog_gives_its_tables_location_and_committer() {
    let (folder, ledger) = (tempfile::tempdir().unwrap(), Arc::new(Ledger::default()));
    let (warehouse, orders) = (folder.path().join("warehouse"), folder.path().join("orders"));
    let lake = Arc::new(Lake { orders: Location::local(&orders).unwrap(), ledger: ledger.clone() });
    let session = Session::builder().warehouse(warehouse.to_string_lossy()).catalog(lake).build().unwrap();
    let sql = async |text: &str| session.sql(text).await;
    sql(&format!("CREATE TABLE delta.`{}` (id INT)", orders.display())).await.unwrap();

    for statement in ["INSERT INTO sales.orders VALUES (1), (2)", "USE sales", "DELETE FROM Orders WHERE id = 1"] {
        sql(statement).await.unwrap();
    }
    assert_eq!(rows(sql("SELECT * FROM orders").await.unwrap()).await, ["2"]);
    assert_eq!(rows(sql("SHOW TABLES").await.unwrap()).await, ["sales orders false"]);
    let name = sql("DESCRIBE DETAIL orders").await.unwrap().select(&["name"]).await.unwrap();
    assert_eq!(rows(name).await, ["lake.sales.orders"]);

    // A dry run never reaches the committer, and a write that it turns down leaves no file.
    let files = || std::fs::read_dir(&orders).unwrap().count();
    let before = files();
    sql("EXPLAIN INSERT INTO orders VALUES (3)").await.unwrap();
    assert_eq!(sql("INSERT INTO orders VALUES (3)").await.unwrap_err().message(), "closed");
    assert_eq!((ledger.0.lock().unwrap().clone(), files()), (vec![1, 2, 3], before));

    for statement in ["CREATE TABLE other (id INT)", "DROP TABLE orders", "ALTER TABLE orders RENAME TO sold"] {
        assert_eq!(sql(statement).await.unwrap_err().kind(), ErrorKind::Unsupported, "{statement}");
    }
    assert!(!warehouse.exists());
}
