//! What a zone's clocks have done and will do, and the search for the period that a time falls in.

use super::rule::{Named, Rule, Yearly};
use crate::modules::arguments::each;
use crate::modules::datetime::Delta;
use crate::modules::datetime::calendar::{Reading, SECOND};
use crate::prelude::*;

/// A way that the clocks are set. Offsets are in seconds ahead of UTC.
pub struct Period {
    seconds: i64,
    pub offset: Owned<Delta>,
    pub saving: Owned<Delta>,
    pub name: Owned<Str>,
}

impl Period {
    fn new(seconds: i64, saving: i64, name: Owned<Str>) -> PyResult<Self> {
        Ok(Self { seconds, offset: Delta::of(seconds * SECOND)?, saving: Delta::of(saving * SECOND)?, name })
    }

    fn of_rule(named: &Named<'_>, standard: &Named<'_>) -> PyResult<Self> {
        Self::new(named.offset, named.offset - standard.offset, Str::from_units(named.name)?)
    }

    fn is_like(&self, other: &Self) -> bool {
        self.seconds == other.seconds && self.saving.count() == other.saving.count() && *self.name == *other.name
    }
}

/// A change of the clocks. Times are in seconds since the start of 1970.
#[derive(Clone, Copy)]
struct Change {
    utc: i64,
    /// The first local time of the new period, for each fold. Between the two, times are repeated or skipped.
    local: [i64; 2],
    /// Until when, in UTC, the clocks repeat themselves.
    repeating_until: i64,
    period: usize,
}

/// A time to look up.
#[derive(Clone, Copy)]
enum Moment {
    Utc(i64),
    Local(i64, usize),
}

impl Change {
    fn new(utc: i64, before: i64, after: i64, period: usize) -> Self {
        let local = [before.max(after), before.min(after)].map(|offset| utc.saturating_add(offset));
        Self { utc, local, repeating_until: utc.saturating_add(before - after), period }
    }

    fn has_happened(&self, moment: Moment) -> bool {
        match moment {
            Moment::Utc(seconds) => self.utc <= seconds,
            Moment::Local(seconds, fold) => self.local[fold] <= seconds,
        }
    }
}

/// What holds after the last listed change. The numbers are those of periods.
enum Future {
    Fixed(usize),
    Alternating { standard: usize, saving: usize, changes: [Yearly; 2] },
}

pub struct History {
    periods: HeapVec<Period>,
    changes: HeapVec<Change>,
    /// The period before the first change.
    earliest: usize,
    future: Future,
    is_fixed: bool,
}

/// How much of each period's offset is daylight saving. The file does not say, so it is measured against a neighbouring
/// period of standard time, or else taken to be an hour.
fn infer_savings(sequence: &[usize], offsets: &[i32], is_saving: &[bool]) -> PyResult<HeapVec<i64>> {
    let mut savings = HeapVec::filled(offsets.len(), 0)?;
    for (position, &period) in sequence.iter().enumerate().skip(1) {
        if is_saving[period] && savings[period] == 0 {
            let neighbours = [position - 1, position + 1].into_iter().filter_map(|position| sequence.get(position));
            let gaps = neighbours.filter(|&&other| !is_saving[other]).map(|&other| offsets[other]);
            let mut gaps = gaps.map(|other| i64::from(offsets[period]) - i64::from(other));
            savings[period] = gaps.find(|&gap| gap != 0).unwrap_or(0);
        }
    }
    HeapVec::collect(
        savings.iter().zip(is_saving).map(|(&gap, &is_saving)| if is_saving && gap == 0 { 3600 } else { gap }),
    )
}

