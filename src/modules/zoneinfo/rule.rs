//! The POSIX `TZ` string that ends a zone's file, and says how its clocks go on changing.

use std::ops::RangeInclusive;

use crate::modules::datetime::calendar::{Day, SECONDS_PER_DAY, days_in_month, is_leap};

/// A name, and how many seconds its clocks are ahead of UTC.
pub struct Named<'a> {
    pub name: &'a [u8],
    pub offset: i64,
}

#[derive(Clone, Copy)]
enum Date {
    /// `Jn`: from 1, never counting 29 February.
    Julian(i64),
    /// `n`: from 0.
    Ordinal(i64),
    /// `Mm.w.d`: week 5 is the last, and Sunday is 0.
    Weekday { month: u8, week: i64, weekday: i64 },
}

/// When in each year the clocks change, by the clocks as they were.
#[derive(Clone, Copy)]
pub struct Yearly {
    date: Date,
    seconds: i64,
}

impl Yearly {
    /// The change of one year, in seconds since the start of 1970.
    pub fn within(self, year: i32) -> i64 {
        let (month, days) = match self.date {
            Date::Julian(day) => (1, day - 1 + i64::from(day > 59 && is_leap(year))),
            Date::Ordinal(day) => (1, day),
            Date::Weekday { month, week, weekday } => {
                let days = (weekday - 1 - Day { year, month, day: 1 }.weekday()).rem_euclid(7) + 7 * (week - 1);
                (month, if days < days_in_month(year, month).into() { days } else { days - 7 })
            }
        };
        Day { year, month, day: 1 }.timestamp() + days * SECONDS_PER_DAY + self.seconds
    }
}

pub struct Rule<'a> {
    pub standard: Named<'a>,
    /// Daylight saving time, with its start and its end.
    pub saving: Option<(Named<'a>, [Yearly; 2])>,
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn skip(&mut self, wanted: u8) -> bool {
        let rest = self.0.strip_prefix(&[wanted]);
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    fn expect(&mut self, wanted: u8) -> Option<&mut Self> {
        self.skip(wanted).then_some(self)
    }

    fn run(&mut self, belongs: fn(&u8) -> bool) -> Option<&'a [u8]> {
        let length = self.0.iter().take_while(|byte| belongs(byte)).count();
        self.0.split_off(..length).filter(|run| !run.is_empty())
    }

    fn number(&mut self, widths: RangeInclusive<usize>, range: RangeInclusive<i64>) -> Option<i64> {
        let digits = self.run(u8::is_ascii_digit).filter(|digits| widths.contains(&digits.len()))?;
        Some(digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
            .filter(|it| range.contains(it))
    }

    fn name(&mut self) -> Option<&'a [u8]> {
        if !self.skip(b'<') {
            return self.run(u8::is_ascii_alphabetic);
        }
        self.run(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(byte)).filter(|_| self.skip(b'>'))
    }

    /// `[+-]h[:mm[:ss]]`.
    fn seconds(&mut self, most_hours: i64) -> Option<i64> {
        let sign = if !self.skip(b'+') && self.skip(b'-') { -1 } else { 1 };
        let mut seconds = self.number(1..=3, 0..=most_hours)? * 3600;
        for unit in [60, 1] {
            if self.skip(b':') {
                seconds += self.number(2..=2, 0..=99)? * unit;
            }
        }
        Some(sign * seconds)
    }

    /// `TZ` counts westwards.
    fn offset(&mut self) -> Option<i64> {
        self.seconds(24).map(|seconds| -seconds)
    }

    fn yearly(&mut self) -> Option<Yearly> {
        let date = if self.expect(b',')?.skip(b'M') {
            let month = self.number(1..=2, 1..=12)? as u8;
            let week = self.expect(b'.')?.number(1..=1, 1..=5)?;
            Date::Weekday { month, week, weekday: self.expect(b'.')?.number(1..=1, 0..=6)? }
        } else if self.skip(b'J') {
            Date::Julian(self.number(1..=3, 1..=365)?)
        } else {
            Date::Ordinal(self.number(1..=3, 0..=365)?)
        };
        Some(Yearly { date, seconds: if self.skip(b'/') { self.seconds(167)? } else { 2 * 3600 } })
    }
}

impl<'a> Rule<'a> {
    /// The rule, or what is wrong with it, in words that the text should follow.
    pub fn parse(text: &'a [u8]) -> Result<Self, &'static str> {
        let mut cursor = Cursor(text);
        let name = cursor.name().ok_or("Invalid STD format in")?;
        let standard = Named { name, offset: cursor.offset().ok_or("Invalid STD offset in")? };
        if cursor.0.is_empty() {
            return Ok(Self { standard, saving: None });
        }
        let name = cursor.name().ok_or("Invalid DST format in")?;
        let offset = if cursor.0.starts_with(b",") { Some(standard.offset + 3600) } else { cursor.offset() };
        let saving = Named { name, offset: offset.ok_or("Invalid DST offset in")? };
        let mut change = || cursor.yearly().ok_or("Malformed transition rule in TZ string:");
        let changes = [change()?, change()?];
        if !cursor.0.is_empty() {
            return Err("Extraneous characters at end of TZ string:");
        }
        Ok(Self { standard, saving: Some((saving, changes)) })
    }
}
