//! The Hadoop settings by which jobs reach S3, Azure and GCS, said as storage options.

mod abfs;
mod gs;
mod s3a;

use std::collections::BTreeMap;

use super::Settings;
use crate::Class;
use crate::error::{Error, Result};

/// Storage options, by the names that the stores' clients usually give them.
pub type StoreOptions = Vec<(&'static str, String)>;

const FAMILIES: [&str; 4] = ["fs.s3a.", "fs.azure.", "fs.gs.", "google.cloud.auth."];
/// A setting with none of these only tunes Hadoop's client.
const FOLLOWED: [&str; 16] = [
    "access.key",
    "secret.key",
    "token",
    "endpoint",
    "path.style",
    "ssl.enabled",
    "credentials.provider",
    "assumed.role",
    "encryption",
    "requester.pays",
    "s3a.proxy.",
    "azure.account.key",
    "auth.",
    "oauth2.",
    "root.url",
    "azure.sas.",
];

/// Hadoop's own name of a setting that concerns a store.
fn hadoop_name(key: &str) -> Option<&str> {
    let name = key.strip_prefix("spark.hadoop.").unwrap_or(key);
    let is_ours = FAMILIES.iter().any(|family| name.starts_with(family));
    (is_ours && FOLLOWED.iter().any(|word| name.contains(word))).then_some(name)
}

/// Whether a setting says where a store is, or how to log in to it.
pub fn is_store_setting(key: &str) -> bool {
    hadoop_name(key).is_some()
}

/// By Hadoop's names. They hold secrets.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct StoreSettings(BTreeMap<String, String>);

impl StoreSettings {
    pub fn of(settings: &Settings) -> Self {
        let mut all = BTreeMap::new();
        // A key without the prefix comes first, and wins as in Spark.
        for (key, value) in settings.iter().filter(|(_, value)| !value.trim().is_empty()) {
            if let Some(name) = hadoop_name(key) {
                all.entry(name.to_owned()).or_insert_with(|| value.trim().to_owned());
            }
        }
        Self(all)
    }

    /// Where the bucket at `origin` is, and how its files are stored.
    pub fn store_options(&self, origin: &str) -> Result<StoreOptions> {
        match self.of_bucket(origin) {
            Some(Family::S3(bucket)) => bucket.s3_store(),
            Some(Family::Google(bucket)) => bucket.google_store(),
            _ => Ok(Vec::new()),
        }
    }

    /// How to log in to the bucket at `origin`. Nothing, where the settings leave that to the machine.
    pub fn login_options(&self, origin: &str) -> Result<StoreOptions> {
        match self.of_bucket(origin) {
            Some(Family::S3(bucket)) => bucket.s3_login(),
            Some(Family::Azure(account)) => account.azure_login(),
            Some(Family::Google(bucket)) => bucket.google_login(),
            None => Ok(Vec::new()),
        }
    }

    fn of_bucket(&self, origin: &str) -> Option<Family<'_>> {
        let (scheme, bucket) = origin.split_once("://")?;
        let scope = |places: &[(&str, &str)]| Scope {
            all: &self.0,
            bucket: bucket.to_owned(),
            places: places.iter().map(|(before, after)| (before.to_string(), after.to_string())).collect(),
        };
        Some(match (scheme, bucket.split_once('@')) {
            ("s3" | "s3a", _) => {
                Family::S3(scope(&[(format!("fs.s3a.bucket.{bucket}.").as_str(), ""), ("fs.s3a.", "")]))
            }
            ("gs", _) => Family::Google(scope(&[("fs.gs.", ""), ("google.cloud.", "")])),
            (_, Some((container, host))) => Family::Azure(scope(&[
                ("fs.azure.", format!(".{container}.{host}").as_str()),
                ("fs.azure.", format!(".{host}").as_str()),
                ("fs.azure.", ""),
            ])),
            _ => return None,
        })
    }
}