impl History {
    /// From what `zoneinfo._common.load_data` makes of a file.
    pub fn new(data: &Object) -> PyResult<Self> {
        let invalid = || raise!(ValueError, "Invalid data result type: {}", data.type_name());
        let [sequence, times, offsets, is_saving, names, rule] = *data.exact::<Tuple>().ok_or_else(invalid)?.as_slice()
        else {
            return Err(invalid());
        };
        let (sequence, times, names) = (each::<usize>(sequence)?, each::<i64>(times)?, names.to_vec()?);
        let (offsets, is_saving) = (each::<i32>(offsets)?, each::<bool>(is_saving)?);
        if is_saving.len() != offsets.len() || names.len() != offsets.len() {
            return Err(invalid());
        }
        if let Some(index) = sequence.iter().find(|&&index| index >= offsets.len()) {
            return Err(raise!(ValueError, "Invalid transition index found while reading: {index}"));
        }
        let savings = infer_savings(&sequence, &offsets, &is_saving)?;
        let period = |index: usize| Period::new(offsets[index].into(), savings[index], names[index].str()?);
        let mut periods = HeapVec::try_collect((0..offsets.len()).map(period))?;
        let before = std::iter::once(&0).chain(sequence.iter());
        let changes =
            HeapVec::collect(times.iter().zip(sequence.iter()).zip(before).map(|((&utc, &after), &before)| {
                Change::new(utc, offsets[before].into(), offsets[after].into(), after)
            }))?;
        let future = match rule.downcast::<Bytes>().filter(|rule| !rule.is_empty()) {
            Some(rule) => Self::future_by_rule(rule, &mut periods)?,
            None => {
                let last = sequence.last().copied().or(offsets.len().checked_sub(1));
                Future::Fixed(last.ok_or_else(|| raise!(ValueError, "No time zone information found."))?)
            }
        };
        let earliest = is_saving.iter().position(|&is_saving| !is_saving).unwrap_or(0);
        let is_fixed = offsets.len() < 2 && matches!(future, Future::Fixed(last) if periods[last].is_like(&periods[0]));
        Ok(Self { periods, changes, earliest, future, is_fixed })
    }

    fn future_by_rule(text: &Bytes, periods: &mut HeapVec<Period>) -> PyResult<Future> {
        let rule = match Rule::parse(text.as_slice()) {
            Ok(rule) => rule,
            Err(fault) => return Err(raise!(ValueError, "{fault} {}", text.repr()?)),
        };
        let standard = periods.len();
        periods.push(Period::of_rule(&rule.standard, &rule.standard)?)?;
        let Some((saving, changes)) = rule.saving else { return Ok(Future::Fixed(standard)) };
        periods.push(Period::of_rule(&saving, &rule.standard)?)?;
        Ok(Future::Alternating { standard, saving: standard + 1, changes })
    }

    /// The period at a moment, and the change that began it, if that is known.
    fn find(&self, moment: Moment, year: i32) -> (usize, Option<Change>) {
        let passed = self.changes.partition_point(|change| change.has_happened(moment));
        let latest = passed.checked_sub(1).map(|index| self.changes[index]);
        if passed < self.changes.len() {
            return (latest.map_or(self.earliest, |change| change.period), latest);
        }
        let (standard, saving, [start, end]) = match self.future {
            Future::Fixed(period) => return (period, latest),
            Future::Alternating { standard, saving, changes } => (standard, saving, changes),
        };
        let change = |when: Yearly, year, from: usize, to: usize| {
            let (before, after) = (self.periods[from].seconds, self.periods[to].seconds);
            Change::new(when.within(year) - before, before, after, to)
        };
        // A change may be set up to a week outside its own year. Of two at one instant, the later year's counts.
        let years = year - 1..=year + 1;
        let yearly =
            years.flat_map(|year| [change(start, year, standard, saving), change(end, year, saving, standard)]);
        let yearly = yearly.filter(|change| change.has_happened(moment));
        let latest = yearly.chain(latest).max_by_key(|change| change.utc);
        (latest.map_or(standard, |change| change.period), latest)
    }

    /// The one period of a zone whose clocks never change.
    pub fn fixed(&self) -> Option<&Period> {
        self.is_fixed.then(|| &self.periods[0])
    }

    pub fn at_local(&self, reading: Reading, fold: u8) -> &Period {
        &self.periods[self.find(Moment::Local(reading.seconds(), fold.into()), reading.day.year).0]
    }

    /// The period at a time in UTC, and whether the clocks are then repeating themselves.
    pub fn at_utc(&self, reading: Reading) -> (&Period, bool) {
        let (period, change) = self.find(Moment::Utc(reading.seconds()), reading.day.year);
        (&self.periods[period], change.is_some_and(|change| reading.seconds() < change.repeating_until))
    }
}
