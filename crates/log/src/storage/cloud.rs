//! Clients for S3, GCS and Azure, from each cloud's environment variables and the session's storage options.
//!
//! Left without credentials, each client would ask the instance-metadata address for some. That needs an opt-in here.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use object_store::ObjectStore;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as S3};
use object_store::azure::{AzureConfigKey as Azure, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey as Google};
use siltstone_rules::{Class, Error, Result, Settings};

use super::odd_keys::Connector;

const INSTANCE_OPTION: &str = "instance_credentials";
const INSTANCE_VARIABLE: &str = "SILTSTONE_INSTANCE_CREDENTIALS";
const SECRET_WORDS: [&str; 6] = ["key", "secret", "token", "sas", "password", "proxy_url"];
/// Hiding a shorter value would garble ordinary words.
const SHORTEST_SECRET: usize = 4;

/// The ways to log in to a cloud, each with the keys that only it uses.
type Logins<Key> = &'static [&'static [Key]];

const S3_LOGINS: Logins<S3> = &[
    &[S3::AccessKeyId, S3::SecretAccessKey, S3::Token],
    &[S3::WebIdentityTokenFile, S3::RoleArn],
    &[S3::ContainerCredentialsRelativeUri],
    &[S3::ContainerCredentialsFullUri, S3::ContainerAuthorizationTokenFile],
];
const AZURE_LOGINS: Logins<Azure> = &[
    &[Azure::AccessKey],
    &[Azure::SasKey],
    &[Azure::Token],
    &[Azure::ClientSecret],
    &[Azure::FederatedTokenFile],
    &[Azure::UseAzureCli],
];
const GOOGLE_LOGINS: Logins<Google> =
    &[&[Google::ServiceAccount], &[Google::ServiceAccountKey], &[Google::ApplicationCredentials]];

/// Storage options, with keys in lower case.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct StorageOptions(BTreeMap<String, String>);

impl StorageOptions {
    pub fn new(options: impl IntoIterator<Item = (String, String)>) -> Self {
        Self(options.into_iter().map(|(key, value)| (key.to_ascii_lowercase(), value)).collect())
    }

    /// These options with another login. No part of the old one stays, such as a token that would not fit the new key.
    pub fn with_credentials(&self, credentials: impl IntoIterator<Item = (String, String)>) -> Self {
        fn is_among<Key: FromStr + PartialEq>(key: &str, logins: &[&[Key]]) -> bool {
            Key::from_str(key).is_ok_and(|key| logins.iter().any(|login| login.contains(&key)))
        }
        let is_login = |key: &str| {
            is_among(key, S3_LOGINS)
                || is_among(key, AZURE_LOGINS)
                || is_among(key, GOOGLE_LOGINS)
                || key.ends_with("skip_signature")
        };
        Self::new(self.0.clone().into_iter().filter(|(key, _)| !is_login(key)).chain(credentials))
    }

    /// The keys that no store understands.
    pub fn unknown_keys(&self) -> impl Iterator<Item = &str> {
        let known =
            |key: &str| S3::from_str(key).is_ok() || Azure::from_str(key).is_ok() || Google::from_str(key).is_ok();
        self.0.keys().map(String::as_str).filter(move |key| *key != INSTANCE_OPTION && !known(key))
    }

    /// The values that must never be shown, longest first.
    pub fn secrets(&self) -> Vec<String> {
        let environment = Variables::current();
        let variables = ["aws_", "azure_", "google_"].into_iter().flat_map(|prefix| environment.with_prefix(prefix));
        let given = self.0.clone().into_iter().chain(variables);
        let secret = given.filter(|(key, _)| SECRET_WORDS.iter().any(|word| key.contains(word)));
        let mut values: Vec<_> =
            secret.map(|(_, value)| value).filter(|value| value.len() >= SHORTEST_SECRET).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        values
    }

    /// The setting, option or variable which says that other writers take turns through DynamoDB.
    pub fn dynamo_lock(&self, settings: &Settings) -> Option<String> {
        let variables = Variables::current().variables;
        let given = self.0.iter().chain(&variables).map(|(key, value)| (key.as_str(), value.as_str()));
        given.chain(settings.iter()).find(|(key, value)| names_dynamo_lock(key, value)).map(|(key, _)| key.to_owned())
    }

