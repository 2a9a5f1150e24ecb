//! A table's folder on the local disk or in a bucket, behind one interface.

mod anchor;
mod claim;
mod cloud;
mod connection;
mod diagnosis;
mod file;
mod guarded;
mod local;
mod location;
mod lock;
mod odd_keys;
mod secrets;
mod upload;
mod writer;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use siltstone_rules::{Class, Error, Result, Settings, settings};

pub use anchor::Anchor;
pub use claim::Claim;
pub(crate) use claim::Unsynced;
pub use cloud::{VendedKeys, VendedLease, VendedLogin, Vendor};
use connection::Connection;
pub use file::{FileInfo, FileRef, is_access_denied};
use guarded::Guarded;
pub use local::{delete as delete_local, describe as describe_local, if_found, sync as sync_local};
pub use location::{Location, escape_path, unescape_path};
pub use lock::Lock;
use secrets::Secrets;
pub use writer::{FileWriter, WrittenFile};

/// Small requests that may be in flight together.
pub const REQUESTS_AT_ONCE: usize = 16;

/// Whether a local write waits for the disk. A bucket is durable either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    Synced,
    Buffered,
}

impl Durability {
    pub fn of(settings: &Settings) -> Self {
        if settings.is_on(&settings::FSYNC) { Self::Synced } else { Self::Buffered }
    }
}

/// A bucket, and the options that a client of it was made with.
type ClientKey = (String, Arc<cloud::StorageOptions>);

/// Storage options, and a session's clients: one for each bucket and login. Clones share the clients.
#[derive(Clone, Default)]
pub struct Stores {
    options: Arc<cloud::StorageOptions>,
    /// By origin. They need no login.
    registered: Arc<Mutex<HashMap<String, Arc<dyn ObjectStore>>>>,
    clients: Arc<Mutex<HashMap<ClientKey, Arc<dyn ObjectStore>>>>,
    /// The buckets that were seen to honour put-if-absent.
    trusted: Arc<Mutex<HashSet<ClientKey>>>,
    uploads: upload::OpenUploads,
}

impl Stores {
    pub fn new(storage_options: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { options: Arc::new(cloud::StorageOptions::new(storage_options)), ..Self::default() }
    }

    /// The same stores under another login, such as a catalog gives for one table. The credentials are storage options.
    #[must_use]
    pub fn with_credentials(&self, credentials: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { options: Arc::new(self.options.with_credentials(credentials)), ..self.clone() }
    }

    /// The same stores under a login that a catalog vends, and that renews itself.
    #[must_use]
    pub fn with_vended(&self, login: VendedLogin) -> Self {
        Self { options: Arc::new(self.options.with_vended(login)), ..self.clone() }
    }

    /// Such keys open only one table's folder.
    pub fn has_vended_keys(&self) -> bool {
        self.options.renews_itself()
    }

    /// What another process needs to ask for the same vended keys. It is no secret.
    pub fn vended_ticket(&self) -> Option<String> {
        self.options.vended_ticket()
    }

    /// How the store is told to encrypt the files that are written there, if at all. It is no secret.
    pub fn encryption(&self, folder: &Location) -> Result<Option<String>> {
        self.options.encryption(folder.origin())
    }

    /// The same stores under the Hadoop settings among these, such as `spark.hadoop.fs.s3a.endpoint`.
    #[must_use]
    pub fn with_settings(&self, settings: &Settings) -> Self {
        Self { options: Arc::new(self.options.with_hadoop(settings::StoreSettings::of(settings))), ..self.clone() }
    }

    /// Whether the two reach every bucket in the same way.
    pub fn has_options_of(&self, other: &Self) -> bool {
        self.options == other.options
    }

    fn client_key(&self, location: &Location) -> ClientKey {
        let options = if location.local_path().is_some() { Arc::default() } else { self.options.clone() };
        (location.origin().to_owned(), options)
    }

    /// The storage options that no store understands, for a warning.
    pub fn unknown_options(&self) -> impl Iterator<Item = &str> {
        self.options.unknown_keys()
    }

    /// Serves every location under `origin`, such as `memory://lake`, from this store.
    pub fn register(&self, origin: &str, store: Arc<dyn ObjectStore>) {
        self.registered.lock().unwrap_or_else(PoisonError::into_inner).insert(origin.to_owned(), store);
    }

    /// Aborts the uploads that have not ended, as a process must before it exits.
    pub async fn abort_uploads(&self) {
        for file in self.uploads.files() {
            self.uploads.abort(&file).await;
        }
    }

    /// The folder at `location`, which need not exist. No request is made.
    pub fn open(&self, location: &Location) -> Result<Storage> {
        Ok(Storage { folder: self.file(location.clone())?, stores: self.clone() })
    }

