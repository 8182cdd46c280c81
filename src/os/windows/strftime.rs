//! C99's `strftime`. The C runtime has only C89's codes, so it is asked for nothing but the locale's words.

use super::clock::CalendarTime;
use super::{c, locale, text};

fn is_leap(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

impl CalendarTime {
    /// The format is ASCII and ends in NUL, and the fields are in range. It tells the length of the text, which is 0
    /// if that does not fit.
    pub fn format(&self, format: &[u32], room: &mut [u32]) -> usize {
        let format: String = format.iter().filter_map(|&code| char::from_u32(code).filter(|_| code != 0)).collect();
        let text: Vec<_> = self.expand(&format).chars().map(u32::from).collect();
        room.get_mut(..text.len()).map_or(0, |room| (room.copy_from_slice(&text), text.len()).1)
    }

    /// A code that means nothing stays as it is.
    fn expand(&self, mut format: &str) -> String {
        let mut text = String::new();
        while let Some((plain, rest)) = format.split_once('%') {
            let mut after = rest.trim_start_matches(['#', 'E', 'O']).chars();
            let field = after.next().and_then(|code| self.field(code, rest.starts_with('#')));
            text.extend([plain, field.as_deref().unwrap_or("%")]);
            format = if field.is_some() { after.as_str() } else { rest };
        }
        text + format
    }

    /// The flag `#` drops a number's leading zeros, and asks for the long form of a date.
    fn field(&self, code: char, is_flagged: bool) -> Option<String> {
        let number = |value: i64, width: usize| format!("{value:0width$}", width = if is_flagged { 0 } else { width });
        let [day, hour, weekday, day_of_year] = [self.day, self.hour, self.weekday, self.day_of_year].map(i64::from);
        let (year, since_monday) = (i64::from(self.year) + 1900, (weekday + 6) % 7);
        Some(match code {
            'c' if !is_flagged && locale::set(c::LC_TIME, None).is_some_and(|name| name == b"C") => {
                self.expand("%a %b %e %T %Y")
            }
            'a' | 'A' | 'b' | 'B' | 'c' | 'p' | 'x' | 'X' => self.in_locale(code, is_flagged),
            'C' => number(year.div_euclid(100), 2),
            'd' => number(day, 2),
            'D' => self.expand("%m/%d/%y"),
            'e' if is_flagged => day.to_string(),
            'e' => format!("{day:2}"),
            'F' => self.expand("%Y-%m-%d"),
            'g' => number(self.iso_week().0.rem_euclid(100), 2),
            'G' => number(self.iso_week().0, 4),
            'h' => self.expand("%b"),
            'H' => number(hour, 2),
            'I' => number((hour + 11) % 12 + 1, 2),
            'j' => number(day_of_year + 1, 3),
            'm' => number(i64::from(self.month) + 1, 2),
            'M' => number(self.minute.into(), 2),
            'n' => "\n".into(),
            'r' => self.expand("%I:%M:%S %p"),
            'R' => self.expand("%H:%M"),
            'S' => number(self.second.into(), 2),
            't' => "\t".into(),
            'T' => self.expand("%H:%M:%S"),
            'u' => number(since_monday + 1, 1),
            'U' => number((day_of_year + 7 - weekday) / 7, 2),
            'V' => number(self.iso_week().1, 2),
            'w' => number(weekday, 1),
            'W' => number((day_of_year + 7 - since_monday) / 7, 2),
            'y' => number(year.rem_euclid(100), 2),
            'Y' => number(year, 4),
            'z' => self.zone_or_local().map_or_else(String::new, |(_, east)| {
                let minutes = east.unsigned_abs() / 60;
                format!("{}{:02}{:02}", if east < 0 { '-' } else { '+' }, minutes / 60, minutes % 60)
            }),
            'Z' => String::from_utf8_lossy(&self.zone_or_local().unwrap_or_default().0).into(),
            '%' => "%".into(),
            _ => return None,
        })
    }

    /// ISO 8601's year and week: those of this week's Thursday.
    fn iso_week(&self) -> (i64, i64) {
        let (year, length) = (i64::from(self.year) + 1900, |year| 365 + i64::from(is_leap(year)));
        let (year, thursday) = match i64::from(self.day_of_year + 3 - (self.weekday + 6) % 7) {
            day @ ..0 => (year - 1, day + length(year - 1)),
            day if day >= length(year) => (year + 1, day - length(year)),
            day => (year, day),
        };
        (year, thursday / 7 + 1)
    }

    fn in_locale(&self, code: char, is_flagged: bool) -> String {
        let format = text::wide(format!("%{}{code}\0", if is_flagged { "#" } else { "" }).as_bytes());
        let time = c::tm {
            // The C runtime refuses other years.
            tm_year: if (0..=8099).contains(&self.year) { self.year } else { self.year.rem_euclid(400) },
            tm_mon: self.month,
            tm_mday: self.day,
            tm_hour: self.hour,
            tm_min: self.minute,
            tm_sec: self.second.min(59),
            tm_wday: self.weekday,
            tm_yday: self.day_of_year,
            tm_isdst: self.daylight_saving,
        };
        let mut room = [0; 256];
        // SAFETY: the length is the buffer's, and the format ends in NUL.
        let length = unsafe { c::wcsftime(room.as_mut_ptr(), room.len(), format.as_ptr(), &time) };
        let [given, meant] = [time.tm_year, self.year].map(|year| format!("{:04}", i64::from(year) + 1900));
        String::from_utf16_lossy(&room[..length]).replace(&given, &meant)
    }
}
