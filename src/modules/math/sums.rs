//! Sums, products and norms, which keep the rounding errors of their steps.

use super::{Math, scaled};
use crate::object::number;
use crate::os::math::fma;
use crate::prelude::*;
use crate::types::float::binary::decompose;

/// A sum, and the error of rounding it.
#[inline]
fn exact_sum(left: f64, right: f64) -> (f64, f64) {
    let sum = left + right;
    let from_right = sum - left;
    (sum, (left - (sum - from_right)) + (right - from_right))
}

/// A product, and the error of rounding it.
#[inline]
fn exact_product(left: f64, right: f64) -> (f64, f64) {
    let product = left * right;
    (product, fma(left, right, -product))
}

/// An exact sum as floats that do not overlap, the smallest first (Shewchuk's expansion).
#[derive(Default)]
struct Expansion(HeapVec<f64>);

impl Expansion {
    fn add(&mut self, mut term: f64) -> PyResult<()> {
        let mut kept = 0;
        for index in 0..self.0.len() {
            let part = self.0[index];
            // With the larger first, finding the error cannot overflow.
            let (large, small) = if term.abs() < part.abs() { (part, term) } else { (term, part) };
            term = large + small;
            self.0[kept] = small - (term - large);
            kept += usize::from(self.0[kept] != 0.0);
        }
        self.0.truncate(kept);
        match term {
            0.0 => Ok(()),
            _ if term.is_finite() => self.0.push(term),
            _ => Err(raise!(OverflowError, "intermediate overflow in fsum")),
        }
    }

    fn rounded(mut self) -> f64 {
        let mut total = 0.0;
        while let Some(part) = self.0.pop() {
            let before = total;
            total += part;
            let error = part - (total - before);
            if error != 0.0 {
                // What looked like a tie is none if the smaller parts lean the same way as the error.
                let leans = self.0.last().is_some_and(|next| next.signum() == error.signum());
                let other = total + 2.0 * error;
                return if leans && other - total == 2.0 * error { other } else { total };
            }
        }
        total
    }
}

/// A sum of products in three times a float's precision (Ogita, Rump and Oishi).
#[derive(Clone, Copy, Default)]
struct DotProduct([f64; 3]);

impl DotProduct {
    /// Gives nothing once the sum is not finite.
    fn plus(self, left: f64, right: f64) -> Option<Self> {
        let (product, product_error) = exact_product(left, right);
        let (high, high_error) = exact_sum(self.0[0], product);
        let (middle, first_error) = exact_sum(self.0[1], product_error);
        let (middle, second_error) = exact_sum(middle, high_error);
        high.is_finite().then_some(Self([high, middle, self.0[2] + first_error + second_error]))
    }

    fn rounded(self) -> f64 {
        let (sum, error) = exact_sum(self.0[1], self.0[0]);
        self.0[2] + error + sum
    }
}

/// Two floats, or a float and an int that fits in one.
fn as_floats(left: &Object, right: &Object) -> PyResult<Option<(f64, f64)>> {
    let is_plain = |it: &Object| it.is_exact::<Float>() || it.is_exact::<Int>() || it.is_exact::<Bool>();
    if !(is_plain(left) && is_plain(right) && (left.is_exact::<Float>() || right.is_exact::<Float>())) {
        return Ok(None);
    }
    left.to_f64().and_then(|left| Ok((left, right.to_f64()?))).catch(exc::OverflowError)
}

/// The Euclidean norm, nearly always correctly rounded.
fn norm(coordinates: &[f64]) -> f64 {
    let largest = coordinates.iter().fold(0.0, |largest, x| x.abs().max(largest));
    if largest.is_finite() && coordinates.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    }
    if largest.is_infinite() || largest == 0.0 {
        return largest;
    }
    // Scaling by a power of two is exact, and keeps the squares in range.
    let exponent = i64::from(decompose(largest).1) + 52;
    let (scale, mut sum, mut error) = (scaled(1.0, -exponent), 0.0, 0.0);
    for x in coordinates.iter().map(|x| x * scale) {
        let (square, square_error) = exact_product(x, x);
        let (next, sum_error) = exact_sum(sum, square);
        (sum, error) = (next, error + (square_error + sum_error));
    }
    let root = (sum + error).sqrt();
    let residue = fma(-root, root, sum) + error;
    (root + residue / (2.0 * root)) / scale
}

