//! Soft, then hard: the warning near a limit, the wrap-up, the finishing call's chance, and the stop.

use std::time::Duration;

use super::RunState;
use super::tree::Agent;
use crate::budget::Gauge;
use crate::policy::names;
use crate::units::clocked;
use crate::{
    Amounts, Budget, Call, Cause, Effect, HandBack, Held, MAIN, Moment, Order, Policy, Reason, Share, Standing, Stop,
    Verdict,
};

/// How many calls an agent may try after its `wrap_up_after` before the run is stopped.
const ATTEMPTS_IN_WRAP_UP: u32 = 15;
/// How many it may try past a hard limit, while a finishing call is owed or its parent could still go on.
const ATTEMPTS_PAST_LIMIT: u32 = 8;
/// How often it is sent back for ending without its finishing call.
const SENDS_BACK: u32 = 2;
/// How long a call may take past the time limit, while a finishing call is owed.
const TIME_TO_FINISH: Duration = Duration::from_mins(1);

/// Something that no longer lets an agent go on as it likes.
struct Closing {
    stop: Stop,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// `wrap_up_after` has passed: the run may still end well.
    WrapUp,
    /// A subagent's share is spent: the rest of the run may go on.
    Share,
    /// The run is over, but for a finishing call.
    Run,
}

impl Kind {
    fn attempts(self) -> u32 {
        if self == Self::WrapUp { ATTEMPTS_IN_WRAP_UP } else { ATTEMPTS_PAST_LIMIT }
    }
}

/// A budget or a share, with the agent that it binds.
pub(super) struct Bound<'a> {
    pub holder: &'a Agent,
    pub limits: Budget,
    /// What counts against them.
    pub spent: Amounts,
    pub source: Source<'a>,
}

