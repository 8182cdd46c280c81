//! `datetime_CAPI`: the table through which the macros of `datetime.h` reach this module.

use std::ptr;
use std::sync::OnceLock;

use super::calendar::{Clock, DAY, Day, Reading, SECOND, checked_fold};
use super::date::Date;
use super::time::Time;
use super::zone::{TimeZone, zone_argument};
use super::{DateTime, Delta, TzInfo};
use crate::object::boundary::contain;
use crate::object::{Shared, Signature};
use crate::prelude::*;
use crate::types::Capsule;

/// Defines the constructors, and `PyDateTime_CAPI` with a field for each in turn.
macro_rules! table {
    ($(fn $name:ident($($parameter:ident: $kind:ty),* $(,)?) $body:block)*) => {
        #[repr(C)]
        struct DateTimeApi {
            types: [&'static Type; 5],
            utc: &'static TimeZone,
            $($name: extern "C" fn($($kind),*) -> Option<Owned>,)*
        }

        $(extern "C" fn $name($($parameter: $kind),*) -> Option<Owned> {
            contain(|| -> PyResult<Owned> { $body }).ok()
        })*

        fn table() -> DateTimeApi {
            let (date, moment) = (Date::type_object(), DateTime::type_object());
            let types = [date, moment, Time::type_object(), Delta::type_object(), TzInfo::type_object()];
            DateTimeApi { types, utc: TimeZone::utc().leak(), $($name),* }
        }
    };
}

table! {
    fn date(year: i32, month: i32, day: i32, class: &Type) {
        Date::unallocated(Day::new([year, month, day])?, [0; 3], false).allocate_as(class).into_py()
    }

    fn moment(
        year: i32, month: i32, day: i32, hour: i32, minute: i32, second: i32, microsecond: i32,
        zone: Option<&Object>, class: &Type,
    ) {
        folded_moment(year, month, day, hour, minute, second, microsecond, zone, 0, class).ok_or(Raised)
    }

    fn time(hour: i32, minute: i32, second: i32, microsecond: i32, zone: Option<&Object>, class: &Type) {
        folded_time(hour, minute, second, microsecond, zone, 0, class).ok_or(Raised)
    }

    fn delta(days: i32, seconds: i32, microseconds: i32, _normalize: i32, class: &Type) {
        let rest = i64::from(seconds) * SECOND + i64::from(microseconds);
        Delta::unallocated(i128::from(days) * i128::from(DAY) + i128::from(rest))?.allocate_as(class).into_py()
    }

    fn fixed_zone(offset: &Object, name: Option<&Object>) {
        TimeZone::new(TimeZone::type_object(), offset.extract()?, name.map(Object::extract).transpose()?).into_py()
    }

    fn moment_at(class: &Type, positional: &Tuple, named: Option<&Dict>) {
        const SIGNATURE: Signature = super::constructor("fromtimestamp", &["timestamp", "tz"], 1, 2);
        Args::from_tuple_and_dict(positional, named, &mut |args| {
            let [timestamp, zone] = SIGNATURE.bind(args)?;
            DateTime::fromtimestamp(class, timestamp.unwrap_or(none()), zone)
        })
    }

    fn date_at(class: &Type, positional: &Tuple) {
        match positional.as_slice() {
            [timestamp] => Date::fromtimestamp(class, timestamp.extract()?),
            all => Err(raise!(TypeError, "fromtimestamp expected 1 argument, got {}", all.len())),
        }
    }

    fn folded_moment(
        year: i32, month: i32, day: i32, hour: i32, minute: i32, second: i32, microsecond: i32,
        zone: Option<&Object>, fold: i32, class: &Type,
    ) {
        let (day, clock) = (Day::new([year, month, day])?, Clock::new([hour, minute, second, microsecond])?);
        let moment = DateTime::unallocated(Reading { day, clock }, zone_argument(zone)?, checked_fold(fold)?);
        moment.allocate_as(class).into_py()
    }

    fn folded_time(
        hour: i32, minute: i32, second: i32, microsecond: i32, zone: Option<&Object>, fold: i32, class: &Type,
    ) {
        let clock = Clock::new([hour, minute, second, microsecond])?;
        Time::unallocated(clock, zone_argument(zone)?, checked_fold(fold)?).allocate_as(class).into_py()
    }
}

pin_layout!(DateTimeApi: 120, utc @ 40, date @ 48, delta @ 72, moment_at @ 88, folded_time @ 112);

/// All that the table points to is shared by instances, so extensions may keep it for good.
pub fn new() -> PyResult<Owned<Capsule>> {
    static TABLE: OnceLock<&Shared<DateTimeApi>> = OnceLock::new();
    // Readying the types takes a lock of its own, so that is done before this one is taken.
    let made = Shared(table());
    let table = *TABLE.get_or_init(|| Box::leak(Box::new(made)));
    Capsule::new(ptr::from_ref(table).cast_mut().cast(), Some(c"datetime.datetime_CAPI"))
}