    /// Like `open`, but a login that is missing or wrong fails only the first request: a job may yet give one.
    pub fn open_later(&self, location: &Location) -> Result<Storage> {
        let folder = self.file_by(location.clone(), |_| cloud::Cloud::named_by(location.origin()).map(drop))?;
        Ok(Storage { folder, stores: self.clone() })
    }

    /// The file at `location`, which need not exist. No request is made.
    pub fn file(&self, location: Location) -> Result<FileRef> {
        self.file_by(location, |connection| connection.client().map(drop))
    }

    fn file_by(&self, location: Location, check: impl Fn(&Connection) -> Result<()>) -> Result<FileRef> {
        let registered = self.registered.lock().unwrap_or_else(PoisonError::into_inner).get(location.origin()).cloned();
        let (mut clients, key) =
            (self.clients.lock().unwrap_or_else(PoisonError::into_inner), self.client_key(&location));
        if let Some(store) = registered.or_else(|| clients.get(&key).cloned()) {
            return Ok(FileRef { store, location });
        }
        let store: Arc<dyn ObjectStore> = match location.local_path() {
            Some(_) => Arc::new(LocalFileSystem::new()),
            None => {
                let secrets = Secrets::default();
                let inner = Connection::new(self.options.clone(), location.origin(), secrets.clone());
                check(&inner)?;
                Arc::new(Guarded { inner, secrets })
            }
        };
        clients.insert(key, store.clone());
        Ok(FileRef { store, location })
    }
}

impl fmt::Debug for Stores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Stores")
    }
}

/// A folder. The paths that its methods take are relative to it and not escaped, unless they say otherwise.
#[derive(Debug, Clone)]
pub struct Storage {
    folder: FileRef,
    stores: Stores,
}

impl Storage {
    pub fn location(&self) -> &Location {
        &self.folder.location
    }

    /// The folder itself, for work on the local disk.
    pub fn as_file(&self) -> &FileRef {
        &self.folder
    }

    pub fn store(&self) -> &Arc<dyn ObjectStore> {
        &self.folder.store
    }

    /// The folder's path inside `store`.
    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn stores(&self) -> &Stores {
        &self.stores
    }

    pub fn file(&self, path: &str) -> Result<FileRef> {
        Ok(FileRef { store: self.store().clone(), location: self.location().join(path)? })
    }

    pub fn folder(&self, path: &str) -> Result<Self> {
        Ok(Self { folder: self.file(path)?, stores: self.stores.clone() })
    }

    /// Where a path from the log points. It is escaped, and may be absolute.
    pub fn locate(&self, uri: &str) -> Result<Location> {
        if location::split_scheme(uri).is_some() {
            Location::from_uri(uri)
        } else if uri.starts_with('/') {
            Location::from_uri(&format!("{}{uri}", self.location().origin()))
        } else {
            self.location().join(&unescape_path(uri))
        }
    }

    /// The file that a path from the log names. It may lie in another bucket.
    pub fn resolve(&self, uri: &str) -> Result<FileRef> {
        self.stores.file(self.locate(uri)?)
    }

    /// A path from this table's log, in the form that another table's log can hold.
    pub fn absolute_uri(&self, uri: &str) -> Result<String> {
        Ok(self.locate(uri)?.url())
    }

    /// A writer that takes turns through DynamoDB would overwrite a commit that did not.
    pub(crate) fn ensure_no_dynamo_lock(&self, settings: &Settings) -> Result<()> {
        let is_s3 = matches!(cloud::Cloud::of(self.location().origin()), Some(cloud::Cloud::Amazon));
        let Some(key) = is_s3.then(|| self.stores.options.dynamo_lock(settings)).flatten() else { return Ok(()) };
        let message =
            format!("{key} says that the writers of {} lock it in DynamoDB, which Siltstone does not", self.location());
        Err(Error::new(Class::SILTSTONE_DYNAMODB_LOCK, message)
            .with_help("write with one of those writers; or move them all to conditional writes, and leave it out"))
    }

    /// Starts a new file. Nothing is made before the first write, and a local folder must be there by then.
    pub fn create(&self, path: &str) -> Result<FileWriter> {
        Ok(FileWriter::new(self, self.file(path)?))
    }

    /// Every file below the folder, by path, except in the folders for whose path `skip` is true.
    pub async fn list_files(&self, skip: impl Fn(&str) -> bool + Send + Sync + 'static) -> Result<Vec<FileInfo>> {
        let mut files = if self.folder.is_local() {
            self.folder.on_disk("list", move |root| local::walk(root, &skip)).await?
        } else {
            let mut files = self.collect(self.store().list(Some(self.root()))).await?;
            files.retain(|file| !file.path.match_indices('/').any(|(end, _)| skip(&file.path[..end])));
            files
        };
        files.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(files)
    }

