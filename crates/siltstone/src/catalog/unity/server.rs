//! Requests to a Unity Catalog server: which may be sent again, and what a failure tells the user.

use std::error::Error as StdError;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, Method, RequestBuilder, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use siltstone_rules::settings::{CATALOG_PREFIX, CATALOG_TIMEOUT};
use siltstone_rules::{Class, Error, Result};

use super::login::Tokens;
use super::settings::{API, ServerSettings};
use crate::tasks::locked;

const TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_QUOTE: usize = 500;
const TOO_MANY_REQUESTS: u16 = 429;

pub(super) struct Server {
    pub settings: ServerSettings,
    pub tokens: Tokens,
    /// With the process that made it.
    client: Mutex<Option<(u32, Client)>>,
}

/// The server has done all that it will do for the request. A refusal is no proof that this was nothing: a gateway may
/// have sent the request twice, or have put its own answer in the place of the server's.
pub(super) struct Reply {
    pub status: u16,
    /// How long it asks to wait before the next try.
    pub wait: Duration,
    /// Null if it is no JSON.
    pub body: Value,
}

/// Why a request has no such answer.
pub(super) enum Fault {
    /// It was not sent, but may be later.
    Unsent(Error),
    /// The server may have acted on it, or may yet.
    Unknown(Error),
    /// It was not sent, and cannot be.
    Final(Error),
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_busy(&self) -> bool {
        self.status == TOO_MANY_REQUESTS
    }

    /// The server's two APIs each have their own form of an error.
    pub fn says_name_is_taken(&self) -> bool {
        self.status == 409 || self.body["error_code"].as_str().is_some_and(|code| code.ends_with("ALREADY_EXISTS"))
    }
}

/// The tries of one request.
pub(super) struct Tries {
    count: u32,
    start: Instant,
    timeout: Duration,
}

impl Tries {
    /// Pauses for at least `wait`. `false`, at once, if no try or no time is left.
    pub async fn pause(&mut self, wait: Duration) -> bool {
        let pause = wait.max(FIRST_PAUSE * 2_u32.pow(self.count));
        self.count += 1;
        let goes_on = self.count < TRIES && self.start.elapsed().saturating_add(pause) <= self.timeout;
        if goes_on {
            tokio::time::sleep(pause).await;
        }
        goes_on
    }
}

/// When a request that has reached the server may be sent again.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Repeat {
    Always,
    IfBusy,
    Never,
}

impl Server {
    pub fn new(settings: ServerSettings) -> Self {
        Self { tokens: Tokens::new(&settings.login), settings, client: Mutex::default() }
    }

    pub fn catalog(&self) -> &str {
        &self.settings.catalog
    }

    /// Each part is escaped.
    pub fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        let mut url = self.settings.uri.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(API).extend(path);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    /// A forked process cannot use its parent's connections, and must not close them.
    pub fn client(&self) -> Result<Client> {
        let (mut held, process) = (locked(&self.client), std::process::id());
        if let Some((_, client)) = held.as_ref().filter(|(maker, _)| *maker == process) {
            return Ok(client.clone());
        }
        let client = Client::builder()
            .user_agent(concat!("Siltstone/", env!("CARGO_PKG_VERSION")))
            .timeout(self.settings.timeout)
            .connect_timeout(self.settings.timeout / 2)
            // A redirect could lead the token to another server.
            .redirect(reqwest::redirect::Policy::none())
            .tls_built_in_root_certs(self.settings.needs_tls())
            .build()
            .map_err(|error| self.unavailable(&format!("cannot be reached: {}", root_cause(&error))))?;
        std::mem::forget(held.replace((process, client.clone())));
        Ok(client)
    }

