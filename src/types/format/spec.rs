//! Parses `[[fill]align][sign][z][#][0][width][grouping][.[precision][grouping]][type]`.

use crate::heap::HeapVec;
use crate::object::{PyResult, Raised};
use crate::types::str::Str;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
    Center,
    /// `=`: the padding goes between a number's sign and its digits.
    AfterSign,
}

/// What stands before a number that is not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Minus,
    Plus,
    Space,
}

/// The kind of value being formatted, which sets the default alignment and presentation type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Text,
    Int,
    /// A float or a complex number.
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec {
    pub fill: u32,
    pub align: Align,
    pub sign: Option<Sign>,
    /// `z`: a value that rounds to zero loses its sign.
    pub unsigned_zero: bool,
    pub alternate: bool,
    pub width: usize,
    pub grouping: Option<u8>,
    pub precision: Option<usize>,
    pub fraction_grouping: Option<u8>,
    /// The presentation type as a code point; zero for a float that names none.
    pub kind: u32,
}

impl Spec {
    /// What the empty specification means.
    pub const fn new(subject: Subject) -> Self {
        let (align, kind) = match subject {
            Subject::Text => (Align::Left, b's'),
            Subject::Int => (Align::Right, b'd'),
            Subject::Float => (Align::Right, 0),
        };
        Self {
            fill: b' ' as u32,
            align,
            sign: None,
            unsigned_zero: false,
            alternate: false,
            width: 0,
            grouping: None,
            precision: None,
            fraction_grouping: None,
            kind: kind as u32,
        }
    }

    /// Parses code points. `type_name` is that of the value, for messages.
    pub fn parse(text: impl Iterator<Item = u32> + Clone, subject: Subject, type_name: &str) -> PyResult<Self> {
        let mut spec = Self::new(subject);
        let mut cursor = Cursor(text.clone());
        let (fill, align) = cursor.fill_and_align();
        spec.sign = cursor.take(|next| match char::from_u32(next)? {
            '-' => Some(Sign::Minus),
            '+' => Some(Sign::Plus),
            ' ' => Some(Sign::Space),
            _ => None,
        });
        spec.unsigned_zero = cursor.skip(b'z');
        spec.alternate = cursor.skip(b'#');
        if fill.is_none() && cursor.skip(b'0') {
            spec.fill = b'0'.into();
            if subject != Subject::Text {
                spec.align = Align::AfterSign;
            }
        }
        spec.fill = fill.unwrap_or(spec.fill);
        spec.align = align.unwrap_or(spec.align);
        spec.width = cursor.number()?.unwrap_or(0);
        spec.grouping = cursor.separator()?;
        if cursor.skip(b'.') {
            spec.precision = cursor.number()?;
            spec.fraction_grouping = cursor.separator()?;
            if spec.precision.is_none() && spec.fraction_grouping.is_none() {
                return Err(raise!(ValueError, "Format specifier missing precision"));
            }
        }
        spec.kind = cursor.0.next().unwrap_or(spec.kind);
        if cursor.0.next().is_some() {
            let shown = Str::from_units(&HeapVec::collect(text)?)?;
            return Err(raise!(ValueError, "Invalid format specifier '{}' for object of type '{}'", shown, type_name));
        }
        spec.check_separators()?;
        Ok(spec)
    }

    /// The presentation type as an ASCII letter; anything else is a byte that names no type.
    pub fn letter(&self) -> u8 {
        u8::try_from(self.kind).unwrap_or(u8::MAX)
    }

    /// How many fill characters go before and after `length` characters of content.
    pub fn padding(&self, length: usize) -> (usize, usize) {
        let missing = self.width.saturating_sub(length);
        match self.align {
            Align::Left => (0, missing),
            Align::Right | Align::AfterSign => (missing, 0),
            Align::Center => (missing / 2, missing - missing / 2),
        }
    }

    pub fn unknown_kind(&self, type_name: &str) -> Raised {
        raise!(ValueError, "Unknown format code '{}' for object of type '{}'", self.shown_kind(), type_name)
    }

    fn shown_kind(&self) -> String {
        match self.letter() {
            letter @ 33..128 => char::from(letter).into(),
            _ => format!("\\x{:x}", self.kind),
        }
    }

    fn check_separators(&self) -> PyResult<()> {
        let refused = match (self.grouping, self.letter()) {
            (None, b'n') => self.fraction_grouping,
            (_, 0 | b'd' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%') => None,
            (Some(b'_'), b'b' | b'o' | b'x' | b'X') => None,
            (separator, _) => separator,
        };
        match refused.map(char::from) {
            Some(separator) => Err(raise!(ValueError, "Cannot specify '{}' with '{}'.", separator, self.shown_kind())),
            None => Ok(()),
        }
    }
}

/// Lengthens a width, a precision or an index, all of which must fit an `isize`.
#[inline]
pub(super) fn append_digit(number: usize, digit: usize) -> PyResult<usize> {
    let longer = (number as isize).checked_mul(10).and_then(|tens| tens.checked_add(digit as isize));
    longer.map(|it| it as usize).ok_or_else(|| raise!(ValueError, "Too many decimal digits in format string"))
}

#[derive(Clone)]
struct Cursor<I>(I);

impl<I: Iterator<Item = u32> + Clone> Cursor<I> {
    /// Consumes the next code point if `read` makes something of it.
    fn take<T>(&mut self, read: impl FnOnce(u32) -> Option<T>) -> Option<T> {
        let mut ahead = self.0.clone();
        let value = read(ahead.next()?)?;
        self.0 = ahead;
        Some(value)
    }

    fn skip(&mut self, wanted: u8) -> bool {
        self.take(|next| (next == u32::from(wanted)).then_some(())).is_some()
    }

    fn align(&mut self) -> Option<Align> {
        self.take(|next| match char::from_u32(next)? {
            '<' => Some(Align::Left),
            '>' => Some(Align::Right),
            '^' => Some(Align::Center),
            '=' => Some(Align::AfterSign),
            _ => None,
        })
    }

    fn fill_and_align(&mut self) -> (Option<u32>, Option<Align>) {
        let mut ahead = self.clone();
        let fill = ahead.0.next();
        match ahead.align() {
            None => (None, self.align()),
            align => {
                *self = ahead;
                (fill, align)
            }
        }
    }

    fn number(&mut self) -> PyResult<Option<usize>> {
        let mut number = None;
        while let Some(digit) = self.take(rvm_unicode::decimal) {
            number = Some(append_digit(number.unwrap_or(0), digit as usize)?);
        }
        Ok(number)
    }

    fn separator(&mut self) -> PyResult<Option<u8>> {
        for (separator, other) in [(b',', b'_'), (b'_', b',')] {
            if self.skip(separator) {
                if self.skip(other) {
                    return Err(raise!(ValueError, "Cannot specify both ',' and '_'."));
                }
                return Ok(Some(separator));
            }
        }
        Ok(None)
    }
}
