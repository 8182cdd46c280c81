//! The built-in functions that go through a whole iterable.

use super::Builtins;
use crate::object::{Items, number};
use crate::prelude::*;
use crate::types::{ByteArray, Complex};

/// Whether any item's truth is as `wanted`.
fn has_item_that_is(wanted: bool, iterable: &Object) -> PyResult<bool> {
    for item in iterable.iterate()? {
        if item?.is_true()? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The first item whose key `op` puts before those of all the others.
#[inline(always)]
fn best_of(
    items: impl Iterator<Item = PyResult<Owned>>,
    key: Option<&Object>,
    op: CompareOp,
) -> PyResult<Option<Owned>> {
    let mut best: Option<(Owned, Owned)> = None;
    for item in items {
        let item = item?;
        let rank = key.map_or_else(|| Ok(item.clone()), |key| key.call(&[&item]))?;
        if best.as_ref().map_or(Ok(true), |(_, best)| rank.compare_bool(best, op))? {
            best = Some((item, rank));
        }
    }
    Ok(best.map(|(item, _)| item))
}

#[inline(always)]
fn extreme(
    name: &str,
    op: CompareOp,
    args: &[&Object],
    key: Option<&Object>,
    default: Option<&Object>,
) -> PyResult<Owned> {
    let best = match (args, key, default) {
        ([], ..) => return Err(raise!(TypeError, "{name} expected at least 1 argument, got 0")),
        ([iterable], ..) => best_of(iterable.iterate()?, key, op)?,
        ([first, second], None, None) => {
            return if second.compare_bool(first, op)? { *second } else { *first }.into_py();
        }
        (_, _, None) => best_of(args.iter().map(|item| poll().map(|()| item.to_object())), key, op)?,
        _ => return Err(raise!(TypeError, "Cannot specify a default for {name}() with multiple positional arguments")),
    };
    best.or_else(|| default.map(Object::retain))
        .ok_or_else(|| raise!(ValueError, "{name}() iterable argument is empty"))
}

/// A sum of floats that keeps what each addition rounded away, by Neumaier's method.
#[derive(Clone, Copy)]
struct Compensated {
    sum: f64,
    lost: f64,
}

impl Compensated {
    fn new(sum: f64) -> Self {
        Self { sum, lost: 0.0 }
    }

    #[inline]
    fn add(&mut self, term: f64) {
        let (larger, smaller) = if self.sum.abs() >= term.abs() { (self.sum, term) } else { (term, self.sum) };
        self.sum += term;
        self.lost += (larger - self.sum) + smaller;
    }

    /// Adding nothing would lose the sign of a zero, and adding what an infinite sum lost would make a NaN.
    fn value(self) -> f64 {
        if self.lost != 0.0 && self.lost.is_finite() { self.sum + self.lost } else { self.sum }
    }
}

/// Keeps a total unboxed for as long as `absorb` can take the items, and then adds the one that it could not.
#[inline(always)]
fn add_unboxed<T>(
    items: &mut std::iter::Fuse<Items>,
    mut total: T,
    absorb: impl Fn(&mut T, &Object) -> PyResult<bool>,
    boxed: impl FnOnce(T) -> PyResult<Owned>,
) -> PyResult<Owned> {
    for item in items {
        let item = item?;
        if !absorb(&mut total, &item)? {
            return number::add(&*boxed(total)?, &item);
        }
    }
    boxed(total)
}

#[inline(always)]
fn absorb_int(total: &mut i64, item: &Object) -> PyResult<bool> {
    let term =
        item.downcast::<Int>().filter(|int| int.is_exact::<Int>() || int.is_exact::<Bool>()).and_then(Int::to_i64);
    Ok(term.and_then(|term| total.checked_add(term)).map(|sum| *total = sum).is_some())
}

#[inline(always)]
fn absorb_real(total: &mut Compensated, item: &Object) -> PyResult<bool> {
    match (item.exact::<Float>(), item.downcast::<Int>()) {
        (Some(float), _) => total.add(float.value()),
        (_, Some(int)) => total.add(int.to_f64()?),
        _ => return Ok(false),
    }
    Ok(true)
}

fn absorb_complex([real, imag]: &mut [Compensated; 2], item: &Object) -> PyResult<bool> {
    let Some(term) = item.exact::<Complex>().map(Complex::value) else { return absorb_real(real, item) };
    real.add(term.real);
    imag.add(term.imag);
    Ok(true)
}

#[methods(REDUCTIONS)]
impl Builtins {
    /// Whether no item is false.
    #[function]
    fn all(iterable: &Object) -> PyResult<bool> {
        Ok(!has_item_that_is(false, iterable)?)
    }

    /// Whether some item is true.
    #[function]
    fn any(iterable: &Object) -> PyResult<bool> {
        has_item_that_is(true, iterable)
    }

    /// The least of an iterable's items, or of several arguments, by their own order or by what `key` gives for each.
    /// An empty iterable gives the default, or raises ValueError if there is none.
    #[function]
    fn min(
        #[rest] args: &[&Object],
        #[default(None)] key: Option<&Object>,
        default: Option<&Object>,
    ) -> PyResult<Owned> {
        extreme("min", CompareOp::Less, args, key, default)
    }

    /// The greatest of an iterable's items, or of several arguments, by their own order or by what `key` gives for each.
    /// An empty iterable gives the default, or raises ValueError if there is none.
    #[function]
    fn max(
        #[rest] args: &[&Object],
        #[default(None)] key: Option<&Object>,
        default: Option<&Object>,
    ) -> PyResult<Owned> {
        extreme("max", CompareOp::Greater, args, key, default)
    }

    /// A new list of the items in ascending order: their own, or that of what `key` gives for each.
    #[function]
    fn sorted(
        iterable: &Object,
        #[keyword]
        #[default(None)]
        key: Option<&Object>,
        #[default(false)] reverse: bool,
    ) -> PyResult<Owned<List>> {
        let list = iterable.to_list()?;
        list.sort_by(key, reverse).map(|()| list)
    }

    /// `start` plus all the items. Floats are added with less rounding error than a loop would make.
    #[function]
    fn sum(
        iterable: &Object,
        #[named]
        #[default(Int::of_byte(0))]
        start: &Object,
    ) -> PyResult<Owned> {
        let (mut items, mut total) = (iterable.iterate()?.fuse(), start.retain());
        let texts = [
            (start.is_a::<Str>(), "strings", ""),
            (start.is_a::<Bytes>(), "bytes", "b"),
            (start.is_a::<ByteArray>(), "bytearray", "b"),
        ];
        if let Some((_, kind, prefix)) = texts.iter().find(|(is_text, ..)| *is_text) {
            return Err(raise!(TypeError, "sum() can't sum {kind} [use {prefix}''.join(seq) instead]"));
        }
        if let Some(sum) = total.exact::<Int>().and_then(Int::to_i64) {
            total = add_unboxed(&mut items, sum, absorb_int, IntoPy::into_py)?;
        }
        if let Some(sum) = total.exact::<Float>().map(|sum| Compensated::new(sum.value())) {
            total = add_unboxed(&mut items, sum, absorb_real, |sum| sum.value().into_py())?;
        }
        if let Some(sum) =
            total.exact::<Complex>().map(|sum| [sum.value().real, sum.value().imag].map(Compensated::new))
        {
            total = add_unboxed(&mut items, sum, absorb_complex, |[real, imag]| {
                Complex::new(real.value(), imag.value()).into_py()
            })?;
        }
        items.try_fold(total, |total, item| number::add(&total, &*item?))
    }
}
