//! Puts each call and finish to the written rules, and acts on what they find.

use super::RunState;
use crate::rules::{Conduct, Rule, Ruling, Score};
use crate::stuck::Move;
use crate::{Amounts, Call, Cause, Happening, Limits, MAIN, Policy, Reason, Stop, Verdict};

/// How often the top agent is sent back for a rule that does not hold when it means to end.
const SENDS_BACK: u32 = 3;

impl RunState {
    /// How the run stands with each of the policy's rules.
    pub fn scorecard(&self, policy: &Policy) -> Vec<Score> {
        self.conduct.scorecard(&policy.rules)
    }

    /// What the rules remember of the run.
    pub fn conduct(&self) -> &Conduct {
        &self.conduct
    }

    /// The rules that will judge this call or finish. Their outside checks are due, and no others.
    pub fn due<'p>(&self, policy: &'p Policy, agent: &str, what: &Happening) -> Vec<&'p Rule> {
        let is_new = self.is_new_request(agent, what);
        policy.rules.iter().filter(|rule| is_new && self.conduct.is_due(rule, agent, what)).collect()
    }

    /// What the rules would make of this call or finish, with what has been given so far. It changes nothing.
    pub fn ruling<'p>(&self, policy: &'p Policy, agent: &str, what: &Happening) -> Ruling<'p> {
        self.conduct.ruling(&policy.rules, agent, what)
    }

    /// Whether a rule that does not hold at the agent's end would send it back to work, rather than stop the run.
    pub fn can_send_back(&self, policy: &Policy, agent: &str) -> bool {
        !self.is_halted && self.conduct.sent_back() < SENDS_BACK && self.has_room(policy, agent)
    }

    /// Whether this is a call or a finish that has not been answered yet.
    pub(super) fn is_new_request(&self, id: &str, what: &Happening) -> bool {
        match what {
            Happening::Changed(changes) => !changes.broke.is_empty(),
            _ if self.stop.is_some() => false,
            Happening::Call(call) => self.first_arrival(id, call).is_none(),
            Happening::Finished(_) => id == MAIN && !self.tree.get(id).ended,
            _ => false,
        }
    }

    /// The rules' verdict on a call. An agent that keeps asking for what it cannot have is stuck, and is stopped.
    pub(super) fn enforce(&mut self, policy: &Policy, id: &str, call: &Call, made: &Move, ruling: &Ruling) -> Verdict {
        let verdict = ruling.on_call();
        let was_asked = || self.open.iter().any(|open| open.question.is_some() && open.request == call.request());
        let text = &match &verdict {
            Verdict::Refuse(refusal) => refusal.to_string(),
            Verdict::Ask(question) if was_asked() => question.to_string(),
            _ => return verdict,
        };
        let step = self.refused(made, text);
        match (self.watch(policy, id, &step), verdict) {
            (Verdict::Stop(hand_back), _) => self.halt(Stop {
                reason: Reason::Rule,
                why: format!("It kept trying what a rule does not let it do: `{}`.", made.label),
                evidence: ruling.objections(),
                next: self.next_or(
                    Limits::default(),
                    "The work is kept. First do this part yourself, or allow it with `checkrein waive RULE`.",
                    "The work is kept. Do this part yourself, or send a new prompt that needs none of it.",
                ),
                ..hand_back.stop
            }),
            (Verdict::Note(_), Verdict::Refuse(refusal)) => Verdict::Refuse(Cause::Again(refusal.into())),
            (_, verdict) => verdict,
        }
    }

    /// Decides whether the top agent is done. It is sent back a few times at most, so the gate is never a loop.
    pub(super) fn gate(&mut self, policy: &Policy, id: &str, ruling: &Ruling) -> Verdict {
        let evidence = ruling.objections();
        let sent_back = self.conduct.sent_back();
        if evidence.is_empty() {
            ruling.warning().iter().for_each(|warning| self.add_caveat(warning));
            return Verdict::Proceed;
        }
        if self.can_send_back(policy, id) {
            // This gate ends an agent that only insists, and names the rule.
            self.tree.get_mut(id).watch.begin_anew(false);
            return Verdict::Refuse(Cause::NotDone { objections: evidence, is_last: sent_back + 1 == SENDS_BACK });
        }
        let why = match sent_back {
            _ if self.is_halted => "Its command ended while a rule does not hold.".to_owned(),
            SENDS_BACK.. => format!("It was sent back {sent_back} times, and a rule still does not hold."),
            _ => "A rule does not hold, and the budget leaves no room to put that right.".to_owned(),
        };
        let more = self.exhausted(policy).map(|of| self.remedy(policy, of, &Amounts::default()));
        let next = self.next_or(
            more.unwrap_or_default(),
            "The work is kept, but is not done.",
            "The work is kept, but is not done. Finish it yourself, or send a new prompt.",
        );
        self.halt(Stop { evidence, ..self.stop_here(policy, id, Reason::Rule, why, next) })
    }
}
