//! Which names and texts hold a credential. Whatever is stored or shown asks here first.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Class;
use crate::error::{Error, Result};
use crate::names::constraint_name;
use crate::near_miss::letters_of;

/// What is shown in a secret's place, as in Spark.
pub const REDACTED: &str = "*********(redacted)";

/// Names are compared by their letters alone, so that `access.key`, `access_key` and `accessKey` are one.
const SECRET_ANYWHERE: [&str; 11] = [
    "accesskey",
    "accountkey",
    "apikey",
    "clientsecret",
    "connectionstring",
    "encryptionkey",
    "masterkey",
    "privatekey",
    "saskey",
    "secretkey",
    "sharedkey",
];
const SECRET_ENDINGS: [&str; 8] =
    ["credential", "credentials", "passphrase", "passwd", "password", "pwd", "secret", "token"];
/// In a store's settings these words suffice. Elsewhere a key is more often a table's.
const SECRET_IN_STORES: [&str; 6] = ["credential", "key", "password", "sas", "secret", "token"];
const STORES: [&str; 7] = ["aws", "azure", "dfs", "fs", "gcp", "gcs", "google"];
/// The parameters that sign a URL.
const SIGNATURES: [&str; 3] = ["sig", "xamzsignature", "xgoogsignature"];

/// Whether a setting, an option or a property of this name holds a credential.
fn is_secret_name(name: &str) -> bool {
    let letters = letters_of(name);
    let has_any = |words: &[&str]| words.iter().any(|word| letters.contains(word));
    let mut words = name.split(['.', '_', '-']).map(str::to_lowercase);
    let first = words.find(|word| !["spark", "hadoop", "option"].contains(&word.as_str())).unwrap_or_default();
    has_any(&SECRET_ANYWHERE)
        || SECRET_ENDINGS.iter().any(|ending| letters.ends_with(ending))
        || (STORES.contains(&first.as_str()) && has_any(&SECRET_IN_STORES))
}

/// Whether a value is a credential by its name, or has one inside, as a URL or a connection string can.
pub fn is_secret(name: &str, value: &str) -> bool {
    let is_prose = name == "comment" || constraint_name(name).is_some();
    let is_switch = crate::options::parse_bool(value).is_some() || value.is_empty();
    let assigns_secret = || {
        names_in(value).any(|(name, end)| value[end..].starts_with('=') && (is_secret_name(name) || is_signature(name)))
    };
    !is_prose && !is_switch && (is_secret_name(name) || assigns_secret() || unnamed_secret(value).is_some())
}

/// The value as it may be shown.
pub fn shown<'a>(name: &str, value: &'a str) -> &'a str {
    if is_secret(name, value) { REDACTED } else { value }
}

/// Nothing is lost by hiding a setting too many, so here a mere mention counts too, as in Spark.
pub fn shown_setting<'a>(name: &str, value: &'a str) -> &'a str {
    let letters = letters_of(name);
    if SECRET_ENDINGS.iter().any(|word| letters.contains(word)) { REDACTED } else { shown(name, value) }
}

/// Properties as they may be shown.
pub fn redacted(all: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    all.iter().map(|(name, value)| (name.clone(), shown(name, value).to_owned())).collect()
}

/// A table's log and the catalog are for all its readers to see, and old versions keep what was once in them.
pub fn ensure_none_is_stored<Text: AsRef<str>>(all: impl IntoIterator<Item = (Text, Text)>) -> Result<()> {
    let Some((name, _)) = all.into_iter().find(|(name, value)| is_secret(name.as_ref(), value.as_ref())) else {
        return Ok(());
    };
    let message = format!("{} looks like a credential, and would be stored for every reader to see", name.as_ref());
    Err(Error::new(Class::SILTSTONE_SECRET_NOT_STORED, message).with_help(
        "leave it out, and give credentials as storage options or in the environment; if it is no secret, rename it",
    ))
}

/// JSON as it may be shown. A commit's parameters hold more JSON as text.
pub fn redacted_json(name: &str, value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (name.clone(), redacted_json(name, value))).collect()
        }
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ Value::Object(_)) if !is_secret_name(name) => match redacted_json(name, &inner) {
                hidden if hidden == inner => value.clone(),
                hidden => hidden.to_string().into(),
            },
            // A condition may compare a column that is called `token`.
            _ if name == "predicate" => value.clone(),
            _ => shown(name, text).into(),
        },
        _ => value.clone(),
    }
}

/// The length of the start of a statement that is safe to quote, if a credential may follow it.
///
/// The statement may be malformed, so where the credential ends cannot be told.
pub fn quotable_part(statement: &str) -> Option<usize> {
    let mut follows_set = false;
    let named = names_in(statement).find(|(name, end)| {
        let rest = statement[*end..].trim_start();
        // A column may be called `token`.
        let takes_value = follows_set || name.contains('.') || rest.starts_with(['=', ':', '\'', '"', '`']);
        follows_set = name.eq_ignore_ascii_case("set");
        (takes_value && is_secret_name(name)) || (is_signature(name) && rest.starts_with('='))
    });
    named.map(|(_, end)| end).into_iter().chain(unnamed_secret(statement)).min()
}