    /// One try, and a second with a new token if the server no longer takes one that OAuth gave.
    pub async fn send(&self, method: &Method, url: &Url, body: Option<&Value>) -> Result<Reply, Fault> {
        let mut may_renew = true;
        loop {
            let mut request = self.client().map_err(Fault::Final)?.request(method.clone(), url.clone());
            let token = self.token().await?;
            if let Some(token) = &token {
                request = request.bearer_auth(token);
            }
            if let Some(body) = body {
                request = request.header(CONTENT_TYPE, "application/json").body(body.to_string());
            }
            let reply = self.exchange(request).await?;
            if !(reply.status == 401 && std::mem::take(&mut may_renew) && self.tokens.discard(token).await) {
                return Ok(reply);
            }
        }
    }

    pub async fn exchange(&self, request: RequestBuilder) -> Result<Reply, Fault> {
        let response = request.send().await.map_err(|error| self.fault_of(&error))?;
        let status = response.status().as_u16();
        let wait = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.trim().parse::<u64>().ok());
        let text = response.bytes().await.map_err(|error| self.fault_of(&error))?;
        let wait = Duration::from_secs(wait.unwrap_or_default());
        let reply = Reply { status, wait, body: serde_json::from_slice(&text).unwrap_or_default() };
        match status {
            408 | 500 | 502.. => Err(Fault::Unknown(self.unavailable(&self.quote(&reply)))),
            _ => Ok(reply),
        }
    }

    fn fault_of(&self, error: &reqwest::Error) -> Fault {
        let cause = root_cause(error);
        if error.is_connect() {
            Fault::Unsent(self.unavailable(&format!("cannot be reached: {cause}")))
        } else if error.is_timeout() {
            let seconds = self.settings.timeout.as_secs();
            Fault::Unknown(self.unavailable(&format!("did not answer within {seconds} s ({})", CATALOG_TIMEOUT.key)))
        } else {
            Fault::Unknown(self.unavailable(&format!("broke off before it answered: {cause}")))
        }
    }

    /// For a request that does no harm if it arrives twice.
    pub async fn ask(&self, method: Method, url: &Url, body: Option<&Value>) -> Result<Reply> {
        self.persist(method, url, body, Repeat::Always).await
    }

    /// For one that is refused if it arrives twice. If its answer is lost, the error is of the kind `OutcomeUnknown`.
    pub async fn change(&self, method: Method, url: &Url, body: Option<&Value>) -> Result<Reply> {
        self.persist(method, url, body, Repeat::IfBusy).await
    }

    /// Like `change`, for one that would do harm if it arrived twice.
    pub async fn change_once(&self, method: Method, url: &Url, body: Option<&Value>) -> Result<Reply> {
        self.persist(method, url, body, Repeat::Never).await
    }

    pub fn tries(&self) -> Tries {
        Tries { count: 0, start: Instant::now(), timeout: self.settings.timeout }
    }

    /// An error of another kind than `OutcomeUnknown` means that no change has reached the server.
    async fn persist(&self, method: Method, url: &Url, body: Option<&Value>, repeat: Repeat) -> Result<Reply> {
        let (mut tries, mut busy) = (self.tries(), None);
        loop {
            let (problem, wait) = match self.send(&method, url, body).await {
                Ok(reply) if !reply.is_busy() || repeat == Repeat::Never => return Ok(reply),
                Ok(reply) => (self.refusal(&reply), busy.insert(reply).wait),
                Err(Fault::Final(error)) => return busy.ok_or(error),
                Err(Fault::Unknown(cause)) if repeat != Repeat::Always => return Err(outcome_unknown(&cause)),
                Err(Fault::Unsent(problem) | Fault::Unknown(problem)) => (problem, Duration::ZERO),
            };
            if !tries.pause(wait).await {
                return busy.ok_or(problem);
            }
        }
    }

    /// Nothing if the server has no such thing.
    pub async fn find<T: DeserializeOwned>(&self, url: &Url) -> Result<Option<T>> {
        let reply = self.ask(Method::GET, url, None).await?;
        if reply.status == 404 { Ok(None) } else { self.content(&reply).map(Some) }
    }

    /// The sorted names on all pages of a list: that of `schemas`, or of `tables`.
    pub async fn names(&self, list: &str, query: &[(&str, &str)]) -> Result<Vec<String>> {
        let items = self.items(list, query).await?;
        let mut names: Vec<String> = items.iter().filter_map(|item| item["name"].as_str()).map(str::to_owned).collect();
        names.sort();
        Ok(names)
    }

    /// What is on all pages of such a list.
    pub async fn items(&self, list: &str, query: &[(&str, &str)]) -> Result<Vec<Value>> {
        let (mut items, mut pages) = (Vec::<Value>::new(), Vec::<String>::new());
        loop {
            let mut query = query.to_vec();
            query.extend(pages.last().map(|page| ("page_token", page.as_str())));
            let url = self.url(&[list], &query);
            let page: serde_json::Map<String, Value> = self.content(&self.ask(Method::GET, &url, None).await?)?;
            items.extend(page.get(list).and_then(Value::as_array).into_iter().flatten().cloned());
            match page.get("next_page_token").and_then(Value::as_str).filter(|next| !next.is_empty()) {
                Some(next) if pages.iter().any(|seen| seen == next) => return Err(self.garbled("a page twice")),
                Some(next) => pages.push(next.to_owned()),
                None => break,
            }
        }
        Ok(items)
    }

    /// What a reply holds, or the refusal that it is.
    pub fn content<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        self.ensure_success(reply)?;
        // The parser's own message could quote a key that the reply holds.
        <T as Deserialize>::deserialize(&reply.body).map_err(|_| self.garbled("an answer that is not Unity Catalog's"))
    }

    pub fn ensure_success(&self, reply: &Reply) -> Result<()> {
        if reply.is_success() { Ok(()) } else { Err(self.refusal(reply)) }
    }

    pub fn refusal(&self, reply: &Reply) -> Error {
        let (message, setting) = (self.about(&self.quote(reply)), format!("{CATALOG_PREFIX}{}", self.catalog()));
        match reply.status {
            401 => Error::new(Class::SILTSTONE_CATALOG_ACCESS_DENIED, message).with_help(format!(
                "give a valid token in {setting}.token, or an OAuth client in {setting}.auth.oauth"
            )),
            403 => Error::new(Class::SILTSTONE_CATALOG_ACCESS_DENIED, message)
                .with_help("ask the catalog's owner for the privilege"),
            _ if reply.is_busy() || reply.body.is_null() => self.unavailable(&self.quote(reply)),
            _ => Error::new(Class::SILTSTONE_CATALOG_REFUSED, message),
        }
    }

    pub fn garbled(&self, what: &str) -> Error {
        self.unavailable(&format!("gave {what}"))
    }

    fn unavailable(&self, problem: &str) -> Error {
        let help = format!("check {CATALOG_PREFIX}{}.uri and its server, and try again", self.catalog());
        Error::new(Class::SILTSTONE_CATALOG_UNAVAILABLE, self.about(problem)).with_help(help)
    }

    fn about(&self, problem: &str) -> String {
        format!("the catalog {} at {} {problem}", self.catalog(), self.settings.uri.as_str().trim_end_matches('/'))
    }

    /// A server can repeat the token that it was sent.
    pub fn quote(&self, Reply { status, body, .. }: &Reply) -> String {
        let said = [&body["error"]["message"], &body["message"], &body["error_description"], &body["error"]];
        let said = self.tokens.hide(said.into_iter().find_map(Value::as_str).unwrap_or("no reason was given"));
        let said: String = said.chars().map(|c| if c.is_control() { ' ' } else { c }).take(LONGEST_QUOTE).collect();
        format!("answered {status}: {said}")
    }
}

pub(super) fn outcome_unknown(cause: &Error) -> Error {
    Error::new(Class::SILTSTONE_COMMIT_OUTCOME_UNKNOWN, format!("the outcome is unknown: {}", cause.message()))
        .with_help("nothing was deleted. Look at what the catalog has before you run the statement again")
}

fn root_cause(error: &(dyn StdError + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