    /// The client of one bucket, such as `s3://lake`.
    pub fn connect(&self, origin: &str) -> Result<Arc<dyn ObjectStore>> {
        let environment = Variables::current();
        let built = match Cloud::of(origin) {
            Some(Cloud::Amazon) => self.s3(origin, &environment)?.build().map(|store| Arc::new(store) as _),
            Some(Cloud::Google) => self.google(origin, &environment)?.build().map(|store| Arc::new(store) as _),
            Some(Cloud::Azure) => self.azure(origin, &environment)?.build().map(|store| Arc::new(store) as _),
            None => {
                let error = Error::unsupported(format!("there is no storage for {}:// locations", scheme(origin)));
                return Err(error.with_help("use a local path, or a URL with s3://, gs://, az:// or abfss://"));
            }
        };
        built.map_err(|error| {
            let message = format!("cannot connect to {origin}: {}", redact(&error.to_string(), &self.secrets()));
            Error::new(Class::SILTSTONE_STORAGE_OPTIONS, message).with_help("check the storage options")
        })
    }

    fn s3(&self, origin: &str, environment: &Variables) -> Result<AmazonS3Builder> {
        let mut config = self.config(environment, "aws_", S3_LOGINS)?;
        // Keys from the options must not be paired with a session token from the environment.
        if self.gives(&S3::AccessKeyId) && !self.gives(&S3::Token) {
            config.retain(|(key, _)| *key != S3::Token);
        }
        // The client prefers this variable to an endpoint from the options.
        if self.gives(&S3::Endpoint) && !self.gives(&S3::S3Endpoint) {
            config.retain(|(key, _)| *key != S3::S3Endpoint);
        }
        let has_credentials = is_on(&config, &S3::SkipSignature)
            || has_all(&config, &[S3::AccessKeyId])
            || has_all(&config, &[S3::WebIdentityTokenFile, S3::RoleArn])
            || has_all(&config, &[S3::ContainerCredentialsRelativeUri])
            || has_all(&config, &[S3::ContainerCredentialsFullUri, S3::ContainerAuthorizationTokenFile]);
        if !has_credentials {
            self.ensure_opt_in(origin, environment, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")?;
        }
        Ok(config
            .into_iter()
            .fold(AmazonS3Builder::new().with_http_connector(Connector).with_url(origin), |s3, (key, value)| {
                s3.with_config(key, value)
            }))
    }

    fn azure(&self, origin: &str, environment: &Variables) -> Result<MicrosoftAzureBuilder> {
        let mut config = self.config(environment, "azure_", AZURE_LOGINS)?;
        let has_credentials =
            [Azure::SkipSignature, Azure::UseEmulator, Azure::UseAzureCli].iter().any(|switch| is_on(&config, switch))
                || [Azure::AccessKey, Azure::SasKey, Azure::Token].into_iter().any(|key| has_all(&config, &[key]))
                || has_all(&config, &[Azure::ClientId, Azure::AuthorityId, Azure::ClientSecret])
                || has_all(&config, &[Azure::ClientId, Azure::AuthorityId, Azure::FederatedTokenFile]);
        if !has_credentials {
            self.ensure_opt_in(origin, environment, "AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_ACCOUNT_KEY")?;
            if let Some(endpoint) = environment.get("IDENTITY_ENDPOINT") {
                config.insert(0, (Azure::MsiEndpoint, endpoint.clone()));
            }
        }
        let builder = MicrosoftAzureBuilder::new().with_http_connector(Connector).with_url(origin);
        Ok(config.into_iter().fold(builder, |azure, (key, value)| azure.with_config(key, value)))
    }

    fn google(&self, origin: &str, environment: &Variables) -> Result<GoogleCloudStorageBuilder> {
        let config = self.config(environment, "google_", GOOGLE_LOGINS)?;
        let keys = [Google::ServiceAccount, Google::ServiceAccountKey, Google::ApplicationCredentials];
        if !(environment.has_gcloud_login()
            || is_on(&config, &Google::SkipSignature)
            || keys.into_iter().any(|key| has_all(&config, &[key])))
        {
            self.ensure_opt_in(origin, environment, "GOOGLE_APPLICATION_CREDENTIALS")?;
        }
        let builder = GoogleCloudStorageBuilder::new().with_http_connector(Connector).with_url(origin);
        Ok(config.into_iter().fold(builder, |google, (key, value)| google.with_config(key, value)))
    }

    /// One cloud's settings. The options come last, so they win over the environment.
    ///
    /// A client tries the logins in an order of its own, so one from the options hides the environment's others.
    fn config<Key: FromStr + PartialEq + AsRef<str>>(
        &self,
        environment: &Variables,
        prefix: &str,
        logins: Logins<Key>,
    ) -> Result<Vec<(Key, String)>> {
        let (chosen, others): (Vec<&[Key]>, Vec<_>) =
            logins.iter().partition(|keys| keys.iter().any(|key| self.gives(key)));
        let is_hidden = |key: &Key| !chosen.is_empty() && others.iter().any(|keys| keys.contains(key));
        let all = environment.with_prefix(prefix).chain(self.0.clone()).filter(|(_, value)| !value.is_empty());
        let all: Vec<(Key, _, _)> = all
            .filter_map(|(name, value)| Some((name.parse().ok().filter(|key| !is_hidden(key))?, name, value)))
            .collect();
        for (at, (key, name, value)) in all.iter().enumerate() {
            if all[at + 1..].iter().all(|(later, ..)| later != key) {
                ensure_sendable(name, key.as_ref(), value)?;
            }
        }
        Ok(all.into_iter().map(|(key, _, value)| (key, value)).collect())
    }

    fn gives<Key: FromStr + PartialEq>(&self, wanted: &Key) -> bool {
        let mut given = self.0.iter().filter(|(_, value)| !value.is_empty() && !value.eq_ignore_ascii_case("false"));
        given.any(|(key, _)| key.parse().is_ok_and(|key: Key| key == *wanted))
    }

    fn ensure_opt_in(&self, origin: &str, environment: &Variables, variables: &str) -> Result<()> {
        let choice = self.0.get(INSTANCE_OPTION).or_else(|| environment.get(INSTANCE_VARIABLE));
        if choice.is_some_and(|value| is_true(value)) {
            return Ok(());
        }
        let help = format!(
            "set {variables}, or pass them as storage options. To use the cloud machine's own identity, set \
             {INSTANCE_VARIABLE}=true or the storage option {INSTANCE_OPTION}=true"
        );
        let message = format!("there are no credentials for {origin}");
        Err(Error::new(Class::SILTSTONE_NO_CREDENTIALS, message).with_help(help))
    }
}

/// The process's variables, with names in lower case, and its home folder.
#[derive(Default)]
struct Variables {
    variables: BTreeMap<String, String>,
    home: Option<PathBuf>,
}

impl Variables {
    fn current() -> Self {
        let text = |(key, value): (OsString, OsString)| {
            Some((key.into_string().ok()?.to_ascii_lowercase(), value.into_string().ok()?))
        };
        Self { variables: std::env::vars_os().filter_map(text).collect(), home: std::env::home_dir() }
    }

