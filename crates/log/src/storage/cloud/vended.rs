//! Short-lived keys that a catalog vends for one table. A client asks for them before each request, so they are renewed
//! in the middle of a write, and of a file.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use futures::future::BoxFuture;
use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use object_store::azure::AzureCredential;
use object_store::gcp::GcpCredential;
use siltstone_rules::{Class, Error, Result};

use super::config::INSTANCE_OPTION;
use super::renewal::{Failure, Lease, Login, Renewed};
use super::{Setup, StorageOptions};
use crate::storage::secrets::Secrets;
use crate::storage::{Location, unescape_path};

/// One cloud's keys.
#[derive(Clone)]
pub enum VendedKeys {
    Aws { key_id: String, secret: String, token: Option<String> },
    AzureSas(String),
    GoogleToken(String),
}

impl VendedKeys {
    fn values(&self) -> Vec<&String> {
        match self {
            Self::Aws { key_id, secret, token } => [key_id, secret].into_iter().chain(token).collect(),
            Self::AzureSas(token) | Self::GoogleToken(token) => vec![token],
        }
    }
}

/// Keys, and when they end.
pub struct VendedLease {
    pub keys: VendedKeys,
    /// Milliseconds since 1970.
    pub expires: Option<i64>,
    /// The folder that they open. They are then sent to no other bucket or account, whatever a log or a plan names.
    pub folder: Option<Location>,
}

impl VendedLease {
    /// `s3://` and `s3a://` name the same buckets.
    fn is_for_bucket(&self, origin: &str) -> bool {
        let bucket = |origin: &str| origin.split_once("://").map(|(_, name)| name.to_ascii_lowercase());
        self.folder.as_ref().is_none_or(|folder| bucket(folder.origin()) == bucket(origin))
    }
}

/// Where new keys come from.
#[async_trait]
pub trait Vendor: Send + Sync {
    async fn vend(&self) -> Result<VendedLease>;

    /// Text by which a cluster's executor can ask for the same keys. It travels in plans, and so holds no secret.
    #[doc(hidden)]
    fn ticket(&self) -> Option<String> {
        None
    }
}

/// Clones are the same login, and share their keys and their clients.
#[derive(Clone)]
pub struct VendedLogin(Arc<Renewed<Vending>>);

impl VendedLogin {
    /// Asks for the first keys at once, so that a refusal is the vendor's own error.
    pub async fn start(vendor: Box<dyn Vendor>) -> Result<Self> {
        let first = Mutex::new(Some(vendor.vend().await?));
        Ok(Self(Arc::new(Renewed::new(Vending { vendor, first }))))
    }

    /// Asks for no keys before the first request to a bucket.
    pub fn on_demand(vendor: Box<dyn Vendor>) -> Self {
        Self(Arc::new(Renewed::new(Vending { vendor, first: Mutex::default() })))
    }
}

impl PartialEq for VendedLogin {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for VendedLogin {}

impl Hash for VendedLogin {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

struct Vending {
    vendor: Box<dyn Vendor>,
    first: Mutex<Option<VendedLease>>,
}

impl Login for Vending {
    type Credential = VendedLease;

    fn name(&self) -> String {
        "the login that the catalog vends".to_owned()
    }

    fn help(&self) -> &'static str {
        "check the catalog, and your privileges on the table"
    }

    fn fetch(&self) -> BoxFuture<'_, Result<Lease<VendedLease>, Failure>> {
        let first = self.first.lock().unwrap_or_else(PoisonError::into_inner).take();
        Box::pin(async move {
            let lease = match first {
                Some(lease) if lease.expires.is_none_or(|end| crate::now_millis() < end) => lease,
                _ => self
                    .vendor
                    .vend()
                    .await
                    .map_err(|error| Failure::Explained(error.context("no keys for a table's files")))?,
            };
            // The clients panic on a value that fits no header.
            if !lease.keys.values().iter().all(|value| value.bytes().all(|byte| byte.is_ascii_graphic())) {
                return Err(Failure::from("a key has a character that no request can carry"));
            }
            let time = |millis: i64| SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(millis.unsigned_abs()));
            Ok(Lease { ends: lease.expires.and_then(time), credential: lease })
        })
    }
}

impl StorageOptions {
    pub fn renews_itself(&self) -> bool {
        self.renewing.is_some()
    }

    pub fn vended_ticket(&self) -> Option<String> {
        self.renewing.as_ref()?.0.login.vendor.ticket()
    }

    pub fn with_vended(&self, login: VendedLogin) -> Self {
        // The option only keeps the lack of other keys from being refused. No client gets as far as the instance.
        Self { renewing: Some(login), ..self.with_credentials([(INSTANCE_OPTION.to_owned(), "true".to_owned())]) }
    }
}

impl Setup<'_> {
    /// What gives a client its keys, if a catalog vends them.
    pub(super) fn vended_keys<C: FromKeys>(&self) -> Option<Arc<dyn CredentialProvider<Credential = C>>> {
        let (login, origin) = (self.vended?.clone(), self.origin.to_owned());
        Some(Arc::new(Provider::<C> { login, origin, secrets: self.secrets.clone(), credential: PhantomData }))
    }
}

/// The credential of one cloud's client.
pub(super) trait FromKeys: Sized + Send + Sync + 'static {
    fn from_keys(keys: VendedKeys) -> Option<Self>;
}

impl FromKeys for AwsCredential {
    fn from_keys(keys: VendedKeys) -> Option<Self> {
        let VendedKeys::Aws { key_id, secret, token } = keys else { return None };
        Some(Self { key_id, secret_key: secret, token })
    }
}

impl FromKeys for AzureCredential {
    fn from_keys(keys: VendedKeys) -> Option<Self> {
        let VendedKeys::AzureSas(query) = keys else { return None };
        let pairs = query.trim_start_matches('?').split('&').filter_map(|pair| pair.split_once('='));
        Some(Self::SASToken(pairs.map(|(key, value)| (unescape_path(key), unescape_path(value))).collect()))
    }
}

impl FromKeys for GcpCredential {
    fn from_keys(keys: VendedKeys) -> Option<Self> {
        let VendedKeys::GoogleToken(bearer) = keys else { return None };
        Some(Self { bearer })
    }
}

struct Provider<C> {
    login: VendedLogin,
    origin: String,
    secrets: Secrets,
    credential: PhantomData<C>,
}

impl<C> fmt::Debug for Provider<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("vended keys")
    }
}

#[async_trait]
impl<C: FromKeys> CredentialProvider for Provider<C> {
    type Credential = C;

    async fn get_credential(&self) -> object_store::Result<Arc<C>> {
        let lease = self.login.0.get_credential().await?;
        lease.keys.values().into_iter().for_each(|secret| self.secrets.add(secret));
        C::from_keys(lease.keys.clone()).filter(|_| lease.is_for_bucket(&self.origin)).map(Arc::new).ok_or_else(|| {
            let message = format!("the keys that the catalog vends for the table are not for {}", self.origin);
            let error = Error::new(Class::SILTSTONE_NO_CREDENTIALS, message)
                .with_help("keep all files of a table in its own folder, as CREATE TABLE AS SELECT does");
            object_store::Error::Generic { store: "login", source: Box::new(error) }
        })
    }
}
