//! The settings of one Unity Catalog, by the names that its connector for Spark has.

use std::collections::HashMap;
use std::time::Duration;

use reqwest::Url;
use siltstone_rules::options::ensure_no_near_miss;
use siltstone_rules::settings::{CATALOG_PREFIX, CATALOG_TIMEOUT};
use siltstone_rules::{Class, Error, Result, Settings};

pub(super) const API: [&str; 3] = ["api", "2.1", "unity-catalog"];
const OPTIONS: [&str; 8] = [
    "uri",
    "token",
    "auth.type",
    "auth.token",
    "auth.oauth.uri",
    "auth.oauth.clientId",
    "auth.oauth.clientSecret",
    "auth.oauth.scope",
];
const DEFAULT_SCOPE: &str = "all-apis";
const LONGEST_TIMEOUT_SECONDS: u64 = 24 * 60 * 60;

/// It holds secrets, and so has no `Debug`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ServerSettings {
    /// As the settings spell it, which is how the server knows it.
    pub catalog: String,
    pub uri: Url,
    pub login: Login,
    pub timeout: Duration,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Login {
    Anonymous,
    Token(String),
    /// OAuth's client credentials.
    Client {
        uri: Url,
        id: String,
        secret: String,
        scope: String,
    },
}

impl ServerSettings {
    /// No refusal shows a value.
    pub fn of(catalog: &str, settings: &Settings) -> Result<Self> {
        let (prefix, mut options) = (format!("{CATALOG_PREFIX}{catalog}."), HashMap::new());
        for (key, value) in settings.with_prefix(&prefix) {
            if !OPTIONS.iter().any(|known| known.eq_ignore_ascii_case(key)) {
                ensure_no_near_miss(key, &OPTIONS).map_err(|error| error.context(format!("the catalog {catalog}")))?;
            }
            options.insert(key.to_ascii_lowercase(), value.trim().to_owned());
        }
        let wrong = |option: &str, problem: &str| {
            Error::new(Class::INVALID_CONF_VALUE, format!("the setting {prefix}{option} {problem}"))
                .with_help("docs/catalogs.md lists the settings of a catalog")
        };
        let given = |option: &str| options.get(&option.to_ascii_lowercase()).filter(|it| !it.is_empty()).cloned();
        let needed = |option: &str| given(option).ok_or_else(|| wrong(option, "is missing"));
        let address = |option: &str| match Url::parse(&needed(option)?) {
            Ok(url) if !url.username().is_empty() || url.password().is_some() || url.query().is_some() => {
                Err(wrong(option, "cannot hold a login or a query"))
            }
            Ok(url) if ["http", "https"].contains(&url.scheme()) => Ok(url),
            _ => Err(wrong(option, "is no URL that begins with http:// or https://")),
        };
        let token = given("auth.token").or_else(|| given("token"));
        let kind = given("auth.type").or_else(|| given("auth.oauth.uri").map(|_| "oauth".to_owned()));
        let login = match (kind.map(|kind| kind.to_ascii_lowercase()).as_deref(), token) {
            (None, None) => Login::Anonymous,
            (Some("static"), None) => return Err(wrong("token", "is missing")),
            (None | Some("static"), Some(token)) if is_sendable(&token) => Login::Token(token),
            (None | Some("static"), Some(_)) => return Err(wrong("token", "holds a space or a line break")),
            (Some("oauth"), Some(_)) => return Err(wrong("token", "cannot be given together with OAuth")),
            (Some("oauth"), None) => Login::Client {
                uri: address("auth.oauth.uri")?,
                id: needed("auth.oauth.clientId")?,
                secret: needed("auth.oauth.clientSecret")?,
                scope: given("auth.oauth.scope").unwrap_or_else(|| DEFAULT_SCOPE.to_owned()),
            },
            (Some(_), _) => return Err(wrong("auth.type", "is neither static nor oauth")),
        };
        let seconds = settings.number(&CATALOG_TIMEOUT).unwrap_or_default().clamp(1, LONGEST_TIMEOUT_SECONDS);
        let uri = without_api_path(address("uri")?);
        Ok(Self { catalog: catalog.to_owned(), uri, login, timeout: Duration::from_secs(seconds) })
    }

    pub fn needs_tls(&self) -> bool {
        self.uri.scheme() == "https" || matches!(&self.login, Login::Client { uri, .. } if uri.scheme() == "https")
    }
}

/// Other clients want the address with the API's path, which each request adds here.
fn without_api_path(mut uri: Url) -> Url {
    let api = format!("/{}", API.join("/"));
    let above = uri.path().trim_end_matches('/').strip_suffix(api.as_str()).map(str::to_owned);
    if let Some(above) = above {
        uri.set_path(&above);
    }
    uri
}

/// Whether a token fits into a header.
pub(super) fn is_sendable(token: &str) -> bool {
    !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic())
}
