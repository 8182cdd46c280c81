//! `_datetime`: dates, times of day, durations and time zones.
//!
//! The objects are laid out as in `datetime.h`, whose macros extensions compile in. As in CPython, the collector does
//! not see them.

pub mod calendar;
mod capsule;
mod date;
mod delta;
mod iso;
mod local;
mod moment;
mod text;
mod time;
mod zone;

use std::cell::Cell;

pub use self::delta::Delta;
pub use self::moment::DateTime;
pub use self::zone::TzInfo;
use crate::object::Signature;
use crate::prelude::*;
use crate::types::str::Units;

/// Where a pickled state has the fold: in a byte that never needs its top bit.
const FOLD_BIT: u8 = 0x80;

/// The signature of a constructor, which is bound by hand because a pickled state may stand for its arguments. The
/// first `required` parameters have no default, and only the first `positional` can be given by position.
const fn constructor(
    owner: &'static str,
    parameters: &'static [&'static str],
    required: u32,
    positional: usize,
) -> Signature {
    let required = (1 << required) - 1;
    Signature { owner, name: "", parameters, positional_only: 0, positional, required, variadic: false }
}

/// Arguments as integers, with zero for any that was left out.
#[inline]
fn integers<const N: usize>(arguments: [Option<&Object>; N]) -> PyResult<[i32; N]> {
    let mut values = [0; N];
    for (value, argument) in values.iter_mut().zip(arguments) {
        *value = argument.map_or(Ok(0), Object::extract)?;
    }
    Ok(values)
}

/// Fields, with those that were given to `replace` in their places.
fn changed<const N: usize>(old: [i32; N], new: [Option<i32>; N]) -> [i32; N] {
    std::array::from_fn(|index| new[index].unwrap_or(old[index]))
}

/// The bytes of a pickled state, if that is what an argument looks like: the byte at `mark` must pass a test. Python 2
/// wrote them as a string.
fn pickled_state<const N: usize>(
    argument: &Object,
    kind: &str,
    mark: usize,
    is_plausible: fn(u32) -> bool,
) -> PyResult<Option<[u8; N]>> {
    let bytes = argument.downcast::<Bytes>().map(|bytes| Units::One(bytes.as_slice()));
    let units = bytes.or_else(|| argument.downcast::<Str>().map(Str::units));
    match units.filter(|units| units.len() == N && units.get(mark).is_some_and(is_plausible)) {
        None => Ok(None),
        Some(Units::One(bytes)) => Ok(bytes.try_into().ok()),
        Some(_) => Err(raise!(
            ValueError,
            "Failed to encode latin1 string when unpickling a {kind} object. \
             pickle.load(data, encoding='latin1') is assumed."
        )),
    }
}

/// Makes an instance of a subclass by calling it, since it may have a `__new__` of its own.
#[cold]
fn call_subclass(class: &Type, parts: &[i32], zone: Option<&Object>, fold: bool) -> PyResult<Owned> {
    let mut values = HeapVec::try_collect(parts.iter().map(|part| part.into_py()))?;
    values.extend(zone.map(Object::retain))?;
    let keywords = Dict::new()?;
    if fold {
        keywords.set_str("fold", 1)?;
    }
    class.to_object().call_unpacked(&*Tuple::collect(values)?, Some(&keywords))
}

/// What `__replace__` does: the built-in type's `replace`.
fn replace_by_keywords(this: &Object, args: Args<'_>) -> PyResult<Owned> {
    let replace = this.class().built_in_base().0.as_object().get_attr(name!("replace"))?;
    args.with_first(this, |args| replace.call_with(args))
}

/// Gives a type its `min`, `max` and `resolution`.
fn set_range(class: &Type, min: impl IntoPy, max: impl IntoPy, resolution: i64) -> PyResult<()> {
    let attributes = class.attributes();
    attributes.set_str("min", min)?;
    attributes.set_str("max", max)?;
    attributes.set_str("resolution", Delta::of(resolution))
}

/// A hash that is worked out once. An immortal object may be shared between instances, and so is never written.
#[inline]
fn remembered_hash(this: &Object, cell: &Cell<isize>, work: impl FnOnce() -> PyResult<isize>) -> PyResult<isize> {
    if cell.get() != -1 {
        return Ok(cell.get());
    }
    let hash = work()?;
    if !this.is_immortal() {
        cell.set(hash);
    }
    Ok(hash)
}

/// A hash for a count of days or microseconds. Dates often come from outside, so it is seeded as that of text is.
fn scatter(count: i64) -> isize {
    crate::types::str::hash::hash_bytes(&count.to_le_bytes())
}

pub struct DateTimes;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<date::Date>()?;
    module.add_class::<DateTime>()?;
    module.add_class::<time::Time>()?;
    module.add_class::<Delta>()?;
    module.add_class::<TzInfo>()?;
    module.add_class::<zone::TimeZone>()?;
    module.add("MINYEAR", *calendar::YEARS.start())?;
    module.add("MAXYEAR", *calendar::YEARS.end())?;
    module.add("datetime_CAPI", capsule::new())?;
    module.add("UTC", zone::TimeZone::utc())
}

/// The native implementation of `datetime`.
#[module(name = "_datetime", exec = exec)]
impl DateTimes {}
