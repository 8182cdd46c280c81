//! The iterators that work on any object: what `iter`, `reversed`, `enumerate`, `zip`, `map` and `filter` give.

mod adapters;
mod awaitable;
mod protocols;

pub use adapters::{Enumerate, Filter, Map, Zip};
pub use awaitable::with_default;
pub use protocols::{Reversed, over_sequence, until_sentinel};

use crate::prelude::*;

/// What `__reduce__` gives for an iterator that is pickled as one over a list of the items that it has left.
pub fn reduce_as(remaining: impl FnOnce() -> PyResult<Owned<List>>) -> PyResult<Owned> {
    // The look-up can run code that advances the iterator, so it comes first.
    (crate::runtime::builtin(name!("iter"))?, (remaining()?,)).into_py()
}
