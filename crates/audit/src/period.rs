//! The time to which an audit is confined.

use std::ops::Range;
use std::str::FromStr;

use checkrein_core::Moment;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan};

use crate::Run;

/// A day or a month on the local calendar, or a moment some time ago.
#[derive(Clone, Debug)]
pub struct When(Range<Timestamp>);

impl FromStr for When {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let midnight = |day: Date| TimeZone::system().to_timestamp(day.into()).ok();
        let lasting = |first: &str, length: Span| {
            let first = match first.to_ascii_lowercase().as_str() {
                "today" => day(Timestamp::now()),
                "yesterday" => day(Timestamp::now()).yesterday().ok()?,
                date => Date::strptime("%Y-%m-%d", date).ok().filter(|day| day.year() >= 1970)?,
            };
            Some(midnight(first)?..midnight(first.checked_add(length).ok()?)?)
        };
        let ago = || Timestamp::now().checked_sub(checkrein_policy::amount::duration(text).ok()?).ok().map(|at| at..at);
        let range = lasting(text, 1.day()).or_else(|| lasting(&format!("{text}-01"), 1.month())).or_else(ago);
        range.map(Self).ok_or("give a day (2027-01-05), a month (2027-01) or a time ago (30d)")
    }
}

impl When {
    /// Whether `at` is in it or after it.
    pub fn has_begun_by(&self, at: checkrein_core::Moment) -> bool {
        i128::from(at.0) >= self.0.start.as_millisecond().into()
    }
}

/// From the start of one time to the end of another. By default it is all time.
#[derive(Clone, Debug, Default)]
pub struct Period {
    /// The first.
    pub since: Option<When>,
    /// The last.
    pub until: Option<When>,
}

impl Period {
    /// Whether a moment is in it. None if that cannot be told.
    pub fn has(&self, at: Option<Timestamp>) -> Option<bool> {
        let is_late_enough = self.since.as_ref().map_or(Some(true), |since| Some(at? >= since.0.start))?;
        let is_early_enough = self.until.as_ref().map_or(Some(true), |until| Some(at? < until.0.end))?;
        Some(is_late_enough && is_early_enough)
    }
}

/// The local days on which the first and the last of `runs` began, if any is known.
pub(crate) fn days(runs: &[Run]) -> Option<String> {
    let starts = || runs.iter().filter_map(|run| run.started);
    let (first, last) = (day(starts().min()?), day(starts().max()?));
    Some(if first == last { first.to_string() } else { format!("{first} to {last}") })
}

/// A moment of a record, unless the record does not say when.
pub(crate) fn dated(at: Moment) -> Option<Timestamp> {
    Timestamp::from_millisecond(i64::try_from(at.0).ok().filter(|&at| at > 0)?).ok()
}

/// The local day of a moment.
pub(crate) fn day(at: Timestamp) -> Date {
    TimeZone::system().to_datetime(at).date()
}
