//! A profile of `~/.aws/config` and `~/.aws/credentials`.

use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_runtime::env_config::property::PropertiesKey;
use futures::FutureExt;
use siltstone_rules::{Error, Result};

use super::{Setup, with_causes};

const FILES: [(EnvConfigFileKind, &str, &str); 2] = [
    (EnvConfigFileKind::Config, "aws_config_file", ".aws/config"),
    (EnvConfigFileKind::Credentials, "aws_shared_credentials_file", ".aws/credentials"),
];
/// A profile with none of these only has settings.
const LOGINS: [&str; 6] =
    ["aws_access_key_id", "role_arn", "credential_process", "sso_session", "sso_start_url", "login_session"];

pub(super) struct Profile {
    pub name: String,
    pub files: EnvConfigFiles,
    pub has_login: bool,
    pub region: Option<String>,
    pub endpoint: Option<String>,
}

impl Profile {
    /// The profile of this name, or the default one, if there is such.
    pub fn read(setup: &mut Setup, name: Option<&str>) -> Result<Option<Self>> {
        let (mut files, mut has_files) = (EnvConfigFiles::builder(), false);
        for (kind, variable, usual) in FILES {
            let Some(path) = setup.machine.path(variable, usual) else { continue };
            setup.watch(path.clone());
            if path.is_file() {
                (files, has_files) = (files.with_file(kind, path), true);
            }
        }
        if !has_files {
            return Ok(None);
        }
        let (name, files) = (name.unwrap_or("default").to_owned(), files.build());
        let (disk, variables) = (Default::default(), Default::default());
        // It is async by its signature only.
        let loaded = aws_config::profile::load(&disk, &variables, &files, Some(name.clone().into())).now_or_never();
        let all = loaded.ok_or_else(|| Error::internal("the AWS profiles were not read at once"))?;
        let all = all.map_err(|error| setup.unusable(with_causes(&error)).with_help("correct that file of AWS's"))?;
        let Some(profile) = all.get_profile(&name) else { return Ok(None) };

        let of_s3 = profile.get("services").and_then(|services| {
            let key = PropertiesKey::builder().section_key("services").section_name(services);
            let key = key.property_name("s3").sub_property_name("endpoint_url").build().ok()?;
            all.other_sections().get(&key).map(|url| url.to_string())
        });
        let ignoring = setup.machine.get("aws_ignore_configured_endpoint_urls");
        let ignoring = ignoring.or(profile.get("ignore_configured_endpoint_urls")).unwrap_or_default();
        let endpoint = of_s3.or_else(|| profile.get("endpoint_url").map(str::to_owned));
        Ok(Some(Self {
            has_login: LOGINS.iter().any(|key| profile.get(key).is_some()),
            region: profile.get("region").filter(|region| !region.is_empty()).map(str::to_owned),
            endpoint: endpoint.filter(|url| !url.is_empty() && !ignoring.eq_ignore_ascii_case("true")),
            name,
            files,
        }))
    }
}
