//! The settings under `fs.s3a.`.

use super::{Scope, StoreOptions, on, simple_name};
use crate::error::Result;

impl Scope<'_> {
    pub(super) fn s3_store(&self) -> Result<StoreOptions> {
        let mut options =
            self.renamed(&[("endpoint.region", "aws_region"), ("requester.pays.enabled", "aws_request_payer")]);
        if let Some(endpoint) = self.get("endpoint") {
            let usual = if self.is("connection.ssl.enabled", "false") { "http" } else { "https" };
            let (scheme, host) = endpoint.trim_end_matches('/').split_once("://").unwrap_or((usual, endpoint));
            let name = host.split([':', '/']).next().unwrap_or(host);
            let has_subdomains = name.contains('.') && name.parse::<std::net::Ipv4Addr>().is_err();
            let is_in_host = has_subdomains && self.is("path.style.access", "false");
            let subdomain = if is_in_host { format!("{}.", self.bucket) } else { String::new() };
            options.push(("aws_endpoint", format!("{scheme}://{subdomain}{host}")));
            options.push(("aws_virtual_hosted_style_request", is_in_host.to_string()));
            options.extend(scheme.eq_ignore_ascii_case("http").then(|| on("allow_http")));
        }
        if let Some(host) = self.get("proxy.host") {
            if self.get("proxy.password").is_some() || self.get("proxy.username").is_some() {
                return Err(self.unsupported("proxy.username"));
            }
            options.push(("proxy_url", format!("http://{host}:{}", self.get("proxy.port").unwrap_or("80"))));
        }
        options.extend(self.s3_encryption()?);
        Ok(options)
    }

    fn s3_encryption(&self) -> Result<StoreOptions> {
        // A bucket's own setting under the old name beats that of all under the new one.
        let either = |names: [&'static str; 2]| {
            let is_own = |name: &&str| self.entry(name).is_some_and(|(key, _)| key.starts_with("fs.s3a.bucket."));
            names.into_iter().find(is_own).or_else(|| names.into_iter().find(|name| self.get(name).is_some()))
        };
        let Some(setting) = either(["encryption.algorithm", "server-side-encryption-algorithm"]) else {
            return Ok(Vec::new());
        };
        let (kind, key_option) = match self.get(setting).unwrap_or_default().to_uppercase().as_str() {
            "AES256" | "SSE-S3" => ("AES256", None),
            "SSE-KMS" => ("aws:kms", Some("aws_sse_kms_key_id")),
            "DSSE-KMS" => ("aws:kms:dsse", Some("aws_sse_kms_key_id")),
            "SSE-C" => ("sse-c", Some("aws_sse_customer_key_base64")),
            _ => return Err(self.unsupported(setting)),
        };
        let key = either(["encryption.key", "server-side-encryption.key"]).and_then(|name| self.get(name));
        let key = key_option.zip(key.map(str::to_owned));
        Ok([("aws_server_side_encryption", kind.to_owned())].into_iter().chain(key).collect())
    }

    pub(super) fn s3_login(&self) -> Result<StoreOptions> {
        const PROVIDERS: &str = "aws.credentials.provider";
        if !self.get(PROVIDERS).is_some_and(|classes| classes.contains("AssumedRoleCredentialProvider")) {
            return self.s3_providers(PROVIDERS);
        }
        let mut options = self.s3_providers("assumed.role.credentials.provider")?;
        options.push(("aws_assume_role_arn", self.need("assumed.role.arn")?));
        options.extend(self.renamed(&[
            ("assumed.role.session.name", "aws_assume_role_session_name"),
            ("assumed.role.external.id", "aws_assume_role_external_id"),
        ]));
        if let Some(endpoint) = self.get("assumed.role.sts.endpoint") {
            let scheme = if endpoint.contains("://") { "" } else { "https://" };
            options.push(("aws_endpoint_url_sts", format!("{scheme}{endpoint}")));
        }
        // The role's rights would be wider than the job means them to be.
        match self.get("assumed.role.policy") {
            Some(_) => Err(self.unsupported("assumed.role.policy")),
            None => Ok(options),
        }
    }

    /// Hadoop tries the classes in turn. Those that ask the machine all stand for its usual chain here.
    fn s3_providers(&self, setting: &str) -> Result<StoreOptions> {
        // With half a pair, going on to the machine's login would act as someone whom the job did not mean.
        let has_keys = || match self.get("access.key").or(self.get("secret.key")) {
            Some(_) => self.need("access.key").and(self.need("secret.key")).map(|_| true),
            None => Ok(false),
        };
        let keys = self.renamed(&[
            ("access.key", "aws_access_key_id"),
            ("secret.key", "aws_secret_access_key"),
            ("session.token", "aws_session_token"),
        ]);
        let Some(classes) = self.get(setting) else { return Ok(if has_keys()? { keys } else { Vec::new() }) };
        let (mut options, mut asks_machine) = (Vec::new(), false);
        for class in classes.split(',').map(simple_name).filter(|class| !class.is_empty()) {
            let starts = |names: &[&str]| names.iter().any(|name| class.starts_with(name));
            if starts(&["SimpleAWSCredentialsProvider", "TemporaryAWSCredentialsProvider"]) {
                if has_keys()? {
                    return Ok(keys);
                }
            } else if class.starts_with("Anonymous") {
                options.extend((!asks_machine).then(|| on("aws_skip_signature")));
                return Ok(options);
            } else if starts(&["ProfileCredentialsProvider", "ProfileAWSCredentialsProvider"]) {
                options.extend((!asks_machine && !classes.contains(',')).then(|| on("aws_use_profile")));
                asks_machine = true;
            } else if starts(&["DefaultAWSCred", "DefaultCred", "InstanceProfile", "IAMInstance", "EC2Container"]) {
                options.push(on("instance_credentials"));
                asks_machine = true;
            } else if starts(&["EnvironmentVariable", "WebIdentityToken", "ContainerCred", "SystemPropert"]) {
                asks_machine = true;
            } else {
                return Err(self.unsupported(setting));
            }
        }
        if !asks_machine {
            self.need("access.key")?;
            self.need("secret.key")?;
        }
        Ok(options)
    }
}
