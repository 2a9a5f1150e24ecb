//! Where warnings go: any layer can raise one, and the front end decides how to show it.

use std::fmt;
use std::sync::Arc;

/// A cheap handle to a receiver of warnings. The default one drops them.
#[derive(Clone, Default)]
pub struct Warnings(Option<Arc<Receiver>>);

type Receiver = dyn Fn(&str) + Send + Sync;

impl Warnings {
    pub fn new(receiver: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(receiver)))
    }

    pub fn warn(&self, message: impl AsRef<str>) {
        if let Some(receiver) = &self.0 {
            receiver(message.as_ref());
        }
    }
}

impl fmt::Debug for Warnings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Warnings")
    }
}
