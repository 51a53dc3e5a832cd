//! A person stops a run, or lets it go on; and how a hand-back says so.

use std::time::Duration;

use super::RunState;
use super::limits::{Bound, Source};
use super::tree::Agent;
use crate::{
    Amounts, Budget, COMMAND, Limits, MAIN, Money, PROXY, Policy, Reason, Standing, Stop, UserLimits, Verdict,
};

impl RunState {
    /// Whether its stop was lifted, and it has not gone on yet. Its clock stands still meanwhile.
    pub fn is_lifted(&self) -> bool {
        self.is_lifted
    }

    /// Whether a subagent works on, as one may in the background of a finished run.
    pub fn has_agents_at_work(&self) -> bool {
        !self.is_halted && self.tree.all().any(|agent| !agent.ended)
    }

    /// What to add to its limits so that it gets what was `asked`, however far it has passed them.
    ///
    /// If nothing was, that is half as much again of the limit that it met.
    pub fn extension(&self, policy: &Policy, asked: Limits) -> Limits {
        let met = self.stop.as_ref().filter(|_| asked == Limits::default());
        let asked = met.map_or(asked, |stop| self.remedy(policy, stop.reason, &Amounts::default()));
        let limits = self.own_limits(policy);
        Limits { depth: asked.depth, ..asked.after(&self.spent().beyond(&limits)) }
    }

    /// The limit that leaves it no room for another step, if one does.
    pub fn exhausted(&self, policy: &Policy) -> Option<Reason> {
        self.spent().plus(&Amounts::STEP).passes(&self.budget(policy))
    }

    pub(super) fn on_stopped_by_person(&mut self, policy: &Policy) -> Verdict {
        let why = "A person stopped it.".to_owned();
        let next = self.next_or(Limits::default(), "The work is kept.", "The work is kept.");
        self.halt(Stop { told_at: None, ..self.stop_here(policy, MAIN, Reason::Person, why, next) })
    }

    /// Lifts any stop, and gives the run and the agents at work in it `more`.
    pub(super) fn lift(&mut self, more: Option<&Limits>) {
        self.lift_periods(more);
        self.lift_plan(more);
        let more = more.copied().unwrap_or_default().over(Amounts::default());
        let was_stopped = self.stop.take().is_some();
        self.tree.all_mut().filter(|agent| agent.id == MAIN || !agent.ended).for_each(|agent| agent.extend(&more));
        if was_stopped {
            self.tree.all_mut().for_each(Agent::forget_repeats);
            self.tree.get_mut(MAIN).ended = false;
            self.conduct.forgive_sendings_back();
            (self.compactions, self.sighting.stop, self.is_lifted) = (Default::default(), None, true);
        }
    }

    /// How to go on from the limit on `of` in `bound`, where the next request would `need` this.
    pub(super) fn raise(&self, policy: &Policy, of: Reason, key: &str, bound: &Bound, need: &Amounts) -> String {
        let is_command = |name: &str| name.split('-').next() == Some(COMMAND);
        let table = match bound.source {
            Source::Period(standing) | Source::Leave(standing) => {
                return self.next_past(policy, standing, key, self.remedy(policy, standing.period.reason(), need));
            }
            Source::Share(name, _) if name != MAIN && !is_command(name) => format!("[agents.{name}]"),
            Source::Run | Source::Share(..) if self.start.host == COMMAND && key != "depth" && !bound.is_of_main() => {
                let again =
                    format!("The work is kept. To go on, run the command again, with a higher --{key} if need be.");
                return self.next_or(self.remedy(policy, of, need), "The work is kept.", &again);
            }
            Source::Run if self.start.attended => "[budget.attended]".to_owned(),
            _ => "[budget]".to_owned(),
        };
        let is_flag = self.start.host == PROXY && limit_of(&self.terms.limits, key).is_some();
        let raise = match bound.source {
            Source::Run if is_flag && key != "depth" => format!("raise the proxy's --{key}."),
            _ => format!("raise `{key}` under {table} in {}.", self.file_of(policy, key, bound)),
        };
        let (later, anew) = ("The work is kept. For later runs,", "The work is kept. Send a new prompt to go on, or");
        self.next_or(self.remedy(policy, of, need), &format!("{later} {raise}"), &format!("{anew} {raise}"))
    }