    fn get(&self, name: &str) -> Option<&String> {
        self.variables.get(&name.to_ascii_lowercase())
    }

    fn with_prefix(&self, prefix: &str) -> impl Iterator<Item = (String, String)> {
        let matching = self.variables.iter().filter(move |(key, _)| key.starts_with(prefix));
        matching.map(|(key, value)| (key.clone(), value.clone()))
    }

    fn has_gcloud_login(&self) -> bool {
        self.home.as_ref().is_some_and(|home| home.join(".config/gcloud/application_default_credentials.json").exists())
    }
}

/// The clients panic on a value that fits no URL or header. `key` is their own name of the setting. No value is shown.
fn ensure_sendable(name: &str, key: &str, value: &str) -> Result<()> {
    let is_document = ["service_account_key", "ca_certificate"].iter().any(|end| key.ends_with(end));
    let is_address = ["_endpoint", "_url", "_url_s3", "_url_sts", "_full_uri", "authority_host"]
        .iter()
        .any(|end| key.ends_with(end))
        && !["use_fabric_endpoint", "proxy_url"].iter().any(|end| key.ends_with(end));
    let is_in_host = key.ends_with("region") || key.ends_with("account_name");
    let is_made_of = |others: &str| value.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c));
    let is_url = || {
        let has_scheme = ["http://", "https://"].iter().any(|start| value.to_ascii_lowercase().starts_with(start));
        has_scheme && is_made_of("-._~:/?[]@!$&'()*+,;=%") && url::Url::parse(value).is_ok()
    };
    let problem = match value.contains(char::is_control) {
        true if !is_document => "holds a line break or another control character",
        _ if is_address && !is_url() => "is no URL that begins with http:// or https:// and has no spaces",
        _ if is_in_host && !is_made_of("-._") => "has a character that no host name can have, such as a space",
        _ => return Ok(()),
    };
    let message = format!("the storage option {name}, or the variable {}, {problem}", name.to_ascii_uppercase());
    Err(Error::new(Class::SILTSTONE_STORAGE_OPTIONS, message).with_help("correct its value"))
}

/// By Spark's names and by those of deltalake.
fn names_dynamo_lock(key: &str, value: &str) -> bool {
    let (key, value) = (key.to_ascii_lowercase(), value.to_ascii_lowercase());
    let chooses_lock = ["logstore", "locking_provider", "conditional_put"].iter().any(|word| key.contains(word));
    let names_table = key.contains("dynamodblogstore") || key == "delta_dynamo_table_name";
    (chooses_lock && value.contains("dynamo")) || (names_table && !value.is_empty())
}

