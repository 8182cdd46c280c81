//! `datetime.time`.

use std::cell::Cell;

use super::calendar::{Clock, checked_fold};
use super::text::{self, Ascii, Precision};
use super::zone::{TzInfo, Zoned, are_same, pickled_zone, zone_argument};
use super::{
    Delta, FOLD_BIT, call_subclass, changed, constructor, integers, iso, pickled_state, remembered_hash,
    replace_by_keywords, scatter, set_range,
};
use crate::object::Signature;
use crate::prelude::*;

#[layout]
pub struct Time {
    base: Object,
    hash: Cell<isize>,
    has_zone: bool,
    data: [u8; 6],
    pub(super) fold: bool,
    #[untraced]
    zone: Option<Owned<TzInfo>>,
}

pin_layout!(Time: 40, hash @ 16, has_zone @ 24, data @ 25, fold @ 31, zone @ 32);

impl Zoned for Time {
    fn zone(&self) -> Option<&TzInfo> {
        self.zone.as_deref()
    }

    fn subject(&self) -> &Object {
        none()
    }
}

impl Time {
    pub(super) fn unallocated(clock: Clock, zone: Option<&TzInfo>, fold: bool) -> Self {
        let (has_zone, zone) = (zone.is_some(), zone.map(TzInfo::retain));
        Self { base: Object::blank(), hash: Cell::new(-1), has_zone, data: clock.to_bytes(), fold, zone }
    }

    pub(super) fn of(clock: Clock, zone: Option<&TzInfo>, fold: bool) -> PyResult<Owned<Self>> {
        Self::unallocated(clock, zone, fold).allocate()
    }

    fn of_class(class: &Type, clock: Clock, zone: Option<&TzInfo>, fold: bool) -> PyResult<Owned> {
        if class.is(Self::type_object()) {
            return Self::of(clock, zone, fold).into_py();
        }
        call_subclass(class, &clock.parts(), Some(zone.map_or(none(), |zone| zone)), fold)
    }

    pub(super) fn value(&self) -> Clock {
        Clock::from_bytes(self.data)
    }
}

