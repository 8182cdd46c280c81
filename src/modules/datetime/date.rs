//! `datetime.date`.

use std::cell::Cell;

use super::calendar::{Clock, DAY, Day, Reading};
use super::local::{self, Instant};
use super::text::{self, Ascii};
use super::{
    DateTime, Delta, call_subclass, constructor, integers, iso, pickled_state, replace_by_keywords, scatter, set_range,
};
use crate::modules::arguments::Timestamp;
use crate::object::Signature;
use crate::prelude::*;
use crate::runtime::import_from;

#[layout]
pub struct Date {
    base: Object,
    pub(super) hash: Cell<isize>,
    has_zone: bool,
    pub(super) data: [u8; 4],
    /// A datetime's hour, minute and second, which C puts in what is padding for a date.
    pub(super) clock: [u8; 3],
}

pin_layout!(Date: 32, hash @ 16, has_zone @ 24, data @ 25, clock @ 29);

#[layout]
struct WeekDate {
    base: Tuple,
}

/// An ISO year, week and weekday.
#[class(name = "datetime.IsoCalendarDate", base = Tuple, item_size = 8, dealloc = crate::types::tuple::dealloc)]
impl WeekDate {
    #[slot]
    fn new(class: &Type, #[named] year: i64, week: i64, weekday: i64) -> PyResult<Owned<Tuple>> {
        Tuple::new_as(class, Tuple::try_collect([year, week, weekday])?.as_slice())
    }

    /// The year that the week's Thursday is in.
    #[getter]
    fn year(&self) -> PyResult<Owned> {
        self.item_at(0)
    }

    /// From 1 to 53.
    #[getter]
    fn week(&self) -> PyResult<Owned> {
        self.item_at(1)
    }

    /// Monday is 1.
    #[getter]
    fn weekday(&self) -> PyResult<Owned> {
        self.item_at(2)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let (year, week, weekday) = (self.year()?.repr()?, self.week()?.repr()?, self.weekday()?.repr()?);
        Str::format(format_args!("{}(year={year}, week={week}, weekday={weekday})", self.type_name()))
    }

    /// It is pickled as a plain tuple.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (Tuple::type_object(), (Tuple::new(self.as_slice()),)).into_py()
    }
}

/// A date that is not a datetime.
fn plain(object: &Object) -> Option<&Date> {
    object.exact().or_else(|| object.downcast().filter(|_| !object.is_a::<DateTime>()))
}

impl Date {
    pub(super) fn unallocated(day: Day, clock: [u8; 3], has_zone: bool) -> Self {
        Self { base: Object::blank(), hash: Cell::new(-1), has_zone, data: day.to_bytes(), clock }
    }

    pub(super) fn of(day: Day) -> PyResult<Owned<Self>> {
        Self::unallocated(day, [0; 3], false).allocate()
    }

    fn of_class(class: &Type, day: Day) -> PyResult<Owned> {
        if class.is(Self::type_object()) {
            Self::of(day).into_py()
        } else {
            call_subclass(class, &day.parts(), None, false)
        }
    }

    pub(super) fn value(&self) -> Day {
        Day::from_bytes(self.data)
    }

    fn midnight(&self) -> Reading {
        Reading { day: self.value(), clock: Clock::MIDNIGHT }
    }

    fn plus(&self, days: i32) -> PyResult<Owned> {
        Self::of_class(self.class(), Day::reached(self.value().ordinal() + i64::from(days))?)
    }
}

