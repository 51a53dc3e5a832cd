//! The budgets that a run shares with others. The engine hears of one only once it is nearly spent.

use serde::{Deserialize, Serialize};

use super::RunState;
use super::limits::{Bound, Source};
use crate::budget::Gauge;
use crate::{Amounts, Budget, Cause, Limits, MAIN, Moment, Policy, Standing, Verdict};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Periods {
    standings: Vec<Standing>,
    /// What the run had spent when it heard of them.
    spent_then: Amounts,
    /// What a person lets the run spend in all, in place of the period that stopped it.
    leave: Option<(Standing, Budget)>,
}

impl Periods {
    /// Forgets the budgets of any other labels than these.
    pub fn keep_those_of(&mut self, labels: &[String]) {
        self.standings.retain(|standing| standing.is_shared_by(labels));
        self.leave.take_if(|(standing, _)| !standing.is_shared_by(labels));
    }
}

impl RunState {
    /// Whether it knows that these, and no others, are the periods that are nearly spent.
    pub fn knows_periods(&self, pressing: &[Standing]) -> bool {
        let known = self.periods.standings.iter().map(|it| Standing { spent: self.spent_in(it), ..it.clone() });
        known.eq(pressing.iter().cloned())
    }

    /// Whether a period is nearly spent, as far as it has heard.
    pub fn is_pressed(&self) -> bool {
        !self.periods.standings.is_empty()
    }

    /// Whether a person lets it go past the periods' budgets.
    pub fn has_leave(&self) -> bool {
        self.leave().is_some()
    }

    /// Whether it was stopped by the budget of a period that is over `now`.
    pub fn has_outlasted_its_stop(&self, now: Moment) -> bool {
        self.period_of_stop().is_some_and(|standing| standing.ends <= now)
    }

    pub(super) fn on_periods(&mut self, standings: &[Standing]) {
        (self.periods.standings, self.periods.spent_then) = (standings.to_vec(), *self.spent());
    }

    /// Stops a run that has just begun, since this budget is full.
    pub(super) fn on_no_room(&mut self, policy: &Policy, full: &Standing) -> Verdict {
        self.on_periods(std::slice::from_ref(full));
        let ((key, limit), reason) = (full.full().unwrap_or_default(), full.period.reason());
        let next = self.next_past(policy, full, key, self.remedy(policy, reason, &Amounts::default()));
        self.halt(self.stop_here(policy, MAIN, reason, full.spent_up(&limit), next))
    }

    /// Forgets the periods, as a stop is lifted. If one made that stop, the run may spend `more` whatever they say.
    pub(super) fn lift_periods(&mut self, more: Option<&Limits>) {
        let past = self.period_of_stop().or(self.leave().map(|(standing, _)| standing)).cloned();
        let from = self.leave().filter(|_| self.stop.is_none()).map_or(*self.spent(), |(_, most)| *most);
        let leave = past.zip(more.map(|more| Limits { depth: None, ..more.after(&from) }.over(Budget::ENDLESS)));
        self.periods = Periods { leave, ..Periods::default() };
    }

    pub(super) fn period_bounds(&self) -> impl Iterator<Item = Bound<'_>> {
        let holder = self.tree.get(MAIN);
        let leave = self.leave().map(|(standing, most)| Bound {
            holder,
            limits: *most,
            spent: *self.spent(),
            source: Source::Leave(standing),
        });
        let standings = self.periods.standings.iter().filter(|it| self.now < it.ends && !self.has_leave());
        leave.into_iter().chain(standings.map(move |standing| Bound {
            holder,
            limits: standing.limits.budget(),
            spent: self.spent_in(standing),
            source: Source::Period(standing),
        }))
    }

    /// Tells each agent once that a period is nearly spent. That may still be plenty, so it is not told to wrap up.
    pub(super) fn warn_of_period(&mut self, id: &str) -> Verdict {
        let low = self.period_bounds().filter(|_| !self.tree.get(id).knows_of_period).find_map(|bound| {
            let Source::Period(standing) = bound.source else { return None };
            let gauge = bound.spent.against(&bound.limits).into_iter().find(Gauge::is_low)?;
            Some(Cause::PeriodLow(gauge, standing.name()))
        });
        self.tree.get_mut(id).knows_of_period |= low.is_some();
        low.map_or(Verdict::Proceed, Verdict::Note)
    }

    /// The period that is most nearly spent, with the limit of it that is.
    pub(super) fn tightest_period(&self) -> Option<Gauge> {
        let gauges = self.period_bounds().flat_map(|bound| {
            let limits = bound.standing().map_or(bound.limits, |standing| standing.limits.budget());
            bound.spent.against(&bound.limits).into_iter().zip(bound.spent.against(&limits))
        });
        let low = gauges.filter(|(_, of_period)| of_period.limit < u64::MAX);
        low.min_by_key(|(gauge, _)| gauge.share_left()).map(|(_, of_period)| of_period)
    }

    fn leave(&self) -> Option<&(Standing, Budget)> {
        self.periods.leave.as_ref().filter(|(standing, _)| self.now < standing.ends)
    }

    /// The budget for a period that has stopped it, if one has.
    pub fn period_of_stop(&self) -> Option<&Standing> {
        let stop = self.stop.as_ref()?;
        let known = self.periods.standings.iter().chain(self.periods.leave.iter().map(|(standing, _)| standing));
        // Several budgets for one period may be nearly spent.
        known.filter(|it| stop.reason == it.period.reason()).min_by_key(|it| !stop.why.contains(&it.name()))
    }

    fn spent_in(&self, standing: &Standing) -> Amounts {
        standing.spent.plus(&self.spent().beyond(&self.periods.spent_then).shared())
    }
}
