//! An executor's own settings, which say how it reaches buckets and catalogs.

use std::path::{Path, PathBuf};

use siltstone::rules::Warnings;
use siltstone::wire::Logins;
use siltstone::{Class, Error, Result};

#[derive(clap::Args)]
pub struct Conf {
    /// A setting under spark.hadoop.fs. or spark.sql.catalog.; it wins over the file
    #[arg(long, value_name = "KEY=VALUE")]
    conf: Vec<String>,
    /// A file of such settings, one a line. Unlike arguments, it can be kept from the machine's other users
    #[arg(long, value_name = "FILE")]
    properties_file: Option<PathBuf>,
}

impl Conf {
    pub fn logins(&self) -> Result<Logins> {
        let mut settings = self.properties_file.as_deref().map(read).transpose()?.unwrap_or_default();
        for given in &self.conf {
            settings.push(pair(given, "a --conf")?);
        }
        Logins::new(&settings, &Warnings::new(|message| tracing::warn!("{message}")))
    }
}

fn read(file: &Path) -> Result<Vec<(String, String)>> {
    let text = std::fs::read_to_string(file).map_err(|error| {
        Error::new(Class::INVALID_CONF_VALUE, format!("cannot read {}: {error}", file.display()))
            .with_help("correct --properties-file")
    })?;
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).enumerate();
    let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    lines.map(|(at, line)| pair(line, &format!("line {} of {}", at + 1, file.display()))).collect()
}

/// As in `spark-defaults.conf`, a space can stand for the `=`. The text may be a secret, and so is not shown.
fn pair(text: &str, place: &str) -> Result<(String, String)> {
    let is_key = |key: &str| ["spark.", "siltstone.", "fs.", "google."].iter().any(|start| key.starts_with(start));
    let key_end = text.find(|c: char| c == '=' || c.is_whitespace());
    let Some((key, rest)) = key_end.map(|end| text.split_at(end)).filter(|(key, _)| is_key(key)) else {
        return Err(Error::new(Class::INVALID_CONF_VALUE, format!("{place} is no setting"))
            .with_help("write it as in spark.sql.catalog.lake.uri=https://catalog.example"));
    };
    let value = rest.trim_start();
    Ok((key.to_owned(), value.strip_prefix('=').unwrap_or(value).trim().to_owned()))
}
