//! Where a scheduler listens.

use std::fmt;
use std::str::FromStr;

use siltstone::{Class, Error, Result};
use tonic::transport::Uri;

/// A host and a port.
#[derive(Debug, Clone)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl Address {
    pub const DEFAULT_PORT: u16 = 50050;
}

impl FromStr for Address {
    type Err = Error;

    /// Reads `host` or `host:port`, after `http://` or Ballista's `df://` or neither.
    fn from_str(text: &str) -> Result<Self> {
        let bare = ["http://", "df://"].iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(text);
        let parse = |bare: &str| {
            let uri: Uri = bare.parse().ok()?;
            let host = uri.host().filter(|host| !host.is_empty())?;
            let port = match bare.strip_prefix(host)? {
                "" => Self::DEFAULT_PORT,
                rest => rest.strip_prefix(':')?.parse().ok()?,
            };
            Some(Self { host: host.to_owned(), port })
        };
        // The text is not repeated, since it could hold a password.
        parse(bare.trim_end_matches('/')).ok_or_else(|| {
            Error::new(Class::SILTSTONE_INVALID_CLUSTER_ADDRESS, "the cluster's address is not a host and a port")
                .with_help("give the scheduler's address, such as localhost:50050")
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}
