//! The client of an Azure container: by a key, a signature, a connection string, an application or `az login`.

use std::sync::Arc;

use object_store::ObjectStore;
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use siltstone_rules::{Class, Error, Result};

use super::Setup;
use super::config::{Layer, Vocabulary, name_in};
use crate::storage::odd_keys::Connector;

const ACCOUNT: &str = "azure_storage_account_name";
const KEY: &str = "azure_storage_account_key";
const SIGNATURE: &str = "azure_storage_sas_key";
const TOKEN: &str = "azure_storage_token";
const CLIENT: &str = "azure_storage_client_id";
const CLIENT_SECRET: &str = "azure_storage_client_secret";
const TENANT: &str = "azure_storage_tenant_id";
const TOKEN_FILE: &str = "azure_federated_token_file";
const CLI: &str = "azure_use_azure_cli";
/// Chooses the machine's own identity over its other logins.
const MANAGED_IDENTITY: &str = "azure_use_managed_identity";
const UNSIGNED: &str = "azure_skip_signature";
const EMULATOR: &str = "azure_storage_use_emulator";
const ENDPOINT: &str = "azure_storage_endpoint";
const CONNECTION: &str = "azure_storage_connection_string";

pub(super) const VOCABULARY: Vocabulary = Vocabulary {
    prefix: "azure_",
    of_client: name_in::<AzureConfigKey>,
    own: &[
        (CONNECTION, CONNECTION),
        ("connection_string", CONNECTION),
        ("azure_storage_account", ACCOUNT),
        ("azure_storage_key", KEY),
        (MANAGED_IDENTITY, MANAGED_IDENTITY),
    ],
    logins: &[
        &[KEY],
        &[SIGNATURE],
        &[TOKEN],
        &[CLIENT_SECRET],
        &[TOKEN_FILE],
        &[CLI],
        &[MANAGED_IDENTITY],
        &[UNSIGNED],
    ],
    with_any_login: &[],
    // The endpoint of a connection string is its own account's.
    hides: &[(CONNECTION, ENDPOINT)],
    address: &[ACCOUNT, ENDPOINT, EMULATOR],
    expand: expand_connection_string,
};

pub(super) fn build(setup: &mut Setup) -> Result<Arc<dyn ObjectStore>> {
    let config = &setup.config;
    let has_login = [UNSIGNED, EMULATOR, CLI].iter().any(|switch| config.is_on(switch))
        || [KEY, SIGNATURE, TOKEN].iter().any(|key| config.get(key).is_some())
        || config.has_all(&[CLIENT, TENANT, CLIENT_SECRET])
        || config.has_all(&[CLIENT, TENANT, TOKEN_FILE]);
    let of_cli = setup.machine.path("azure_config_dir", ".azure").map(|folder| folder.join("azureProfile.json"));
    let found = match of_cli {
        _ if has_login => None,
        _ if setup.may_use_instance() || config.is_on(MANAGED_IDENTITY) => {
            setup.machine.get("identity_endpoint").map(|endpoint| ("azure_msi_endpoint", endpoint))
        }
        Some(profile) if profile.is_file() && !config.has_chosen_login && config.get(CLI).is_none() => {
            setup.watch(profile);
            Some((CLI, "true"))
        }
        _ => {
            let ways = "run `az login`, set AZURE_STORAGE_CONNECTION_STRING or AZURE_STORAGE_ACCOUNT_KEY";
            return Err(setup.no_credentials(ways));
        }
    };
    if let Some(Err(problem)) = found.map(|(key, value)| setup.config.fill(key, value)) {
        return Err(setup.unusable(format!("the variable IDENTITY_ENDPOINT {problem}")));
    }
    let mut builder = MicrosoftAzureBuilder::new().with_http_connector(Connector).with_url(setup.origin);
    for (key, value) in setup.config.for_client::<AzureConfigKey>() {
        builder = builder.with_config(key, value);
    }
    if let Some(keys) = setup.vended_keys::<object_store::azure::AzureCredential>() {
        builder = builder.with_credentials(keys).with_skip_signature(false);
    }
    Ok(Arc::new(builder.build().map_err(|error| setup.unusable(error))?))
}

/// A string for another account than the location's is left out, since its endpoint would lead to that account.
fn expand_connection_string(layer: &mut Layer, origin: &str) -> Result<()> {
    let Some(text) = layer.get(CONNECTION).cloned() else { return Ok(()) };
    let part = |name: &str| {
        let mut parts = text.split(';').filter_map(|part| part.split_once('='));
        parts.find(|(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim().to_owned())
    };
    let is_emulator = part("UseDevelopmentStorage").is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let endpoint = part("BlobEndpoint").map(|url| url.trim_end_matches('/').to_owned());
    let account = part("AccountName").or_else(|| account_at(endpoint.as_deref()?));
    if account.is_none() && !is_emulator {
        let message = format!("{CONNECTION} has neither an AccountName nor a BlobEndpoint");
        return Err(Error::new(Class::SILTSTONE_STORAGE_OPTIONS, message)
            .with_help("copy the whole string from `az storage account show-connection-string`"));
    }
    let wanted = origin.split_once('@').and_then(|(_, host)| host.split('.').next());
    let own = account.as_deref().unwrap_or("devstoreaccount1");
    if wanted.is_some_and(|wanted| !wanted.eq_ignore_ascii_case(own)) {
        layer.remove(CONNECTION);
        return Ok(());
    }
    let protocol = part("DefaultEndpointsProtocol").unwrap_or_else(|| "https".to_owned());
    let other_cloud = part("EndpointSuffix").filter(|suffix| suffix != "core.windows.net");
    let endpoint = endpoint.or_else(|| other_cloud.map(|suffix| format!("{protocol}://{own}.blob.{suffix}")));
    let switch = |is_on: bool| is_on.then(|| "true".to_owned());
    let parts = [
        ("allow_http", switch(endpoint.as_ref().is_some_and(|url| url.starts_with("http://")))),
        (EMULATOR, switch(is_emulator)),
        (ENDPOINT, endpoint),
        (ACCOUNT, account),
        (KEY, part("AccountKey")),
        (SIGNATURE, part("SharedAccessSignature")),
    ];
    for (key, value) in parts {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            layer.entry(key.to_owned()).or_insert(value);
        }
    }
    Ok(())
}

/// It is the path at an emulator, and the first part of the host otherwise.
fn account_at(endpoint: &str) -> Option<String> {
    let url = url::Url::parse(endpoint).ok()?;
    let in_path = Some(url.path().trim_matches('/')).filter(|path| !path.is_empty());
    in_path.or(url.host_str()?.split('.').next()).map(str::to_owned)
}
