//! `datetime.datetime`.

use super::calendar::{Clock, Day, Reading, SECOND, checked_fold};
use super::date::Date;
use super::local::{self, Instant};
use super::text::{self, Ascii, Precision};
use super::time::Time;
use super::zone::{TimeZone, TzInfo, Zoned, are_same, pickled_zone, zone_argument};
use super::{
    Delta, FOLD_BIT, call_subclass, changed, constructor, integers, iso, pickled_state, remembered_hash, scatter,
    set_range,
};
use crate::object::Signature;
use crate::prelude::*;
use crate::runtime::warn;

#[layout]
pub struct DateTime {
    base: Date,
    microsecond: [u8; 3],
    fold: bool,
    #[untraced]
    zone: Option<Owned<TzInfo>>,
}

pin_layout!(DateTime: 48, microsecond @ 32, fold @ 35, zone @ 40);

impl Zoned for DateTime {
    fn zone(&self) -> Option<&TzInfo> {
        self.zone.as_deref()
    }

    fn subject(&self) -> &Object {
        self
    }
}

fn deprecate(method: &str, instead: &str) -> PyResult<()> {
    let message = format!(
        "datetime.datetime.{method}() is deprecated and scheduled for removal in a future version. \
         Use timezone-aware objects to represent datetimes in UTC: datetime.datetime.{instead}."
    );
    warn(exc::DeprecationWarning, &message, 1)
}

impl DateTime {
    #[inline]
    pub(super) fn unallocated(Reading { day, clock }: Reading, zone: Option<&TzInfo>, fold: bool) -> Self {
        let [hour, minute, second, microsecond @ ..] = clock.to_bytes();
        let base = Date::unallocated(day, [hour, minute, second], zone.is_some());
        Self { base, microsecond, fold, zone: zone.map(TzInfo::retain) }
    }

    #[inline]
    pub fn of_class(class: &Type, reading: Reading, zone: Option<&TzInfo>, fold: bool) -> PyResult<Owned> {
        if class.is(Self::type_object()) {
            return Self::unallocated(reading, zone, fold).allocate().into_py();
        }
        let parts = [&reading.day.parts()[..], &reading.clock.parts()].concat();
        call_subclass(class, &parts, Some(zone.map_or(none(), |zone| zone)), fold)
    }

    /// The time at an instant, in a zone or else locally.
    fn at(class: &Type, instant: Instant, zone: Option<&TzInfo>) -> PyResult<Owned> {
        let reading = instant.reading(zone.is_none())?;
        match zone {
            None => Self::of_class(class, reading, None, instant.is_repeat(reading)?),
            Some(zone) => Self::from_utc(class, reading, zone),
        }
    }

    fn from_utc(class: &Type, reading: Reading, zone: &TzInfo) -> PyResult<Owned> {
        zone.call_method(name!("fromutc"), &[&*Self::of_class(class, reading, Some(zone), false)?])
    }

    #[inline]
    pub fn reading(&self) -> Reading {
        let ([hour, minute, second], [high, middle, low]) = (self.clock, self.microsecond);
        Reading { day: self.value(), clock: Clock::from_bytes([hour, minute, second, high, middle, low]) }
    }

    /// The bytes that C sees, which are in order of significance.
    #[inline]
    fn state(&self) -> [u8; 10] {
        let mut state = [0; 10];
        state[..4].copy_from_slice(&self.data);
        state[4..7].copy_from_slice(&self.clock);
        state[7..].copy_from_slice(&self.microsecond);
        state
    }

    /// The datetime whose clock is so many microseconds further on.
    pub fn plus(&self, microseconds: i64) -> PyResult<Owned> {
        Self::of_class(self.class(), self.reading().plus(microseconds)?, self.zone(), false)
    }

    /// The offset that it would have with this fold.
    fn offset_with_fold(&self, fold: bool) -> PyResult<Option<i64>> {
        if fold == self.fold || self.zone().is_none_or(|zone| zone.is_exact::<TimeZone>()) {
            return self.offset();
        }
        Self::unallocated(self.reading(), self.zone(), fold).allocate_as(self.class())?.offset()
    }

    fn depends_on_fold(&self) -> PyResult<bool> {
        Ok(self.offset_with_fold(!self.fold)? != self.offset()?)
    }

