//! Numbers to and from text.

use crate::{Decimal, Host, Kind, Natural, Result, Rounding};

/// Where ASCII text goes.
pub trait Sink {
    fn put(&mut self, text: &[u8]) -> Result<()>;

    /// An exponent can make the count absurd.
    fn put_zeros(&mut self, count: usize) -> Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// With an exponent only if the number needs one, or is very small. A precision is the most digits.
    General,
    /// The same, but an exponent is a multiple of three.
    Engineering,
    /// Always with an exponent. A precision is the digits after the point.
    Scientific,
    /// Never with an exponent. A precision is the digits after the point.
    Fixed,
    /// The same, for a hundred times the number.
    Percent,
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub notation: Notation,
    /// At most [`crate::MAX_PRECISION`].
    pub precision: Option<i64>,
    pub rounding: Rounding,
    /// Whether the exponent's letter is a capital.
    pub capitals: bool,
    /// Whether there is a point even with no digit after it.
    pub always_point: bool,
    /// Whether a number that rounds to zero loses its sign.
    pub unsigned_zero: bool,
}

impl Style {
    /// The specification's scientific string.
    pub const PLAIN: Self = Self {
        notation: Notation::General,
        precision: None,
        rounding: Rounding::HalfEven,
        capitals: true,
        always_point: false,
        unsigned_zero: false,
    };
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn strip_word<'a>(text: &'a [u8], word: &[u8]) -> Option<&'a [u8]> {
    text.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word)).map(|(_, rest)| rest)
}

fn read_exponent(text: &[u8]) -> Option<i64> {
    if text.is_empty() {
        return Some(0);
    }
    let (is_negative, text) = split_sign(strip_word(text, b"e")?);
    let (digits @ [_, ..], []) = split_digits(text) else { return None };
    let size = digits.iter().fold(0i64, |size, digit| size.saturating_mul(10).saturating_add((digit - b'0').into()));
    Some(if is_negative { -size } else { size })
}

impl<H: Host> Natural<H> {
    /// From two runs of ASCII digits, one after the other.
    #[inline]
    pub fn from_ascii(first: &[u8], second: &[u8]) -> Result<Self> {
        let count = first.len() + second.len();
        if count <= 19 {
            return Ok(Self::new(
                first.iter().chain(second).fold(0, |value, digit| value * 10 + u64::from(digit - b'0')),
            ));
        }
        let digit = |index: usize| first.get(index).unwrap_or_else(|| &second[index - first.len()]) - b'0';
        Self::from_digits(count as i64, |place| digit(count - 1 - place))
    }
}

impl<H: Host> Decimal<H> {
    /// The number in a text, not yet fitted. Nothing, if the text is malformed.
    pub fn parse(text: &[u8]) -> Result<Option<Self>> {
        let (is_negative, text) = split_sign(text);
        let (whole, rest) = split_digits(text);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        if !whole.is_empty() || !fraction.is_empty() {
            let Some(exponent) = read_exponent(rest) else { return Ok(None) };
            let exponent = exponent.saturating_sub(fraction.len() as i64);
            return Ok(Some(Self::new(is_negative, Natural::from_ascii(whole, fraction)?, exponent)));
        }
        if text.eq_ignore_ascii_case(b"inf") || text.eq_ignore_ascii_case(b"infinity") {
            return Ok(Some(Self::infinity(is_negative)));
        }
        let signaling = strip_word(text, b"snan");
        let Some((payload, [])) = signaling.or(strip_word(text, b"nan")).map(split_digits) else { return Ok(None) };
        Ok(Some(Self::nan(is_negative, signaling.is_some(), Natural::from_ascii(payload, &[])?)))
    }

    pub fn write(&self, style: Style, out: &mut impl Sink) -> Result<()> {
        let name: &[u8] = match self.kind {
            Kind::Finite => return self.rounded_for(style)?.as_ref().unwrap_or(self).write_finite(style, out),
            Kind::Infinite => b"-Infinity",
            Kind::QuietNan => b"-NaN",
            Kind::SignalingNan => b"-sNaN",
        };
        out.put(&name[usize::from(!self.is_negative)..])?;
        if self.coefficient.is_zero() { Ok(()) } else { self.coefficient.for_each_run(|run| out.put(run)) }
    }

    /// The number with just the digits that are to be shown, if that is another.
    fn rounded_for(&self, style: Style) -> Result<Option<Self>> {
        let with_digits = |digits| self.rescaled_within(self.adjusted() + 1 - digits, digits, style.rounding);
        let (rounded, _) = match (style.notation, style.precision) {
            (Notation::Percent, _) => {
                let scaled = Self { exponent: self.exponent + 2, ..self.duplicate()? };
                return Ok(scaled.rounded_for(Style { notation: Notation::Fixed, ..style })?.or(Some(scaled)));
            }
            (Notation::Fixed, Some(places)) => self.rescaled(-places, style.rounding)?,
            (Notation::Fixed, None) if self.is_zero() => self.rescaled(self.exponent.min(0), style.rounding)?,
            (Notation::Scientific, Some(places)) if !self.is_zero() => with_digits(places + 1)?,
            (_, Some(digits)) if self.coefficient.digits() > digits.max(1) => with_digits(digits.max(1))?,
            _ => return Ok(None),
        };
        Ok(Some(rounded))
    }

    fn write_finite(&self, style: Style, out: &mut impl Sink) -> Result<()> {
        let (length, natural) = (self.coefficient.digits(), self.adjusted() + 1);
        // How many of the coefficient's digits stand before the point. Zeros make up for any beyond its ends.
        let point = match style.notation {
            Notation::Fixed | Notation::Percent => natural,
            Notation::Scientific if self.is_zero() => 1 - style.precision.unwrap_or(0),
            Notation::General | Notation::Engineering if self.exponent <= 0 && natural > -6 => natural,
            Notation::General | Notation::Scientific => 1,
            Notation::Engineering if self.is_zero() => (natural + 1).rem_euclid(3) - 1,
            Notation::Engineering => (natural - 1).rem_euclid(3) + 1,
        };
        if self.is_negative && !(style.unsigned_zero && self.is_zero()) {
            out.put(b"-")?;
        }
        if point <= 0 {
            out.put(b"0.")?;
            out.put_zeros(-point as usize)?;
        }
        let mut ahead = (point > 0).then_some(point as usize);
        self.coefficient.for_each_run(|run| {
            let cut = ahead.filter(|&ahead| ahead < run.len());
            ahead = ahead.and_then(|ahead| ahead.checked_sub(run.len()));
            cut.map_or([run, b"", b""], |cut| [&run[..cut], b".", &run[cut..]])
                .iter()
                .try_for_each(|part| out.put(part))
        })?;
        if point >= length {
            out.put_zeros((point - length) as usize)?;
            out.put(if style.always_point { b"." } else { b"" })?;
        }
        if point == natural && style.notation != Notation::Scientific {
            return Ok(());
        }
        out.put(&[if style.capitals { b'E' } else { b'e' }, if natural < point { b'-' } else { b'+' }])?;
        Natural::<H>::new(natural.abs_diff(point)).for_each_run(|run| out.put(run))
    }
}
