//! The credentials of one bucket's client, which are taken out of its errors.

use std::sync::{Arc, Mutex, PoisonError};

/// Hiding a shorter value would garble ordinary words.
const SHORTEST: usize = 4;

/// Longest first. Clones share them, so a login can add what it fetches.
#[derive(Clone, Default)]
pub(super) struct Secrets(Arc<Mutex<Vec<String>>>);

impl Secrets {
    pub fn add(&self, secret: &str) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if secret.len() >= SHORTEST && all.iter().all(|known| known != secret) {
            let place = all.partition_point(|known| known.len() >= secret.len());
            all.insert(place, secret.to_owned());
        }
    }

    /// Hides these secrets, and the queries of URLs, where signatures travel.
    pub fn redact(&self, message: &str) -> String {
        let without_query = |word: &str| match word.split_once('?') {
            Some((url, _)) if url.contains("://") => format!("{url}?***"),
            _ => word.to_owned(),
        };
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let hidden = all.iter().fold(message.to_owned(), |text, secret| text.replace(secret, "***"));
        hidden.split(' ').map(without_query).collect::<Vec<_>>().join(" ")
    }
}
