//! Says why a request to a bucket failed, and what to do. A store's own answer is never shown whole: S3 repeats the
//! request in it, with its token, also in hexadecimal.
//!
//! The client's errors are of private types, so their text is all there is to go by.

use serde_json::Value;
use siltstone_rules::Error;

use super::storage_failed;

const BEFORE_STATUS: &str = "Server returned non-2xx status code: ";
/// S3 can fail an upload after it has sent the status 200.
const BEFORE_LATE_FAILURE: &str = "Server returned error response: ";
const BEFORE_NETWORK_FAILURE: &str = "HTTP error: ";
const LONGEST_QUOTE: usize = 300;
/// Of Azure's detail, whose rest repeats the request.
const DETAIL_LETTERS: usize = 80;

const WRONG_LOGIN: [&str; 10] = [
    "SignatureDoesNotMatch",
    "InvalidAccessKeyId",
    "InvalidToken",
    "InvalidTokenId",
    "InvalidSecurity",
    "AuthenticationRequired",
    "AuthenticationFailed",
    "invalid_client",
    "invalid_grant",
    "unauthorized_client",
];
const NO_BUCKET: [&str; 4] = ["NoSuchBucket", "InvalidBucketName", "ContainerNotFound", "FilesystemNotFound"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cause {
    WrongLogin,
    Expired,
    Clock,
    Denied,
    /// The answer to a HEAD has no body, and so no reason.
    DeniedOrWrongLogin,
    NoBucket,
    Busy,
    Other,
}

impl Cause {
    fn words_and_help(self) -> (&'static str, &'static str) {
        match self {
            Self::WrongLogin => (
                "the login's key, secret or token is not accepted",
                "correct it, and check that it is for this endpoint and account; docs/storage.md says which login counts",
            ),
            Self::Expired => (
                "the login has expired",
                "log in again, or give a new token; docs/storage.md lists the logins that renew themselves",
            ),
            Self::Clock => ("this machine's clock is too far from the store's", "set the clock right, as with NTP"),
            Self::Denied => (
                "the login is not allowed to do that",
                "ask the bucket's owner for access; a writer lists, reads, writes and deletes in the table's folder",
            ),
            Self::DeniedOrWrongLogin => (
                "the login is wrong, has expired, or is not allowed to do that",
                "check the login and its access to the folder; docs/storage.md says which login counts",
            ),
            Self::NoBucket => {
                ("there is no such bucket or container", "check its name, the account and the endpoint, or create it")
            }
            Self::Busy => ("the store is busy or out of order", "try again later"),
            Self::Other => ("the request was turned down", "check the location, the endpoint and the storage options"),
        }
    }
}

/// What a store or a token service answered.
struct Answer {
    /// Such as `403 Forbidden`.
    status: String,
    code: String,
    said: String,
    /// It is only looked at.
    detail: String,
}

impl Answer {
    fn within(failure: &str) -> Option<Self> {
        let (status, body) = match failure.split_once(BEFORE_STATUS) {
            Some((_, rest)) => rest.split_once(':').unwrap_or((rest, "")),
            None => ("200 OK", failure.split_once(BEFORE_LATE_FAILURE)?.1),
        };
        let json: Value = serde_json::from_str(body.trim()).unwrap_or_default();
        let code = element(body, "Code").or(json["error"].as_str());
        let said =
            element(body, "Message").or(json["error_description"].as_str()).or(json["error"]["message"].as_str());
        let said = match (said, code) {
            (Some(said), _) => said.trim().lines().next().unwrap_or_default(),
            (None, Some(_)) => "",
            (None, None) => body,
        };
        let detail = element(body, "AuthenticationErrorDetail").unwrap_or_default();
        Some(Self {
            status: status.to_owned(),
            code: as_quote(code.unwrap_or_default()),
            said: as_quote(said),
            detail: detail.chars().take(DETAIL_LETTERS).collect(),
        })
    }

    fn cause(&self) -> Cause {
        let (code, words) = (self.code.as_str(), format!("{} {}", self.said, self.detail).to_lowercase());
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let has_status = |start: &str| self.status.starts_with(start);
        let is_about_login = has_status("401") || WRONG_LOGIN.contains(&code) || says(&["failed to authenticate"]);
        match code {
            "RequestTimeTooSkewed" => Cause::Clock,
            "ExpiredToken" | "TokenRefreshRequired" => Cause::Expired,
            _ if NO_BUCKET.contains(&code) => Cause::NoBucket,
            _ if is_about_login && says(&["date header too", "short-lived token"]) => Cause::Clock,
            _ if is_about_login && says(&["expired", "expiry", "specified time frame"]) => Cause::Expired,
            _ if is_about_login => Cause::WrongLogin,
            "" if has_status("403") => Cause::DeniedOrWrongLogin,
            _ if has_status("403") => Cause::Denied,
            _ if has_status("429") || has_status("5") => Cause::Busy,
            _ => Cause::Other,
        }
    }
}

fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0)
}

