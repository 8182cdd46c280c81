//! The numeric values of characters.

use crate::classes::{GeneralCategory::*, category};
use crate::table::Table;

const NUMBERS: Table = Table(include_str!("../data/numbers.txt"));

fn entry(code: u32) -> Option<(&'static str, &'static str)> {
    NUMBERS.get(code)?.split_once(' ')
}

/// The value of a digit that can be part of a decimal number.
#[inline]
pub fn decimal(code: u32) -> Option<u32> {
    match code {
        0x30..=0x39 => Some(code - 0x30),
        ..0x660 => None,
        _ => digit(code).filter(|_| category(code) == DecimalNumber),
    }
}

/// The value of a digit of any kind, superscripts included.
pub fn digit(code: u32) -> Option<u32> {
    match code {
        0x30..=0x39 => Some(code - 0x30),
        _ if !matches!(category(code), DecimalNumber | OtherNumber) => None,
        _ => entry(code).filter(|(kind, _)| *kind != "Numeric")?.1.parse().ok(),
    }
}

/// The value of any character that stands for a number.
pub fn numeric(code: u32) -> Option<f64> {
    if code < 0x80 {
        return decimal(code).map(f64::from);
    }
    let (_, value) = entry(code)?;
    let (numerator, denominator) = value.split_once('/').unwrap_or((value, "1"));
    Some(numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?)
}
