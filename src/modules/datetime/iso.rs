//! Reading dates and times in the forms of ISO 8601.

use super::calendar::{Clock, Day, HOUR, MINUTE, Reading, SECOND};
use super::zone::TimeZone;
use crate::prelude::*;

/// The text that is left to read. Each character is one byte, so only ASCII is itself.
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn skip(&mut self, wanted: u8) -> bool {
        let rest = self.0.strip_prefix(&[wanted]);
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    fn digit_count(&self) -> usize {
        self.0.iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    fn number(&mut self, width: usize) -> Option<i32> {
        let digit = |byte: &u8| byte.is_ascii_digit().then(|| i32::from(byte - b'0'));
        self.0.split_off(..width)?.iter().try_fold(0, |number, byte| Some(number * 10 + digit(byte)?))
    }

    /// Whether another field follows, past a separator if the text has those.
    fn continues(&mut self, separator: Option<u8>) -> bool {
        match separator {
            Some(separator) => self.skip(separator),
            None => self.0.first().is_some_and(u8::is_ascii_digit),
        }
    }

    fn separator(&self, wanted: u8) -> Option<u8> {
        self.0.first().copied().filter(|&next| next == wanted)
    }

    /// Hours, minutes, seconds and microseconds, and whether the last were written.
    fn clock(&mut self) -> Option<([i32; 4], bool)> {
        let mut parts = [self.number(2)?, 0, 0, 0];
        let colon = self.separator(b':');
        for index in 1..3 {
            if !self.continues(colon) {
                return Some((parts, false));
            }
            parts[index] = self.number(2)?;
        }
        // As in CPython, a fraction may also run straight on from HHMMSS.
        let has_fraction = self.skip(b'.') || self.skip(b',') || colon.is_none() && self.digit_count() > 1;
        if has_fraction {
            let length = Some(self.digit_count()).filter(|&length| length > 0)?;
            let kept = length.min(6);
            parts[3] = self.number(kept)? * 10i32.pow(6 - kept as u32);
            self.0 = &self.0[length - kept..];
        }
        Some((parts, has_fraction))
    }
}

/// A date that is the whole of the text. Nothing, if it is malformed.
fn day(text: &[u8]) -> Option<PyResult<Day>> {
    let mut cursor = Cursor(text);
    let year = cursor.number(4)?;
    let dash = cursor.skip(b'-').then_some(b'-');
    if cursor.skip(b'W') {
        let parts = [year, cursor.number(2)?, if cursor.continues(dash) { cursor.number(1)? } else { 1 }];
        return cursor.0.is_empty().then(|| Day::from_week_date(parts).catch(exc::ValueError).transpose())?;
    }
    let parts = [year, cursor.number(2)?, cursor.continues(dash).then(|| cursor.number(2))??];
    cursor.0.is_empty().then(|| Day::new(parts))
}

/// A time as it was written.
struct Written {
    parts: [i32; 4],
    offset: Option<i64>,
}

impl Written {
    fn read(text: &[u8]) -> Option<Self> {
        let mut cursor = Cursor(text);
        let (parts, has_fraction) = cursor.clock()?;
        if cursor.0.is_empty() {
            return Some(Self { parts, offset: None });
        }
        // Not in the standard, but CPython has always let a space stand there.
        if !has_fraction {
            cursor.skip(b' ');
        }
        let offset = match cursor.0.split_off_first()? {
            b'Z' => 0,
            sign @ (b'+' | b'-') => {
                let parts = cursor.clock()?.0.into_iter().zip([HOUR, MINUTE, SECOND, 1]);
                parts.map(|(amount, unit)| i64::from(amount) * unit).sum::<i64>() * if *sign == b'-' { -1 } else { 1 }
            }
            _ => return None,
        };
        cursor.0.is_empty().then_some(Self { parts, offset: Some(offset) })
    }

    /// The time, and whether it is the midnight that ends the day.
    fn clock(&self) -> PyResult<(Clock, bool)> {
        match self.parts {
            [24, 0, 0, 0] => Ok((Clock::MIDNIGHT, true)),
            [24, ..] => Err(raise!(ValueError, "minute, second, and microsecond must be 0 when hour is 24")),
            parts => Ok((Clock::new(parts)?, false)),
        }
    }

    fn zone(&self) -> PyResult<Option<Owned<TimeZone>>> {
        self.offset.map(|offset| TimeZone::ahead_by(offset, None)).transpose()
    }
}

/// How long the date is that starts a datetime. Any character may follow it, even a dash or a digit, so a week date
/// is taken to have a weekday if that leaves pairs of digits for the time.
fn date_length(text: &[u8]) -> usize {
    match text.get(4..).unwrap_or_default() {
        [b'-', b'W', _, _, b'-', _, b'0'..=b'9', ..] => 8,
        [b'-', b'W', _, _, b'-', ..] => 10,
        [b'-', b'W', ..] => 8,
        [b'-', ..] => 10,
        [b'W', _, _, rest @ ..] => match Cursor(rest).digit_count() {
            digits @ (0 | 1) => 7 + digits,
            digits => 8 - digits % 2,
        },
        _ => 8,
    }
}

fn parse<T>(argument: &Object, read: impl FnOnce(&[u8]) -> Option<PyResult<T>>) -> PyResult<T> {
    let text = argument.downcast::<Str>().ok_or_else(|| raise!(TypeError, "fromisoformat: argument must be str"))?;
    let result = match text.as_ascii() {
        Some(ascii) => read(ascii.as_bytes()),
        None => read(&HeapVec::collect(text.chars().map(|code| code.min(0xFF) as u8))?),
    };
    result.unwrap_or_else(|| Err(raise!(ValueError, "Invalid isoformat string: {}", text.repr()?)))
}

pub fn parse_date(argument: &Object) -> PyResult<Day> {
    parse(argument, day)
}

pub fn parse_time(argument: &Object) -> PyResult<(Clock, Option<Owned<TimeZone>>)> {
    let time = parse(argument, |text| Written::read(text.strip_prefix(b"T").unwrap_or(text)).map(Ok))?;
    Ok((time.clock()?.0, time.zone()?))
}

pub fn parse_datetime(argument: &Object) -> PyResult<(Reading, Option<Owned<TimeZone>>)> {
    let (day, time) = parse(argument, |text| {
        let time = match text.split_at_checked(date_length(text))?.1 {
            [] => Written { parts: [0; 4], offset: None },
            [_, time @ ..] => Written::read(time)?,
        };
        Some(day(&text[..date_length(text)])?.map(|day| (day, time)))
    })?;
    let (clock, is_next_day) = time.clock()?;
    let day = if is_next_day { Day::from_ordinal(day.ordinal() + 1).checked()? } else { day };
    Ok((Reading { day, clock }, time.zone()?))
}
