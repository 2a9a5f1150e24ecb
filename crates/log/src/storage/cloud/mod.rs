//! Clients for S3, GCS and Azure, from the machine's logins, a job's Hadoop settings and the session's storage options.
//!
//! Left without credentials, each client would ask the instance-metadata address for some. That needs an opt-in here.

mod amazon;
mod aws_login;
mod aws_profile;
mod azure;
mod config;
mod google;
mod google_login;
mod machine;
mod region;
mod renewal;
mod vended;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use object_store::ObjectStore;
use siltstone_rules::settings::StoreSettings;
use siltstone_rules::{Class, Error, Result, Settings};

use super::secrets::Secrets;
use config::{Config, INSTANCE_OPTION, Vocabulary};
pub(super) use machine::Machine;
use machine::WatchedFile;
pub use vended::{VendedKeys, VendedLease, VendedLogin, Vendor};

const VOCABULARIES: [&Vocabulary; 3] = [&amazon::VOCABULARY, &azure::VOCABULARY, &google::VOCABULARY];

/// What a session says about its stores.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct StorageOptions {
    /// With keys in lower case.
    given: BTreeMap<String, String>,
    hadoop: StoreSettings,
    /// Whether a catalog gave the login. That of the Hadoop settings then has no say, not even to assume a role.
    is_vended: bool,
    /// Signs every request, whatever other login there is.
    renewing: Option<VendedLogin>,
}

fn lower_case(options: impl IntoIterator<Item = (String, String)>) -> BTreeMap<String, String> {
    options.into_iter().map(|(key, value)| (key.to_ascii_lowercase(), value)).collect()
}

impl StorageOptions {
    pub fn new(options: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { given: lower_case(options), ..Self::default() }
    }

    /// These options with another login. No part of the old one stays, such as a token that would not fit the new key.
    pub fn with_credentials(&self, credentials: impl IntoIterator<Item = (String, String)>) -> Self {
        let is_login = |key: &str| VOCABULARIES.iter().any(|cloud| cloud.is_login(key));
        let kept = self.given.clone().into_iter().filter(|(key, _)| !is_login(key));
        Self {
            given: lower_case(kept.chain(credentials)),
            hadoop: self.hadoop.clone(),
            is_vended: true,
            renewing: None,
        }
    }

    pub fn with_hadoop(&self, hadoop: StoreSettings) -> Self {
        Self { given: self.given.clone(), hadoop, is_vended: self.is_vended, renewing: self.renewing.clone() }
    }

    /// The keys that no store understands.
    pub fn unknown_keys(&self) -> impl Iterator<Item = &str> {
        let is_known = |key: &str| VOCABULARIES.iter().any(|cloud| cloud.usual_name(key).is_some());
        self.given.keys().map(String::as_str).filter(move |key| !is_known(key))
    }

    /// The setting, option or variable which says that other writers take turns through DynamoDB.
    pub fn dynamo_lock(&self, settings: &Settings) -> Option<String> {
        let variables = machine::all_variables();
        let given = self.given.iter().chain(&variables).map(|(key, value)| (key.as_str(), value.as_str()));
        given.chain(settings.iter()).find(|(key, value)| names_dynamo_lock(key, value)).map(|(key, _)| key.to_owned())
    }

    /// The client of one bucket, such as `s3://lake`. No request is made. `secrets` learns those of its login.
    pub fn connect(&self, origin: &str, machine: Machine, secrets: &Secrets) -> Result<Client> {
        let (vocabulary, build): (&Vocabulary, Build) = match Cloud::named_by(origin)? {
            Cloud::Amazon => (&amazon::VOCABULARY, amazon::build),
            Cloud::Google => (&google::VOCABULARY, google::build),
            Cloud::Azure => (&azure::VOCABULARY, azure::build),
        };
        let config = self.config(vocabulary, origin, &machine, secrets)?;
        let mut setup =
            Setup { origin, config, machine: &machine, secrets, files: Vec::new(), vended: self.renewing.as_ref() };
        let store = build(&mut setup)?;
        let Setup { config, files, .. } = setup;
        let address = vocabulary.address.iter().map(|key| config.get(key).map(str::to_owned)).collect();
        Ok(Client { store, address, machine, files })
    }

    fn config(&self, cloud: &Vocabulary, origin: &str, machine: &Machine, secrets: &Secrets) -> Result<Config> {
        let mut of_job = self.hadoop.store_options(origin)?;
        if !self.is_vended {
            of_job.extend(self.hadoop.login_options(origin)?);
        }
        let of_job = of_job.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        Config::layered(cloud, origin, machine, [of_job, self.given.clone()], secrets)
    }

