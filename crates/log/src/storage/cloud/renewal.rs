//! Keeps a temporary credential, and fetches the next one before it ends.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;
use object_store::CredentialProvider;
use siltstone_rules::{Class, Error};
use tokio::sync::Mutex;

/// A credential is renewed this long before its end, or in the middle of a shorter life.
const MARGIN: Duration = Duration::from_secs(5 * 60);
/// After a failed renewal, while the old credential still holds.
const PAUSE: Duration = Duration::from_secs(10);
/// A login's own program may wait for a person.
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Lease<T> {
    pub credential: T,
    pub ends: Option<SystemTime>,
}

/// Why a login gave no credential.
pub(super) enum Failure {
    Cause(String),
    /// An error that names its source and the next step itself.
    Explained(Error),
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self::Cause(cause)
    }
}

impl From<&str> for Failure {
    fn from(cause: &str) -> Self {
        Self::Cause(cause.to_owned())
    }
}

/// Where credentials come from.
pub(super) trait Login: Send + Sync + 'static {
    type Credential: Send + Sync + 'static;

    /// Such as "the AWS profile work".
    fn name(&self) -> String;

    /// What to do when it fails.
    fn help(&self) -> &'static str;

    fn fetch(&self) -> BoxFuture<'_, Result<Lease<Self::Credential>, Failure>>;
}

/// The wall clock counts, because a laptop's other clock stops while it sleeps.
struct Held<T> {
    credential: Arc<T>,
    ends: Option<SystemTime>,
    due: Option<SystemTime>,
}

pub(super) struct Renewed<L: Login> {
    pub login: L,
    held: Mutex<Option<Held<L::Credential>>>,
}

impl<L: Login> Renewed<L> {
    pub fn new(login: L) -> Self {
        Self { login, held: Mutex::new(None) }
    }
}

impl<L: Login> fmt::Debug for Renewed<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.login.name())
    }
}

fn renewal_time(now: SystemTime, ends: SystemTime) -> SystemTime {
    let life = ends.duration_since(now).unwrap_or_default();
    now + (life - MARGIN.min(life / 2))
}

#[async_trait::async_trait]
impl<L: Login> CredentialProvider for Renewed<L> {
    type Credential = L::Credential;

    async fn get_credential(&self) -> object_store::Result<Arc<L::Credential>> {
        let mut held = self.held.lock().await;
        if let Some(fresh) = held.as_ref().filter(|held| held.due.is_none_or(|due| SystemTime::now() < due)) {
            return Ok(fresh.credential.clone());
        }
        let fetched = tokio::time::timeout(PATIENCE, self.login.fetch()).await;
        let now = SystemTime::now();
        let failure = match fetched.unwrap_or_else(|_| Err("there was no answer".into())) {
            Ok(Lease { credential, ends }) => {
                let (credential, due) = (Arc::new(credential), ends.map(|ends| renewal_time(now, ends)));
                *held = Some(Held { credential: credential.clone(), ends, due });
                return Ok(credential);
            }
            Err(failure) => failure,
        };
        if let Some(old) = held.as_mut().filter(|held| held.ends.is_some_and(|ends| now < ends)) {
            old.due = old.ends.map(|ends| ends.min(now + PAUSE));
            return Ok(old.credential.clone());
        }
        let error = match failure {
            Failure::Explained(error) => error,
            Failure::Cause(cause) => {
                Error::new(Class::SILTSTONE_NO_CREDENTIALS, format!("{} failed: {cause}", self.login.name()))
                    .with_help(self.login.help())
            }
        };
        Err(object_store::Error::Generic { store: "login", source: Box::new(error) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_renewed_before_its_end() {
        let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        assert_eq!(renewal_time(at(100), at(3700)), at(3400));
        assert_eq!(renewal_time(at(100), at(160)), at(130));
        assert_eq!(renewal_time(at(100), at(90)), at(100));
    }
}