/// Where limits come from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// The run's own budget.
    Run,
    /// The share with this name.
    Share(&'a str, &'a Share),
    /// A period's budget.
    Period(&'a Standing),
    /// What a person has given the run past that.
    Leave(&'a Standing),
}

impl RunState {
    /// How long a call that starts `now` may take. None is left once the run is stopped.
    pub fn time_left(&self, policy: &Policy, now: Moment) -> Duration {
        let limit = self.bounds(policy, MAIN).map(|bound| bound.limits.time).min().unwrap_or_default();
        match limit.saturating_sub(self.spent().time.saturating_add(self.silence_until(now))) {
            _ if self.stop.is_some() => Duration::ZERO,
            Duration::ZERO if self.is_anything_owed(policy) => TIME_TO_FINISH,
            left => left,
        }
    }

    /// The run's hand-back; or else one for this agent alone, if its share or even its time to finish is gone.
    pub fn hand_back_for(&self, policy: &Policy, id: &str) -> Option<HandBack> {
        self.hand_back().or_else(|| {
            let agent = self.tree.get(id);
            let extra = if self.is_anything_owed(policy) { TIME_TO_FINISH } else { Duration::ZERO };
            let is_late = |bound: &Bound| bound.spent.time.saturating_sub(extra) >= bound.limits.time;
            let stop = agent.cut_off.as_deref().cloned().or_else(|| {
                let bound = self.bounds(policy, id).find(is_late)?;
                let why = format!("{} has used its {}.", bound.who(), clocked(bound.limits.time));
                Some(self.stop_at(policy, id, &bound, Reason::Time, why, &Amounts::default()))
            })?;
            let own = self.bounds(policy, id).filter(|bound| bound.holder.id == id && bound.standing().is_none());
            let budget = own.fold(stop.budget, |least, bound| least.least(&bound.limits));
            let (spent, held) = (self.tree.spent_by(agent), Held::of(&agent.account));
            Some(HandBack { spent, held, ..self.hand_back_with(Stop { budget, ..stop }) })
        })
    }

    /// Decides a call by the limits alone. Also says whether it counts as a step.
    pub(super) fn admit(&mut self, policy: &Policy, id: &str, call: &Call, finishes: bool) -> (Verdict, bool) {
        let Some(Closing { stop, kind }) = self.closing(policy, id, 1).or_else(|| self.too_deep(policy, id, call))
        else {
            return (self.admit_subagent(policy, id, call), true);
        };
        if kind == Kind::WrapUp && (finishes || call.is_answer) {
            return (Verdict::Proceed, true);
        }
        // An agent that was told to give its final answer may, though its host takes that as a call.
        if call.is_answer && !std::mem::replace(&mut self.tree.get_mut(id).has_answered, true) {
            return (Verdict::Proceed, false);
        }
        let owed = self.owed_by(policy, id);
        let agent = self.tree.get_mut(id);
        agent.attempts += 1;
        let is_patient = agent.attempts <= kind.attempts();
        // The finishing call runs even when it comes as the very last attempt.
        if finishes && !owed.is_empty() && agent.attempts <= ATTEMPTS_IN_WRAP_UP + 1 {
            return (Verdict::Proceed, true);
        }
        if !is_patient || (kind == Kind::Run && !self.is_anything_owed(policy)) {
            return (self.halt(stop), false);
        }
        let refusal = match stop.reason {
            Reason::Depth => Cause::NoSubagent(stop.why),
            _ => Cause::CallPastLimit(self.order_to_finish(id, stop, kind, owed)),
        };
        (Verdict::Refuse(refusal), kind == Kind::WrapUp)
    }

    /// Counts a turn with no call as one more attempt to go on, for an agent that was told to finish.
    pub(super) fn insist(&mut self, policy: &Policy, id: &str) -> Verdict {
        let Some(Closing { stop, kind }) = self.closing(policy, id, 0) else { return Verdict::Proceed };
        let agent = self.tree.get_mut(id);
        agent.attempts += 1;
        if agent.attempts > kind.attempts() { self.halt(stop) } else { Verdict::Proceed }
    }

    /// What the limits have to say once a step has ended.
    pub(super) fn review(&mut self, policy: &Policy, id: &str) -> Verdict {
        if let Verdict::Stop(hand_back) = self.stop_if_over(policy, id) {
            return Verdict::Stop(hand_back);
        }
        let (step, agent) = (self.spent().steps, self.tree.get(id));
        if agent.closed_at.is_some() {
            return Verdict::Proceed;
        }
        if let Some(Closing { stop, kind }) = self.closing(policy, id, 1) {
            let owed = self.owed_by(policy, id);
            // With nothing to deliver, one warning was enough.
            if kind != Kind::Run || !owed.is_empty() || agent.warned_at.is_none() {
                return Verdict::Note(Cause::MustFinish(self.order_to_finish(id, stop, kind, owed)));
            }
        }
        let own = self.bounds(policy, id).filter(|bound| !matches!(bound.source, Source::Period(_)));
        let gauges = own.flat_map(|bound| bound.spent.against(&bound.limits));
        let low: Vec<_> = gauges.filter(|gauge| agent.warned_at.is_none() && gauge.is_low()).collect();
        let Some(lowest) = low.iter().min_by_key(|gauge| gauge.share_left()) else {
            let verdict = self.warn_of_period(id);
            return if verdict.is_proceed() { self.warn_of_plan(policy, id) } else { verdict };
        };
        self.tree.get_mut(id).warned_at = Some(step);
        Verdict::Note(Cause::NearLimit(*lowest, self.owed_by(policy, id)))
    }

    /// Whether the limits would let the agent make any call it likes.
    pub(super) fn has_room(&self, policy: &Policy, id: &str) -> bool {
        self.closing(policy, id, 1).is_none()
    }

    /// Stops a run that is past a limit and owes nothing.
    pub(super) fn stop_if_over(&mut self, policy: &Policy, id: &str) -> Verdict {
        match self.closing(policy, id, 0) {
            Some(Closing { stop, kind: Kind::Run }) if !self.is_anything_owed(policy) => self.halt(stop),
            _ => Verdict::Proceed,
        }
    }

    /// Decides whether an agent may end. One that ends by itself, untold, is left alone.
    pub(super) fn release(&mut self, policy: &Policy, id: &str) -> Verdict {
        let agent = self.tree.get(id);
        let Some(Closing { stop, kind }) = agent.closed_at.and_then(|_| self.closing(policy, id, 1)) else {
            return Verdict::Proceed;
        };
        let owed = owed(policy, agent);
        let was_cut_short = agent.attempts > 0 || agent.deferred.is_some() || !owed.is_empty();
        if !owed.is_empty() && agent.sent_back < SENDS_BACK {
            self.tree.get_mut(id).sent_back += 1;
            return Verdict::Refuse(Cause::Unfinished(self.order_to_finish(id, stop, kind, owed)));
        }
        let has_failed = if kind == Kind::WrapUp { !owed.is_empty() } else { was_cut_short };
        if has_failed && (id == MAIN || agent.deferred.is_some()) {
            return self.halt(stop);
        }
        self.add_caveat(&format!("{} Its work may be incomplete.", stop.why));
        Verdict::Proceed
    }

    /// Stops the run now, or once the finishing call has had its chance.
    pub(super) fn stop_or_defer(&mut self, policy: &Policy, id: &str, stop: Stop) -> Verdict {
        if self.owed_by(policy, id).is_empty() {
            return self.halt(stop);
        }
        self.tree.get_mut(id).deferred.get_or_insert(stop);
        Verdict::Proceed
    }

    /// Whether this is a finishing call of the agent or of an ancestor.
    pub(super) fn finishes(&self, policy: &Policy, id: &str, call: &Call) -> bool {
        let begins = |command: &String, words: &str| {
            command.strip_prefix(words).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        let mut finishers =
            self.tree.lineage(id).flat_map(|agent| agent.shares(policy)).flat_map(|(_, share)| &share.finish_with);
        finishers.any(|name| {
            names(name, &call.tool) || call.runs.iter().any(|command| begins(command, name.trim_start_matches("./")))
        })
    }

    /// Takes a finishing call as made, for the agent or else its nearest ancestor that owed one.
    pub(super) fn settle(&mut self, policy: &Policy, id: &str) {
        let debtor = self.tree.lineage(id).find(|agent| !owed(policy, agent).is_empty()).map(|agent| agent.id.clone());
        if let Some(debtor) = debtor {
            self.tree.get_mut(&debtor).delivered = true;
        }
    }

    /// A stop at this step, for the caller to fill in.
    pub(super) fn stop_here(&self, policy: &Policy, id: &str, reason: Reason, why: String, next: String) -> Stop {
        let agent = self.tree.get(id);
        Stop {
            reason,
            why,
            evidence: Vec::new(),
            agent: agent.name.clone(),
            step: self.spent().steps,
            since: None,
            told_at: agent.warned_at.or(agent.closed_at),
            next,
            budget: if reason == Reason::Steps { self.budget(policy) } else { self.stated_budget(policy) },
        }
    }

    /// The stop at the limit on `of` in `bound`, where the next model request would `need` this.
    pub(super) fn stop_at(
        &self,
        policy: &Policy,
        id: &str,
        bound: &Bound,
        of: Reason,
        why: String,
        need: &Amounts,
    ) -> Stop {
        let reason = bound.standing().map_or(of, |standing| standing.period.reason());
        self.stop_here(policy, id, reason, why, self.raise(policy, of, of.name(), bound, need))
    }

    /// The limits on all that the run spends, with what a person has added.
    pub fn budget(&self, policy: &Policy) -> Budget {
        let budget = if self.start.attended { policy.attended } else { policy.budget };
        let budget = budget.extended(&self.tree.get(MAIN).extension);
        Budget { steps: budget.steps.saturating_add(self.uncounted_steps(policy)), ..budget }
    }

    /// As [`budget`](Self::budget), without a limit on steps that binds each conversation and not their sum.
    pub fn stated_budget(&self, policy: &Policy) -> Budget {
        let budget = self.budget(policy);
        Budget { steps: if self.uncounted_steps(policy) > 0 { u64::MAX } else { budget.steps }, ..budget }
    }

    /// The periods, the run's budget, then the shares of the agent and its ancestors.
    ///
    /// A period is met first, since an extension past it lifts the run's own limit too.
    pub(super) fn bounds<'a>(&'a self, policy: &'a Policy, id: &str) -> impl Iterator<Item = Bound<'a>> {
        let uncounted = Amounts { steps: self.uncounted_steps(policy), ..Amounts::default() };
        let (limits, spent) = (self.budget(policy).beyond(&uncounted), self.spent().beyond(&uncounted));
        let run = Bound { holder: self.tree.get(MAIN), limits, spent, source: Source::Run };
        let shares = self.tree.lineage(id).flat_map(move |holder| {
            holder.shares(policy).map(move |share| Bound {
                holder,
                limits: share.1.limits().over(Amounts::ENDLESS).extended(&holder.extension),
                spent: self.tree.spent_by(holder),
                source: Source::Share(share.0, share.1),
            })
        });
        self.period_bounds().chain([run]).chain(shares)
    }

    /// The strictest thing that would bind the agent after `more` steps.
    fn closing(&self, policy: &Policy, id: &str, more: u64) -> Option<Closing> {
        if let Some(stop) = self.tree.all().find_map(|agent| agent.deferred.as_ref()) {
            return Some(Closing { stop: stop.clone(), kind: Kind::Run });
        }
        let mut strictest: Option<Closing> = None;
        for bound in self.bounds(policy, id) {
            let spent = bound.spent;
            let soon = Amounts { steps: spent.steps.saturating_add(more), ..spent };
            let wrap_up = bound.wrap_up_after().filter(|&after| soon.steps > after);
            let closing = if let Some(reason) = spent.outgrows(&bound.limits) {
                Closing { stop: self.outgrown(policy, id, &bound, reason), kind: Kind::Run }
            } else if let Some(gauge) = soon.against(&bound.limits).into_iter().find(Gauge::is_spent) {
                let kind = if bound.holder.id == MAIN { Kind::Run } else { Kind::Share };
                Closing {
                    stop: self.stop_at(policy, id, &bound, gauge.of, bound.spent_up(&gauge), &Amounts::default()),
                    kind,
                }
            } else if let Some(after) = wrap_up.filter(|_| strictest.is_none()) {
                let why = format!("{} must wrap up after {after} steps.", bound.who());
                let next = self.raise(policy, Reason::Steps, "wrap_up_after", &bound, &Amounts::default());
                let stop = self.stop_here(policy, id, Reason::Steps, why, next);
                Closing { stop, kind: Kind::WrapUp }
            } else {
                continue;
            };
            if closing.kind == Kind::Run {
                return Some(closing);
            }
            strictest = Some(closing);
        }
        self.stop_for_plan(policy, id, more).map(|stop| Closing { stop, kind: Kind::Run }).or(strictest)
    }

    /// A spawn that would pass a depth limit is refused, as past a share: the run can go on without it.
    fn too_deep(&self, policy: &Policy, id: &str, call: &Call) -> Option<Closing> {
        let level = self.tree.get(id).level;
        let is_passed = |bound: &Bound| level.saturating_sub(bound.holder.level) >= bound.limits.depth;
        let bound = self.bounds(policy, id).find(|bound| call.effect == Effect::Spawn && is_passed(bound))?;
        Some(Closing { stop: self.outgrown(policy, id, &bound, Reason::Depth), kind: Kind::Share })
    }

    /// Tells an agent that all it can still do is finish.
    fn order_to_finish(&mut self, id: &str, stop: Stop, kind: Kind, owed: Vec<String>) -> Order {
        let step = self.spent().steps;
        self.tree.get_mut(id).closed_at.get_or_insert(step);
        Order { why: stop.why, owed, is_once: kind != Kind::WrapUp }
    }

    /// The finishing calls that the agent, or else its nearest ancestor with any, has yet to make.
    fn owed_by(&self, policy: &Policy, id: &str) -> Vec<String> {
        self.tree.lineage(id).map(|agent| owed(policy, agent)).find(|owed| !owed.is_empty()).unwrap_or_default()
    }

    pub(super) fn is_anything_owed(&self, policy: &Policy) -> bool {
        self.tree.all().any(|agent| !agent.ended && !owed(policy, agent).is_empty())
    }
}

impl<'a> Bound<'a> {
    pub fn who(&self) -> String {
        match self.source {
            Source::Share(name, _) if name != MAIN => format!("Agent {}", self.holder.name),
            _ => "The run".to_owned(),
        }
    }

    /// Says that this limit of it is spent.
    pub fn spent_up(&self, gauge: &Gauge) -> String {
        let limit = gauge.amount(gauge.limit);
        match self.source {
            Source::Period(standing) => standing.spent_up(&limit),
            Source::Leave(standing) => {
                format!("The run has used the extension that let it exceed {}.", standing.name())
            }
            _ if gauge.of == Reason::Steps && self.spent.steps < self.holder.account.spent.steps => {
                format!("One conversation has used its {limit}.")
            }
            _ => format!("{} has used its {limit}.", self.who()),
        }
    }

    /// The period that it comes from, if it does.
    pub fn standing(&self) -> Option<&'a Standing> {
        if let Source::Period(standing) | Source::Leave(standing) = self.source { Some(standing) } else { None }
    }

    /// Whether it is the top agent's share.
    pub fn is_of_main(&self) -> bool {
        matches!(self.source, Source::Share(MAIN, _))
    }

    pub fn wrap_up_after(&self) -> Option<u64> {
        let Source::Share(_, share) = self.source else { return None };
        share.wrap_up_after.map(|after| after.saturating_add(self.holder.extension.steps))
    }
}

fn owed(policy: &Policy, agent: &Agent) -> Vec<String> {
    agent.shares(policy).filter(|_| !agent.delivered).flat_map(|(_, share)| share.finish_with.clone()).collect()
}
