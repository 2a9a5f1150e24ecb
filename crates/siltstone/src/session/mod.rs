//! A session: the warehouse, the settings and the temporary views that statements run with.

mod machine_zone;
pub(crate) mod names;
mod plans;

use std::fmt;
use std::sync::{Arc, Mutex, Weak};

use arrow::array::{RecordBatch, RecordBatchReader};
use arrow::datatypes::SchemaRef;
use object_store::ObjectStore;
use siltstone_log::{Location, Logs, Stores};
use siltstone_rules::names::fold;
use siltstone_rules::options::ensure_no_near_miss;
use siltstone_rules::settings::{VARIABLE_SUBSTITUTION, WAREHOUSE};
use siltstone_rules::{Error, Result, Settings, Warnings};
use siltstone_spark::{Function, Registry};
use siltstone_sql::Parameters;

use crate::catalog::{Catalog, Warehouse};
use crate::cluster::Cluster;

use crate::format::{SessionFormat, TableFormat};
use crate::frame::{DataFrame, DataFrameReader};
use crate::input;
use crate::limits::Limits;
use crate::progress::{Progress, Watcher};
use crate::resolve::Provider;
use crate::statement::{MutableState, SessionCore, change_setting};

/// The entry to everything. Clones share their settings, views and caches.
#[derive(Clone)]
pub struct Session(pub(crate) Arc<SessionCore>);

/// Sets up a [`Session`].
#[derive(Default)]
#[must_use]
pub struct SessionBuilder {
    warehouse: Option<String>,
    conf: Vec<(String, String)>,
    storage_options: Vec<(String, String)>,
    stores: Vec<(String, Arc<dyn ObjectStore>)>,
    formats: Vec<Arc<dyn TableFormat>>,
    functions: Vec<Function>,
    warnings: Option<Warnings>,
    watcher: Option<Watcher>,
    cluster: Option<Arc<dyn Cluster>>,
    catalog: Option<Arc<dyn Catalog>>,
}

impl SessionBuilder {
    /// The folder or URL that holds the catalog and the managed tables. The default is `spark-warehouse`.
    pub fn warehouse(mut self, location: impl Into<String>) -> Self {
        self.warehouse = Some(location.into());
        self
    }

    /// A setting, by Spark's or Delta's name, or one of `siltstone.*`.
    pub fn conf(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.conf.push((key.into(), value.into()));
        self
    }

    /// An option of the S3, GCS or Azure client, such as `aws_region`.
    pub fn storage_option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.storage_options.push((key.into(), value.into()));
        self
    }

    /// Serves every location under `origin`, such as `memory://lake`, from this store.
    pub fn object_store(mut self, origin: impl Into<String>, store: Arc<dyn ObjectStore>) -> Self {
        self.stores.push((origin.into(), store));
        self
    }

    /// Adds a table format, which `format(..)` and `USING` then find by its name.
    pub fn format(mut self, format: Arc<dyn TableFormat>) -> Self {
        self.formats.push(format);
        self
    }

    /// Takes the names of tables from this catalog, and not from the warehouse's.
    pub fn catalog(mut self, catalog: Arc<dyn Catalog>) -> Self {
        self.catalog = Some(catalog);
        self
    }

    /// Adds a function of single rows, which this session's SQL can then call. A table's own expressions cannot.
    pub fn function(mut self, function: Function) -> Self {
        self.functions.push(function);
        self
    }

    /// Has a cluster's executors read and write the rows. This process still plans and commits.
    pub fn cluster(mut self, cluster: impl Cluster) -> Self {
        self.cluster = Some(Arc::new(cluster));
        self
    }

    /// Receives warnings, on any thread. Without a receiver they go to `tracing`.
    pub fn on_warning(mut self, receiver: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.warnings = Some(Warnings::new(receiver));
        self
    }

    /// Is told, on any thread, how far a statement's writing has come.
    pub fn on_progress(mut self, receiver: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.watcher = Some(Arc::new(receiver));
        self
    }

    /// Checks the settings. Nothing is read or created before the first statement needs it.
    pub fn build(self) -> Result<Session> {
        let warnings = self.warnings.unwrap_or_else(|| Warnings::new(|message| tracing::warn!("{message}")));
        let mut settings = Settings::default();
        self.conf.iter().try_for_each(|(key, value)| change_setting(&mut settings, key, value, &warnings))?;
        let settings = match machine_zone::machine_zone() {
            Err(_) if settings.given_time_zone().is_some() => settings,
            zone => settings.on_machine_in(zone?),
        };
        let stores = Stores::new(self.storage_options).with_settings(&settings);
        for key in stores.unknown_options() {
            ensure_no_near_miss(key, &DECIDING_STORAGE_OPTIONS)?;
            warnings.warn(format!("the unknown storage option {key} is ignored"));
        }
        self.stores.into_iter().for_each(|(origin, store)| stores.register(&origin, store));
        let warehouse = self.warehouse.as_deref().or(settings.get(WAREHOUSE.key)).unwrap_or("spark-warehouse");
        let catalog: Arc<dyn Catalog> = match self.catalog {
            Some(catalog) => catalog,
            None => Arc::new(Warehouse::new(stores.open_later(&Location::parse(warehouse)?)?)),
        };
        let mut functions = Registry::default();
        self.functions.into_iter().try_for_each(|function| functions.add(function))?;
        let added = |format: Arc<dyn TableFormat>, session: &Weak<SessionCore>| {
            (fold(format.name()), Provider::Added(Arc::new(SessionFormat { format, session: session.clone() })))
        };
        let state = MutableState {
            settings: Arc::new(settings),
            database: None,
            functions: Arc::new(functions),
            definitions: Arc::default(),
            views: Arc::default(),
            new_batch: None,
        };
        Ok(Session(Arc::new_cyclic(|session| SessionCore {
            logs: Logs::new(stores, warnings.clone()),
            catalog,
            connections: Arc::default(),
            providers: Arc::new(
                self.formats.into_iter().map(|format| added(format, session)).chain(Provider::built_in()).collect(),
            ),
            initial_settings: Arc::default(),
            only_plans: false,
            warnings,
            watcher: self.watcher,
            cluster: self.cluster,
            engines: Arc::default(),
            global_views: Arc::default(),
            state: Mutex::new(state),
        })))
    }
}

