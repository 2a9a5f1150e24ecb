//! The client of a GCS bucket, and where it finds Google's application default credentials.

use std::path::PathBuf;
use std::sync::Arc;

use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::{ClientOptions, ObjectStore, StaticCredentialProvider};
use serde_json::Value;
use siltstone_rules::Result;

use super::config::{Vocabulary, name_in};
use super::{Setup, google_login};
use crate::storage::odd_keys::Connector;

const KEY_FILE: &str = "google_service_account";
const KEY: &str = "google_service_account_key";
const DEFAULT_FILE: &str = "google_application_credentials";
const TOKEN: &str = "google_storage_token";
const UNSIGNED: &str = "google_skip_signature";
const ENDPOINT: &str = "google_base_url";

pub(super) const VOCABULARY: Vocabulary = Vocabulary {
    prefix: "google_",
    of_client: name_in::<GoogleConfigKey>,
    own: &[(TOKEN, TOKEN), ("google_bearer_token", TOKEN)],
    logins: &[&[KEY_FILE], &[KEY], &[DEFAULT_FILE], &[TOKEN], &[UNSIGNED]],
    with_any_login: &[],
    hides: &[],
    address: &[ENDPOINT],
    expand: |_, _| Ok(()),
};

pub(super) fn build(setup: &mut Setup) -> Result<Arc<dyn ObjectStore>> {
    let emulator = setup.machine.get("storage_emulator_host").filter(|_| setup.config.get(ENDPOINT).is_none());
    if let Some(host) = emulator {
        let url = if host.contains("://") { host.to_owned() } else { format!("http://{host}") };
        if let Err(problem) = setup.config.fill(ENDPOINT, url.trim_end_matches('/')) {
            return Err(setup.unusable(format!("the variable STORAGE_EMULATOR_HOST {problem}")));
        }
    }
    // An emulator gets no login that was not meant for it.
    let is_unsigned = setup.config.is_on(UNSIGNED) || (emulator.is_some() && !setup.config.has_chosen_login);
    let token = if is_unsigned { Some(String::new()) } else { setup.config.get(TOKEN).map(str::to_owned) };
    let document = if token.is_some() { None } else { read_document(setup)? };
    for key in [KEY_FILE, KEY, DEFAULT_FILE] {
        setup.config.remove(key);
    }

    let mut builder = GoogleCloudStorageBuilder::new().with_http_connector(Connector).with_url(setup.origin);
    let mut http = ClientOptions::new().with_allow_http(true);
    for (key, value) in setup.config.for_client::<GoogleConfigKey>() {
        if let GoogleConfigKey::Client(key) = key {
            http = http.with_config(key, value);
        }
        builder = builder.with_config(key, value);
    }
    builder = match (token, document) {
        (Some(bearer), _) => builder
            .with_skip_signature(is_unsigned)
            .with_credentials(Arc::new(StaticCredentialProvider::new(GcpCredential { bearer }))),
        // The client signs with such a key itself, and the key may name the endpoint.
        (_, Some(key)) if google_login::is_service_account(&key) => builder.with_service_account_key(key.to_string()),
        (_, Some(other)) => {
            let login = google_login::provider(&other, &http, setup.secrets);
            builder.with_credentials(login.map_err(|cause| setup.unusable(cause))?)
        }
        _ if setup.may_use_instance() => builder,
        _ => {
            let ways = "run `gcloud auth application-default login`, set GOOGLE_APPLICATION_CREDENTIALS";
            return Err(setup.no_credentials(ways));
        }
    };
    if let Some(keys) = setup.vended_keys::<GcpCredential>() {
        builder = builder.with_credentials(keys).with_skip_signature(false);
    }
    Ok(Arc::new(builder.build().map_err(|error| setup.unusable(error))?))
}

/// The credentials that the options or the variables name, or else those that `gcloud` has stored.
fn read_document(setup: &mut Setup) -> Result<Option<Value>> {
    let (text, place) = match setup.config.get(KEY) {
        Some(text) => (text.to_owned(), KEY.to_owned()),
        None => {
            let named = setup.config.get(KEY_FILE).or(setup.config.get(DEFAULT_FILE)).map(PathBuf::from);
            let folder = setup.machine.path("cloudsdk_config", ".config/gcloud");
            let stored = folder.map(|folder| folder.join("application_default_credentials.json"));
            let Some(path) = named.or(stored.filter(|file| file.exists())) else { return Ok(None) };
            setup.watch(path.clone());
            let place = path.display().to_string();
            let text = std::fs::read_to_string(&path);
            (text.map_err(|error| setup.unusable(format!("cannot read {place}: {error}")))?, place)
        }
    };
    let document: Option<Value> = serde_json::from_str(&text).ok();
    let document = document.filter(Value::is_object);
    document.map(Some).ok_or_else(|| setup.unusable(format!("{place} does not hold Google's credentials as JSON")))
}
