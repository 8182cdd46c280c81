//! Times as dates and hours.

use super::Time;
use crate::modules::arguments::{Decoded, Timestamp};
use crate::os::clock::{self, CLOCK_REALTIME, CalendarTime, SECOND};
use crate::prelude::*;
use crate::runtime::import_from;

struct_sequence! {
    /// A time in parts. Months and days count from 1, and weekdays from Monday as 0.
    StructTime "time.struct_time" [tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst] [tm_zone tm_gmtoff]
}

fn at(time: Option<Timestamp>, local: bool) -> PyResult<CalendarTime> {
    let seconds =
        time.map_or_else(|| clock::read(CLOCK_REALTIME).map(|now| now.div_euclid(SECOND)), |time| Ok(time.seconds))?;
    Ok(CalendarTime::at(seconds, local)?)
}

fn zone_name(time: &CalendarTime) -> Option<Decoded<&[u8]>> {
    time.zone.as_ref().map(|zone| Decoded(zone.as_bytes()))
}

fn to_struct(time: CalendarTime) -> PyResult<Owned> {
    let CalendarTime { month, day, hour, minute, second, weekday, day_of_year, daylight_saving, .. } = time;
    let parts = [month + 1, day, hour, minute, second, (weekday + 6) % 7, day_of_year + 1, daylight_saving];
    let values = [(i64::from(time.year) + 1900).into_py()].into_iter().chain(parts.map(IntoPy::into_py));
    StructTime::new(values.chain([zone_name(&time).into_py(), time.seconds_east.into_py()]))
}

fn from_tuple(tuple: &Object, function: &str) -> PyResult<CalendarTime> {
    let items = tuple.downcast::<Tuple>().ok_or_else(|| raise!(TypeError, "Tuple or struct_time argument required"))?;
    let mut parts = [0; 9];
    if items.len() != parts.len() {
        return Err(raise!(TypeError, "{function}(): illegal time tuple argument"));
    }
    for (part, item) in parts.iter_mut().zip(items.iter()) {
        *part = item.extract()?;
    }
    let [year, month, day, hour, minute, second, weekday, day_of_year, daylight_saving]: [i32; 9] = parts;
    let extra = |name: &Str| {
        tuple.is_exact::<StructTime>().then(|| tuple.get_attr(name)).transpose().map(|it| it.filter(|it| !it.is_none()))
    };
    Ok(CalendarTime {
        year: year.checked_sub(1900).ok_or_else(|| raise!(OverflowError, "year out of range"))?,
        month: month.saturating_sub(1),
        day,
        hour,
        minute,
        second,
        weekday: weekday.saturating_add(1) % 7,
        day_of_year: day_of_year.saturating_sub(1),
        daylight_saving,
        seconds_east: extra(name!("tm_gmtoff"))?.map_or(Ok(0), |offset| offset.extract())?,
        zone: extra(name!("tm_zone"))?.map(|zone| zone.extract::<&std::ffi::CStr>().map(Into::into)).transpose()?,
    })
}

/// The time in a tuple, or else now, with every part fit to be an index. A zero means the lowest value.
fn for_display(tuple: Option<&Object>, function: &str) -> PyResult<CalendarTime> {
    let Some(tuple) = tuple else { return at(None, true) };
    let mut time = from_tuple(tuple, function)?;
    for (part, allowed, lowest, name) in [
        (&mut time.month, -1..=11, 0, "month"),
        (&mut time.day, 0..=31, 1, "day of month"),
        (&mut time.hour, 0..=23, 0, "hour"),
        (&mut time.minute, 0..=59, 0, "minute"),
        (&mut time.second, 0..=61, 0, "seconds"),
        (&mut time.weekday, 0..=6, 0, "day of week"),
        (&mut time.day_of_year, -1..=365, 0, "day of year"),
    ] {
        if !allowed.contains(part) {
            return Err(raise!(ValueError, "{name} out of range"));
        }
        *part = lowest.max(*part);
    }
    Ok(CalendarTime { daylight_saving: time.daylight_saving.signum(), ..time })
}

