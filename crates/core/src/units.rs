//! Amounts: money, tokens and time, and how a person reads them.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The 53 bits of a hash that any JSON reader holds exactly.
pub fn for_json(hash: u64) -> u64 {
    hash >> 11
}

/// US dollars, in whole billionths, so that sums are exact and replay the same. Stored as dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Money(pub u64);

impl Money {
    /// One dollar.
    pub const DOLLAR: Self = Self(1_000_000_000);

    /// The nearest amount to `usd`. Anything below zero is zero.
    pub fn from_usd(usd: f64) -> Self {
        Self((usd * Self::DOLLAR.0 as f64).round() as u64)
    }

    /// The amount in dollars, for display.
    pub fn usd(self) -> f64 {
        self.0 as f64 / Self::DOLLAR.0 as f64
    }
}

impl From<f64> for Money {
    fn from(usd: f64) -> Self {
        Self::from_usd(usd)
    }
}

impl From<Money> for f64 {
    fn from(money: Money) -> Self {
        money.usd()
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let decimals = match self.0 {
            nanos if nanos % Self::DOLLAR.0 == 0 => 0,
            nanos if nanos < Self::DOLLAR.0 / 100 => 4,
            _ => 2,
        };
        f.pad(&format!("${:.decimals$}", self.usd()))
    }
}

/// The tokens of one model response. No token is in two fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// Input that was neither read from a cache nor written to one.
    pub input: u64,
    /// Input read from a cache.
    pub cache_read: u64,
    /// Input written to a cache of the provider's usual lifetime.
    pub cache_write: u64,
    /// Input written to a cache of an hour or more.
    pub cache_write_long: u64,
    /// Output, reasoning included.
    pub output: u64,
}

impl Tokens {
    /// From counts in which `all_input` includes what was read from a cache and written to one.
    pub fn with_cache_included(all_input: u64, cache_read: u64, cache_write: u64, output: u64) -> Self {
        let input = all_input.saturating_sub(cache_read).saturating_sub(cache_write);
        Self { input, cache_read, cache_write, cache_write_long: 0, output }
    }

    /// How many more these are than `part`, kind by kind.
    #[must_use]
    pub fn beyond(&self, part: &Self) -> Self {
        Self {
            input: self.input.saturating_sub(part.input),
            cache_read: self.cache_read.saturating_sub(part.cache_read),
            cache_write: self.cache_write.saturating_sub(part.cache_write),
            cache_write_long: self.cache_write_long.saturating_sub(part.cache_write_long),
            output: self.output.saturating_sub(part.output),
        }
    }

    /// These and `more`, kind by kind.
    #[must_use]
    pub fn plus(&self, more: &Self) -> Self {
        Self {
            input: self.input.saturating_add(more.input),
            cache_read: self.cache_read.saturating_add(more.cache_read),
            cache_write: self.cache_write.saturating_add(more.cache_write),
            cache_write_long: self.cache_write_long.saturating_add(more.cache_write_long),
            output: self.output.saturating_add(more.output),
        }
    }

    /// All but the output: the size of the request.
    pub fn all_input(&self) -> u64 {
        Self { output: 0, ..*self }.total()
    }

    /// All of them: what a token budget counts.
    pub fn total(&self) -> u64 {
        [self.input, self.cache_read, self.cache_write, self.cache_write_long, self.output]
            .into_iter()
            .fold(0, u64::saturating_add)
    }
}

/// What a model charges for a million tokens of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are those of `Tokens`")]
pub struct Rates {
    pub input: Money,
    pub cache_read: Money,
    pub cache_write: Money,
    pub cache_write_long: Money,
    pub output: Money,
}

impl Rates {
    /// The cost of `tokens`, rounded up.
    pub fn cost(&self, tokens: &Tokens) -> Money {
        let lines = [
            (tokens.input, self.input),
            (tokens.cache_read, self.cache_read),
            (tokens.cache_write, self.cache_write),
            (tokens.cache_write_long, self.cache_write_long),
            (tokens.output, self.output),
        ];
        let sum = lines.map(|(count, rate)| u128::from(count) * u128::from(rate.0)).into_iter();
        Money(sum.fold(0, u128::saturating_add).div_ceil(1_000_000).try_into().unwrap_or(u64::MAX))
    }
}

/// A moment, in milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(pub u64);

impl Moment {
    /// The time since `earlier`; none if the clock went back.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

/// A duration stored as seconds, to the millisecond.
pub(crate) mod seconds {
    use super::*;

    pub fn serialize<S: serde::Serializer>(time: &Duration, to: S) -> Result<S::Ok, S::Error> {
        time.as_secs_f64().serialize(to)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        Ok(Duration::from_millis((f64::deserialize(from)? * 1000.0).round() as u64))
    }
}

/// `1 run`, `2,318 runs`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A count with its thousands marked: `2,318`.
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// A large count in short: `52k`, `1.5M`.
pub fn abridged(count: u64) -> String {
    let (unit, suffix) = match count {
        0..10_000 => return grouped(count),
        10_000..1_000_000 => (1e3, 'k'),
        1_000_000..1_000_000_000 => (1e6, 'M'),
        _ => (1e9, 'B'),
    };
    format!("{}{suffix}", (count as f64 / unit * 10.0).floor() / 10.0)
}

/// A duration in its two largest units: `45s`, `4m`, `1h 20m`.
pub fn clocked(time: Duration) -> String {
    let seconds = time.as_secs();
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, s) => format!("{s}s"),
        (0, m, 0) => format!("{m}m"),
        (0, m, s) => format!("{m}m {s}s"),
        (h, 0, _) => format!("{h}h"),
        (h, m, _) => format!("{h}h {m}m"),
    }
}