/// A day in the Gregorian calendar.
#[class(
    name = "datetime.date", flags(BASE_TYPE), doc_signature = "(year, month, day)",
    setup = |class| set_range(class, Date::of(Day::FIRST), Date::of(Day::LAST), DAY)
)]
impl Date {
    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        const SIGNATURE: Signature = constructor("date", &["year", "month", "day"], 3, 3);
        let day = if let [state] = args.positional()
            && let Some(state) = pickled_state(state, "date", 2, |month| (1..=12).contains(&month))?
        {
            Day::from_bytes(state)
        } else {
            Day::new(integers(SIGNATURE.bind(args)?)?)?
        };
        Self::unallocated(day, [0; 3], false).allocate_as(class)
    }

    /// The local date now: `cls.fromtimestamp(time.time())`.
    #[classmethod]
    fn today(class: &Type) -> PyResult<Owned> {
        if class.is(Self::type_object()) {
            return Self::of(Instant::now()?.reading(true)?.day).into_py();
        }
        class.as_object().call_method(name!("fromtimestamp"), &[&*import_from("time", name!("time"))?.call(&[])?])
    }

    /// The local date at a POSIX timestamp.
    #[classmethod]
    pub(super) fn fromtimestamp(class: &Type, timestamp: Timestamp) -> PyResult<Owned> {
        Self::of_class(class, local::reading_at(timestamp.seconds, true)?.day)
    }

    /// The reverse of `toordinal`.
    #[classmethod]
    fn fromordinal(class: &Type, ordinal: i32) -> PyResult<Owned> {
        if ordinal < 1 {
            return Err(raise!(ValueError, "ordinal must be >= 1"));
        }
        Self::of_class(class, Day::from_ordinal(ordinal.into()).checked()?)
    }

    /// Reads a date in a form of ISO 8601.
    #[classmethod]
    fn fromisoformat(class: &Type, string: &Object) -> PyResult<Owned> {
        Self::of_class(class, iso::parse_date(string)?)
    }

    /// The reverse of `isocalendar`.
    #[classmethod]
    fn fromisocalendar(class: &Type, #[named] year: &Object, week: &Object, day: &Object) -> PyResult<Owned> {
        let parts = integers([year, week, day].map(Some)).catch(exc::OverflowError)?;
        let parts = parts.ok_or_else(|| raise!(ValueError, "ISO calendar component out of range"))?;
        Self::of_class(class, Day::from_week_date(parts)?)
    }

    /// Reads a date that is written as a format describes.
    #[classmethod]
    fn strptime(class: &Type, string: &Str, format: &Str) -> PyResult<Owned> {
        text::strptime(name!("_strptime_datetime_date"), class, string, format)
    }

    /// From 1 to 9999.
    #[getter]
    fn year(&self) -> i32 {
        self.value().year
    }

    /// From 1 to 12.
    #[getter]
    fn month(&self) -> u8 {
        self.value().month
    }

    /// The day of the month, from 1.
    #[getter]
    fn day(&self) -> u8 {
        self.value().day
    }

    /// The day's number, where 1 January of the year 1 is 1.
    #[method]
    fn toordinal(&self) -> i64 {
        self.value().ordinal()
    }

    /// The day of the week, from Monday as 0.
    #[method]
    fn weekday(&self) -> i64 {
        self.value().weekday()
    }

    /// The day of the week, from Monday as 1.
    #[method]
    fn isoweekday(&self) -> i64 {
        self.value().weekday() + 1
    }

    /// The ISO year, week and weekday, as a named tuple.
    #[method]
    fn isocalendar(&self) -> PyResult<Owned<Tuple>> {
        let [year, week, weekday] = self.value().week_date();
        WeekDate::new(WeekDate::type_object(), year, week, weekday)
    }

    /// The start of the day as a `time.struct_time`.
    #[method]
    fn timetuple(&self) -> PyResult<Owned> {
        text::time_tuple(self.midnight(), -1)
    }

    /// The date as YYYY-MM-DD.
    #[method]
    fn isoformat(&self) -> PyResult<Owned<Str>> {
        Ascii::default().day(self.value()).finish()
    }

    /// The start of the day, written as `time.ctime` does.
    #[method]
    fn ctime(&self) -> PyResult<Owned<Str>> {
        text::ctime(self.midnight())
    }

    /// Writes it as a format with `%` codes describes.
    #[method]
    fn strftime(&self, #[named] format: &Str) -> PyResult<Owned> {
        let (tuple, moment) = (self.call_method(name!("timetuple"), &[])?, self.downcast::<DateTime>());
        text::strftime(format, &tuple, moment.map_or(0, DateTime::microsecond), moment.map(|it| it as _))
    }

    /// `strftime`, or for an empty format `str`.
    #[method]
    fn __format__(&self, format: &Str) -> PyResult<Owned> {
        text::format(self, format)
    }

    /// A copy with some fields changed.
    #[method]
    fn replace(&self, #[named] year: Option<i32>, month: Option<i32>, day: Option<i32>) -> PyResult<Owned> {
        Self::of_class(self.class(), Day::new(super::changed(self.value().parts(), [year, month, day]))?)
    }

    /// The same as `replace`.
    #[method]
    fn __replace__(&self, args: Args<'_>) -> PyResult<Owned> {
        replace_by_keywords(self, args)
    }

    #[method]
    fn __reduce__(&self) -> (Owned<Type>, (&[u8],)) {
        (self.class().retain(), (&self.data,))
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let Day { year, month, day } = self.value();
        Str::format(format_args!("{}({year}, {month}, {day})", self.type_name()))
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned> {
        self.call_method(name!("isoformat"), &[])
    }

    #[slot(hash)]
    fn hash_slot(&self) -> isize {
        scatter(u32::from_be_bytes(self.data).into())
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let key = |date: &Self| u32::from_be_bytes(date.data);
        or_not_implemented(plain(self).zip(plain(other)).map(|(this, other)| op.holds(key(this).cmp(&key(other)))))
    }

    #[slot]
    fn add(left: &Object, right: &Object) -> PyResult<Owned> {
        let operands = plain(left).zip(right.downcast::<Delta>()).or_else(|| plain(right).zip(left.downcast()));
        or_not_implemented(operands.map(|(date, delta)| date.plus(delta.days())))
    }

    #[slot]
    fn subtract(left: &Object, right: &Object) -> PyResult<Owned> {
        or_not_implemented(plain(left).and_then(|this| match plain(right) {
            Some(other) => Some(Delta::of((this.toordinal() - other.toordinal()) * DAY).into_py()),
            None => right.downcast::<Delta>().map(|delta| this.plus(-delta.days())),
        }))
    }
}
