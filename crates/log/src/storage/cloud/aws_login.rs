//! Fetches AWS credentials with AWS's own library: by a profile, a web identity, a container's or an instance's role.

use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::web_identity_token::WebIdentityTokenCredentialsProvider;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::{Builder, Connector};
use futures::future::BoxFuture;
use object_store::aws::AwsCredential;

use super::aws_profile::Profile;
use super::renewal::{Failure, Lease, Login};
use super::with_causes;
use crate::storage::secrets::Secrets;

pub(super) enum Source {
    Keys(Credentials),
    /// With keys, single sign-on, a program or a chain of roles.
    Profile(Profile),
    WebIdentity,
    Container,
    Instance {
        endpoint: Option<String>,
    },
}

/// A role that is assumed with the source's credentials.
pub(super) struct Role {
    pub arn: String,
    pub session_name: Option<String>,
    pub external_id: Option<String>,
    pub endpoint: Option<String>,
}

pub(super) struct AwsLogin {
    pub source: Source,
    pub role: Option<Role>,
    /// Of the service that hands out roles. Given none, the library would ask the instance-metadata address for it.
    pub region: String,
    pub secrets: Secrets,
}

impl Source {
    fn provider(&self, config: &ProviderConfig) -> Result<SharedCredentialsProvider, String> {
        Ok(match self {
            Self::Keys(keys) => SharedCredentialsProvider::new(keys.clone()),
            Self::Profile(Profile { name, files, .. }) => {
                let profile = ProfileFileCredentialsProvider::builder().configure(config);
                SharedCredentialsProvider::new(profile.profile_name(name).profile_files(files.clone()).build())
            }
            Self::WebIdentity => {
                SharedCredentialsProvider::new(WebIdentityTokenCredentialsProvider::builder().configure(config).build())
            }
            Self::Container => {
                SharedCredentialsProvider::new(EcsCredentialsProvider::builder().configure(config).build())
            }
            Self::Instance { endpoint } => {
                let mut client = aws_config::imds::Client::builder().configure(config);
                if let Some(endpoint) = endpoint {
                    client = client.endpoint(endpoint).map_err(|error| error.to_string())?;
                }
                let instance = ImdsCredentialsProvider::builder().configure(config).imds_client(client.build());
                SharedCredentialsProvider::new(instance.build())
            }
        })
    }
}

impl AwsLogin {
    async fn credentials(&self) -> Result<Credentials, String> {
        let http = Builder::new().build_with_connector_fn(|settings, runtime| {
            let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
            connector.set_connector_settings(settings.cloned());
            connector.set_sleep_impl(runtime.and_then(|runtime| runtime.sleep_impl()));
            connector.tls_provider(Provider::Rustls(CryptoMode::Ring)).build()
        });
        let region = Region::new(self.region.clone());
        let config = ProviderConfig::without_region().with_region(Some(region.clone())).with_http_client(http.clone());
        let own = self.source.provider(&config)?.provide_credentials().await.map_err(|error| with_causes(&error))?;
        self.learn_secrets(&own)?;
        let Some(role) = &self.role else { return Ok(own) };

        let mut sts =
            aws_config::defaults(BehaviorVersion::latest()).region(region).http_client(http).credentials_provider(own);
        if let Some(endpoint) = &role.endpoint {
            sts = sts.endpoint_url(endpoint);
        }
        let sts = sts.load().await;
        let mut request = AssumeRoleProvider::builder(&role.arn).configure(&sts);
        request = request.session_name(role.session_name.as_deref().unwrap_or("siltstone"));
        if let Some(id) = &role.external_id {
            request = request.external_id(id);
        }
        let assumed = request.build().await.provide_credentials().await.map_err(|error| with_causes(&error))?;
        self.learn_secrets(&assumed)?;
        Ok(assumed)
    }

    /// S3 quotes the key and the token in its refusals, and the store's client panics on one that fits no header.
    fn learn_secrets(&self, keys: &Credentials) -> Result<(), String> {
        let parts = [keys.access_key_id(), keys.secret_access_key(), keys.session_token().unwrap_or_default()];
        parts.iter().for_each(|part| self.secrets.add(part));
        match parts.iter().any(|part| part.contains(char::is_control)) {
            true => Err("its key or token holds a line break or another control character".to_owned()),
            false => Ok(()),
        }
    }
}

impl Login for AwsLogin {
    type Credential = AwsCredential;

    fn name(&self) -> String {
        let source = match &self.source {
            Source::Keys(_) => "the given keys".to_owned(),
            Source::Profile(profile) => format!("the profile {}", profile.name),
            Source::WebIdentity => "the web identity of AWS_WEB_IDENTITY_TOKEN_FILE".to_owned(),
            Source::Container => "the container's role".to_owned(),
            Source::Instance { .. } => "the instance's role".to_owned(),
        };
        match &self.role {
            Some(role) => format!("the login to AWS as {} with {source}", role.arn),
            None => format!("the login to AWS with {source}"),
        }
    }

    fn help(&self) -> &'static str {
        match self.source {
            Source::Profile(_) => "correct the profile, or run `aws sso login` if its sign-on has run out",
            _ => "check that the role exists, and that this machine may use it",
        }
    }

    fn fetch(&self) -> BoxFuture<'_, Result<Lease<AwsCredential>, Failure>> {
        Box::pin(async move {
            let keys = self.credentials().await?;
            let credential = AwsCredential {
                key_id: keys.access_key_id().to_owned(),
                secret_key: keys.secret_access_key().to_owned(),
                token: keys.session_token().map(str::to_owned),
            };
            Ok(Lease { credential, ends: keys.expiry() })
        })
    }
}