/// The norm of `count` coordinates. It allocates only for many.
fn norm_of(count: usize, coordinate: impl Fn(usize) -> PyResult<f64>) -> PyResult<f64> {
    let mut few = [0.0; 8];
    let Some(few) = few.get_mut(..count) else { return Ok(norm(&HeapVec::try_collect((0..count).map(coordinate))?)) };
    for (index, slot) in few.iter_mut().enumerate() {
        *slot = coordinate(index)?;
    }
    Ok(norm(few))
}

#[methods(SUMS)]
impl Math {
    /// The sum of an iterable as floats, rounded only once.
    #[function]
    fn fsum(seq: &Object) -> PyResult<f64> {
        let (mut finite, mut infinities, mut has_nan) = (Expansion::default(), 0.0f64, false);
        for item in seq.iterate()? {
            let term = item?.to_f64()?;
            if term.is_finite() {
                finite.add(term)?;
                continue;
            }
            finite.0.clear();
            if term.is_nan() { has_nan = true } else { infinities += term }
        }
        match infinities {
            _ if infinities.is_nan() => Err(raise!(ValueError, "-inf + inf in fsum")),
            _ if has_nan => Ok(f64::NAN),
            0.0 => Ok(finite.rounded()),
            _ => Ok(infinities),
        }
    }

    /// The product of `start` and the items of an iterable.
    #[function]
    fn prod(iterable: &Object, #[keyword] start: Option<&Object>) -> PyResult<Owned> {
        let start = start.map_or_else(|| 1.into_py(), IntoPy::into_py)?;
        iterable.iterate()?.try_fold(start, |product, item| number::multiply(&product, &*item?))
    }

    /// The sum of the products of two iterables' items, pair by pair. Floats are added in higher precision.
    #[function]
    fn sumprod(p: &Object, q: &Object) -> PyResult<Owned> {
        let (mut lefts, mut rights, mut total) = (p.iterate()?, q.iterate()?, 0.into_py()?);
        // The first run of floats, after any ints.
        let (mut floats, mut may_start) = (None::<DotProduct>, true);
        loop {
            let pair = match (lefts.next().transpose()?, rights.next().transpose()?) {
                (None, None) => None,
                (left, right) => {
                    Some(left.zip(right).ok_or_else(|| raise!(ValueError, "Inputs are not the same length"))?)
                }
            };
            if let Some((left, right)) = pair.as_ref().filter(|_| may_start)
                && let Some((left, right)) = as_floats(left, right)?
                && let Some(sum) = floats.unwrap_or_default().plus(left, right)
            {
                floats = Some(sum);
                continue;
            }
            if let Some(sum) = floats.take() {
                (total, may_start) = (number::add(&total, &*sum.rounded().into_py()?)?, false);
            }
            let Some((left, right)) = pair else { return Ok(total) };
            may_start &= left.is_exact::<Int>() && right.is_exact::<Int>();
            total = number::add(&total, &*number::multiply(&left, &right)?)?;
        }
    }

    /// The distance of a point from the origin.
    #[function]
    fn hypot(#[rest] coordinates: &[&Object]) -> PyResult<f64> {
        norm_of(coordinates.len(), |index| coordinates[index].to_f64())
    }

    /// The distance between two points, each an iterable of coordinates.
    #[function]
    fn dist(p: &Object, q: &Object) -> PyResult<f64> {
        let (p, q) = (p.to_tuple()?, q.to_tuple()?);
        if p.len() != q.len() {
            return Err(raise!(ValueError, "both points must have the same number of dimensions"));
        }
        norm_of(p.len(), |index| Ok(p.as_slice()[index].to_f64()? - q.as_slice()[index].to_f64()?))
    }
}
