//! `_suggestions`: the name that was probably meant.

use crate::prelude::*;
use crate::runtime::closest_name;

pub struct Suggestions;

/// The name that was probably meant.
#[module(name = "_suggestions")]
impl Suggestions {
    /// The candidate that is most like `item`, or None if none is close.
    #[function]
    fn _generate_suggestions(candidates: &Object, item: &Str) -> PyResult<Owned> {
        let list =
            candidates.exact::<List>().ok_or_else(|| raise!(TypeError, "candidates must be a list"))?.snapshot()?;
        let wrong = || raise!(TypeError, "all elements in 'candidates' must be strings");
        let names = HeapVec::try_collect(list.iter().map(|name| name.downcast::<Str>().ok_or_else(wrong)))?;
        closest_name(item, names).into_py()
    }
}
