//! The generated table of list prices. It is sorted text, searched in place, so a hook pays nothing to load it.

use checkrein_core::{Moment, Money, Rates};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use memchr::memchr;

const TABLE: &str = include_str!("table.txt");

/// The rates listed under `key` at the moment `at`, for a request with `input` tokens of input.
pub(super) fn rates(key: &str, input: u64, at: Moment) -> Option<Rates> {
    let now = at.0.try_into().ok().and_then(|ms| Timestamp::from_millisecond(ms).ok()).unwrap_or(Timestamp::MAX);
    let today = Offset::UTC.to_datetime(now).date();
    let rows = lines_from(key).lines().map_while(|line| Row::parse(line.strip_prefix(key)?.strip_prefix(' ')?));
    rows.filter(|row| row.first_day <= today && row.least_input <= input).last().map(|row| row.rates)
}

/// The table from its first line that does not sort before `key`, found by bisection.
fn lines_from(key: &str) -> &'static str {
    let after = |byte: usize| {
        let line_end = TABLE.as_bytes().get(byte..).and_then(|rest| memchr(b'\n', rest));
        line_end.and_then(|end| TABLE.get(byte + end + 1..)).unwrap_or_default()
    };
    let (mut low, mut high) = (0, TABLE.len());
    while low < high {
        let middle = low.midpoint(high);
        match after(middle) {
            lines if !lines.is_empty() && lines < key => low = middle + 1,
            _ => high = middle,
        }
    }
    after(low)
}

/// A model's rows are sorted by day and then by size, so the last that applies is the one in force.
struct Row {
    first_day: Date,
    least_input: u64,
    rates: Rates,
}

impl Row {
    fn parse(columns: &str) -> Option<Self> {
        let mut columns = columns.split_ascii_whitespace();
        let (first_day, least_input) = (columns.next()?.parse().ok()?, columns.next()?.parse().ok()?);
        let mut next = || columns.next()?.parse().ok().map(Money::from_usd);
        let (input, cache_read, cache_write, cache_write_long, output) = (next()?, next()?, next()?, next()?, next()?);
        Some(Self { first_day, least_input, rates: Rates { input, cache_read, cache_write, cache_write_long, output } })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_found_by_its_own_key_and_none_is_free() {
        for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
            let (key, columns) = line.split_once(' ').unwrap();
            let row = Row::parse(columns).unwrap();
            let midnight: Timestamp = format!("{}T00:00Z", row.first_day).parse().unwrap();
            assert_eq!(
                rates(key, row.least_input, Moment(midnight.as_millisecond() as u64)),
                Some(row.rates),
                "{line}"
            );
            assert!(!columns.split(' ').skip(2).any(|rate| rate == "0"), "{line}");
        }
    }
}