/// One short line, without markup.
fn as_quote(text: &str) -> String {
    let outside_tags: Vec<&str> = text.split('<').map(|part| part.split_once('>').map_or(part, |(_, it)| it)).collect();
    let entities = [("&#39;", "'"), ("&apos;", "'"), ("&#34;", "\""), ("&quot;", "\""), ("&amp;", "&")];
    let plain = entities.iter().fold(outside_tags.join(" "), |text, (entity, letter)| text.replace(entity, letter));
    let words: Vec<&str> =
        plain.split(|c: char| c.is_whitespace() || c.is_control()).filter(|it| !it.is_empty()).collect();
    words.join(" ").chars().take(LONGEST_QUOTE).collect()
}

/// From the text of the client's error and of its innermost cause, which hold no secret any more.
pub(super) fn diagnosed(failure: &str, root_cause: &str) -> Error {
    let url =
        failure.split(' ').find_map(|word| url::Url::parse(word).ok().filter(|url| url.scheme().starts_with("http")));
    let server = url.map_or_else(|| "the store".to_owned(), |url| url.origin().ascii_serialization());
    // A claim goes by this word to tell whether an earlier request may have landed.
    let retries = failure.split_once(" retries, ").and_then(|(before, _)| before.rsplit(' ').next());
    let retries = retries.map(|count| format!(" after {count} retries")).unwrap_or_default();
    if let Some(answer) = Answer::within(failure) {
        let (cause, help) = answer.cause().words_and_help();
        let parts = [answer.status, answer.code, answer.said].into_iter().filter(|part| !part.is_empty());
        let quote = parts.collect::<Vec<_>>().join(": ");
        return storage_failed(format!("{cause} ({server} answered{retries} {quote})")).with_help(help);
    }
    if !failure.contains(BEFORE_NETWORK_FAILURE) {
        return storage_failed(failure.to_owned());
    }
    let help = match root_cause.contains("scheme is not allowed") {
        true => "use https://, or allow http:// with the storage option allow_http=true or AWS_ALLOW_HTTP=true",
        false => "check the endpoint and the network, and try again",
    };
    storage_failed(format!("no answer came from {server}{retries}: {root_cause}")).with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_code_and_the_message_of_an_answer_are_shown() {
        let failure = format!(
            "Error performing PUT http://127.0.0.1:9/lake/t in 3ms, after 2 retries, max_retries: 10 - {BEFORE_STATUS}\
             403 Forbidden: <Error><Code>AccessDenied</Code><Message>It&#39;s expired/a</Message><Bytes>74</Bytes></Error>"
        );
        assert_eq!(
            diagnosed(&failure, "").message(),
            "the login is not allowed to do that (http://127.0.0.1:9 answered after 2 retries 403 Forbidden: AccessDenied: It's expired/a)"
        );
    }
}
