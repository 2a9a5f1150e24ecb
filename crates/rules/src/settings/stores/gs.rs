//! The settings under `fs.gs.`, and their older names under `google.cloud.`.

use serde_json::json;

use super::{Scope, StoreOptions, on};
use crate::error::Result;

impl Scope<'_> {
    pub(super) fn google_store(&self) -> Result<StoreOptions> {
        if self.get("encryption.key").is_some() {
            return Err(self.unsupported("encryption.key"));
        }
        let root = self.get("storage.root.url").map(|url| url.trim_end_matches('/').to_owned());
        Ok(root.map(|url| ("google_base_url", url)).into_iter().collect())
    }

    pub(super) fn google_login(&self) -> Result<StoreOptions> {
        const KEY_FILE: &str = "auth.service.account.json.keyfile";
        let lacking =
            ["auth.impersonation.service.account", "auth.access.token.provider.impl", "auth.service.account.keyfile"];
        if let Some(name) = lacking.into_iter().find(|name| self.get(name).is_some()) {
            return Err(self.unsupported(name));
        }
        let file = |name| Ok(vec![("google_application_credentials", self.need(name)?)]);
        let document = |document: serde_json::Value| Ok(vec![("google_service_account_key", document.to_string())]);
        match self.get("auth.type").unwrap_or_default().to_uppercase().as_str() {
            "SERVICE_ACCOUNT_JSON_KEYFILE" => file(KEY_FILE),
            "WORKLOAD_IDENTITY_FEDERATION_CREDENTIAL_CONFIG_FILE" => {
                file("auth.workload.identity.federation.credential.config.file")
            }
            "USER_CREDENTIALS" => document(json!({
                "type": "authorized_user",
                "client_id": self.need("auth.client.id")?,
                "client_secret": self.need("auth.client.secret")?,
                "refresh_token": self.need("auth.refresh.token")?,
                "token_uri": self.get("token.server.url"),
            })),
            "APPLICATION_DEFAULT" | "COMPUTE_ENGINE" => Ok(vec![on("instance_credentials")]),
            "UNAUTHENTICATED" => Ok(vec![on("google_skip_signature")]),
            // The connector had no types before its third release.
            "" if self.get(KEY_FILE).is_some() => file(KEY_FILE),
            "" if let Some(key) = self.get("auth.service.account.private.key") => document(json!({
                "private_key": key.replace("\\n", "\n"),
                "private_key_id": self.need("auth.service.account.private.key.id")?,
                "client_email": self.need("auth.service.account.email")?,
            })),
            "" => Ok(self.is("auth.null.enable", "true").then(|| on("google_skip_signature")).into_iter().collect()),
            _ => Err(self.unsupported("auth.type")),
        }
    }
}
