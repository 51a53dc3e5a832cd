//! Keeps an unattended run from using up a subscription that a person needs too.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::RunState;
use crate::budget::Gauge;
use crate::units::clocked;
use crate::{
    Amounts, Budget, Cause, Limits, Moment, Percent, PlanUse, Policy, Reason, Stop, Verdict, Window, WindowUse,
};

/// A report that is older than this may be far from the truth.
const FRESH_FOR: Duration = Duration::from_mins(30);
const STALE: &str = "The host has reported nothing new of its subscription for over 30 minutes, so [budget.plan] goes by an old figure.";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    reported: PlanUse,
    /// What a person lets the run spend in all, whatever the windows say.
    leave: Option<Budget>,
}

fn unreported(window: Window) -> String {
    format!("The host reports nothing of {window}, so `{}` under [budget.plan] is not enforced.", window.key())
}

impl RunState {
    /// Whether `[budget.plan]` binds it.
    pub fn is_held_to_plan(&self, policy: &Policy) -> bool {
        policy.plan.is_set() && !self.start.attended
    }

    /// What it has heard of its host's subscription.
    pub fn plan_use(&self) -> &PlanUse {
        &self.plan.reported
    }

    /// What weakens `[budget.plan]` for it `now`, and is not among its caveats yet.
    pub fn plan_caveats(&self, policy: &Policy, now: Moment) -> Vec<String> {
        let limited = Window::ALL.into_iter().filter(|window| policy.plan.of(*window).is_some());
        let known: Vec<_> = self.limited_windows(policy).filter(|(it, _)| now < it.resets).collect();
        let unknown = limited.filter(|window| known.iter().all(|(it, _)| it.window != *window));
        let is_stale = !known.is_empty() && now.since(self.plan.reported.at) > FRESH_FOR;
        let all = unknown.map(unreported).chain(is_stale.then(|| STALE.to_owned()));
        all.filter(|caveat| !self.caveats.contains(caveat)).collect()
    }

    /// Whether it was stopped by windows that have all reset by `now`.
    pub fn has_outlasted_its_windows(&self, policy: &Policy, now: Moment) -> bool {
        self.is_stopped_by_plan() && self.spent_window(policy).is_some_and(|(spent, _)| spent.resets <= now)
    }

    /// Takes in a report, which withdraws the caveats on the lack of one.
    pub(super) fn on_plan(&mut self, reported: &PlanUse) {
        let answered: Vec<_> = reported.windows.iter().map(|it| unreported(it.window)).collect();
        self.caveats.retain(|caveat| caveat != STALE && !answered.contains(caveat));
        self.plan.reported.clone_from(reported);
    }

    /// If the plan made the stop that is being lifted, the run may spend `more` whatever the windows say.
    pub(super) fn lift_plan(&mut self, more: Option<&Limits>) {
        let from = if self.is_stopped_by_plan() { Some(*self.spent()) } else { self.plan.leave };
        if let Some((from, more)) = from.zip(more) {
            let given = self.plan.leave.filter(|_| !self.is_stopped_by_plan()).unwrap_or(Budget::ENDLESS);
            self.plan.leave = Some(more.after(&from).over(given));
        }
    }

    /// The stop at a window that is spent, unless the run has leave for `more` steps.
    pub(super) fn stop_for_plan(&self, policy: &Policy, id: &str, more: u64) -> Option<Stop> {
        let (WindowUse { window, used, resets }, limit) =
            self.spent_window(policy).filter(|(spent, _)| self.now < spent.resets)?;
        let soon = self.spent().plus(&Amounts { steps: more, ..Amounts::default() });
        if self.plan.leave.is_some_and(|most| !soon.against(&most).iter().any(Gauge::is_spent)) {
            return None;
        }
        let wait = clocked(Duration::from_mins(resets.since(self.now).as_secs().div_ceil(60).max(1)));
        let why = format!("{used} of {window} is used, and unattended runs stop at {limit}. It resets in {wait}.");
        let advice = format!(
            "The work is kept. Other runs wait for the window to reset, or for a higher `{}` under [budget.plan].",
            window.key()
        );
        let next = self.next_or(self.remedy(policy, Reason::Plan, &Amounts::default()), &advice, &advice);
        Some(self.stop_here(policy, id, Reason::Plan, why, next))
    }

    /// Tells each agent once that four fifths of a window's limit are used.
    pub(super) fn warn_of_plan(&mut self, policy: &Policy, id: &str) -> Verdict {
        let is_near = |(it, limit): &(WindowUse, Percent)| {
            self.now < it.resets && it.used < *limit && u64::from(it.used.0) * 5 >= u64::from(limit.0) * 4
        };
        let near = self.limited_windows(policy).find(is_near).filter(|_| !self.tree.get(id).knows_of_plan);
        let Some((near, limit)) = near else { return Verdict::Proceed };
        self.tree.get_mut(id).knows_of_plan = true;
        Verdict::Note(Cause::PlanLow(near, limit))
    }

    fn is_stopped_by_plan(&self) -> bool {
        self.stop.as_ref().is_some_and(|stop| stop.reason == Reason::Plan)
    }

    /// Of the windows that were reported at their limits, the last to reset.
    fn spent_window(&self, policy: &Policy) -> Option<(WindowUse, Percent)> {
        self.limited_windows(policy).filter(|(it, limit)| it.used >= *limit).max_by_key(|(it, _)| it.resets)
    }

    /// The reported windows that bind it, each with its limit.
    fn limited_windows(&self, policy: &Policy) -> impl Iterator<Item = (WindowUse, Percent)> {
        let windows = self.plan.reported.windows.iter().filter(|_| !self.start.attended);
        windows.filter_map(|it| Some((*it, policy.plan.of(it.window)?)))
    }
}
