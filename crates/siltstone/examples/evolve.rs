//! Writes a table, sees a wider write refused, previews it, makes it, and renames a column.
//!
//! Run it with `cargo run --example evolve`.

use siltstone::{DeltaTable, Dependents, SaveMode, Session};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let session = Session::new(folder.path().to_string_lossy())?;
    session.sql("SELECT id, 'open' AS action FROM range(3)").await?.write().save_as_table("events").await?;

    let wider = session.sql("SELECT 3 AS id, 'close' AS action, 'phone' AS device").await?;
    let append = || wider.write().mode(SaveMode::Append);
    if let Err(refusal) = append().save_as_table("events").await {
        println!("{refusal}\n");
    }
    if let Some(plan) = append().option("mergeSchema", "true").dry_run().save_as_table("events").await?.plan() {
        println!("{plan}\n");
    }
    append().option("mergeSchema", "true").save_as_table("events").await?;

    let table = DeltaTable::for_name(&session, "events").await?;
    table.set_properties(&[("delta.columnMapping.mode", "name")]).await?;
    table.rename_column("action", "kind", Dependents::Restrict).await?;
    println!("{} rows of {}", table.to_df().await?.count().await?, table.schema().await?);
    Ok(())
}

#[test]
fn every_step_succeeds() -> Result<(), Box<dyn std::error::Error>> {
    main()
}