/// Without one of these the environment's would count, and a table's name would lead to another store or login.
const DECIDING_STORAGE_OPTIONS: [&str; 9] = [
    "aws_access_key_id",
    "aws_endpoint",
    "aws_endpoint_url",
    "aws_secret_access_key",
    "azure_storage_account_key",
    "azure_storage_account_name",
    "azure_storage_endpoint",
    "endpoint_url",
    "google_service_account",
];

impl Session {
    /// A session with default settings on this warehouse.
    pub fn new(warehouse: impl Into<String>) -> Result<Self> {
        Self::builder().warehouse(warehouse).build()
    }

    /// Starts setting up a session.
    pub fn builder() -> SessionBuilder {
        SessionBuilder::default()
    }

    /// Runs one statement. A command runs at once, and a query when its rows are asked for.
    pub async fn sql(&self, text: &str) -> Result<DataFrame> {
        self.sql_with(text, &Parameters::default()).await
    }

    /// Runs one statement, with values for its `:name` or `?` markers.
    pub async fn sql_with(&self, text: &str, parameters: &Parameters) -> Result<DataFrame> {
        self.run(self.parse(text, parameters)?).await
    }

    /// Spark puts a setting's value, or nothing, in the place of `${key}`, even inside a string. We would store the marker.
    fn ensure_no_variable(&self, text: &str) -> Result<()> {
        let is_variable = |name: &&str| !name.is_empty() && !name.contains(char::is_whitespace);
        let mut names = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let substitutes = || self.0.state().settings.is_on(&VARIABLE_SUBSTITUTION);
        match names.find(is_variable).filter(|_| substitutes()) {
            None => Ok(()),
            Some(name) => Err(Error::unsupported(format!("Siltstone does not substitute the variable ${{{name}}}"))
                .with_help(format!("bind the value as a parameter, or set {} to false", VARIABLE_SUBSTITUTION.key))),
        }
    }

    /// A table or a temporary view, by its name in SQL.
    pub async fn table(&self, name: &str) -> Result<DataFrame> {
        self.read().table(name).await
    }

    /// Reads tables and files.
    pub fn read(&self) -> DataFrameReader {
        DataFrameReader::new(self.clone())
    }

    /// Arrow data that is in memory. It is not copied.
    pub fn from_batches(&self, schema: SchemaRef, batches: Vec<RecordBatch>) -> Result<DataFrame> {
        Ok(DataFrame::new(self.clone(), input::from_batches(self.limits(), input::Canonical::new(&schema)?, batches)?))
    }

    /// A stream of Arrow data. It is read as it is needed; one too large to keep can be read only once.
    pub fn from_reader(&self, reader: Box<dyn RecordBatchReader + Send>) -> Result<DataFrame> {
        Ok(DataFrame::new(self.clone(), input::from_reader(self.limits(), reader)?))
    }

    /// The value of a setting: as set, or else its default.
    pub fn conf(&self, key: &str) -> Option<String> {
        self.0.conf(key)
    }

    /// Changes a setting for the statements that begin afterwards.
    pub fn set_conf(&self, key: &str, value: &str) -> Result<()> {
        self.0.set_conf(key, value)
    }

    /// Puts a setting back to its default.
    pub fn unset_conf(&self, key: &str) {
        self.0.unset_conf(key);
    }

    /// Aborts the uploads of work that failed or was dropped. Only for a process that is about to end.
    #[doc(hidden)]
    pub async fn abort_uploads(&self) {
        self.0.logs.stores().abort_uploads().await;
    }

    fn limits(&self) -> Limits {
        Limits::of(&self.0.state().settings)
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").finish_non_exhaustive()
    }
}
