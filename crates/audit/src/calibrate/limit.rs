//! Chooses one limit.

use checkrein_core::{Amounts, Budget, Money};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::Run;
use crate::measure::{Measure, percentile};

/// Fewer runs than this say too little of the next one to tighten a limit.
pub(super) const FEWEST_RUNS: usize = 30;
/// How many times the need of nearly all runs a limit allows.
pub(super) const HEADROOM: f64 = 2.5;

/// No limit is tightened past these, which one slow call or one long answer can use up.
const LEAST: Budget = Amounts {
    steps: 10,
    time: std::time::Duration::from_mins(5),
    tokens: 50_000,
    cost: Money(Money::DOLLAR.0 / 10),
    depth: 1,
    subagents: 10,
};

/// A proposed limit, and what it rests on.
#[derive(Debug)]
pub(super) struct Limit {
    pub measure: Measure,
    pub proposed: u64,
    pub in_force: u64,
    /// How many runs ended well and recorded this measure.
    pub runs: usize,
    /// What 99% of them stayed within.
    pub p99: u64,
    pub most: u64,
}

impl Limit {
    /// The limit that the `healthy` among `all` the runs call for, if any of them recorded this measure.
    pub fn choose(measure: Measure, healthy: &[&Run], all: &[&Run], in_force: &Budget) -> Option<Self> {
        let is_recorded = |&value: &u64| value > 0 || measure == Measure::Depth;
        let mut values: Vec<_> = healthy.iter().map(|run| measure.of(&run.spent)).filter(is_recorded).collect();
        values.sort_unstable();
        let (p99, most) = (percentile(&values, 99)?, *values.last().filter(|&&most| most > 0)?);
        let in_force = measure.of(in_force);
        let roomy = match measure {
            Measure::Depth => most + 1,
            _ => measure.round_up(((p99 as f64 * HEADROOM).ceil() as u64).max(measure.of(&LEAST))),
        };
        // Only a run that was working is a reason to raise a limit. At four fifths it is told to wrap up.
        let is_pressed = |run: &&Run| run.stuck_at.is_none() && measure.of(&run.spent) >= in_force - in_force / 5;
        let ceiling = if all.iter().any(is_pressed) { u64::MAX } else { in_force };
        let floor = if values.len() < FEWEST_RUNS { in_force } else { 0 };
        Some(Self { measure, proposed: roomy.clamp(floor, ceiling), in_force, runs: values.len(), p99, most })
    }
}

/// In JSON, time is in seconds and cost in dollars.
impl Serialize for Limit {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut map = to.serialize_map(None)?;
        map.serialize_entry("key", self.measure.name())?;
        map.serialize_entry("runs", &self.runs)?;
        let values = [("proposed", self.proposed), ("in_force", self.in_force), ("p99", self.p99), ("most", self.most)];
        for (key, value) in values {
            match self.measure {
                Measure::Cost => map.serialize_entry(key, &Money(value))?,
                _ => map.serialize_entry(key, &value)?,
            }
        }
        map.end()
    }
}
