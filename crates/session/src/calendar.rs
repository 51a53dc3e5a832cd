//! When a day, a week and a month end.

use checkrein_core::{Moment, Period};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

/// The end, in `zone`, of the period that is under way `now`.
pub(crate) fn end_of(period: Period, now: Moment, zone: &TimeZone) -> Moment {
    let end = || {
        let today = zone.to_datetime(Timestamp::from_millisecond(now.0.try_into().ok()?).ok()?).date();
        let next = match period {
            Period::Day => today.tomorrow(),
            Period::Week => today.checked_add((7 - today.weekday().to_monday_zero_offset()).days()),
            Period::Month => today.last_of_month().tomorrow(),
        };
        zone.to_timestamp(next.ok()?.at(0, 0, 0, 0)).ok()?.as_millisecond().try_into().ok()
    };
    Moment(end().unwrap_or(u64::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_end_at_local_midnight_whatever_the_clocks_do() {
        let moment = |text: &str| Moment(text.parse::<Timestamp>().unwrap().as_millisecond() as u64);
        let (berlin, santiago) = ("CET-1CEST,M3.5.0,M10.5.0/3", "<-04>4<-03>,M9.1.6/24,M4.1.6/24");
        for (zone, period, now, end) in [
            (berlin, Period::Day, "2027-01-02T23:59:59+01:00", "2027-01-03T00:00:00+01:00"),
            (berlin, Period::Day, "2027-01-03T00:00:00+01:00", "2027-01-04T00:00:00+01:00"),
            (berlin, Period::Day, "2027-03-28T00:30:00+01:00", "2027-03-29T00:00:00+02:00"),
            (berlin, Period::Day, "2027-10-31T00:30:00+02:00", "2027-11-01T00:00:00+01:00"),
            // A midnight that never comes.
            (santiago, Period::Day, "2027-09-04T12:00:00-04:00", "2027-09-05T01:00:00-03:00"),
            (berlin, Period::Week, "2027-01-03T23:59:59+01:00", "2027-01-04T00:00:00+01:00"),
            (berlin, Period::Week, "2027-01-04T00:00:00+01:00", "2027-01-11T00:00:00+01:00"),
            (berlin, Period::Month, "2028-02-01T00:00:00+01:00", "2028-03-01T00:00:00+01:00"),
            (berlin, Period::Month, "2027-12-31T23:00:00+01:00", "2028-01-01T00:00:00+01:00"),
        ] {
            assert_eq!(
                end_of(period, moment(now), &TimeZone::posix(zone).unwrap()),
                moment(end),
                "{period:?} at {now}"
            );
        }
    }
}
