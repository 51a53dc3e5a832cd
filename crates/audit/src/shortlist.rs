//! Picks the few runs that a report shows in full, so that only they need keep their timelines.

use std::collections::BTreeSet;

use checkrein_core::{Amounts, Money};
use parking_lot::Mutex;

use crate::Run;
use crate::summary::weight;

/// How many runs are shown of each kind.
const SHOWN: usize = 8;
/// How many keep their timelines: more, since some will prove to be copies of others.
const KEPT: usize = 8 * SHOWN;

/// The id settles a tie.
type Rank = ((Money, u64), String);

/// A kind of run that is shown.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// Stuck, by what it spent after the stop.
    Stuck,
    /// Not stuck, by what it spent.
    Dear,
}

impl Kind {
    fn rank(self, run: &Run) -> Option<Rank> {
        let rank = |spent: &Amounts| (weight(spent), run.id.clone());
        match self {
            Self::Stuck => run.stuck_at.map(|_| rank(&run.after_stop)),
            Self::Dear => run.stuck_at.is_none().then(|| rank(&run.spent)),
        }
    }

    /// The highest of `runs`, highest first.
    pub fn top(self, runs: &[Run]) -> Vec<&Run> {
        let mut ranked: Vec<_> = runs.iter().filter_map(|run| Some((self.rank(run)?, run))).collect();
        ranked.sort_by(|(a, _), (b, _)| b.cmp(a));
        ranked.into_iter().take(SHOWN).map(|(_, run)| run).collect()
    }
}

/// The highest ranks so far, of each kind.
#[derive(Debug, Default)]
pub(crate) struct Shortlist(Mutex<[BTreeSet<Rank>; 2]>);

impl Shortlist {
    /// Whether `run` may yet be among the [`top`](Kind::top).
    pub fn admits(&self, run: &Run) -> bool {
        let mut lists = self.0.lock();
        [Kind::Stuck, Kind::Dear].into_iter().zip(lists.iter_mut()).any(|(kind, list)| {
            let Some(rank) = kind.rank(run) else { return false };
            list.insert(rank.clone());
            list.len() <= KEPT || list.pop_first() != Some(rank)
        })
    }
}
