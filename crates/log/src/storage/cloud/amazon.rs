//! The client of an S3 bucket, and which of the machine's AWS logins it uses.

use std::sync::Arc;

use aws_credential_types::Credentials;
use object_store::ObjectStore;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use siltstone_rules::Result;

use super::Setup;
use super::aws_login::{AwsLogin, Role, Source};
use super::aws_profile::Profile;
use super::config::{Vocabulary, name_in};
use super::region::BucketRegion;
use super::renewal::Renewed;

const KEY: &str = "aws_access_key_id";
const SECRET: &str = "aws_secret_access_key";
const TOKEN: &str = "aws_session_token";
const PROFILE: &str = "aws_profile";
/// Chooses the machine's current profile over its other logins.
const USE_PROFILE: &str = "aws_use_profile";
const UNSIGNED: &str = "aws_skip_signature";
const WEB_IDENTITY: &[&str] = &["aws_web_identity_token_file", "aws_role_arn"];
const TASK: &str = "aws_container_credentials_relative_uri";
const POD: &str = "aws_container_credentials_full_uri";
const POD_TOKEN: &str = "aws_container_authorization_token_file";
const ROLE: &str = "aws_assume_role_arn";
const ROLE_SESSION: &str = "aws_assume_role_session_name";
const ROLE_EXTERNAL_ID: &str = "aws_assume_role_external_id";
const ENDPOINT: &str = "aws_endpoint";
const S3_ENDPOINT: &str = "aws_endpoint_url_s3";
const REGION: &str = "aws_region";

pub(super) const VOCABULARY: Vocabulary = Vocabulary {
    prefix: "aws_",
    of_client: name_in::<AmazonS3ConfigKey>,
    own: &[
        (PROFILE, PROFILE),
        (USE_PROFILE, USE_PROFILE),
        (ROLE, ROLE),
        (ROLE_SESSION, ROLE_SESSION),
        (ROLE_EXTERNAL_ID, ROLE_EXTERNAL_ID),
    ],
    logins: &[&[KEY, SECRET, TOKEN], &[PROFILE, USE_PROFILE], WEB_IDENTITY, &[TASK], &[POD, POD_TOKEN], &[UNSIGNED]],
    with_any_login: &[ROLE, ROLE_SESSION, ROLE_EXTERNAL_ID],
    // A token fits only its own key, and the client would prefer the endpoint for S3 to a general one.
    hides: &[(KEY, TOKEN), (ENDPOINT, S3_ENDPOINT)],
    address: &[ENDPOINT, S3_ENDPOINT],
    expand: |_, _| Ok(()),
};

pub(super) fn build(setup: &mut Setup) -> Result<Arc<dyn ObjectStore>> {
    let profile = read_profile(setup)?;
    let login = choose_source(setup, profile)?.map(|source| login_by(source, setup));
    let region = BucketRegion::default();
    let mut builder = AmazonS3Builder::new().with_http_connector(region.clone()).with_url(setup.origin);
    for (key, value) in setup.config.for_client::<AmazonS3ConfigKey>() {
        builder = builder.with_config(key, value);
    }
    if let Some(login) = login {
        builder = builder.with_credentials(Arc::new(Renewed::new(login)));
    }
    if let Some(keys) = setup.vended_keys::<object_store::aws::AwsCredential>() {
        builder = builder.with_credentials(keys).with_skip_signature(false);
    }
    let store = builder.build().map_err(|error| setup.unusable(error))?;
    region.sign_with(store.credentials());
    Ok(Arc::new(store))
}

/// The profile gives the endpoint and the region where nothing else does. A session's own keys have no profile.
fn read_profile(setup: &mut Setup) -> Result<Option<Profile>> {
    let config = &setup.config;
    let has_endpoint = config.get(ENDPOINT).or(config.get(S3_ENDPOINT)).is_some();
    let needs_no_login = config.get(KEY).is_some() || config.is_on(UNSIGNED);
    let is_asked_for = config.get(PROFILE).is_some() || config.is_on(USE_PROFILE);
    if (config.has_chosen_login && !is_asked_for) || (needs_no_login && has_endpoint) {
        return Ok(None);
    }
    let (name, has_region) = (config.get(PROFILE).map(str::to_owned), config.get("aws_default_region").is_some());
    let Some(profile) = Profile::read(setup, name.as_deref())? else {
        return match name {
            Some(name) if !needs_no_login => Err(setup
                .unusable(format!("there is no AWS profile {name}"))
                .with_help("see `aws configure list-profiles`")),
            _ => Ok(None),
        };
    };
    let endpoint = profile.endpoint.as_deref().filter(|_| !has_endpoint);
    let allows_http = endpoint.is_some_and(|endpoint| endpoint.starts_with("http://")).then_some("true");
    let region = profile.region.as_deref().filter(|_| !has_region);
    for (key, value) in [(ENDPOINT, endpoint), ("allow_http", allows_http), (REGION, region)] {
        if let Some(Err(problem)) = value.map(|value| setup.config.fill(key, value)) {
            let what = key.trim_start_matches("aws_");
            return Err(setup.unusable(format!("the {what} of the AWS profile {} {problem}", profile.name)));
        }
    }
    Ok(Some(profile))
}

/// None where the store's client logs in by its settings alone.
fn choose_source(setup: &Setup, profile: Option<Profile>) -> Result<Option<Source>> {
    let config = &setup.config;
    let assumes_role = config.get(ROLE).is_some();
    let in_container = config.get(TASK).or(config.get(POD)).is_some();
    let is_whole = config.has_all(WEB_IDENTITY) || config.has_all(&[TASK]) || config.has_all(&[POD, POD_TOKEN]);
    let is_asked_for = config.get(PROFILE).is_some() || config.is_on(USE_PROFILE);
    Ok(match (config.get(KEY), config.get(SECRET), profile.filter(|profile| profile.has_login)) {
        _ if config.is_on(UNSIGNED) => None,
        (Some(key), Some(secret), _) if assumes_role => {
            let token = config.get(TOKEN).map(str::to_owned);
            Some(Source::Keys(Credentials::new(key, secret, token, None, "keys")))
        }
        (Some(_), ..) => None,
        (.., Some(profile)) if is_asked_for || !config.has_all(WEB_IDENTITY) => Some(Source::Profile(profile)),
        // AWS's library reads these logins only from the variables.
        _ if config.has_chosen_login && is_whole && assumes_role => {
            return Err(setup.unusable(format!("{ROLE} needs keys, a profile or a login from the variables")));
        }
        _ if config.has_chosen_login && is_whole => None,
        _ if config.has_all(WEB_IDENTITY) => Some(Source::WebIdentity),
        _ if in_container && !config.has_chosen_login => Some(Source::Container),
        _ if setup.may_use_instance() => {
            Some(Source::Instance { endpoint: config.get("aws_metadata_endpoint").map(str::to_owned) })
        }
        _ => {
            let ways = "run `aws configure` or `aws sso login`, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
            return Err(setup.no_credentials(ways));
        }
    })
}

fn login_by(source: Source, setup: &Setup) -> AwsLogin {
    let text = |key: &str| setup.config.get(key).map(str::to_owned);
    let role = text(ROLE).map(|arn| Role {
        arn,
        session_name: text(ROLE_SESSION),
        external_id: text(ROLE_EXTERNAL_ID),
        endpoint: text("aws_endpoint_url_sts"),
    });
    let region = text(REGION).or_else(|| text("aws_default_region")).unwrap_or_else(|| "us-east-1".to_owned());
    AwsLogin { source, role, region, secrets: setup.secrets.clone() }
}
