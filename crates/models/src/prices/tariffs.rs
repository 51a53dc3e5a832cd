//! The rates of many responses, with few searches of the table.

use std::collections::{BTreeMap, HashMap};

use checkrein_core::{Moment, Rates, Tokens};

use super::{Price, Tariff, tariff};

/// List prices change only at midnight in UTC.
const DAY: u64 = 24 * 60 * 60 * 1000;
/// Inputs that differ only in these bits are looked up together. Rates rise with the input, at a few sizes.
const BAND: u64 = 0xffff;

/// Prices as [`price_with`](super::price_with) does, and remembers the rates that it has found.
#[derive(Debug)]
pub struct Tariffs<'a> {
    own: &'a BTreeMap<String, Rates>,
    /// By model, day and band of input. None where the rates change within the band.
    found: HashMap<(&'a str, u64, u64), Option<Tariff>>,
}

impl<'a> Tariffs<'a> {
    /// With a project's `own` prices.
    pub fn new(own: &'a BTreeMap<String, Rates>) -> Self {
        Self { own, found: HashMap::new() }
    }

    /// What the `tokens` of one response cost.
    pub fn price(&mut self, model: &'a str, tokens: &Tokens, at: Moment) -> Price {
        let (input, look_up) = (tokens.all_input(), |input| tariff(self.own, model, input, at));
        let of_band = || Some(look_up(input & !BAND)).filter(|least| *least == look_up(input | BAND));
        let found = *self.found.entry((model, at.0 / DAY, input | BAND)).or_insert_with(of_band);
        found.unwrap_or_else(|| look_up(input)).price(tokens)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_table_around_every_change_of_rates() {
        let (own, rows) = (BTreeMap::new(), include_str!("table.txt").lines().filter(|row| !row.starts_with('#')));
        let mut tariffs = Tariffs::new(&own);
        for row in rows.map(|row| row.split(' ').collect::<Vec<_>>()) {
            let midnight: jiff::Timestamp = format!("{}T00:00Z", row[1]).parse().unwrap();
            let (midnight, least) = (midnight.as_millisecond() as u64, row[2].parse::<u64>().unwrap());
            for at in [midnight.saturating_sub(1), midnight].map(Moment) {
                for input in [least.saturating_sub(1), least] {
                    let tokens = Tokens { input, output: 1000, ..Tokens::default() };
                    assert_eq!(tariffs.price(row[0], &tokens, at), crate::price(row[0], &tokens, at), "{row:?}");
                }
            }
        }
    }
}
