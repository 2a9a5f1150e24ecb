//! Clients for S3, GCS and Azure, from each cloud's environment variables and the session's storage options.
//!
//! Left without credentials, each client would ask the instance-metadata address for some. That needs an opt-in here.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use object_store::ObjectStore;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as S3};
use object_store::azure::{AzureConfigKey as Azure, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey as Google};
use siltstone_rules::{Error, ErrorKind, Result};

const INSTANCE_OPTION: &str = "instance_credentials";
const INSTANCE_VARIABLE: &str = "SILTSTONE_INSTANCE_CREDENTIALS";
const SECRET_WORDS: [&str; 6] = ["key", "secret", "token", "sas", "password", "proxy_url"];
/// Hiding a shorter value would garble ordinary words.
const SHORTEST_SECRET: usize = 4;

/// Storage options, with keys in lower case.
#[derive(Default)]
pub(super) struct Options(BTreeMap<String, String>);

impl Options {
    pub fn new(options: impl IntoIterator<Item = (String, String)>) -> Self {
        Self(options.into_iter().map(|(key, value)| (key.to_ascii_lowercase(), value)).collect())
    }

    /// The keys that no store understands.
    pub fn unknown_keys(&self) -> impl Iterator<Item = &str> {
        let known =
            |key: &str| S3::from_str(key).is_ok() || Azure::from_str(key).is_ok() || Google::from_str(key).is_ok();
        self.0.keys().map(String::as_str).filter(move |key| *key != INSTANCE_OPTION && !known(key))
    }

    /// The values that must never be shown, longest first.
    pub fn secrets(&self) -> Vec<String> {
        let given = self.0.clone().into_iter().chain(["aws_", "azure_", "google_"].into_iter().flat_map(environment));
        let secret = given.filter(|(key, _)| SECRET_WORDS.iter().any(|word| key.contains(word)));
        let mut values: Vec<_> =
            secret.map(|(_, value)| value).filter(|value| value.len() >= SHORTEST_SECRET).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        values
    }

    /// The client of one bucket, such as `s3://lake`.
    pub fn connect(&self, origin: &str) -> Result<Arc<dyn ObjectStore>> {
        let built = match Cloud::of(origin) {
            Some(Cloud::Amazon) => self.s3(origin)?.build().map(|store| Arc::new(store) as _),
            Some(Cloud::Google) => self.google(origin)?.build().map(|store| Arc::new(store) as _),
            Some(Cloud::Azure) => self.azure(origin)?.build().map(|store| Arc::new(store) as _),
            None => {
                let error = Error::unsupported(format!("there is no storage for {}:// locations", scheme(origin)));
                return Err(error.with_help("use a local path, or a URL with s3://, gs://, az:// or abfss://"));
            }
        };
        built.map_err(|error| {
            let message = format!("cannot connect to {origin}: {}", redact(&error.to_string(), &self.secrets()));
            Error::new(ErrorKind::Storage, "SILTSTONE_STORAGE_OPTIONS", message).with_help("check the storage options")
        })
    }

    fn s3(&self, origin: &str) -> Result<AmazonS3Builder> {
        let mut config = self.config::<S3>("aws_");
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
            self.ensure_opt_in(origin, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")?;
        }
        Ok(config
            .into_iter()
            .fold(AmazonS3Builder::new().with_url(origin), |s3, (key, value)| s3.with_config(key, value)))
    }

    fn azure(&self, origin: &str) -> Result<MicrosoftAzureBuilder> {
        let mut config = self.config::<Azure>("azure_");
        let has_credentials =
            [Azure::SkipSignature, Azure::UseEmulator, Azure::UseAzureCli].iter().any(|switch| is_on(&config, switch))
                || [Azure::AccessKey, Azure::SasKey, Azure::Token].into_iter().any(|key| has_all(&config, &[key]))
                || has_all(&config, &[Azure::ClientId, Azure::AuthorityId, Azure::ClientSecret])
                || has_all(&config, &[Azure::ClientId, Azure::AuthorityId, Azure::FederatedTokenFile]);
        if !has_credentials {
            self.ensure_opt_in(origin, "AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_ACCOUNT_KEY")?;
            if let Ok(endpoint) = std::env::var("IDENTITY_ENDPOINT") {
                config.insert(0, (Azure::MsiEndpoint, endpoint));
            }
        }
        let builder = MicrosoftAzureBuilder::new().with_url(origin);
        Ok(config.into_iter().fold(builder, |azure, (key, value)| azure.with_config(key, value)))
    }

    fn google(&self, origin: &str) -> Result<GoogleCloudStorageBuilder> {
        let config = self.config::<Google>("google_");
        let logged_in = std::env::home_dir()
            .is_some_and(|home| home.join(".config/gcloud/application_default_credentials.json").exists());
        let keys = [Google::ServiceAccount, Google::ServiceAccountKey, Google::ApplicationCredentials];
        if !(logged_in
            || is_on(&config, &Google::SkipSignature)
            || keys.into_iter().any(|key| has_all(&config, &[key])))
        {
            self.ensure_opt_in(origin, "GOOGLE_APPLICATION_CREDENTIALS")?;
        }
        let builder = GoogleCloudStorageBuilder::new().with_url(origin);
        Ok(config.into_iter().fold(builder, |google, (key, value)| google.with_config(key, value)))
    }

    /// One cloud's settings. The options come last, so they win over the environment.
    fn config<Key: FromStr>(&self, prefix: &str) -> Vec<(Key, String)> {
        let all = environment(prefix).chain(self.0.clone()).filter(|(_, value)| !value.is_empty());
        all.filter_map(|(key, value)| Some((key.parse().ok()?, value))).collect()
    }

    fn gives<Key: FromStr + PartialEq>(&self, wanted: &Key) -> bool {
        self.0.keys().any(|key| key.parse().is_ok_and(|key: Key| key == *wanted))
    }

    fn ensure_opt_in(&self, origin: &str, variables: &str) -> Result<()> {
        let choice = self.0.get(INSTANCE_OPTION).cloned().or_else(|| std::env::var(INSTANCE_VARIABLE).ok());
        if choice.as_deref().is_some_and(is_true) {
            return Ok(());
        }
        let help = format!(
            "set {variables}, or pass them as storage options. To use the cloud machine's own identity, set \
             {INSTANCE_VARIABLE}=true or the storage option {INSTANCE_OPTION}=true"
        );
        let message = format!("there are no credentials for {origin}");
        Err(Error::new(ErrorKind::Storage, "SILTSTONE_NO_CREDENTIALS", message).with_help(help))
    }
}

fn environment(prefix: &str) -> impl Iterator<Item = (String, String)> {
    let text = |(key, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((key.into_string().ok()?.to_ascii_lowercase(), value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(text).filter(move |(key, _)| key.starts_with(prefix))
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
