//! An argument that is text to be parsed or compiled, such as a pattern or the name of a zone.

use std::sync::Arc;

use siltstone_rules::Result;

/// How many different texts are remembered at a time.
const MOST_KNOWN: usize = 32;

type Preparation<T> = Arc<dyn Fn(&str) -> Result<T> + Send + Sync>;

/// Prepares each text once. Every batch works on a copy of its own.
#[derive(Clone)]
pub(crate) struct Prepared<T> {
    prepare: Preparation<T>,
    known: Vec<(String, T)>,
    /// The next row seldom has another text.
    last: usize,
    is_constant: bool,
}

impl<T> Prepared<T> {
    pub fn by(prepare: impl Fn(&str) -> Result<T> + Send + Sync + 'static) -> Self {
        Self { prepare: Arc::new(prepare), known: Vec::new(), last: 0, is_constant: false }
    }

    /// For an argument that is this text in all rows.
    pub fn constant(mut self, written: &str) -> Result<Self> {
        self.get(written)?;
        Ok(Self { is_constant: true, ..self })
    }

    #[inline]
    pub fn get(&mut self, written: &str) -> Result<&mut T> {
        if !self.is_constant && self.known.get(self.last).is_none_or(|(known, _)| known != written) {
            self.last = self.position_of(written)?;
        }
        Ok(&mut self.known[self.last].1)
    }

    fn position_of(&mut self, written: &str) -> Result<usize> {
        if let Some(position) = self.known.iter().position(|(known, _)| known == written) {
            return Ok(position);
        }
        let prepared = (self.prepare)(written)?;
        if self.known.len() == MOST_KNOWN {
            self.known.clear();
        }
        self.known.push((written.to_owned(), prepared));
        Ok(self.known.len() - 1)
    }
}