/// A message in which no URL has a login or a signature. Errors repeat the names and paths that they were given.
pub(crate) fn without_signed_urls(message: String) -> String {
    if !message.contains("://") {
        return message;
    }
    let words = message.split_inclusive(ends_url).map(|word| {
        let url = word.trim_end_matches(ends_url);
        match url.split_once("://").filter(|_| is_secret("", url)) {
            Some((scheme, _)) => format!("{scheme}://{REDACTED}{}", &word[url.len()..]),
            None => word.to_owned(),
        }
    });
    words.collect()
}

fn ends_url(c: char) -> bool {
    c.is_whitespace() || ['\'', '"', '`'].contains(&c)
}

fn is_signature(name: &str) -> bool {
    SIGNATURES.contains(&letters_of(name).as_str())
}

/// Each run of the characters that names are made of, and where it ends.
fn names_in(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !['.', '_', '-'].contains(&c);
    let pieces = text.split_inclusive(is_separator).scan(0, move |start, piece| {
        let (name, from) = (piece.trim_end_matches(is_separator), *start);
        *start += piece.len();
        Some((name, from + name.len()))
    });
    pieces.filter(|(name, _)| !name.is_empty())
}

/// Where a private key begins, or the `user:password` of a URL.
fn unnamed_secret(text: &str) -> Option<usize> {
    let has_login = |start: &usize| {
        let url = text[*start..].split(ends_url).next();
        // AWS's secret keys have slashes, which users do not escape.
        let login = url.and_then(|url| url.split_once('@')).and_then(|(login, _)| login.split_once(':'));
        login.is_some_and(|(user, _)| !user.contains('/'))
    };
    let login = text.match_indices("://").map(|(at, mark)| at + mark.len()).find(has_login);
    login.into_iter().chain(text.find("PRIVATE KEY-----")).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_clouds_keys_are_secret() {
        for name in [
            "AWS_SECRET_ACCESS_KEY",
            "aws_session_token",
            "fs.s3.awsSecretAccessKey",
            "spark.hadoop.fs.s3a.bucket.lake.secret.key",
            "fs.s3a.server-side-encryption.key",
            "azure_storage_account_key",
            "azure_storage_sas_key",
            "fs.azure.account.key.lake.dfs.core.windows.net",
            "fs.azure.sas.box.lake.blob.core.windows.net",
            "fs.azure.account.oauth2.client.secret.lake.dfs.core.windows.net",
            "google_service_account_key",
            "fs.gs.auth.service.account.private.key",
            "spark.sql.catalog.lake.token",
            "password",
        ] {
            assert_eq!(shown(name, "value"), REDACTED, "{name}");
        }
    }

    #[test]
    fn a_secret_is_found_inside_a_value() {
        for value in [
            "s3://id:abc/def@bucket/table",
            "jdbc:postgresql://db/sales?user=etl&password=abc",
            "AccountName=lake;AccountKey=abc",
            "https://lake.blob.core.windows.net/box?sv=2024&sig=abc",
            "-Xmx1g -Dfs.s3a.secret.key=abc",
            r#"{"private_key": "-----BEGIN PRIVATE KEY-----"}"#,
        ] {
            assert!(is_secret("source", value), "{value}");
        }
    }

    #[test]
    fn what_only_sounds_secret_is_kept() {
        for (name, value) in [
            ("primary_key", "account_key"),
            ("tokenizer", "words"),
            ("has_secret", "true"),
            ("source", "abfss://box@lake.dfs.core.windows.net/é"),
            ("aws_region", "eu-west-1"),
            ("delta.constraints.valid_token", "token='x'"),
        ] {
            assert_eq!(shown(name, value), value);
        }
    }

    #[test]
    fn an_error_repeats_no_signed_url() {
        let error =
            Error::new(Class::PATH_NOT_FOUND, "neither `s3://id:abc@b/t` nor s3://b/t").context("az://b?sig=abc");
        assert_eq!(error.message(), format!("az://{REDACTED}: neither `s3://{REDACTED}` nor s3://b/t"));
    }

    #[test]
    fn a_statement_is_quotable_up_to_its_first_secret() {
        let quotable = |statement: &'static str| quotable_part(statement).map(|end| &statement[..end]);
        assert_eq!(quotable("OPTIONS (é 'b', 'fs.s3a.secret.key 'abc')"), Some("OPTIONS (é 'b', 'fs.s3a.secret.key"));
        assert_eq!(quotable("SET password abc"), Some("SET password"));
        assert_eq!(quotable("SELECT * FORM delta.`s3://id:abc@b/t`"), Some("SELECT * FORM delta.`s3://"));
        assert_eq!(quotable("SELECT token, password FORM users"), None);
    }
}
