//! Lets whoever computes a batch say how large a kernel's result may grow, so that it can try again with fewer rows.
//!
//! DataFusion hands a function nothing but its arguments, so the budget is kept with the thread.

use std::cell::Cell;

use siltstone_rules::Error;

#[derive(Clone, Copy)]
struct Budget {
    bytes: usize,
    is_exceeded: bool,
}

thread_local! {
    static CURRENT: Cell<Budget> = const { Cell::new(Budget { bytes: usize::MAX, is_exceeded: false }) };
}

/// Puts the earlier budget back, also after a panic.
struct Earlier(Budget);

impl Drop for Earlier {
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

/// What `work` gives, or nothing if a kernel's result passed so many bytes. The work may then have swallowed the
/// kernel's error, as `try_cast` does, so its outcome means nothing.
pub fn within_budget<T>(bytes: usize, work: impl FnOnce() -> T) -> Option<T> {
    let _earlier = Earlier(CURRENT.replace(Budget { bytes, is_exceeded: false }));
    let outcome = work();
    (!CURRENT.get().is_exceeded).then_some(outcome)
}

pub(crate) fn most_bytes() -> usize {
    CURRENT.get().bytes
}

/// The error with which a kernel stops once its result has passed [`most_bytes`].
pub(crate) fn exceeded() -> Error {
    CURRENT.set(Budget { is_exceeded: true, ..CURRENT.get() });
    crate::errors::result_too_large()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_swallows_the_error_has_no_outcome() {
        assert_eq!(within_budget(9, || drop(exceeded())), None);
        assert_eq!(within_budget(9, most_bytes), Some(9));
        assert_eq!(most_bytes(), usize::MAX);
    }
}