enum Family<'a> {
    S3(Scope<'a>),
    Azure(Scope<'a>),
    Google(Scope<'a>),
}

/// The settings as one bucket sees them: its own before those of all.
struct Scope<'a> {
    all: &'a BTreeMap<String, String>,
    bucket: String,
    /// What stands before and after a setting's short name.
    places: Vec<(String, String)>,
}

/// A Java class without its package.
fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class).trim()
}

fn on(option: &'static str) -> (&'static str, String) {
    (option, "true".to_owned())
}

impl Scope<'_> {
    fn entry(&self, name: &str) -> Option<(&String, &String)> {
        self.places.iter().find_map(|(before, after)| self.all.get_key_value(&format!("{before}{name}{after}")))
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.entry(name).map(|(_, value)| value.as_str())
    }

    fn is(&self, name: &str, wanted: &str) -> bool {
        self.get(name).is_some_and(|value| value.eq_ignore_ascii_case(wanted))
    }

    fn need(&self, name: &str) -> Result<String> {
        self.get(name).map(str::to_owned).ok_or_else(|| {
            let family = self.places.iter().map(|(before, _)| before.as_str()).min_by_key(|before| before.len());
            let message =
                format!("the login to {} needs the setting {}{name}", self.bucket, family.unwrap_or_default());
            Error::new(Class::SILTSTONE_STORAGE_OPTIONS, message).with_help("set it too")
        })
    }

    /// Those of the settings that are there, each as its option.
    fn renamed(&self, names: &[(&str, &'static str)]) -> StoreOptions {
        names.iter().filter_map(|(name, option)| Some((*option, self.get(name)?.to_owned()))).collect()
    }

    fn unsupported(&self, name: &str) -> Error {
        let key = self.entry(name).map_or(name, |(key, _)| key.as_str());
        Error::unsupported(format!("Siltstone does not implement what the setting {key} asks for"))
            .with_help("leave it out if you can do without; docs/storage.md lists the logins and settings that work")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::warnings::Warnings;

    fn options(origin: &str, given: &[(&str, &str)]) -> Result<String> {
        let mut settings = Settings::default();
        given.iter().try_for_each(|(key, value)| settings.set(key, value, &Warnings::default()))?;
        let stores = StoreSettings::of(&settings);
        let all = [stores.store_options(origin)?, stores.login_options(origin)?].concat();
        Ok(all.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_buckets_own_setting_wins_and_then_one_without_the_prefix() -> Result<()> {
        let given = [
            ("spark.hadoop.fs.s3a.endpoint.region", "all"),
            ("fs.s3a.endpoint.region", "later"),
            ("spark.hadoop.fs.s3a.bucket.lake.endpoint.region", "own"),
        ];
        assert_eq!(options("s3a://lake", &given)?, "aws_region=own");
        assert_eq!(options("s3a://pond", &given)?, "aws_region=later");
        assert_eq!(options("gs://lake", &given)?, "");
        Ok(())
    }

    #[test]
    fn the_bucket_is_in_the_host_only_where_that_is_asked_for_and_possible() -> Result<()> {
        let at = |host| options("s3a://lake", &[("fs.s3a.endpoint", host), ("fs.s3a.path.style.access", "false")]);
        assert!(at("store.example")?.starts_with("aws_endpoint=https://lake.store.example "));
        assert!(at("http://127.0.0.1:9000/")?.starts_with("aws_endpoint=http://127.0.0.1:9000 "));
        Ok(())
    }

    #[test]
    fn an_account_has_only_its_own_key() -> Result<()> {
        let given = [("fs.azure.account.key.one.dfs.core.windows.net", "k")];
        assert_eq!(options("abfss://lake@one.dfs.core.windows.net", &given)?, "azure_storage_account_key=k");
        assert_eq!(options("abfss://lake@two.dfs.core.windows.net", &given)?, "");
        Ok(())
    }
}
