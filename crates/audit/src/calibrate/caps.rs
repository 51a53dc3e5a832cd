//! What each of a few caps on steps or cost would save, against the runs that ended well and that it would cut.

use checkrein_core::{Amounts, Budget, Money};
use serde::Serialize;

use super::{ended_well, last_step};
use crate::Run;
use crate::measure::{Measure, percentile};

/// The caps that are tried are those which let these percentages of the runs that ended well through.
const PERCENTS: [usize; 6] = [100, 99, 95, 90, 75, 50];
const CENT: u64 = Money::DOLLAR.0 / 100;

/// One cap, tried by itself.
#[derive(Debug, Serialize)]
pub(super) struct Cap {
    #[serde(skip)]
    pub measure: Measure,
    key: &'static str,
    #[serde(skip)]
    pub value: u64,
    /// The value in steps or in dollars.
    cap: serde_json::Value,
    /// How many runs that ended well it would have cut.
    pub healthy_cut: usize,
    pub others_cut: usize,
    /// What those others spent past the cut.
    pub saved: Amounts,
}

impl Cap {
    /// The caps worth trying on `runs`, of which the `healthy` ended well. The loosest of each kind comes first.
    pub fn all(healthy: &[&Run], runs: &[&Run]) -> Vec<Self> {
        let of_measure = |measure: Measure| {
            let mut needs: Vec<_> = healthy.iter().map(|run| measure.of(&run.spent)).filter(|&need| need > 0).collect();
            needs.sort_unstable();
            // A run that has spent all its money is stopped, so a cap on cost must be above what it needed.
            let enough =
                |need: u64| if measure == Measure::Cost { (need / CENT + 1).saturating_mul(CENT) } else { need };
            let mut values: Vec<_> = PERCENTS.iter().filter_map(|&it| percentile(&needs, it)).map(enough).collect();
            values.dedup();
            values.into_iter().map(move |value| Self::tried(measure, value, runs))
        };
        [Measure::Steps, Measure::Cost].into_iter().flat_map(of_measure).collect()
    }

    fn tried(measure: Measure, value: u64, runs: &[&Run]) -> Self {
        let budget = measure.set(Budget::ENDLESS, value);
        let cuts = runs.iter().filter_map(|run| Some((*run, last_step(run, &budget)?.0)));
        let (healthy, others): (Vec<_>, Vec<_>) = cuts.partition(|(run, _)| ended_well(run));
        let past = others.iter().map(|(run, step)| run.spent.beyond(&run.curve.at(*step)));
        Self {
            measure,
            key: measure.name(),
            value,
            cap: if measure == Measure::Cost { Money(value).usd().into() } else { value.into() },
            healthy_cut: healthy.len(),
            others_cut: others.len(),
            saved: past.fold(Amounts::default(), |sum, past| sum.plus(&past)),
        }
    }
}
