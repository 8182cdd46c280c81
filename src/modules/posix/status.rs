//! The times in what the system knows about a file.

use super::platform::StatResult;
use crate::os::clock::SECOND;
use crate::os::path::Status;
use crate::prelude::*;
use crate::types::struct_sequence::StructSequence;

#[methods(OWN_MEMBERS)]
impl StatResult {
    /// A time that is given only in whole seconds serves as the exact one too.
    #[slot(new)]
    fn of_sequence(class: &Type, #[named] sequence: &Object, dict: Option<&Object>) -> PyResult<Owned> {
        let status = StructSequence::construct(class, sequence, dict)?;
        let (whole, exact) = status.extract::<&Self>()?.fields()[7..13].split_at(3);
        whole
            .iter()
            .zip(exact)
            .filter(|(_, exact)| exact.holds(none()))
            .for_each(|(whole, exact)| exact.set(whole.get()));
        Ok(status)
    }
}

/// The times of access and of the two kinds of change: in whole seconds, as floats, and in nanoseconds.
pub(super) fn times(status: &Status) -> impl Iterator<Item = PyResult<Owned>> + use<> {
    let times = [
        (status.st_atime, status.st_atime_nsec),
        (status.st_mtime, status.st_mtime_nsec),
        (status.st_ctime, status.st_ctime_nsec),
    ];
    (times.map(|(whole, _)| whole.into_py()).into_iter())
        .chain(times.map(|(whole, rest)| (whole as f64 + 1e-9 * rest as f64).into_py()))
        .chain(times.map(|(whole, rest)| (i128::from(whole) * i128::from(SECOND) + i128::from(rest)).into_py()))
}
