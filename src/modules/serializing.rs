//! What `_json` and `_pickle` share.

use crate::prelude::*;

/// Adds a note to the raised exception, which says from which part of a value it came.
#[cold]
pub fn locate(raised: Raised, whole: &Object, part: impl FnOnce() -> PyResult<String>) -> Raised {
    let exception = raised.take();
    match whole.class().full_name().and_then(|kind| Ok((kind, part()?))) {
        Ok((kind, part)) => exception.restore().with_note(format_args!("when serializing {kind} {part}")),
        Err(raised) => raised.during(exception),
    }
}