/// A time of day, perhaps in a zone.
#[class(
    name = "datetime.time", flags(BASE_TYPE),
    doc_signature = "(hour=0, minute=0, second=0, microsecond=0, tzinfo=None, *, fold=0)",
    setup = |class| set_range(class, Time::of(Clock::MIDNIGHT, None, false), Time::of(Clock::LAST, None, false), 1)
)]
impl Time {
    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        const SIGNATURE: Signature =
            constructor("time", &["hour", "minute", "second", "microsecond", "tzinfo", "fold"], 0, 5);
        if let [state, rest @ ..] = args.positional()
            && rest.len() < 2
            && let Some(mut state) = pickled_state::<6>(state, "time", 0, |hour| hour & 0x7F < 24)?
        {
            let fold = state[0] & FOLD_BIT != 0;
            state[0] &= !FOLD_BIT;
            return Self::unallocated(Clock::from_bytes(state), pickled_zone(rest)?, fold).allocate_as(class);
        }
        let [hour, minute, second, microsecond, zone, fold] = SIGNATURE.bind(args)?;
        let [parts @ .., fold] = integers([hour, minute, second, microsecond, fold])?;
        Self::unallocated(Clock::new(parts)?, zone_argument(zone)?, checked_fold(fold)?).allocate_as(class)
    }

    /// Reads a time in a form of ISO 8601.
    #[classmethod]
    fn fromisoformat(class: &Type, string: &Object) -> PyResult<Owned> {
        let (clock, zone) = iso::parse_time(string)?;
        Self::of_class(class, clock, zone.as_deref().map(|zone| &**zone), false)
    }

    /// Reads a time that is written as a format describes.
    #[classmethod]
    fn strptime(class: &Type, string: &Str, format: &Str) -> PyResult<Owned> {
        text::strptime(name!("_strptime_datetime_time"), class, string, format)
    }

    /// From 0 to 23.
    #[getter]
    fn hour(&self) -> u8 {
        self.value().hour
    }

    /// From 0 to 59.
    #[getter]
    fn minute(&self) -> u8 {
        self.value().minute
    }

    /// From 0 to 59.
    #[getter]
    fn second(&self) -> u8 {
        self.value().second
    }

    /// From 0 to 999999.
    #[getter]
    fn microsecond(&self) -> u32 {
        self.value().microsecond
    }

    /// The zone, or None.
    #[getter]
    fn tzinfo(&self) -> Option<&TzInfo> {
        self.zone()
    }

    /// 1 for the second time that clocks show this, having been put back.
    #[getter]
    fn fold(&self) -> u8 {
        self.fold.into()
    }

    /// `tzinfo.utcoffset(None)`, or None.
    #[method]
    fn utcoffset(&self) -> PyResult<Option<Owned<Delta>>> {
        self.ask(name!("utcoffset"))
    }

    /// `tzinfo.dst(None)`, or None.
    #[method]
    fn dst(&self) -> PyResult<Option<Owned<Delta>>> {
        self.ask(name!("dst"))
    }

    /// `tzinfo.tzname(None)`, or None.
    #[method]
    fn tzname(&self) -> PyResult<Option<Owned<Str>>> {
        self.zone_name()
    }

    /// The time as HH:MM:SS.ffffff+HH:MM. `timespec` names the last unit to write: 'hours', 'minutes', 'seconds',
    /// 'milliseconds' or 'microseconds'.
    #[method]
    fn isoformat(
        &self,
        #[named]
        #[default("auto")]
        timespec: &str,
    ) -> PyResult<Owned<Str>> {
        let precision = Precision::named(timespec, self.value())?;
        Ascii::default().clock(self.value(), precision, ":").offset(self.offset()?, ":").finish()
    }

    /// Writes it as a format with `%` codes describes.
    #[method]
    fn strftime(&self, #[named] format: &Str) -> PyResult<Owned> {
        let [hour, minute, second, _] = self.value().parts();
        let tuple = Tuple::try_collect([1900, 1, 1, hour, minute, second, 0, 1, -1])?;
        text::strftime(format, &tuple, self.microsecond(), Some(self))
    }

    /// `strftime`, or for an empty format `str`.
    #[method]
    fn __format__(&self, format: &Str) -> PyResult<Owned> {
        text::format(self, format)
    }

    /// A copy with some fields changed.
    #[method]
    fn replace(
        &self,
        #[named] hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<&Object>,
        #[keyword] fold: Option<i32>,
    ) -> PyResult<Owned> {
        let clock = Clock::new(changed(self.value().parts(), [hour, minute, second, microsecond]))?;
        let zone = if tzinfo.is_some() { zone_argument(tzinfo)? } else { self.zone() };
        Self::of_class(self.class(), clock, zone, fold.map_or(Ok(self.fold), checked_fold)?)
    }

    /// The same as `replace`.
    #[method]
    fn __replace__(&self, args: Args<'_>) -> PyResult<Owned> {
        replace_by_keywords(self, args)
    }

    #[method]
    fn __reduce_ex__(&self, protocol: i32) -> PyResult<Owned> {
        let mut state = self.data;
        state[0] |= if self.fold && protocol > 3 { FOLD_BIT } else { 0 };
        (self.class(), self.pickled(&state)).into_py()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        self.__reduce_ex__(2)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let (zone, fold) = (self.shown_zone()?, if self.fold { ", fold=1" } else { "" });
        Str::format(format_args!("{}({}{zone}{fold})", self.type_name(), self.value()))
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned> {
        self.call_method(name!("isoformat"), &[])
    }

    #[slot(hash)]
    fn hash_slot(&self) -> PyResult<isize> {
        remembered_hash(self, &self.hash, || Ok(scatter(self.value().count() - self.offset()?.unwrap_or(0))))
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(other.downcast::<Self>().map(|other| {
            if are_same(self.zone(), other.zone()) {
                return Ok(op.holds(self.data.cmp(&other.data)));
            }
            match self.offset_beyond(other)? {
                Some(ahead) => Ok(op.holds((self.value().count() - ahead).cmp(&other.value().count()))),
                None => (op.of_equality(false))
                    .ok_or_else(|| raise!(TypeError, "can't compare offset-naive and offset-aware times")),
            }
        }))
    }
}
