//! Steps that run a plan of their own and hand on its rows: a cache, and a function over streams of batches.
//!
//! To the query above, each is a table. So no filter or limit moves through it.

mod kept;
mod mapped;

pub use kept::Kept;
pub use mapped::Mapped;
