//! A bucket may hold keys that are no paths, such as `a//b`. The client fails a whole listing on one of them, and can
//! make no request for it. So such a key is given a stand-in before the client parses the listing.

use async_trait::async_trait;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};

/// Takes the place of each part of a key that a path cannot have.
pub(super) const STAND_IN: &str = "\u{fffd}";
/// The elements of a listing that hold keys: S3's and Google's, and Azure's.
const KEY_ELEMENTS: [&str; 3] = ["Key>", "Prefix>", "Name>"];

#[derive(Debug)]
pub(super) struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Listings(ReqwestConnector::default().connect(options)?)))
    }
}

#[derive(Debug)]
struct Listings(HttpClient);

#[async_trait]
impl HttpService for Listings {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let mut query = request.uri().query().unwrap_or_default().split('&');
        let is_listing = query.any(|pair| ["list-type=2", "comp=list"].contains(&pair));
        let response = self.0.execute(request).await?;
        if !is_listing || !response.status().is_success() {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        Ok(HttpResponse::from_parts(head, with_stand_ins(&String::from_utf8_lossy(&body.bytes().await?)).into()))
    }
}

fn with_stand_ins(listing: &str) -> String {
    let piece = |piece: &str| match KEY_ELEMENTS.iter().find_map(|tag| Some((tag, piece.strip_prefix(tag)?))) {
        Some((tag, key)) if !key.is_empty() => format!("{tag}{}", as_path(key)),
        _ => piece.to_owned(),
    };
    listing.split('<').map(piece).collect::<Vec<_>>().join("<")
}

/// `key` is escaped for XML. A slash at its end marks a folder, and stays.
fn as_path(key: &str) -> String {
    let (path, end) = key.strip_suffix('/').map_or((key, ""), |folder| (folder, "/"));
    let is_control = |code: &str| {
        let number = code.strip_prefix('x').map_or_else(|| code.parse(), |hex| u8::from_str_radix(hex, 16));
        number.is_ok_and(|number| number.is_ascii_control())
    };
    let is_odd = |part: &str| {
        ["", ".", ".."].contains(&part)
            || part.contains(|letter: char| letter.is_ascii_control())
            || part.split("&#").skip(1).any(|rest| rest.split(';').next().is_some_and(is_control))
    };
    path.split('/').map(|part| if is_odd(part) { STAND_IN } else { part }).collect::<Vec<_>>().join("/") + end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_parts_that_no_path_can_have_are_replaced() {
        let keys =
            [("t/a&amp;b&#39;.txt", "t/a&amp;b&#39;.txt"), ("t/p=1/", "t/p=1/"), ("t//a", "t/?/a"), ("t//", "t/?/")];
        for (key, path) in keys.into_iter().chain([("t/../a", "t/?/a"), ("t/Icon&#xD;", "t/?"), ("/t", "?/t")]) {
            let listing = |key: &str| format!("<Prefix></Prefix><Key>{key}</Key><Next>a//b</Next>");
            assert_eq!(with_stand_ins(&listing(key)), listing(&path.replace('?', STAND_IN)));
        }
    }
}