    /// S3's algorithm, and the name that KMS has for the key. The other clouds' clients ask for no encryption.
    pub fn encryption(&self, origin: &str) -> Result<Option<String>> {
        if !matches!(Cloud::of(origin), Some(Cloud::Amazon)) {
            return Ok(None);
        }
        let config = self.config(&amazon::VOCABULARY, origin, &Machine::current(), &Secrets::default())?;
        Ok(config.get("aws_server_side_encryption").map(|algorithm| match config.get("aws_sse_kms_key_id") {
            Some(name) if algorithm.contains("kms") => format!("{algorithm} under {name}"),
            _ => algorithm.to_owned(),
        }))
    }
}

type Build = fn(&mut Setup) -> Result<Arc<dyn ObjectStore>>;

/// One bucket's client, and what of the machine it was made from.
pub(super) struct Client {
    pub store: Arc<dyn ObjectStore>,
    /// The settings that say which server the bucket is on.
    address: Vec<Option<String>>,
    machine: Machine,
    files: Vec<WatchedFile>,
}

impl Client {
    /// Whether a variable or a file that its login may come from has changed.
    pub fn is_outdated(&self, machine: &Machine) -> bool {
        self.machine != *machine || self.files.iter().any(WatchedFile::has_changed)
    }

    pub fn reaches_same_bucket(&self, other: &Self) -> bool {
        self.address == other.address
    }

    /// Takes the machine as it is now for the one that this client was made from.
    pub fn accept(&mut self, machine: Machine) {
        self.machine = machine;
        self.files.iter_mut().for_each(WatchedFile::accept);
    }
}

/// A client in the making.
struct Setup<'a> {
    origin: &'a str,
    config: Config,
    machine: &'a Machine,
    secrets: &'a Secrets,
    vended: Option<&'a VendedLogin>,
    files: Vec<WatchedFile>,
}

impl Setup<'_> {
    /// The client is made anew when this file changes.
    fn watch(&mut self, path: PathBuf) {
        self.files.push(WatchedFile::new(path));
    }

    fn may_use_instance(&self) -> bool {
        self.config.is_on(INSTANCE_OPTION)
    }

    fn no_credentials(&self, usual_ways: &str) -> Error {
        let help = format!(
            "{usual_ways}, or pass a login in the storage options. To use the cloud machine's own identity, set \
             SILTSTONE_INSTANCE_CREDENTIALS=true or the storage option {INSTANCE_OPTION}=true"
        );
        let message = format!("there are no credentials for {}", self.origin);
        Error::new(Class::SILTSTONE_NO_CREDENTIALS, message).with_help(help)
    }

    fn unusable(&self, cause: impl ToString) -> Error {
        let message = format!("cannot connect to {}: {}", self.origin, self.secrets.redact(&cause.to_string()));
        Error::new(Class::SILTSTONE_STORAGE_OPTIONS, message).with_help("check the storage options and the login")
    }
}

/// An error with its causes, on one line. AWS's library wraps the cause in several errors that say nothing.
fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source()).map(|cause| cause.to_string());
    let causes: Vec<String> = causes.filter(|cause| !cause.contains("error occurred while loading")).collect();
    causes.join(": ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// By Spark's names and by those of deltalake.
fn names_dynamo_lock(key: &str, value: &str) -> bool {
    let (key, value) = (key.to_ascii_lowercase(), value.to_ascii_lowercase());
    let chooses_lock = ["logstore", "locking_provider", "conditional_put"].iter().any(|word| key.contains(word));
    let names_table = key.contains("dynamodblogstore") || key == "delta_dynamo_table_name";
    (chooses_lock && value.contains("dynamo")) || (names_table && !value.is_empty())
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

    pub fn named_by(origin: &str) -> Result<Self> {
        Self::of(origin).ok_or_else(|| {
            Error::unsupported(format!("there is no storage for {}:// locations", scheme(origin)))
                .with_help("use a local path, or a URL with s3://, gs://, az:// or abfss://")
        })
    }
}

fn scheme(origin: &str) -> &str {
    origin.split(':').next().unwrap_or_default()
}

/// The clients are only built, on a machine without a home folder, so nothing is sent.
#[cfg(test)]
mod tests {
    use super::*;

    type Pairs<'a> = &'a [(&'a str, &'a str)];
    const INSTANCE_VARIABLE: &str = "SILTSTONE_INSTANCE_CREDENTIALS";

    /// Whether S3, Azure and GCS are each refused for a lack of credentials.
    fn refused(options: Pairs, variables: Pairs) -> [bool; 3] {
        let read = |pairs: Pairs| lower_case(pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())));
        ["s3://lake", "az://lake", "gs://lake"].map(|origin| {
            let machine = Machine { variables: read(variables), home: None };
            let error = StorageOptions::new(read(options)).connect(origin, machine, &Secrets::default()).err();
            error.is_some_and(|error| error.class() == "SILTSTONE_NO_CREDENTIALS")
        })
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
