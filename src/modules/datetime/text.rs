//! Writing dates and times: ISO 8601, `ctime` and `strftime`.

use arrayvec::ArrayVec;

use super::calendar::{Clock, Day, Reading};
use super::zone::Zoned;
use crate::prelude::*;
use crate::runtime::import_from;

/// How much of a time to write.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Precision {
    Hours,
    Minutes,
    Seconds,
    Milliseconds,
    Microseconds,
}

impl Precision {
    /// What the argument `timespec` asks for.
    pub fn named(name: &str, clock: Clock) -> PyResult<Self> {
        Ok(match name {
            "auto" if clock.microsecond == 0 => Self::Seconds,
            "auto" | "microseconds" => Self::Microseconds,
            "hours" => Self::Hours,
            "minutes" => Self::Minutes,
            "seconds" => Self::Seconds,
            "milliseconds" => Self::Milliseconds,
            _ => return Err(raise!(ValueError, "Unknown timespec value")),
        })
    }
}

/// A short text, with room for a date, a time and an offset.
#[derive(Default)]
pub struct Ascii(ArrayVec<u8, 64>);

impl Ascii {
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.extend(text.bytes());
        self
    }

    /// The last `width` digits of a number.
    #[inline]
    fn digits(&mut self, number: impl Into<u32>, width: u32) -> &mut Self {
        let number = number.into();
        self.0.extend((0..width).rev().map(|place| b'0' + (number / 10u32.pow(place) % 10) as u8));
        self
    }

    pub fn day(&mut self, day: Day) -> &mut Self {
        self.digits(day.year as u32, 4).text("-").digits(day.month, 2).text("-").digits(day.day, 2)
    }

    pub fn clock(&mut self, clock: Clock, precision: Precision, colon: &str) -> &mut Self {
        self.digits(clock.hour, 2);
        if precision >= Precision::Minutes {
            self.text(colon).digits(clock.minute, 2);
        }
        if precision >= Precision::Seconds {
            self.text(colon).digits(clock.second, 2);
        }
        match precision {
            Precision::Milliseconds => self.text(".").digits(clock.microsecond / 1000, 3),
            Precision::Microseconds => self.text(".").digits(clock.microsecond, 6),
            _ => self,
        }
    }

    pub fn offset(&mut self, offset: Option<i64>, colon: &str) -> &mut Self {
        let Some(offset) = offset else { return self };
        let size = Clock::from_count(offset.abs());
        let precision = match (size.second, size.microsecond) {
            (0, 0) => Precision::Minutes,
            (_, 0) => Precision::Seconds,
            _ => Precision::Microseconds,
        };
        self.text(if offset < 0 { "-" } else { "+" }).clock(size, precision, colon)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn finish(&self) -> PyResult<Owned<Str>> {
        Str::from_units(self.bytes())
    }
}

pub fn ctime(Reading { day, clock }: Reading) -> PyResult<Owned<Str>> {
    let weekday = &"MonTueWedThuFriSatSun"[day.weekday() as usize * 3..][..3];
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[usize::from(day.month - 1) * 3..][..3];
    let (Day { year, day, .. }, Clock { hour, minute, second, .. }) = (day, clock);
    Str::format(format_args!("{weekday} {month} {day:2} {hour:02}:{minute:02}:{second:02} {year:04}"))
}

/// A `time.struct_time`. The flag is 1 in daylight saving time, 0 outside it and -1 if that is unknown.
pub fn time_tuple(Reading { day, clock }: Reading, flag: i64) -> PyResult<Owned> {
    let ([year, month, date], [hour, minute, second, _]) = (day.parts(), clock.parts());
    let parts = [year, month, date, hour, minute, second].map(i64::from);
    let parts = Tuple::try_collect(parts.into_iter().chain([day.weekday(), day.day_of_year(), flag]))?;
    import_from("time", name!("struct_time"))?.call(&[&parts])
}

/// Fills in the codes that the C library lacks or gets wrong, and leaves the others to `time.strftime`.
pub fn strftime(format: &Str, tuple: &Object, microsecond: u32, zoned: Option<&dyn Zoned>) -> PyResult<Owned> {
    let strftime = import_from("time", name!("strftime"))?;
    let (mut out, mut codes) = (StrBuilder::new(), format.chars().peekable());
    let offset = || zoned.map_or(Ok(None), Zoned::offset);
    while let Some(code) = codes.next() {
        poll()?;
        let Some(letter) = codes.next_if(|_| code == u32::from(b'%')) else {
            out.push(code)?;
            continue;
        };
        match u8::try_from(letter) {
            Ok(b'f') => out.push_units(Ascii::default().digits(microsecond, 6).bytes())?,
            Ok(b'z') => out.push_units(Ascii::default().offset(offset()?, "").bytes())?,
            Ok(b':') if codes.next_if_eq(&b'z'.into()).is_some() => {
                out.push_units(Ascii::default().offset(offset()?, ":").bytes())?;
            }
            Ok(b'Z') => {
                if let Some(name) = zoned.map_or(Ok(None), Zoned::zone_name)? {
                    let name = name.call_method(name!("replace"), &[name!("%"), name!("%%")])?;
                    let refuse = || raise!(TypeError, "tzname.replace() did not return a string");
                    out.push_str(name.downcast().ok_or_else(refuse)?)?;
                }
            }
            // Some C libraries do not pad early years.
            Ok(b'Y' | b'G' | b'C' | b'F') if tuple.item_at(0)?.extract::<i64>()? <= 1000 => {
                let text = strftime.call(&[&*Str::from_units(&[code, letter])?, tuple])?.str()?;
                let width = [(b'C', 2), (b'F', 10)].iter().find(|it| u32::from(it.0) == letter).map_or(4, |it| it.1);
                write!(out, "{text:0>width$}")?;
            }
            _ => out.push_units(&[code, letter])?,
        }
    }
    strftime.call(&[&*out.finish()?, tuple])
}

/// What `__format__` does.
pub fn format(this: &Object, spec: &Str) -> PyResult<Owned> {
    if spec.is_empty() { this.str().into_py() } else { this.call_method(name!("strftime"), &[spec]) }
}

/// What `strptime` does, through one of the functions of `_strptime`.
pub fn strptime(function: &Str, class: &Type, text: &Str, format: &Str) -> PyResult<Owned> {
    import_from("_strptime", function)?.call(&[class, text, format])
}
