//! Finds a bucket's region. S3 names it when it refuses a request for another, which is then signed and sent again.

use std::sync::{Arc, OnceLock, Weak};

use async_trait::async_trait;
use object_store::aws::{AwsAuthorizer, AwsCredential, AwsCredentialProvider};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use object_store::{ClientOptions, CredentialProvider};

use crate::storage::odd_keys::Connector;

#[derive(Debug, Clone, Default)]
pub(super) struct BucketRegion(Arc<Knowledge>);

#[derive(Debug, Default)]
struct Knowledge {
    /// Only if it is not the one that the client was made for.
    region: OnceLock<String>,
    /// Weak, because a login may itself send requests through here.
    login: OnceLock<Weak<dyn CredentialProvider<Credential = AwsCredential>>>,
}

impl BucketRegion {
    pub fn sign_with(&self, login: &AwsCredentialProvider) {
        self.0.login.get_or_init(|| Arc::downgrade(login));
    }
}

impl HttpConnector for BucketRegion {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Redirecting { http: Connector.connect(options)?, known: self.0.clone() }))
    }
}

#[derive(Debug)]
struct Redirecting {
    http: HttpClient,
    known: Arc<Knowledge>,
}

#[async_trait]
impl HttpService for Redirecting {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if let Some(region) = self.known.region.get() {
            return self.send_to(region, request).await;
        }
        let answer = self.http.execute(request.clone()).await?;
        let Some(region) = region_named_by(&answer).filter(|region| Some(region.as_str()) != signed_region(&request))
        else {
            return Ok(answer);
        };
        let answer = self.send_to(&region, request).await?;
        if !may_be_misdirected(&answer) {
            self.known.region.get_or_init(|| region);
        }
        Ok(answer)
    }
}

impl Redirecting {
    async fn send_to(&self, region: &str, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let host = request.uri().host().unwrap_or_default().to_owned();
        if let Some(other) = host_in(region, &host)
            && let Ok(uri) = request.uri().to_string().replacen(&host, &other, 1).parse()
        {
            *request.uri_mut() = uri;
        }
        let login = self.known.login.get().and_then(Weak::upgrade);
        if let Some(login) = login.filter(|_| signed_region(&request).is_some()) {
            let keys = login.get_credential().await.map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))?;
            let digest = header(&request, "x-amz-content-sha256").and_then(from_hex);
            request.headers_mut().remove("authorization");
            request.headers_mut().remove("x-amz-security-token");
            let signer = AwsAuthorizer::new(&keys, "s3", region).with_sign_payload(digest.is_some());
            signer.authorize(&mut request, digest.as_deref());
        }
        self.http.execute(request).await
    }
}

fn header<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

fn signed_region(request: &HttpRequest) -> Option<&str> {
    header(request, "authorization")?.split_once("/s3/aws4_request")?.0.rsplit('/').next()
}

fn may_be_misdirected(answer: &HttpResponse) -> bool {
    [301, 307, 400].contains(&answer.status().as_u16())
}

fn region_named_by(answer: &HttpResponse) -> Option<String> {
    let region = answer.headers().get("x-amz-bucket-region")?.to_str().ok()?;
    let is_name = !region.is_empty() && region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    (is_name && may_be_misdirected(answer)).then(|| region.to_owned())
}

/// AWS's host for a region. Any other endpoint serves all of its regions.
fn host_in(region: &str, host: &str) -> Option<String> {
    let mut labels: Vec<&str> = host.strip_suffix(".amazonaws.com")?.split('.').collect();
    match labels[..] {
        [.., "s3"] => {}
        [.., "s3", _] => labels.truncate(labels.len() - 1),
        _ => return None,
    }
    Some(format!("{}.{region}.amazonaws.com", labels.join(".")))
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hosts_of_aws_have_the_region_in_their_name() {
        let moved = |host| host_in("eu-west-1", host);
        assert_eq!(moved("s3.us-east-1.amazonaws.com").as_deref(), Some("s3.eu-west-1.amazonaws.com"));
        assert_eq!(moved("s3.amazonaws.com").as_deref(), Some("s3.eu-west-1.amazonaws.com"));
        assert_eq!(moved("a.b.s3.us-east-1.amazonaws.com").as_deref(), Some("a.b.s3.eu-west-1.amazonaws.com"));
        assert_eq!(moved("sts.us-east-1.amazonaws.com"), None);
        assert_eq!(moved("s3.us-east-1.example.com"), None);
    }
}
