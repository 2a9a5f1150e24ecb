//! One cloud's settings. The storage options win over a job's Hadoop settings, and those over the variables.

use std::collections::BTreeMap;
use std::str::FromStr;

use siltstone_rules::{Class, Error, Result};

use super::Machine;
use crate::storage::secrets::Secrets;

pub(super) const INSTANCE_OPTION: &str = "instance_credentials";
const SECRET_WORDS: [&str; 7] = ["key", "secret", "token", "sas", "password", "proxy_url", "connection_string"];

pub(super) type Layer = BTreeMap<String, String>;

/// The names of one cloud's settings. All but the first three fields speak of a setting by its usual name.
pub(super) struct Vocabulary {
    /// Of the variables.
    pub prefix: &'static str,
    /// The usual name of a setting of the store's client, which knows several for each.
    pub of_client: fn(&str) -> Option<String>,
    /// The names that only Siltstone knows, each with the usual one.
    pub own: &'static [(&'static str, &'static str)],
    /// The ways to log in, each with the settings that only it uses.
    pub logins: &'static [&'static [&'static str]],
    /// The settings that go with whichever login is used.
    pub with_any_login: &'static [&'static str],
    /// A layer that has the first hides the second in the layers below.
    pub hides: &'static [(&'static str, &'static str)],
    /// The settings that say which server a bucket is on.
    pub address: &'static [&'static str],
    /// Replaces a setting that stands for several by those, given the bucket's origin.
    pub expand: fn(&mut Layer, &str) -> Result<()>,
}

pub(super) fn name_in<Key: FromStr + AsRef<str>>(name: &str) -> Option<String> {
    name.parse::<Key>().ok().map(|key| key.as_ref().to_owned())
}

impl Vocabulary {
    pub fn usual_name(&self, name: &str) -> Option<String> {
        let own = self.own.iter().find(|(known, _)| *known == name).map(|(_, usual)| *usual);
        let own = own.or((name == INSTANCE_OPTION).then_some(INSTANCE_OPTION));
        own.map(str::to_owned).or_else(|| (self.of_client)(name))
    }

    pub fn is_login(&self, name: &str) -> bool {
        let mut all = self.logins.iter().copied().flatten().chain(self.with_any_login);
        self.usual_name(name).is_some_and(|name| all.any(|key| *key == name))
    }
}

/// By usual name. No value is empty.
pub(super) struct Config {
    values: Layer,
    /// Whether the session chose the login, and did not leave that to the machine.
    pub has_chosen_login: bool,
}

impl Config {
    /// A client tries the logins in an order of its own, so the login of a layer hides the others below it.
    pub fn layered(
        cloud: &Vocabulary,
        origin: &str,
        machine: &Machine,
        of_session: [Layer; 2],
        secrets: &Secrets,
    ) -> Result<Self> {
        let mut variables = machine.variables.clone();
        let opt_in = variables.remove("siltstone_instance_credentials");
        variables.retain(|name, _| name.starts_with(cloud.prefix));
        variables.extend(opt_in.map(|value| (INSTANCE_OPTION.to_owned(), value)));

        let (mut config, mut spellings) = (Self { values: Layer::new(), has_chosen_login: false }, Layer::new());
        for (level, given) in [variables].into_iter().chain(of_session).enumerate() {
            let mut layer = Layer::new();
            for (name, value) in given.into_iter().filter(|(_, value)| !value.is_empty()) {
                if let Some(usual) = cloud.usual_name(&name) {
                    spellings.insert(usual.clone(), name);
                    layer.insert(usual, value);
                }
            }
            (cloud.expand)(&mut layer, origin)?;
            layer.iter().filter(|(key, _)| holds_secret(key)).for_each(|(_, value)| secrets.add(value));

            let gives = |key: &str| layer.get(key).is_some_and(|value| !value.eq_ignore_ascii_case("false"));
            let (chosen, others): (Vec<&[&str]>, Vec<&[&str]>) =
                cloud.logins.iter().copied().partition(|keys| keys.iter().any(|key| gives(key)));
            if !chosen.is_empty() {
                config.values.retain(|key, _| !others.iter().any(|keys| keys.contains(&key.as_str())));
                config.has_chosen_login = level > 0;
            }
            for (_, hidden) in cloud.hides.iter().filter(|(key, _)| gives(key)) {
                config.values.remove(*hidden);
            }
            config.values.extend(layer);
        }
        for (key, value) in &config.values {
            if let Some(problem) = why_unsendable(key, value) {
                let name = spellings.get(key).unwrap_or(key);
                let message = format!("the storage option {name}, or the variable {}, {problem}", name.to_uppercase());
                return Err(Error::new(Class::SILTSTONE_STORAGE_OPTIONS, message)
                    .with_help("correct its value, or that of the Hadoop setting or connection string that gives it"));
            }
        }
        Ok(config)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    pub fn has_all(&self, keys: &[&str]) -> bool {
        keys.iter().all(|key| self.values.contains_key(*key))
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| ["true", "1", "yes", "on"].contains(&value.to_ascii_lowercase().as_str()))
    }

    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.values.remove(key)
    }

    /// Gives a setting that has no value yet one. The error says what is wrong with it.
    pub fn fill(&mut self, key: &str, value: &str) -> Result<(), String> {
        if self.values.contains_key(key) {
            return Ok(());
        }
        if let Some(problem) = why_unsendable(key, value) {
            return Err(problem.to_owned());
        }
        self.values.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    /// The settings that the store's client knows.
    pub fn for_client<Key: FromStr>(&self) -> impl Iterator<Item = (Key, &str)> {
        self.values.iter().filter_map(|(key, value)| Some((key.parse::<Key>().ok()?, value.as_str())))
    }
}

/// An error must be able to name the file that a token was not found in.
fn holds_secret(key: &str) -> bool {
    SECRET_WORDS.iter().any(|word| key.contains(word)) && !key.ends_with("_file") && !key.ends_with("_enabled")
}

/// The clients panic on a value that fits no URL or header. No value is shown.
fn why_unsendable(key: &str, value: &str) -> Option<&'static str> {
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
    match value.contains(char::is_control) {
        true if !is_document => Some("holds a line break or another control character"),
        _ if is_address && !is_url() => Some("is no URL that begins with http:// or https:// and has no spaces"),
        _ if is_in_host && !is_made_of("-._") => Some("has a character that no host name can have, such as a space"),
        _ => None,
    }
}
