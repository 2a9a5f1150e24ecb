//! A seeded simulation: statements run on a store that fails, and what they report must be what happened.

use std::fmt;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::BoxStream;
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore, PutMode,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use siltstone::{ErrorKind, Session};

use crate::rows;

#[derive(Debug)]
struct Weather {
    random: StdRng,
    /// How many of the next requests fail.
    outage: u32,
    /// Whether a commit's answer was lost, and no read of that commit has been answered since.
    in_doubt: Option<Path>,
}

#[derive(Debug)]
struct Faulty {
    store: Arc<InMemory>,
    weather: Mutex<Weather>,
}

fn time_out() -> Error {
    Error::Generic { store: "faulty", source: Box::new(std::io::Error::from(std::io::ErrorKind::TimedOut)) }
}

impl Faulty {
    fn request(&self) -> Result<()> {
        let mut weather = self.weather.lock().unwrap();
        let fails = weather.outage > 0 || weather.random.random_bool(0.02);
        weather.outage = weather.outage.saturating_sub(1);
        if fails { Err(time_out()) } else { Ok(()) }
    }
}

impl fmt::Display for Faulty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a faulty store")
    }
}

#[async_trait]
impl ObjectStore for Faulty {
    async fn put_opts(&self, path: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        let is_commit = options.mode == PutMode::Create && path.extension() == Some("json");
        let (fault, is_long) = {
            let random = &mut self.weather.lock().unwrap().random;
            (random.random_range(0..if is_commit { 8 } else { 60 }), random.random_bool(0.25))
        };
        let answer = match (self.request(), fault) {
            (Err(_), _) | (_, 0) => Err(time_out()),
            (_, 1) => self.store.put_opts(path, payload, options).await.and(Err(time_out())),
            // The client's own retry meets the file of its first attempt.
            (_, 2) => {
                self.store.put_opts(path, payload.clone(), options.clone()).await?;
                return self.store.put_opts(path, payload, options).await;
            }
            _ => return self.store.put_opts(path, payload, options).await,
        };
        let mut weather = self.weather.lock().unwrap();
        if is_commit {
            weather.in_doubt = Some(path.clone());
            weather.outage = weather.outage.max(if is_long { 1000 } else { 0 });
        }
        answer
    }

    async fn put_multipart_opts(&self, path: &Path, options: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        self.request()?;
        self.store.put_multipart_opts(path, options).await
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        self.request()?;
        let found = self.store.get_opts(path, options).await?;
        self.weather.lock().unwrap().in_doubt.take_if(|commit| commit == path);
        Ok(found)
    }

    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        self.store.delete_stream(paths)
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        futures::stream::iter(self.request().err().map(Err)).chain(self.store.list(prefix)).boxed()
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.request()?;
        self.store.list_with_delimiter(prefix).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.request()?;
        self.store.copy_opts(from, to, options).await
    }
}

const TABLE: &str = "delta.`memory://lake/t`";

fn session(store: Arc<dyn ObjectStore>) -> Session {
    Session::builder().object_store("memory://lake", store).build().unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_reported_is_what_happened() {
    write_through_faults(0..3).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "long"]
async fn the_same_with_more_seeds() {
    write_through_faults(3..12).await;
}

async fn write_through_faults(seeds: std::ops::Range<u64>) {
    let [mut successes, mut failures, mut unknowns] = [0; 3];
    for seed in seeds {
        let store = Arc::new(InMemory::new());
        let weather = Mutex::new(Weather { random: StdRng::seed_from_u64(seed), outage: 0, in_doubt: None });
        let faulty = Arc::new(Faulty { store: store.clone(), weather });
        let properties = format!("'delta.checkpointInterval' = 3, 'delta.enableDeletionVectors' = {}", seed % 2 == 0);
        session(store.clone())
            .sql(&format!("CREATE TABLE {TABLE} (id INT) TBLPROPERTIES ({properties})"))
            .await
            .unwrap();
        let (writer, mut before) = (session(faulty.clone()), Vec::<String>::new());
        for step in 10..35 {
            let mut after = before.clone();
            let statement = match after.len() > 2 && step % 3 == 0 {
                true => format!("DELETE FROM {TABLE} WHERE id = {}", after.remove(0)),
                false => {
                    after.extend([format!("{step}0"), format!("{step}1")]);
                    format!("INSERT INTO {TABLE} VALUES ({step}0), ({step}1)")
                }
            };
            let reported = writer.sql(&statement).await.map(drop).map_err(|error| error.kind());
            let found = rows(session(store.clone()).table(TABLE).await.unwrap()).await;
            let mut weather = faulty.weather.lock().unwrap();
            let (count, is_true) = match reported {
                Ok(()) => (&mut successes, found == after),
                Err(ErrorKind::OutcomeUnknown) => {
                    (&mut unknowns, weather.in_doubt.is_some() && (found == after || found == before))
                }
                Err(_) => (&mut failures, found == before),
            };
            assert!(is_true, "seed {seed}: {statement} reported {reported:?}, and the table has {found:?}");
            *count += 1;
            (before, weather.outage, weather.in_doubt) = (found, 0, None);
        }
    }
    assert!(successes > 0 && failures > 0 && unknowns > 0, "{successes}, {failures} and {unknowns}");
}