    /// The file that has set the limit with this `key` in `bound`.
    fn file_of<'p>(&self, policy: &'p Policy, key: &str, bound: &Bound) -> &'p str {
        let is_same =
            |own: &Limits, in_force: &Limits| limit_of(own, key).is_some_and(|it| Some(it) == limit_of(in_force, key));
        policy.file_to_raise(|UserLimits { of_run: [unattended, attended], alone, .. }| match bound.source {
            Source::Share(name, share) => alone.agents.get(name).is_some_and(|own| match key {
                "wrap_up_after" => own.wrap_up_after == share.wrap_up_after,
                _ => is_same(&own.limits(), &share.limits()),
            }),
            _ if self.start.attended => is_same(attended, &policy.attended.into()),
            _ => is_same(unattended, &policy.budget.into()),
        })
    }

    pub(super) fn next_past(&self, policy: &Policy, standing: &Standing, key: &str, remedy: Limits) -> String {
        let advice = format!("The work is kept. Other runs wait for {}.", standing.cure(policy, key));
        self.next_or(remedy, &advice, &advice)
    }

    /// The command that gives the run `more` and has it go on, then `advice`. One that no command can reach gets `other`.
    pub(super) fn next_or(&self, more: Limits, advice: &str, other: &str) -> String {
        let crate::Start { id, host, conversation, ledger, resume, .. } = &self.start;
        if conversation.is_empty() {
            return other.to_owned();
        }
        let ledger = ledger.as_ref().map(|place| format!(" --ledger {}", crate::shell_word(place))).unwrap_or_default();
        let then = match resume {
            Some(line) if host == COMMAND => format!(" && checkrein run --resume {id}{ledger} -- {line}"),
            Some(line) => format!(" && {line}"),
            None if self.start.attended => "\nThen send a prompt in the same session.".to_owned(),
            None => String::new(),
        };
        format!("checkrein extend {id}{}{ledger}{then}\n{advice}", more.flags())
    }

    /// Half as much again of what the run was stopped for, and at least its `need`.
    pub(super) fn remedy(&self, policy: &Policy, reason: Reason, need: &Amounts) -> Limits {
        let own = self.own_limits(policy);
        let of_period = matches!(reason, Reason::Day | Reason::Week | Reason::Month | Reason::Plan);
        let (of, most) = match self.tightest_period().filter(|_| of_period) {
            Some(gauge) => (gauge.of, gauge.limit),
            None => (if of_period { Reason::Steps } else { reason }, u64::MAX),
        };
        let half = |limit: u64, need: u64, unit: u64| {
            limit.min(most).div_ceil(2).max(need).max(1).div_ceil(unit).saturating_mul(unit)
        };
        let mut more = Limits::default();
        match of {
            Reason::Steps => more.steps = Some(half(own.steps, 0, 1)),
            Reason::Time => more.time = Some(Duration::from_secs(half(own.time.as_secs(), 0, 1))),
            Reason::Tokens => more.tokens = Some(half(own.tokens, need.tokens, 1)),
            Reason::Cost => more.cost = Some(Money(half(own.cost.0, need.cost.0, Money::DOLLAR.0 / 100))),
            Reason::Subagents => more.subagents = Some(own.subagents.div_ceil(2).max(1)),
            Reason::Depth => more.depth = Some(1),
            _ => {}
        }
        more
    }

    /// The tightest limits on the top agent, the periods aside.
    fn own_limits(&self, policy: &Policy) -> Budget {
        let own = self.bounds(policy, MAIN).filter(|bound| bound.standing().is_none());
        own.fold(self.budget(policy), |least, bound| match bound.source {
            Source::Share(..) => least
                .least(&Budget { steps: bound.wrap_up_after().unwrap_or(u64::MAX), ..Budget::ENDLESS })
                .least(&bound.limits),
            _ => least,
        })
    }
}

/// The limit with this `key`, in its own unit.
fn limit_of(limits: &Limits, key: &str) -> Option<u128> {
    match key {
        "steps" => limits.steps.map(Into::into),
        "time" => limits.time.map(|time| time.as_nanos()),
        "tokens" => limits.tokens.map(Into::into),
        "cost" => limits.cost.map(|cost| cost.0.into()),
        "depth" => limits.depth.map(Into::into),
        "subagents" => limits.subagents.map(Into::into),
        _ => None,
    }
}
