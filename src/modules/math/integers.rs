//! The functions of integers.

use super::Math;
use crate::prelude::*;
use crate::types::int::arithmetic::{absolute, floor_divide, gcd, multiply, subtract};
use crate::types::int::digits::theory::square_root;

/// `top * (top - 1) * ...` with `count` factors, all positive. Halving keeps the factors of each product alike in size.
fn falling_product(top: &Int, count: u64) -> PyResult<Owned<Int>> {
    let in_one_word =
        |top: i64| (0..count as i64).try_fold(1i128, |product, below| product.checked_mul((top - below).into()));
    match top.to_i64().filter(|_| count <= 34).and_then(in_one_word) {
        Some(product) => Int::from_i128(product),
        None if count == 0 => Int::new(1),
        None if count == 1 => top.to_exact(),
        None => {
            poll()?;
            let (upper, middle) = (count / 2, subtract(top, &*Int::new(count as i64 / 2)?)?);
            multiply(&*falling_product(top, upper)?, &*falling_product(&middle, count - upper)?)
        }
    }
}

fn factorial(n: u64) -> PyResult<Owned<Int>> {
    falling_product(&*Int::new(n as i64)?, n)
}

/// The `n` and `k` of a choice, unless `k` is the larger.
fn choice(n: &Object, k: &Object) -> PyResult<Option<(Owned<Int>, Owned<Int>)>> {
    let (n, k) = (n.to_index()?, k.to_index()?);
    match [("n", &n), ("k", &k)].iter().find(|(_, number)| number.is_negative()) {
        Some((name, _)) => Err(raise!(ValueError, "{name} must be a non-negative integer")),
        None => Ok(k.compare_with(&n).is_le().then_some((n, k))),
    }
}

fn factor_count(count: &Int, complaint: &str) -> PyResult<u64> {
    count.to_i64().map(i64::unsigned_abs).ok_or_else(|| raise!(OverflowError, "{complaint} {}", i64::MAX))
}

#[methods(INTEGERS)]
impl Math {
    /// The product of the integers from 1 to `n`.
    #[function]
    fn factorial(n: &Object) -> PyResult<Owned<Int>> {
        let n = n.to_index()?;
        if n.is_negative() {
            return Err(raise!(ValueError, "factorial() not defined for negative values"));
        }
        factorial(factor_count(&n, "factorial() argument should not exceed")?)
    }

    /// The ways to pick `k` of `n` things in order: all of them, if `k` is None.
    #[function]
    fn perm(n: &Object, #[default(None)] k: Option<&Object>) -> PyResult<Owned<Int>> {
        let Some(k) = k else { return Self::factorial(n) };
        let Some((n, k)) = choice(n, k)? else { return Int::new(0) };
        falling_product(&n, factor_count(&k, "k must not exceed")?)
    }

    /// The ways to pick `k` of `n` things in no order.
    #[function]
    fn comb(n: &Object, k: &Object) -> PyResult<Owned<Int>> {
        let Some((n, k)) = choice(n, k)? else { return Int::new(0) };
        let others = subtract(&n, &k)?;
        let count =
            factor_count(if others.compare_with(&k).is_lt() { &others } else { &k }, "min(n - k, k) must not exceed")?;
        floor_divide(&*falling_product(&n, count)?, &*factorial(count)?)
    }

    /// The greatest common divisor.
    #[function]
    fn gcd(#[rest] integers: &[&Object]) -> PyResult<Owned<Int>> {
        integers.iter().try_fold(Int::new(0)?, |divisor, next| gcd(&divisor, &*next.to_index()?))
    }

    /// The least common multiple.
    #[function]
    fn lcm(#[rest] integers: &[&Object]) -> PyResult<Owned<Int>> {
        integers.iter().try_fold(Int::new(1)?, |multiple, next| match next.to_index()? {
            next if next.is_zero() => Int::new(0),
            next => absolute(&*multiply(&*floor_divide(&multiple, &*gcd(&multiple, &next)?)?, &next)?),
        })
    }

    /// The square root, rounded down.
    #[function]
    fn isqrt(n: &Object) -> PyResult<Owned<Int>> {
        match n.to_index()? {
            n if n.is_negative() => Err(raise!(ValueError, "isqrt() argument must be nonnegative")),
            n if let Some(small) = n.to_i64() => Int::new(small.isqrt()),
            n => Int::from_digits(false, &square_root(n.digits())?),
        }
    }
}
