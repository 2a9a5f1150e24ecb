//! The settings under `fs.azure.`.

use super::{Scope, StoreOptions, on, simple_name};
use crate::error::Result;

impl Scope<'_> {
    pub(super) fn azure_login(&self) -> Result<StoreOptions> {
        match self.get("account.auth.type").unwrap_or("SharedKey").to_lowercase().as_str() {
            "sharedkey"
                if self.get("account.keyprovider").is_some_and(|class| !class.ends_with("SimpleKeyProvider")) =>
            {
                Err(self.unsupported("account.keyprovider"))
            }
            "sharedkey" => Ok(self.renamed(&[("account.key", "azure_storage_account_key")])),
            "sas"
                if self
                    .get("sas.token.provider.type")
                    .is_some_and(|class| !class.ends_with("FixedSASTokenProvider")) =>
            {
                Err(self.unsupported("sas.token.provider.type"))
            }
            "sas" => Ok(vec![("azure_storage_sas_key", self.need("sas.fixed.token")?)]),
            "oauth" => self.azure_application(),
            _ => Err(self.unsupported("account.auth.type")),
        }
    }

    fn azure_application(&self) -> Result<StoreOptions> {
        let mut options = self.renamed(&[("account.oauth2.client.id", "azure_storage_client_id")]);
        match simple_name(&self.need("account.oauth.provider.type")?) {
            "ClientCredsTokenProvider" => {
                self.need("account.oauth2.client.id")?;
                let endpoint = self.need("account.oauth2.client.endpoint")?;
                let tenant_url = endpoint.split_once("/oauth2/").map(|(url, _)| url);
                let Some((authority, tenant)) = tenant_url.and_then(|url| url.rsplit_once('/')) else {
                    return Err(self.unsupported("account.oauth2.client.endpoint"));
                };
                options.push(("azure_storage_client_secret", self.need("account.oauth2.client.secret")?));
                options.push(("azure_storage_authority_host", authority.to_owned()));
                options.push(("azure_storage_tenant_id", tenant.to_owned()));
            }
            "WorkloadIdentityTokenProvider" => {
                const USUAL_FILE: &str = "/var/run/secrets/azure/tokens/azure-identity-token";
                let file = self.get("account.oauth2.token.file").unwrap_or(USUAL_FILE);
                let authority = self.get("account.oauth2.msi.authority").map(|url| url.trim_end_matches('/'));
                options.push(("azure_federated_token_file", file.to_owned()));
                options.extend(self.renamed(&[("account.oauth2.msi.tenant", "azure_storage_tenant_id")]));
                options.extend(authority.map(|url| ("azure_storage_authority_host", url.to_owned())));
            }
            "MsiTokenProvider" => {
                options.push(on("azure_use_managed_identity"));
                options.extend(self.renamed(&[("account.oauth2.msi.endpoint", "azure_msi_endpoint")]));
            }
            _ => return Err(self.unsupported("account.oauth.provider.type")),
        }
        Ok(options)
    }
}