fn has_all<Key: PartialEq>(config: &[(Key, String)], wanted: &[Key]) -> bool {
    wanted.iter().all(|wanted| config.iter().any(|(key, _)| key == wanted))
}

fn is_on<Key: PartialEq>(config: &[(Key, String)], switch: &Key) -> bool {
    config.iter().rfind(|(key, _)| key == switch).is_some_and(|(_, value)| is_true(value))
}

fn is_true(value: &str) -> bool {
    ["true", "1", "yes", "on"].contains(&value.to_ascii_lowercase().as_str())
}

/// Hides known secrets, and the queries of URLs, where signatures travel.
pub(super) fn redact(message: &str, secrets: &[String]) -> String {
    let without_query = |word: &str| match word.split_once('?') {
        Some((url, _)) if url.contains("://") => format!("{url}?***"),
        _ => word.to_owned(),
    };
    let hidden = secrets.iter().fold(message.to_owned(), |text, secret| text.replace(secret, "***"));
    hidden.split(' ').map(without_query).collect::<Vec<_>>().join(" ")
}

pub(super) enum Cloud {
    Amazon,
    Google,
    Azure,
}

impl Cloud {
    pub fn of(origin: &str) -> Option<Self> {
        match scheme(origin) {
            "s3" | "s3a" => Some(Self::Amazon),
            "gs" => Some(Self::Google),
            "az" | "azure" | "adl" | "abfs" | "abfss" => Some(Self::Azure),
            _ => None,
        }
    }
}

fn scheme(origin: &str) -> &str {
    origin.split(':').next().unwrap_or_default()
}

/// No client is built here, so nothing can be sent.
#[cfg(test)]
mod tests {
    use super::*;

    type Pairs<'a> = &'a [(&'a str, &'a str)];

    /// Whether S3, Azure and GCS are each refused for a lack of credentials.
    fn refused(options: Pairs, variables: Pairs) -> [bool; 3] {
        let read =
            |pairs: Pairs| StorageOptions::new(pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())));
        let (options, environment) = (read(options), Variables { variables: read(variables).0, home: None });
        let errors = [
            options.s3("s3://lake", &environment).err(),
            options.azure("az://lake", &environment).err(),
            options.google("gs://lake", &environment).err(),
        ];
        errors.map(|error| error.inspect(|error| assert_eq!(error.class(), "SILTSTONE_NO_CREDENTIALS")).is_some())
    }

    #[test]
    fn the_identity_of_the_machine_needs_an_opt_in() {
        assert_eq!(refused(&[], &[]), [true; 3]);
        assert_eq!(refused(&[(INSTANCE_OPTION, "true")], &[]), [false; 3]);
        assert_eq!(refused(&[], &[(INSTANCE_VARIABLE, "1")]), [false; 3]);
        assert_eq!(refused(&[(INSTANCE_OPTION, "false")], &[(INSTANCE_VARIABLE, "1")]), [true; 3]);
    }

    #[test]
    fn a_key_opens_its_own_cloud() {
        assert_eq!(refused(&[], &[("AWS_ACCESS_KEY_ID", "key")]), [false, true, true]);
        assert_eq!(refused(&[("azure_storage_account_key", "key")], &[]), [true, false, true]);
        assert_eq!(refused(&[], &[("GOOGLE_APPLICATION_CREDENTIALS", "key.json")]), [true, true, false]);
    }

    #[test]
    fn a_dynamo_lock_is_known_by_any_of_its_names() {
        assert!(names_dynamo_lock("spark.delta.logStore.s3a.impl", "io.delta.storage.S3DynamoDBLogStore"));
        assert!(names_dynamo_lock("spark.io.delta.storage.S3DynamoDBLogStore.ddb.tableName", "log"));
        assert!(names_dynamo_lock("AWS_S3_LOCKING_PROVIDER", "dynamodb"));
        assert!(names_dynamo_lock("DELTA_DYNAMO_TABLE_NAME", "log"));
        assert!(!names_dynamo_lock("spark.delta.logStore.class", "io.delta.storage.S3SingleDriverLogStore"));
        assert!(!names_dynamo_lock("PWD", "/home/dynamo"));
    }

    #[test]
    fn an_empty_or_partial_login_is_none() {
        let partial = [("AWS_ACCESS_KEY_ID", ""), ("AWS_ROLE_ARN", "role"), ("AZURE_CLIENT_SECRET", "secret")];
        assert_eq!(refused(&[("google_skip_signature", "false")], &partial), [true; 3]);
    }
}
