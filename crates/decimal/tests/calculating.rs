//! Long naturals against `num-bigint`, known results, and the host's say over memory.

use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::Zero;
use rvm_decimal::{Context, Host, MAX_PRECISION, Result, Sink, Status, Stopped, Style};

/// Grants up to eight megabytes at a time.
struct Frugal;

impl Host for Frugal {
    type Words = Vec<u64>;

    fn allocate(count: usize) -> Result<Vec<u64>> {
        if count <= 1 << 20 { Ok(vec![0; count]) } else { Err(Stopped) }
    }

    fn poll() -> Result<()> {
        Ok(())
    }
}

type Natural = rvm_decimal::Natural<Frugal>;
type Decimal = rvm_decimal::Decimal<Frugal>;

struct Text(Vec<u8>);

impl Sink for Text {
    fn put(&mut self, text: &[u8]) -> Result<()> {
        self.0.extend(text);
        Ok(())
    }

    fn put_zeros(&mut self, count: usize) -> Result<()> {
        self.put(&b"0".repeat(count))
    }
}

fn show(number: Result<Decimal>) -> String {
    let mut text = Text(Vec::new());
    number.unwrap().write(Style::PLAIN, &mut text).unwrap();
    String::from_utf8(text.0).unwrap()
}

fn number(text: &str) -> Decimal {
    Decimal::parse(text.as_bytes()).unwrap().unwrap()
}

fn big(natural: Natural) -> BigUint {
    show(Ok(Decimal::new(false, natural, 0))).parse().unwrap()
}

/// Numbers of many lengths. Long runs of 0 and 9 bring out the rare carries and corrections.
fn samples() -> Vec<(Natural, BigUint)> {
    let mut seed = 1u64;
    let mut digit = |choices: &[u8]| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        choices[(seed >> 33) as usize % choices.len()]
    };
    let mut samples = Vec::new();
    for length in [1, 18, 19, 20, 38, 39, 57, 76, 77, 160, 600, 1500, 5200, 12_000] {
        for choices in [&b"0123456789"[..], b"9", b"99999999999999999999999990", b"00000000000000000000000015"] {
            let text: Vec<u8> = (0..length).map(|_| digit(choices)).collect();
            samples.push((Natural::from_ascii(&text, &[]).unwrap(), BigUint::parse_bytes(&text, 10).unwrap()));
        }
    }
    samples
}

#[test]
fn naturals_agree_with_binary_ones() {
    let samples = samples();
    for (left, big_left) in &samples {
        assert_eq!(big(left.square_root().unwrap().0), big_left.sqrt());
        assert_eq!(left.digits() as usize, big_left.to_string().len());
        for (right, big_right) in &samples {
            assert_eq!(big(left.add(right).unwrap()), big_left + big_right);
            assert_eq!(big(left.multiply(right).unwrap()), big_left * big_right);
            if !big_right.is_zero() {
                let (quotient, rest) = left.divide(right).unwrap();
                assert_eq!((big(quotient), big(rest)), big_left.div_rem(big_right));
            }
        }
    }
}

#[test]
fn elementary_functions_are_correctly_rounded() {
    let context = &mut Context::new(30, 999, -999);
    assert_eq!(show(number("1").exp(context)), "2.71828182845904523536028747135");
    assert_eq!(show(number("10").ln(context)), "2.30258509299404568401799145468");
    assert_eq!(show(number("2").log10(context)), "0.301029995663981195213738894724");
    assert_eq!(show(number("2").sqrt(context)), "1.41421356237309504880168872421");
    assert_eq!(show(number("2").power(&number("0.5"), context)), "1.41421356237309504880168872421");
    assert_eq!(context.status, Status::INEXACT | Status::ROUNDED);
}

#[test]
fn a_vast_precision_costs_only_what_the_result_needs() {
    let context = &mut Context::new(MAX_PRECISION, 999, -999);
    assert_eq!(show(number("1").divide(&number("64"), context)), "0.015625");
    assert_eq!(show(number("1.44").sqrt(context)), "1.2");
    assert!(number("1").divide(&number("3"), context).is_err());
    assert!(number("2").ln(context).is_err());
}
