//! Chooses limits from the runs that ended well, and tries them on all the runs.

mod caps;
mod limit;
mod toml;

use checkrein_core::{Amounts, Budget, Policy, Reason};
use serde::Serialize;

use crate::measure::Measure;
use crate::{Ending, Run};
use caps::Cap;
use limit::Limit;

/// A proposal of limits. It displays as a `checkrein.toml`, with the reasons as comments.
#[derive(Debug, Default, Serialize)]
pub struct Calibration<'a> {
    /// How many runs it was made from.
    runs: usize,
    /// The proposal for `[budget]`, if any run was unattended.
    unattended: Option<Proposal>,
    /// The proposal for `[budget.attended]`, if any run was attended.
    attended: Option<Proposal>,
    /// The runs that ended well, and that the proposal would have cut.
    healthy_cut: Vec<Cut<'a>>,
    /// How many of the others it would have cut.
    others_cut: usize,
    /// What those others spent past the cut.
    saved: Amounts,
    /// What all the runs spent.
    spent: Amounts,
    /// The runs that met a limit when they were already stuck.
    stuck_at_limit: Vec<Cut<'a>>,
    /// The runs that met a limit and were not stuck. They may have needed more.
    working_at_limit: Vec<&'a str>,
}

/// The limits for one kind of run.
#[derive(Debug, Serialize)]
struct Proposal {
    runs: usize,
    ended_well: usize,
    /// How many of those count only because nothing says otherwise.
    ending_unknown: usize,
    too_few: bool,
    limits: Vec<Limit>,
    /// The budget in force, with those limits in it.
    budget: Budget,
    /// Other limits on steps and cost, each tried by itself.
    caps: Vec<Cap>,
    /// What the runs that did not end well spent, which is all that a cap can save.
    others_spent: Amounts,
}

/// Where a run would have ended.
#[derive(Debug, Serialize)]
struct Cut<'a> {
    id: &'a str,
    steps: u64,
    cut_at: u64,
    reason: Reason,
}

impl<'a> Calibration<'a> {
    /// Proposes limits for `runs`, which were replayed under `policy`.
    pub fn of(runs: &'a [Run], policy: &Policy) -> Self {
        let (attended, unattended): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.attended);
        let mut calibration = Self {
            runs: runs.len(),
            unattended: Proposal::of(&unattended, policy.budget),
            attended: Proposal::of(&attended, policy.attended),
            ..Self::default()
        };
        runs.iter().for_each(|run| calibration.try_on(run));
        calibration
    }

    /// The proposed budget for one kind of run, if there was any of that kind.
    pub(crate) fn budget(&self, is_attended: bool) -> Option<Budget> {
        if is_attended { &self.attended } else { &self.unattended }.as_ref().map(|proposal| proposal.budget)
    }

    fn try_on(&mut self, run: &'a Run) {
        let cut = |cut_at, reason| Cut { id: &run.id, steps: run.spent.steps, cut_at, reason };
        match self.budget(run.attended).and_then(|budget| last_step(run, &budget)) {
            Some((step, reason)) if ended_well(run) => self.healthy_cut.push(cut(step, reason)),
            Some((step, _)) => {
                self.others_cut += 1;
                self.saved = self.saved.plus(&run.spent.beyond(&run.curve.at(step)));
            }
            None => {}
        }
        self.spent = self.spent.plus(&run.spent);
        let limit_at = run.over_budget.map(|over| over.step).or(run.ended_at_limit.then_some(run.spent.steps));
        match (limit_at, run.stuck_at) {
            (Some(limit_at), Some(step)) if step <= limit_at => self.stuck_at_limit.push(cut(step, Reason::Stuck)),
            (Some(_), _) if !ended_well(run) => self.working_at_limit.push(&run.id),
            _ => {}
        }
    }
}

impl Proposal {
    fn of(runs: &[&Run], in_force: Budget) -> Option<Self> {
        let healthy: Vec<_> = runs.iter().copied().filter(|run| ended_well(run)).collect();
        let limits: Vec<_> =
            Measure::ALL.into_iter().filter_map(|measure| Limit::choose(measure, &healthy, runs, &in_force)).collect();
        let others = runs.iter().filter(|run| !ended_well(run));
        (!runs.is_empty()).then(|| Self {
            runs: runs.len(),
            ended_well: healthy.len(),
            ending_unknown: healthy.iter().filter(|run| run.outcome.is_none()).count(),
            too_few: healthy.len() < limit::FEWEST_RUNS,
            budget: limits.iter().fold(in_force, |budget, limit| limit.measure.set(budget, limit.proposed)),
            limits,
            caps: Cap::all(&healthy, runs),
            others_spent: others.fold(Amounts::default(), |sum, run| sum.plus(&run.spent)),
        })
    }
}

/// A run that nothing speaks against counts, since many sources do not say how a run ended.
fn ended_well(run: &Run) -> bool {
    let ended = match run.outcome {
        Some(Ending::Solved) => true,
        Some(Ending::Finished) | None => !run.ended_at_limit,
        Some(Ending::Failed | Ending::Limit | Ending::Interrupted) => false,
    };
    ended && run.stuck_at.is_none() && run.spent.steps > 0
}

/// The last step that `run` would have taken under `budget`, if that would have cut it.
fn last_step(run: &Run, budget: &Budget) -> Option<(u64, Reason)> {
    let in_the_end = run.spent.passes(budget)?;
    let passed = (0..=run.spent.steps).find_map(|step| Some((step, run.curve.at(step).passes(budget)?)));
    let (step, reason) = passed.unwrap_or((run.spent.steps, in_the_end));
    Some((step.min(budget.steps), reason))
}
