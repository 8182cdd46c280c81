//! What `BytesIO` and `StringIO` share: writing at a position, and the state that they are pickled with.

use crate::prelude::*;

/// Puts `items` at `position`, with zeros before them if that is past the end.
#[inline]
pub(super) fn overwrite<T: Copy + Default>(contents: &mut HeapVec<T>, position: usize, items: &[T]) -> PyResult<()> {
    if position > contents.len() {
        if position.saturating_add(items.len()) > isize::MAX as usize {
            return Err(raise!(OverflowError, "new buffer size too large"));
        }
        contents.resize(position, T::default())?;
    }
    let (inside, beyond) = items.split_at(items.len().min(contents.len() - position));
    contents[position..][..inside.len()].copy_from_slice(inside);
    contents.extend_from_slice(beyond)
}

/// Checks the state that a stream in memory was pickled with, and gives its first `N` items.
pub(super) fn unpack_state<'a, const N: usize>(stream: &Object, state: &'a Object) -> PyResult<[&'a Object; N]> {
    let items = state.downcast::<Tuple>().and_then(|state| state.as_slice().first_chunk().copied());
    let (class, found) = (stream.type_name(), state.type_name());
    items.ok_or_else(|| raise!(TypeError, "{class}.__setstate__ argument should be {N}-tuple, got {found}"))
}

/// Restores the attributes from the last item of such a state, and gives the position from the one before.
pub(super) fn restore_state(
    stream: &Object,
    [position, attributes]: [&Object; 2],
    ordinals: [&str; 2],
) -> PyResult<usize> {
    let wrong = || raise!(TypeError, "{} item of state must be an integer, not {}", ordinals[0], position.type_name());
    let position: isize = position.downcast::<Int>().ok_or_else(wrong)?.extract()?;
    let position = position.try_into().map_err(|_| raise!(ValueError, "position value cannot be negative"))?;
    if !attributes.is_none() && !attributes.is_a::<Dict>() {
        return Err(raise!(
            TypeError,
            "{} item of state should be a dict, got a {}",
            ordinals[1],
            attributes.type_name()
        ));
    }
    if let (Some(attributes), Some(dict)) = (attributes.unless_none(), stream.instance_dict()?) {
        dict.update(attributes)?;
    }
    Ok(position)
}
