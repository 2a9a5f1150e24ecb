//! The bearer token of each request: a fixed one, or one that OAuth gives and that is renewed before it ends.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use siltstone_rules::{Class, Error, Result};

use super::server::{Fault, Server};
use super::settings::{Login, is_sendable};
use crate::tasks::locked;

const USUAL_LIFETIME_SECONDS: u64 = 3600;
/// The token in use, and the one that a request in flight may still have.
const TOKENS_HIDDEN: usize = 2;

pub(super) struct Tokens {
    /// With when it was given, and for how long it is used.
    granted: tokio::sync::Mutex<Option<(String, Instant, Duration)>>,
    fixed_secret: Option<String>,
    recent: Mutex<Vec<String>>,
}

impl Tokens {
    pub fn new(login: &Login) -> Self {
        let fixed_secret = match login {
            Login::Anonymous => None,
            Login::Token(secret) | Login::Client { secret, .. } => Some(secret.clone()),
        };
        Self { granted: Default::default(), fixed_secret, recent: Mutex::default() }
    }

    /// Forgets a token that the server has turned down. `true` if another can be had.
    pub async fn discard(&self, refused: Option<String>) -> bool {
        let mut granted = self.granted.lock().await;
        granted.take_if(|(token, ..)| Some(&*token) == refused.as_ref());
        refused.is_some() && refused != self.fixed_secret
    }

    pub fn hide(&self, text: &str) -> String {
        let recent = locked(&self.recent);
        recent.iter().chain(&self.fixed_secret).fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}

impl Server {
    pub async fn token(&self) -> Result<Option<String>, Fault> {
        let (uri, id, secret, scope) = match &self.settings.login {
            Login::Anonymous => return Ok(None),
            Login::Token(token) => return Ok(Some(token.clone())),
            Login::Client { uri, id, secret, scope } => (uri, id, secret, scope),
        };
        let mut granted = self.tokens.granted.lock().await;
        if let Some((token, ..)) = granted.as_ref().filter(|(_, since, lasts)| since.elapsed() < *lasts) {
            return Ok(Some(token.clone()));
        }
        let (asked, form) = (Instant::now(), [("grant_type", "client_credentials"), ("scope", scope.as_str())]);
        let request = self.client().map_err(Fault::Final)?.post(uri.clone()).basic_auth(id, Some(secret)).form(&form);
        let reply = match self.exchange(request).await {
            Ok(reply) if reply.is_busy() => {
                return Err(Fault::Unsent(self.refusal(&reply).context(format!("logging in at {uri}"))));
            }
            Ok(reply) => reply,
            // Whatever became of this request, the catalog has been sent nothing.
            Err(Fault::Unsent(error) | Fault::Unknown(error) | Fault::Final(error)) => {
                return Err(Fault::Unsent(error.context(format!("logging in at {uri}"))));
            }
        };
        let Some(token) = reply.body["access_token"].as_str().filter(|token| reply.is_success() && is_sendable(token))
        else {
            let message = format!("no token for the catalog {}: {uri} {}", self.catalog(), self.quote(&reply));
            let refusal = Error::new(Class::SILTSTONE_CATALOG_ACCESS_DENIED, message);
            return Err(Fault::Final(refusal.with_help("check the catalog's auth.oauth.clientId and clientSecret")));
        };
        let lifetime = Duration::from_secs(reply.body["expires_in"].as_u64().unwrap_or(USUAL_LIFETIME_SECONDS));
        *granted = Some((token.to_owned(), asked, lifetime / 10 * 9));
        let mut recent = locked(&self.tokens.recent);
        recent.insert(0, token.to_owned());
        recent.truncate(TOKENS_HIDDEN);
        Ok(Some(token.to_owned()))
    }
}