fn plain_text(time: CalendarTime) -> String {
    let CalendarTime { day, hour, minute, second, .. } = time;
    let weekday = &"SunMonTueWedThuFriSat"[time.weekday as usize * 3..][..3];
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[time.month as usize * 3..][..3];
    format!("{weekday} {month}{day:3} {hour:02}:{minute:02}:{second:02} {}", i64::from(time.year) + 1900)
}

/// What the C library makes of a format that has no NUL.
fn expand(time: &CalendarTime, format: &[u32]) -> PyResult<HeapVec<u32>> {
    let (format, mut text) = (HeapVec::collect(format.iter().copied().chain([0]))?, HeapVec::filled(256, 0)?);
    loop {
        let length = time.format(&format, &mut text);
        // An empty result cannot be told from one that does not fit, except by giving it ample room.
        if length > 0 || text.len() >= 256 * format.len() {
            text.truncate(length);
            return Ok(text);
        }
        poll()?;
        text.resize(text.len() * 2, 0)?;
    }
}

/// Sets the module's facts about the time zone, from this year's January and July.
pub(super) fn describe_zone(module: &Module) -> PyResult<()> {
    const YEAR: i64 = 31_557_600;
    let start = clock::read(CLOCK_REALTIME)? / SECOND / YEAR * YEAR;
    let mut seasons = [CalendarTime::at(start, true)?, CalendarTime::at(start + YEAR / 2, true)?];
    seasons.sort_by_key(|season| season.seconds_east);
    let [winter, summer] = &seasons;
    module.add("timezone", -winter.seconds_east)?;
    module.add("altzone", -summer.seconds_east)?;
    module.add("daylight", i32::from(winter.seconds_east != summer.seconds_east))?;
    module.add("tzname", (zone_name(winter), zone_name(summer)))
}

#[methods(FUNCTIONS)]
impl Time {
    /// A time, by default now, in parts and in UTC.
    #[function]
    fn gmtime(#[default(None)] seconds: Option<Timestamp>) -> PyResult<Owned> {
        to_struct(at(seconds, false)?)
    }

    /// A time, by default now, in parts and in the local zone.
    #[function]
    fn localtime(#[default(None)] seconds: Option<Timestamp>) -> PyResult<Owned> {
        to_struct(at(seconds, true)?)
    }

    /// The reverse of `localtime`.
    #[function]
    fn mktime(time: &Object) -> PyResult<f64> {
        let seconds = from_tuple(time, "mktime")?.seconds();
        Ok(seconds.map_err(|_| raise!(OverflowError, "mktime argument out of range"))? as f64)
    }

    /// A time in parts, by default now, as text like `Thu Jan  1 00:00:00 1970`.
    #[function]
    fn asctime(time: Option<&Object>) -> PyResult<String> {
        for_display(time, "asctime").map(plain_text)
    }

    /// `asctime(localtime(seconds))`.
    #[function]
    fn ctime(#[default(None)] seconds: Option<Timestamp>) -> PyResult<String> {
        at(seconds, true).map(plain_text)
    }

    /// A time in parts, by default now, as text. The C library defines the `%` codes.
    #[function]
    fn strftime(format: &Str, time: Option<&Object>) -> PyResult<Owned<Str>> {
        let (time, mut text) = (for_display(time, "strftime")?, StrBuilder::new());
        let is_plain = |code: &u32| (1..0x80).contains(code);
        for run in HeapVec::collect(format.chars())?.chunk_by(|one, other| is_plain(one) == is_plain(other)) {
            poll()?;
            if is_plain(&run[0]) { text.push_units(&expand(&time, run)?) } else { text.push_units(run) }?;
        }
        text.finish()
    }

    /// Reads text as a time in parts: the reverse of `strftime`.
    #[function]
    fn strptime(#[rest] arguments: &[&Object]) -> PyResult<Owned> {
        import_from("_strptime", name!("_strptime_time"))?.call(arguments)
    }
}
