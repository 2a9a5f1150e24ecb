//! Fetches Google's access tokens: for a person, for an identity from elsewhere, and as another service account.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;
use object_store::client::{HttpClient, HttpConnector, HttpRequest, ReqwestConnector};
use object_store::gcp::{GcpCredential, GcpCredentialProvider, GoogleCloudStorageBuilder};
use object_store::{ClientOptions, HeaderValue};
use serde_json::{Value, json};

use super::renewal::{Failure, Lease, Login, Renewed};
use super::with_causes;
use crate::storage::secrets::Secrets;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const IMPERSONATION_URL: &str = "service_account_impersonation_url";
const FORM: &str = "application/x-www-form-urlencoded";
/// What Google gives unless it says otherwise.
const USUAL_SECONDS: u64 = 3600;
const ATTEMPTS: u64 = 3;

pub(super) fn is_service_account(document: &Value) -> bool {
    document["type"].as_str().is_none_or(|kind| kind == "service_account")
}

/// The login of a file of application default credentials. No request is made.
pub(super) fn provider(
    document: &Value,
    options: &ClientOptions,
    secrets: &Secrets,
) -> Result<GcpCredentialProvider, String> {
    for key in ["client_secret", "refresh_token"] {
        secrets.add(document[key].as_str().unwrap_or_default());
    }
    let http = ReqwestConnector::default().connect(options).map_err(|error| error.to_string())?;
    let renewed = |grant: Grant| -> GcpCredentialProvider {
        let login = GoogleLogin { grant, document: document.clone(), http: http.clone(), secrets: secrets.clone() };
        Arc::new(Renewed::new(login))
    };
    match document["type"].as_str().unwrap_or("service_account") {
        "service_account" => {
            let builder = GoogleCloudStorageBuilder::new().with_bucket_name("any");
            let client = builder.with_service_account_key(document.to_string()).build();
            Ok(client.map_err(|error| error.to_string())?.credentials().clone())
        }
        "authorized_user" | "external_account_authorized_user" => Ok(renewed(Grant::Refresh)),
        "impersonated_service_account" => {
            Ok(renewed(Grant::Impersonation(provider(&document["source_credentials"], options, secrets)?)))
        }
        "external_account" if !document["credential_source"]["file"].is_string() => {
            Err("Siltstone reads an external account's token only from a file".to_owned())
        }
        "external_account" if document[IMPERSONATION_URL].is_string() => {
            Ok(renewed(Grant::Impersonation(renewed(Grant::Exchange))))
        }
        "external_account" => Ok(renewed(Grant::Exchange)),
        other => Err(format!("Siltstone cannot log in with Google's credentials of the type {other}")),
    }
}

enum Grant {
    /// By the refresh token that `gcloud` stored.
    Refresh,
    /// For the token of another identity provider.
    Exchange,
    Impersonation(GcpCredentialProvider),
}

struct GoogleLogin {
    grant: Grant,
    document: Value,
    http: HttpClient,
    secrets: Secrets,
}

fn text<'a>(document: &'a Value, key: &str) -> Result<&'a str, String> {
    document[key].as_str().ok_or_else(|| format!("{key} is missing"))
}

