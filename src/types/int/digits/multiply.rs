//! Multiplication: by rows for short operands, by Karatsuba's method for long ones.

use super::linear::{accumulate, scale};
use super::{Digit, Natural, add, add_assign, load, subtract_assign, trim};
use crate::object::{PyResult, poll};

/// The length of the shorter operand up to which rows are faster.
const ROWS_LIMIT: usize = 72;

/// `out` is as long as both operands together, which need not be trimmed.
pub fn multiply(left: &[Digit], right: &[Digit], out: &mut [Digit]) -> PyResult<()> {
    let (long, short) = if left.len() < right.len() { (right, left) } else { (left, right) };
    if short.len() <= ROWS_LIMIT {
        by_rows(long, short, out);
        return Ok(());
    }
    // Every level halves the longer operand, so the recursion is shallow.
    poll()?;
    let half = long.len().div_ceil(2);
    if short.len() <= half { lopsided(long, short, half, out) } else { karatsuba(long, short, half, out) }
}

fn by_rows(long: &[Digit], short: &[Digit], out: &mut [Digit]) {
    let first = &short[..short.len().min(2)];
    let (top_row, rest) = out.split_at_mut(long.len() + first.len());
    scale(long, load(first) as u64, top_row);
    rest.fill(0);
    for (row, factor) in short.chunks(2).enumerate().skip(1) {
        accumulate::<1>(&mut out[2 * row..][..long.len() + factor.len()], long, load(factor) as u64);
    }
}

fn lopsided(long: &[Digit], short: &[Digit], half: usize, out: &mut [Digit]) -> PyResult<()> {
    let (low, high) = long.split_at(half);
    let (bottom, rest) = out.split_at_mut(half + short.len());
    multiply(low, short, bottom)?;
    rest.fill(0);
    add_assign(&mut out[half..], &Natural::product(high, short)?);
    Ok(())
}

fn karatsuba(long: &[Digit], short: &[Digit], half: usize, out: &mut [Digit]) -> PyResult<()> {
    let ((long_low, long_high), (short_low, short_high)) = (long.split_at(half), short.split_at(half));
    let (lows, highs) = out.split_at_mut(2 * half);
    multiply(long_low, short_low, lows)?;
    multiply(long_high, short_high, highs)?;

    let mut scratch = Natural::zeros(4 * (half + 1))?;
    let (sums, middle) = scratch.split_at_mut(2 * (half + 1));
    let (long_sum, short_sum) = sums.split_at_mut(half + 1);
    add(long_low, long_high, long_sum);
    add(short_low, short_high, short_sum);
    multiply(long_sum, short_sum, middle)?;
    subtract_assign(middle, lows);
    subtract_assign(middle, highs);
    add_assign(&mut out[half..], trim(middle));
    Ok(())
}
