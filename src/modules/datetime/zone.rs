//! `datetime.tzinfo` and `datetime.timezone`, and the questions that times ask of their zones.

use super::calendar::{DAY, MINUTE};
use super::text::Ascii;
use super::{DateTime, Delta};
use crate::prelude::*;

#[layout]
pub struct TzInfo {
    base: Object,
}

/// The argument `tzinfo`, which may be `None`.
pub fn zone_argument(argument: Option<&Object>) -> PyResult<Option<&TzInfo>> {
    let Some(zone) = argument.and_then(Object::unless_none) else { return Ok(None) };
    let kind = zone.type_name();
    let refuse = || raise!(TypeError, "tzinfo argument must be None or of a tzinfo subclass, not type '{kind}'");
    zone.downcast().map(Some).ok_or_else(refuse)
}

/// The zone that follows a pickled state.
pub fn pickled_zone<'a>(rest: &[&'a Object]) -> PyResult<Option<&'a TzInfo>> {
    let zone = rest.first().copied().and_then(Object::unless_none);
    zone.map(|zone| zone.downcast().ok_or_else(|| raise!(TypeError, "bad tzinfo state arg"))).transpose()
}

pub fn are_same(one: Option<&TzInfo>, other: Option<&TzInfo>) -> bool {
    one.map(std::ptr::from_ref) == other.map(std::ptr::from_ref)
}

fn check_offset(offset: &Delta) -> PyResult<()> {
    if offset.shift().abs() < DAY {
        return Ok(());
    }
    let range = "strictly between -timedelta(hours=24) and timedelta(hours=24)";
    Err(raise!(ValueError, "offset must be a timedelta {range}, not {}", offset.repr()?))
}

/// A time or a datetime: something that may be in a zone.
pub trait Zoned {
    fn zone(&self) -> Option<&TzInfo>;

    /// What the zone's methods are given.
    fn subject(&self) -> &Object;

    /// The checked answer of `utcoffset` or `dst`.
    fn ask(&self, method: &Str) -> PyResult<Option<Owned<Delta>>> {
        let Some(zone) = self.zone() else { return Ok(None) };
        match zone.call_method(method, &[self.subject()])?.downcast_into::<Delta>() {
            Ok(offset) => check_offset(&offset).map(|()| Some(offset)),
            Err(other) if other.is_none() => Ok(None),
            Err(other) => {
                Err(raise!(TypeError, "tzinfo.{method}() must return None or timedelta, not '{}'", other.type_name()))
            }
        }
    }

    /// How many microseconds it is ahead of UTC, unless it is naive.
    #[inline]
    fn offset(&self) -> PyResult<Option<i64>> {
        match self.zone() {
            None => Ok(None),
            Some(zone) if let Some(fixed) = zone.exact::<TimeZone>() => Ok(Some(fixed.offset.shift())),
            Some(_) => Ok(self.ask(name!("utcoffset"))?.map(|offset| offset.shift())),
        }
    }

    /// How many microseconds its clock is ahead of another's, unless just one of the two is naive.
    fn offset_beyond(&self, other: &dyn Zoned) -> PyResult<Option<i64>> {
        let (own, other) = (self.offset()?, other.offset()?);
        Ok((own.is_some() == other.is_some()).then(|| own.unwrap_or(0) - other.unwrap_or(0)))
    }

    fn zone_name(&self) -> PyResult<Option<Owned<Str>>> {
        let Some(zone) = self.zone() else { return Ok(None) };
        match zone.call_method(name!("tzname"), &[self.subject()])?.downcast_into::<Str>() {
            Ok(name) => Ok(Some(name)),
            Err(other) if other.is_none() => Ok(None),
            Err(other) => {
                Err(raise!(TypeError, "tzinfo.tzname() must return None or a string, not '{}'", other.type_name()))
            }
        }
    }

    /// The keyword argument that a repr shows for the zone.
    fn shown_zone(&self) -> PyResult<Owned<Str>> {
        self.zone().map_or_else(|| Str::new(""), |zone| Str::format(format_args!(", tzinfo={}", zone.repr()?)))
    }

    /// The arguments that rebuild it from a pickled state.
    fn pickled(&self, state: &[u8]) -> PyResult<Owned> {
        self.zone().map_or_else(|| (state,).into_py(), |zone| (state, zone).into_py())
    }
}

fn unimplemented(method: &str) -> PyResult<()> {
    Err(raise!(NotImplementedError, "a tzinfo subclass must implement {method}()"))
}

/// The base of time zones. A subclass defines `utcoffset`, `dst` and `tzname`.
#[class(name = "datetime.tzinfo", flags(BASE_TYPE))]
impl TzInfo {
    pub fn unallocated() -> Self {
        Self { base: Object::blank() }
    }