fn form(fields: &[(&str, &str)]) -> String {
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

fn post(url: &str, content_type: &'static str, body: String) -> Result<HttpRequest, String> {
    let unusable = || "its address is no URL".to_owned();
    let mut request = HttpRequest::new(body.into());
    *request.method_mut() = "POST".parse().map_err(|_| unusable())?;
    *request.uri_mut() = url::Url::parse(url).ok().and_then(|url| url.as_str().parse().ok()).ok_or_else(unusable)?;
    request.headers_mut().insert("content-type", HeaderValue::from_static(content_type));
    Ok(request)
}

impl GoogleLogin {
    async fn request(&self) -> Result<HttpRequest, String> {
        let document = &self.document;
        let token_url = document["token_uri"].as_str().or(document["token_url"].as_str()).unwrap_or(TOKEN_URL);
        match &self.grant {
            Grant::Refresh => {
                let mut fields = vec![("grant_type", "refresh_token")];
                for key in ["client_id", "client_secret", "refresh_token"] {
                    fields.push((key, text(document, key)?));
                }
                post(token_url, FORM, form(&fields))
            }
            Grant::Exchange => {
                let token = self.subject_token()?;
                let fields = [
                    ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
                    ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
                    ("scope", SCOPE),
                    ("audience", text(document, "audience")?),
                    ("subject_token_type", text(document, "subject_token_type")?),
                    ("subject_token", token.as_str()),
                ];
                post(token_url, FORM, form(&fields))
            }
            Grant::Impersonation(source) => {
                let own = source.get_credential().await.map_err(|error| error.to_string())?;
                let delegates = document["delegates"].as_array().cloned().unwrap_or_default();
                let body = json!({"scope": [SCOPE], "delegates": delegates}).to_string();
                let mut request = post(text(document, IMPERSONATION_URL)?, "application/json", body)?;
                let bearer = HeaderValue::from_str(&format!("Bearer {}", own.bearer));
                request.headers_mut().insert("authorization", bearer.map_err(|error| error.to_string())?);
                Ok(request)
            }
        }
    }

    /// Its owner replaces the file from time to time.
    fn subject_token(&self) -> Result<String, String> {
        let source = &self.document["credential_source"];
        let path = text(source, "file")?;
        let content = std::fs::read_to_string(path).map_err(|error| format!("cannot read {path}: {error}"))?;
        let token = match source["format"]["subject_token_field_name"].as_str() {
            Some(field) => text(&serde_json::from_str::<Value>(&content).unwrap_or_default(), field)?.to_owned(),
            None => content.trim().to_owned(),
        };
        self.secrets.add(&token);
        Ok(token)
    }

    async fn answer(&self) -> Result<Value, String> {
        let (request, mut cause) = (self.request().await?, String::new());
        for attempt in 0..ATTEMPTS {
            tokio::time::sleep(Duration::from_millis(200 * attempt)).await;
            let response = match self.http.execute(request.clone()).await {
                Ok(response) => response,
                Err(error) => {
                    cause = with_causes(&error);
                    continue;
                }
            };
            let status = response.status();
            let body = response.into_body().bytes().await.unwrap_or_default();
            let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
            if status.is_success() {
                return Ok(answer);
            }
            let reasons = [&answer["error_description"], &answer["error"]["message"], &answer["error"]];
            let reason = reasons.into_iter().find_map(Value::as_str).unwrap_or("no reason was given");
            cause = format!("the answer was {status}: {reason}");
            if !status.is_server_error() && status.as_u16() != 429 {
                break;
            }
        }
        Err(cause)
    }
}

impl Login for GoogleLogin {
    type Credential = GcpCredential;

    fn name(&self) -> String {
        let way = match self.grant {
            Grant::Refresh => "with the application default credentials",
            Grant::Exchange => "with an external account",
            Grant::Impersonation(_) => "as another service account",
        };
        format!("the login to Google {way}")
    }

    fn help(&self) -> &'static str {
        "run `gcloud auth application-default login`, or correct the file of credentials"
    }

    fn fetch(&self) -> BoxFuture<'_, Result<Lease<GcpCredential>, Failure>> {
        Box::pin(async move {
            let answer = self.answer().await?;
            let token = answer["access_token"].as_str().or(answer["accessToken"].as_str());
            let bearer = token.filter(|token| !token.contains(char::is_control)).ok_or("the answer holds no token")?;
            self.secrets.add(bearer);
            let stated = answer["expireTime"].as_str().and_then(|time| chrono::DateTime::parse_from_rfc3339(time).ok());
            let life = Duration::from_secs(answer["expires_in"].as_u64().unwrap_or(USUAL_SECONDS));
            let ends = stated.map(SystemTime::from).or_else(|| SystemTime::now().checked_add(life));
            Ok(Lease { credential: GcpCredential { bearer: bearer.to_owned() }, ends })
        })
    }
}