    /// The microseconds since another datetime, unless just one of the two is naive.
    fn since(&self, other: &Self) -> PyResult<Option<i64>> {
        let ahead = if are_same(self.zone(), other.zone()) { Some(0) } else { self.offset_beyond(other)? };
        Ok(ahead.map(|ahead| self.reading().count() - other.reading().count() - ahead))
    }

    fn compare_across_zones(&self, other: &Self, op: CompareOp) -> PyResult<bool> {
        match self.since(other)? {
            // The hash ignores the fold, so a time whose meaning hangs on it equals none in another zone.
            Some(0) if op.is_equality() && (self.depends_on_fold()? || other.depends_on_fold()?) => Ok(op.holds(None)),
            Some(gap) => Ok(op.holds(gap.cmp(&0))),
            None if op.is_equality() => Ok(op.holds(None)),
            None => Err(raise!(TypeError, "can't compare offset-naive and offset-aware datetimes")),
        }
    }
}

fn set_up(class: &Type) -> PyResult<()> {
    let naive = |day, clock| DateTime::unallocated(Reading { day, clock }, None, false).allocate();
    set_range(class, naive(Day::FIRST, Clock::MIDNIGHT), naive(Day::LAST, Clock::LAST), 1)
}

/// A date with a time of day, perhaps in a zone.
#[class(
    name = "datetime.datetime", base = Date, flags(BASE_TYPE), setup = set_up,
    doc_signature = "(year, month, day, hour=0, minute=0, second=0, microsecond=0, tzinfo=None, *, fold=0)"
)]
impl DateTime {
    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        const NAMES: &[&str] = &["year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo", "fold"];
        const SIGNATURE: Signature = constructor("datetime", NAMES, 3, 8);
        if let [state, rest @ ..] = args.positional()
            && rest.len() < 2
            && let Some(state) = pickled_state::<10>(state, "datetime", 2, |month| (1..=12).contains(&(month & 0x7F)))?
        {
            let [high, low, month, day, clock @ ..] = state;
            let (day, clock) = (Day::from_bytes([high, low, month & !FOLD_BIT, day]), Clock::from_bytes(clock));
            let fold = month & FOLD_BIT != 0;
            return Self::unallocated(Reading { day, clock }, pickled_zone(rest)?, fold).allocate_as(class);
        }
        let [year, month, day, hour, minute, second, microsecond, zone, fold] = SIGNATURE.bind(args)?;
        let [year, month, day, clock @ .., fold] =
            integers([year, month, day, hour, minute, second, microsecond, fold])?;
        let reading = Reading { day: Day::new([year, month, day])?, clock: Clock::new(clock)? };
        Self::unallocated(reading, zone_argument(zone)?, checked_fold(fold)?).allocate_as(class)
    }

    /// The time now, in a zone or else as a naive local time.
    #[classmethod]
    fn now(
        class: &Type,
        #[named]
        #[default(None)]
        tz: Option<&Object>,
    ) -> PyResult<Owned> {
        Self::at(class, Instant::now()?, zone_argument(tz)?)
    }

    /// The time now in UTC, but naive. Deprecated.
    #[classmethod]
    fn utcnow(class: &Type) -> PyResult<Owned> {
        deprecate("utcnow", "now(datetime.UTC)")?;
        Self::of_class(class, Instant::now()?.reading(false)?, None, false)
    }

    /// The time at a POSIX timestamp, in a zone or else as a naive local time.
    #[classmethod]
    pub(super) fn fromtimestamp(
        class: &Type,
        #[named] timestamp: &Object,
        #[default(None)] tz: Option<&Object>,
    ) -> PyResult<Owned> {
        let zone = zone_argument(tz)?;
        Self::at(class, Instant::of(timestamp)?, zone)
    }

    /// The time in UTC at a POSIX timestamp, but naive. Deprecated.
    #[classmethod]
    fn utcfromtimestamp(class: &Type, timestamp: &Object) -> PyResult<Owned> {
        deprecate("utcfromtimestamp", "fromtimestamp(timestamp, datetime.UTC)")?;
        Self::of_class(class, Instant::of(timestamp)?.reading(false)?, None, false)
    }

    /// Puts a date and a time together, in the time's zone unless another is given.
    #[classmethod]
    fn combine(class: &Type, #[named] date: &Date, time: &Time, tzinfo: Option<&Object>) -> PyResult<Owned> {
        let zone = if tzinfo.is_some() { zone_argument(tzinfo)? } else { time.zone() };
        Self::of_class(class, Reading { day: date.value(), clock: time.value() }, zone, time.fold)
    }

    /// Reads a date and a time in a form of ISO 8601.
    #[classmethod]
    fn fromisoformat(class: &Type, string: &Object) -> PyResult<Owned> {
        let (reading, zone) = iso::parse_datetime(string)?;
        Self::of_class(class, reading, zone.as_deref().map(|zone| &**zone), false)
    }

    /// Reads a date and a time that are written as a format describes.
    #[classmethod]
    fn strptime(class: &Type, string: &Str, format: &Str) -> PyResult<Owned> {
        text::strptime(name!("_strptime_datetime_datetime"), class, string, format)
    }

    /// From 0 to 23.
    #[getter]
    fn hour(&self) -> u8 {
        self.reading().clock.hour
    }

    /// From 0 to 59.
    #[getter]
    fn minute(&self) -> u8 {
        self.reading().clock.minute
    }

    /// From 0 to 59.
    #[getter]
    fn second(&self) -> u8 {
        self.reading().clock.second
    }

    /// From 0 to 999999.
    #[getter]
    pub(super) fn microsecond(&self) -> u32 {
        self.reading().clock.microsecond
    }

    /// The zone, or None.
    #[getter]
    fn tzinfo(&self) -> Option<&TzInfo> {
        self.zone()
    }

    /// 1 for the second time that clocks show this, having been put back.
    #[getter]
    pub fn fold(&self) -> u8 {
        self.fold.into()
    }

    /// The date alone.
    #[method]
    fn date(&self) -> PyResult<Owned<Date>> {
        Date::of(self.value())
    }

    /// The time of day, without the zone.
    #[method]
    fn time(&self) -> PyResult<Owned<Time>> {
        Time::of(self.reading().clock, None, self.fold)
    }

    /// The time of day, with the zone.
    #[method]
    fn timetz(&self) -> PyResult<Owned<Time>> {
        Time::of(self.reading().clock, self.zone(), self.fold)
    }

    /// `tzinfo.utcoffset(self)`, or None.
    #[method]
    fn utcoffset(&self) -> PyResult<Option<Owned<Delta>>> {
        self.ask(name!("utcoffset"))
    }

    /// `tzinfo.dst(self)`, or None.
    #[method]
    fn dst(&self) -> PyResult<Option<Owned<Delta>>> {
        self.ask(name!("dst"))
    }

    /// `tzinfo.tzname(self)`, or None.
    #[method]
    fn tzname(&self) -> PyResult<Option<Owned<Str>>> {
        self.zone_name()
    }

    /// Its fields as a `time.struct_time`.
    #[method]
    fn timetuple(&self) -> PyResult<Owned> {
        text::time_tuple(self.reading(), self.dst()?.map_or(-1, |saving| (saving.count() != 0).into()))
    }

    /// The same instant in UTC as a `time.struct_time`. A naive datetime is taken to be UTC.
    #[method]
    fn utctimetuple(&self) -> PyResult<Owned> {
        text::time_tuple(self.reading().plus(-self.offset()?.unwrap_or(0))?, 0)
    }

    /// The POSIX timestamp. A naive datetime is taken to be local.
    #[method]
    fn timestamp(&self) -> PyResult<f64> {
        if self.zone.is_none() {
            let seconds = local::seconds_of(self.reading(), self.fold)?;
            return Ok(seconds as f64 + f64::from(self.microsecond()) / SECOND as f64);
        }
        Delta::of(self.reading().count() - self.offset()?.ok_or_else(mixed_subtraction)?)?.total_seconds()
    }

    /// The same instant in another zone, by default the local one. A naive datetime is taken to be local.
    #[method]
    fn astimezone(
        &self,
        #[named]
        #[default(None)]
        tz: Option<&Object>,
    ) -> PyResult<Owned> {
        let (zone, reading) = (zone_argument(tz)?, self.reading());
        if zone.is_some() && are_same(zone, self.zone()) {
            return self.into_py();
        }
        let offset = match self.offset()? {
            Some(offset) => offset,
            None => (reading.seconds() - local::seconds_of(reading, self.fold)?) * SECOND,
        };
        let utc = reading.plus(-offset)?;
        match zone {
            Some(zone) => Self::from_utc(self.class(), utc, zone),
            None => Self::from_utc(self.class(), utc, &*local::zone_at(utc.seconds())?),
        }
    }

    /// The date, the separator and the time, as their own `isoformat` methods write them.
    #[method]
    fn isoformat(&self, #[named] sep: Option<&Str>, #[default("auto")] timespec: &str) -> PyResult<Owned<Str>> {
        let separator = sep.map_or(Ok(b'T'.into()), |sep| {
            let wanted = "isoformat() argument 1 must be a unicode character";
            sep.only_char().ok_or_else(|| raise!(TypeError, "{wanted}, not a string of length {}", sep.len()))
        })?;
        let (Reading { day, clock }, mut text) = (self.reading(), StrBuilder::new());
        let precision = Precision::named(timespec, clock)?;
        text.reserve(32)?;
        text.push_units(Ascii::default().day(day).bytes())?;
        text.push(separator)?;
        text.push_units(Ascii::default().clock(clock, precision, ":").offset(self.offset()?, ":").bytes())?;
        text.finish()
    }

    /// Writes it as `time.ctime` does.
    #[method]
    fn ctime(&self) -> PyResult<Owned<Str>> {
        text::ctime(self.reading())
    }

    /// A copy with some fields changed.
    #[method]
    fn replace(
        &self,
        #[named] year: Option<i32>,
        month: Option<i32>,
        day: Option<i32>,
        hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<&Object>,
        #[keyword] fold: Option<i32>,
    ) -> PyResult<Owned> {
        let day = Day::new(changed(self.value().parts(), [year, month, day]))?;
        let clock = Clock::new(changed(self.reading().clock.parts(), [hour, minute, second, microsecond]))?;
        let zone = if tzinfo.is_some() { zone_argument(tzinfo)? } else { self.zone() };
        Self::of_class(self.class(), Reading { day, clock }, zone, fold.map_or(Ok(self.fold), checked_fold)?)
    }

    #[method]
    fn __reduce_ex__(&self, protocol: i32) -> PyResult<Owned> {
        let mut state = self.state();
        state[2] |= if self.fold && protocol > 3 { FOLD_BIT } else { 0 };
        (self.class(), self.pickled(&state)).into_py()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        self.__reduce_ex__(2)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let Reading { day: Day { year, month, day }, clock } = self.reading();
        let (zone, fold) = (self.shown_zone()?, if self.fold { ", fold=1" } else { "" });
        Str::format(format_args!("{}({year}, {month}, {day}, {clock}{fold}{zone})", self.type_name()))
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned> {
        self.call_method(name!("isoformat"), &[name!(" ")])
    }

    #[slot(hash)]
    fn hash_slot(&self) -> PyResult<isize> {
        let work = || Ok(scatter(self.reading().count() - self.offset_with_fold(false)?.unwrap_or(0)));
        remembered_hash(self, &self.hash, work)
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(other.downcast::<Self>().map(|other| match are_same(self.zone(), other.zone()) {
            true => Ok(op.holds(self.state().cmp(&other.state()))),
            false => self.compare_across_zones(other, op),
        }))
    }

    #[slot]
    fn add(left: &Object, right: &Object) -> PyResult<Owned> {
        let (this, delta) = if left.is_a::<Self>() { (left, right) } else { (right, left) };
        let operands = this.downcast::<Self>().zip(delta.downcast::<Delta>());
        or_not_implemented(operands.map(|(this, delta)| this.plus(delta.shift())))
    }

    #[slot]
    fn subtract(left: &Object, right: &Object) -> PyResult<Owned> {
        match left.downcast::<Self>() {
            Some(this) if let Some(delta) = right.downcast::<Delta>() => this.plus(-delta.shift()),
            Some(this) if let Some(other) = right.downcast::<Self>() => {
                Delta::of(this.since(other)?.ok_or_else(mixed_subtraction)?).into_py()
            }
            _ => or_not_implemented(None::<()>),
        }
    }
}

fn mixed_subtraction() -> Raised {
    raise!(TypeError, "can't subtract offset-naive and offset-aware datetimes")
}