    /// The files directly in the folder whose names sort after `after`, by name.
    pub async fn list_after(&self, after: &str) -> Result<Vec<FileInfo>> {
        let mut files = if self.folder.is_local() {
            let after = after.to_owned();
            self.folder.on_disk("list", move |folder| local::list_after(folder, &after)).await?
        } else {
            let (store, root) = (self.store(), Some(self.root()));
            let listing = if after.is_empty() {
                store.list(root)
            } else {
                store.list_with_offset(root, self.file(after)?.path())
            };
            self.collect(listing).await?
        };
        // Some stores ignore the offset.
        files.retain(|file| !file.path.contains('/') && *file.path > *after);
        files.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(files)
    }

    /// The files directly in the folder. Unlike `list_after`, it costs no more where the folders below hold many.
    pub async fn list_here(&self) -> Result<Vec<FileInfo>> {
        if self.folder.is_local() {
            return self.list_after("").await;
        }
        let listing = self.store().list_with_delimiter(Some(self.root())).await;
        let files = listing.map_err(|error| self.folder.failed("list", &error))?.objects;
        self.collect(stream::iter(files).map(Ok).boxed()).await
    }

    /// The names of the folders directly in this one, sorted.
    pub async fn list_folders(&self) -> Result<Vec<String>> {
        let mut names = if self.folder.is_local() {
            self.folder.on_disk("list", local::list_folders).await?
        } else {
            let listing = self.store().list_with_delimiter(Some(self.root())).await;
            let folders = listing.map_err(|error| self.folder.failed("list", &error))?.common_prefixes;
            folders.iter().filter_map(Path::filename).map(str::to_owned).collect()
        };
        names.sort();
        Ok(names)
    }

    async fn collect(
        &self,
        listing: stream::BoxStream<'static, object_store::Result<object_store::ObjectMeta>>,
    ) -> Result<Vec<FileInfo>> {
        let all: Vec<_> = listing.try_collect().await.map_err(|error| self.folder.failed("list", &error))?;
        let prefix = if self.root().is_root() { String::new() } else { format!("{}/", self.root()) };
        let describe =
            |meta: &object_store::ObjectMeta| Some(FileInfo::new(meta.location.as_ref().strip_prefix(&prefix)?, meta));
        Ok(all.iter().filter_map(describe).collect())
    }

    /// Deletes files in the order given, and the local folders below this one that they leave empty.
    /// A file that is already gone is no error.
    pub async fn delete(&self, paths: &[String]) -> Result<()> {
        let files: Vec<Location> = paths.iter().map(|path| self.location().join(path)).collect::<Result<_>>()?;
        if self.folder.is_local() {
            let delete_all = move |root: &std::path::Path| {
                files.iter().filter_map(Location::local_path).try_for_each(|path| local::delete(root, &path))
            };
            return self.folder.on_disk("delete files in", delete_all).await;
        }
        for file in &files {
            self.stores.uploads.abort(file).await;
        }
        let paths = stream::iter(files).map(|file| Ok(file.path().clone())).boxed();
        let mut results = self.store().delete_stream(paths);
        while let Some(result) = results.next().await {
            match result {
                Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => return Err(self.folder.failed("delete files in", &error)),
            }
        }
        Ok(())
    }

    /// Waits until the disk holds these local files, and the folders that lead to them from this one.
    pub async fn sync(&self, files: Vec<Location>) -> Result<()> {
        let mut folders = BTreeSet::new();
        let files: Vec<_> = files.into_iter().filter(|file| file.relative_to(self.location()).is_some()).collect();
        for file in &files {
            let above = std::iter::successors(file.parent(), Location::parent);
            let inside = |folder: &Location| folder == self.location() || folder.relative_to(self.location()).is_some();
            folders.extend(above.take_while(inside).filter_map(|folder| folder.local_path()));
        }
        let sync = |path: std::path::PathBuf| self.folder.on_disk("sync", move |_| local::sync(&path));
        let syncs: Vec<_> = files.iter().filter_map(Location::local_path).chain(folders).map(sync).collect();
        stream::iter(syncs).buffer_unordered(REQUESTS_AT_ONCE).try_collect().await
    }
}

/// The error among the causes which says that no request could be made, for want of a usable login.
fn login_failure<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a Error> {
    let ours = std::iter::successors(Some(error), |&error| error.source()).find_map(|e| e.downcast_ref::<Error>());
    let classes = [
        Class::SILTSTONE_NO_CREDENTIALS,
        Class::SILTSTONE_STORAGE_OPTIONS,
        Class::SILTSTONE_UNSUPPORTED,
        Class::SILTSTONE_CATALOG_ACCESS_DENIED,
        Class::SILTSTONE_CATALOG_REFUSED,
        Class::SILTSTONE_CATALOG_UNAVAILABLE,
    ];
    ours.filter(|ours| classes.contains(&ours.condition()))
}

fn storage_failed(message: String) -> Error {
    Error::new(Class::SILTSTONE_STORAGE_FAILED, message)
}
