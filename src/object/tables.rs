//! Walking the arrays that C ends with a sentinel.

use std::ffi::c_char;

/// The rows of a table, without end.
///
/// # Safety
/// `first` is null, or the caller stops at the row that ends the table.
pub unsafe fn rows<'a, T: 'a>(first: *const T) -> impl Iterator<Item = &'a T> {
    // SAFETY: as the caller promises.
    (0..).map_while(move |index| (!first.is_null()).then(|| unsafe { &*first.add(index) }))
}

/// The rows of a table that ends with a null name.
///
/// # Safety
/// `first` is null or starts such a table, whose rows start with their names, and which is there for `'a`.
pub unsafe fn named_rows<'a, T: 'a>(first: *const T) -> impl Iterator<Item = &'a T> {
    // SAFETY: as the caller promises. Of the last row only the name is read, since C may leave out the rest.
    (0..).map_while(move |index| unsafe {
        (!first.is_null() && !first.add(index).cast::<*const c_char>().read().is_null()).then(|| &*first.add(index))
    })
}
