//! Streams from Rust: as batches that the caller asks for, and in the background.

use siltstone::Session;
use siltstone::streams::Trigger;

use crate::rows;

#[tokio::test(flavor = "multi_thread")]
async fn the_iterator_and_a_running_stream_share_a_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let session = Session::new(folder.path().join("warehouse").to_string_lossy()).unwrap();
    session.sql("CREATE TABLE orders AS SELECT id FROM range(3)").await.unwrap();
    let paid = session.read_stream().table("orders").await.unwrap().filter("id > 0").await.unwrap();
    let writer = paid.write_stream().option("checkpointLocation", folder.path().join("checkpoint").to_string_lossy());

    // The batch is written and not committed, so it comes again.
    let mut batches = writer.clone().trigger(Trigger::AvailableNow).batches().await.unwrap();
    batches.next().await.unwrap().unwrap().write_to("paid", &[]).await.unwrap();
    drop(batches);

    let query = writer.to_table("paid").await.unwrap();
    session.sql("INSERT INTO orders VALUES (7)").await.unwrap();
    query.process_all_available().await.unwrap();
    query.stop().await;
    assert!(!query.is_active());
    assert_eq!(rows(session.table("paid").await.unwrap()).await, ["1", "2", "7"]);
}

/// docs/streaming.md shows this function.
async fn copy_paid_orders(session: &Session, checkpoint: &str) -> siltstone::Result<()> {
    let paid = session.read_stream().table("orders").await?.filter("amount > 0").await?;
    let writer = paid.write_stream().option("checkpointLocation", checkpoint).trigger(Trigger::AvailableNow);
    let mut batches = writer.batches().await?;
    while let Some(batch) = batches.next().await? {
        batch.write_to("paid", &[]).await?;
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn the_manuals_loop_copies_each_row_once() {
    let folder = tempfile::tempdir().unwrap();
    let session = Session::new(folder.path().join("warehouse").to_string_lossy()).unwrap();
    session.sql("CREATE TABLE orders AS SELECT id AS amount FROM range(3)").await.unwrap();
    let checkpoint = folder.path().join("checkpoint").to_string_lossy().into_owned();
    copy_paid_orders(&session, &checkpoint).await.unwrap();
    copy_paid_orders(&session, &checkpoint).await.unwrap();
    assert_eq!(rows(session.table("paid").await.unwrap()).await, ["1", "2"]);
}
