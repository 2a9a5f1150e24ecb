//! The secret that a cluster's processes and its clients share.

use std::sync::Arc;

use ballista_core::extension::EndpointOverrideFn;
use siltstone::{Class, Error, Result};
use tonic::codegen::http::HeaderMap;
use tonic::codegen::http::header::USER_AGENT;
use tonic::transport::Endpoint;

/// It travels in the user agent, which is the one header that Ballista lets us give all its requests.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    /// An argument would show in the list of processes.
    pub const VARIABLE: &str = "SILTSTONE_CLUSTER_TOKEN";
    const SHORTEST: usize = 16;

    pub fn from_environment() -> Result<Option<Self>> {
        let Some(given) = std::env::var_os(Self::VARIABLE).filter(|given| !given.is_empty()) else { return Ok(None) };
        let is_usable = |text: &&str| text.len() >= Self::SHORTEST && text.bytes().all(|byte| byte.is_ascii_graphic());
        let token = given.to_str().map(str::trim).filter(is_usable).ok_or_else(|| {
            Self::refusal(format!(
                "{} must be {} or more ASCII characters without spaces",
                Self::VARIABLE,
                Self::SHORTEST
            ))
        })?;
        Ok(Some(Self(token.into())))
    }

    pub fn refusal(message: String) -> Error {
        Error::new(Class::SILTSTONE_CLUSTER_TOKEN, message).with_help(format!(
            "give the scheduler, the executors and the clients the same {}, such as one from `openssl rand -hex 32`",
            Self::VARIABLE
        ))
    }

    pub fn sign(&self, endpoint: Endpoint) -> Result<Endpoint, tonic::transport::Error> {
        endpoint.user_agent(&*self.0)
    }

    /// What has Ballista's own clients send the token.
    pub fn signer(&self) -> EndpointOverrideFn {
        let token = self.clone();
        Arc::new(move |endpoint| Ok(token.sign(endpoint)?))
    }

    /// How long this takes does not depend on how much of a wrong token is right.
    pub fn is_in(&self, headers: &HeaderMap) -> bool {
        let agent = headers.get(USER_AGENT).map_or(&[][..], |agent| agent.as_bytes());
        let sent = agent.split(|byte| *byte == b' ').next().unwrap_or_default();
        let difference = sent.iter().zip(self.0.bytes()).fold(0, |all, (sent, own)| all | (sent ^ own));
        sent.len() == self.0.len() && std::hint::black_box(difference) == 0
    }
}
