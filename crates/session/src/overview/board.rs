//! All the live runs of a ledger, kept up to date.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use checkrein_core::{Moment, Money, RunState};
use checkrein_ledger::{Error as LedgerError, Follower, Summary};

use super::{Glance, State};
use crate::grants::{Approval, Approvals};
use crate::{Governor, process};

/// No run that has been silent for longer is looked for. An approval lasts as long.
const HORIZON: Duration = Duration::from_hours(24);
/// How long after its last event a run stays that is stopped, abandoned, or open with no process to vouch for it.
const LINGER: Duration = Duration::from_hours(1);
/// How often the runs with no news are looked at again, for their clocks, their processes and their settings.
const REVIEW_EVERY: Duration = Duration::from_secs(5);
/// The time over which a rate of spending is taken, and the least from which one is worked out.
const RATE_OVER: Duration = Duration::from_mins(5);
const RATE_AT_LEAST: Duration = Duration::from_mins(1);

/// The runs that are at work, wait for a person, or were stopped or abandoned lately.
pub struct Board<'g> {
    follower: Follower<'g>,
    reviewed: Moment,
    shown: Shown<'g>,
}

struct Shown<'g> {
    governor: &'g Governor,
    approvals: Vec<Approval>,
    /// By id.
    runs: HashMap<String, (Glance, Costs)>,
}

/// What a run had cost at some late moments, the oldest first.
type Costs = VecDeque<(Moment, Money)>;

impl<'g> Board<'g> {
    /// A board that is empty until it is [refreshed](Self::refresh).
    pub fn new(governor: &'g Governor) -> Result<Self, LedgerError> {
        let shown = Shown { governor, approvals: Vec::new(), runs: HashMap::new() };
        Ok(Self { follower: governor.ledger.follow(HORIZON)?, reviewed: crate::now(), shown })
    }

    /// Catches up with the ledger, and says whether anything may have changed. After an error it can be called again.
    pub fn refresh(&mut self) -> Result<bool, LedgerError> {
        let (now, shown) = (crate::now(), &mut self.shown);
        let approvals = Approvals::new(&shown.governor.ledger, now).list();
        let mut has_changed = approvals != shown.approvals || now < self.reviewed;
        has_changed |= now.since(self.reviewed) >= REVIEW_EVERY;
        if has_changed {
            (shown.approvals, self.reviewed) = (approvals, now);
            self.follower.review(|run| shown.put(run, now));
        }
        let polled = self.follower.poll(|run| {
            has_changed = true;
            shown.put(run, now)
        });
        if has_changed {
            let followed: HashSet<_> = self.follower.runs().map(|run| &run.start().id).collect();
            shown.runs.retain(|id, _| followed.contains(id));
        }
        polled.map(|()| has_changed)
    }

    /// Its runs: those that wait, then the open ones, then the rest, and the newest first among each.
    pub fn runs(&self) -> Vec<&Glance> {
        let mut runs: Vec<_> = self.shown.runs.values().map(|(glance, _)| glance).collect();
        runs.sort_unstable_by_key(|&Glance { state, summary, .. }| {
            (!state.is_waiting, !state.is_open(), Reverse(summary.start.at), &summary.start.id)
        });
        runs
    }

    /// What a run spends in an hour, at the pace of its last five minutes. Before the board saw it, the pace is
    /// taken to have been even.
    pub fn rate(&self, run: &Glance) -> Money {
        let costs = self.shown.runs.get(&run.summary.start.id).filter(|_| run.state.is_open());
        let Some(&(then, cost)) = costs.and_then(|(_, costs)| costs.front()) else { return Money(0) };
        let now = crate::now();
        if now.since(run.heard) > RATE_OVER {
            return Money(0);
        }
        let hours = now.since(then).max(RATE_AT_LEAST).as_secs_f64() / 3600.0;
        Money::from_usd((run.summary.spent.cost.usd() - cost.usd()) / hours)
    }
}

impl Shown<'_> {
    /// Shows a run as it now is, if it is live. Says whether it is.
    fn put(&mut self, run: &RunState, now: Moment) -> bool {
        let summary = Summary::of(run);
        let state = State::of(&summary, &self.approvals);
        let is_late = now.since(run.now()) < LINGER && !state.is("finished") && !state.is("failed");
        let is_vouched_for = || state.is_open() && run.process().and_then(process::is_alive) == Some(true);
        if !(state.is_waiting || is_late || is_vouched_for()) {
            return false;
        }
        let Summary { start, spent, .. } = &summary;
        let mut costs = self.runs.remove(&start.id).map_or_else(|| [(start.at, Money(0))].into(), |(_, costs)| costs);
        if costs.len() == 1 || costs.back().is_some_and(|(then, _)| now.since(*then) >= REVIEW_EVERY) {
            costs.push_back((now, spent.cost));
        }
        drop_before(&mut costs, Moment(now.0.saturating_sub(RATE_OVER.as_secs() * 1000)));
        self.runs.insert(start.id.clone(), (self.governor.glance(run, state, summary, &self.approvals), costs));
        true
    }
}

/// Makes `costs` begin no earlier than `edge`, with the cost that an even pace gives for that moment.
fn drop_before(costs: &mut Costs, edge: Moment) {
    while costs.get(1).is_some_and(|(then, _)| *then <= edge) {
        costs.pop_front();
    }
    if let [(then, cost), (next, next_cost), ..] = costs.make_contiguous()
        && *then < edge
    {
        let share = edge.since(*then).as_secs_f64() / next.since(*then).as_secs_f64();
        (*then, *cost) = (edge, Money::from_usd(cost.usd() + (next_cost.usd() - cost.usd()) * share));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_spent_before_the_edge_is_left_out_of_a_rate() {
        let at = |millis, usd| (Moment(millis), Money::from_usd(usd));
        let mut costs = Costs::from([at(0, 0.0), at(100, 8.0), at(200, 10.0)]);
        drop_before(&mut costs, Moment(25));
        assert_eq!(costs, [at(25, 2.0), at(100, 8.0), at(200, 10.0)]);
        drop_before(&mut costs, Moment(150));
        assert_eq!(costs, [at(150, 9.0), at(200, 10.0)]);
        drop_before(&mut costs, Moment(300));
        assert_eq!(costs, [at(200, 10.0)]);
    }
}