    /// The argument of `fromutc`, which is a datetime in this zone.
    pub fn own_datetime<'a>(&self, argument: &'a Object) -> PyResult<&'a DateTime> {
        match argument.downcast::<DateTime>() {
            None => Err(raise!(TypeError, "fromutc: argument must be a datetime")),
            Some(moment) if are_same(moment.zone(), Some(self)) => Ok(moment),
            Some(_) => Err(raise!(ValueError, "fromutc: dt.tzinfo is not self")),
        }
    }

    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::unallocated().allocate_as(class)
    }

    /// The zone's name at a datetime.
    #[method]
    fn tzname(&self, _dt: &Object) -> PyResult<()> {
        unimplemented("tzname")
    }

    /// How far the zone is ahead of UTC at a datetime.
    #[method]
    fn utcoffset(&self, _dt: &Object) -> PyResult<()> {
        unimplemented("utcoffset")
    }

    /// How much of the offset at a datetime is daylight saving.
    #[method]
    fn dst(&self, _dt: &Object) -> PyResult<()> {
        unimplemented("dst")
    }

    /// The local time for a datetime that is in this zone but whose fields are UTC.
    #[method]
    fn fromutc(&self, dt: &Object) -> PyResult<Owned> {
        let moment = self.own_datetime(dt)?;
        let required = |method: &Str| {
            moment.ask(method)?.ok_or_else(|| raise!(ValueError, "fromutc: non-None {method}() result required"))
        };
        let standard = moment.plus(required(name!("utcoffset"))?.shift() - required(name!("dst"))?.shift())?;
        let moment = standard.extract::<&DateTime>()?;
        match moment.ask(name!("dst"))?.map(|saving| saving.shift()) {
            Some(0) => Ok(standard),
            Some(saving) => moment.plus(saving),
            None => Err(raise!(ValueError, "fromutc: tz.dst() gave inconsistent results; cannot convert")),
        }
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let arguments = self.find_attr(name!("__getinitargs__"))?;
        let arguments = arguments.map_or_else(|| Tuple::empty().into_py(), |method| method.call(&[]))?;
        (self.class().retain(), arguments, self.call_method(name!("__getstate__"), &[])).into_py()
    }
}

#[layout]
pub struct TimeZone {
    base: TzInfo,
    #[untraced]
    offset: Owned<Delta>,
    #[untraced]
    name: Option<Owned<Str>>,
}

fn set_up(class: &Type) -> PyResult<()> {
    for (name, offset) in [("utc", 0), ("min", MINUTE - DAY), ("max", DAY - MINUTE)] {
        let offset = Delta::of(offset)?;
        offset.immortalize();
        class.attributes().set_str(name, TimeZone { base: TzInfo::unallocated(), offset, name: None }.allocate())?;
    }
    Ok(())
}

fn check_subject(method: &str, subject: &Object) -> PyResult<()> {
    if subject.is_none() || subject.is_a::<DateTime>() {
        return Ok(());
    }
    Err(raise!(TypeError, "{method}(dt) argument must be a datetime instance or None, not {}", subject.type_name()))
}

/// A zone at a fixed offset from UTC.
#[class(name = "datetime.timezone", base = TzInfo, setup = set_up)]
impl TimeZone {
    pub fn utc() -> Owned<Self> {
        let utc = Self::type_object().attributes().get_str(name!("utc"));
        utc.and_then(|utc| utc.downcast_into().ok()).expect("the type's set-up made it")
    }

    /// The zone that is so many microseconds ahead of UTC.
    pub fn ahead_by(offset: i64, name: Option<&Str>) -> PyResult<Owned<Self>> {
        Self::new(Self::type_object(), &*Delta::of(offset)?, name)
    }

    #[slot]
    pub(super) fn new(_class: &Type, #[named] offset: &Delta, name: Option<&Str>) -> PyResult<Owned<Self>> {
        if name.is_none() && offset.count() == 0 {
            return Ok(Self::utc());
        }
        check_offset(offset)?;
        Self { base: TzInfo::unallocated(), offset: offset.retain(), name: name.map(Str::retain) }.allocate()
    }

    /// The name that the zone was given, or else one made from its offset.
    #[method]
    fn tzname(&self, dt: &Object) -> PyResult<Owned<Str>> {
        check_subject("tzname", dt).and_then(|()| self.text())
    }

    /// The fixed offset.
    #[method]
    fn utcoffset(&self, dt: &Object) -> PyResult<&Delta> {
        check_subject("utcoffset", dt).map(|()| &*self.offset)
    }

    /// None, since the zone knows nothing of daylight saving.
    #[method]
    fn dst(&self, dt: &Object) -> PyResult<()> {
        check_subject("dst", dt)
    }

    /// The local time for a datetime that is in this zone but whose fields are UTC.
    #[method]
    fn fromutc(&self, dt: &Object) -> PyResult<Owned> {
        self.own_datetime(dt)?.plus(self.offset.shift())
    }

    #[method]
    fn __getinitargs__(&self) -> PyResult<Owned> {
        self.name.as_ref().map_or_else(|| (&self.offset,).into_py(), |name| (&self.offset, name).into_py())
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        let offset = Some(self.offset.shift()).filter(|&offset| offset != 0);
        self.name.clone().map_or_else(|| Ascii::default().text("UTC").offset(offset, ":").finish(), Ok)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let class = self.type_name();
        match &self.name {
            None if self.is(&Self::utc()) => Str::format(format_args!("{class}.utc")),
            None => Str::format(format_args!("{class}({})", self.offset.repr()?)),
            Some(name) => Str::format(format_args!("{class}({}, {})", self.offset.repr()?, name.repr()?)),
        }
    }

    #[slot(hash)]
    fn hash_slot(&self) -> PyResult<isize> {
        self.offset.hash()
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let equal = other.downcast::<Self>().map(|other| self.offset.count() == other.offset.count());
        or_not_implemented(equal.and_then(|equal| op.of_equality(equal)))
    }
}
