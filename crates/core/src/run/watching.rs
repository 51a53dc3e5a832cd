//! Puts each step to stuck detection, and acts on its findings as far as the policy lets it.

use super::RunState;
use crate::stuck::{Finding, Move, Step};
use crate::units::grouped;
use crate::{Amounts, Cause, Effect, Limits, Mode, Policy, Reason, Stop, Verdict};

impl RunState {
    /// The verdict on a call that would repeat a side effect; none if it would not.
    pub(super) fn check_side_effect(&mut self, policy: &Policy, id: &str, call: &Move) -> Option<Verdict> {
        let refusal =
            (call.effect == Some(Effect::External)).then(|| self.side_effects.refusal(call, &self.start.task))??;
        self.sighting.repeated_effects += 1;
        self.sighting.first_repeated.get_or_insert_with(|| call.label.clone());
        let text = &refusal.to_string();
        let step = self.refused(call, text);
        Some(match self.watch(policy, id, &step) {
            Verdict::Stop(hand_back) => Verdict::Stop(hand_back),
            Verdict::Note(_) => Verdict::Refuse(Cause::Again(refusal.into())),
            _ if policy.stuck.mode == Mode::Enforce => Verdict::Refuse(refusal),
            _ => Verdict::Proceed,
        })
    }

    /// The step of a call that was refused with this `text`.
    pub(super) fn refused<'a>(&self, made: &'a Move, text: &'a str) -> Step<'a> {
        Step {
            made,
            said: "",
            text,
            failed: true,
            is_unconfirmed: false,
            changed: None,
            was_refused: true,
            at: self.now,
        }
    }

    /// What stuck detection has to say of a step that has ended.
    pub(super) fn watch(&mut self, policy: &Policy, id: &str, step: &Step) -> Verdict {
        self.side_effects.observe(step);
        let steps = self.spent().steps;
        let finding = self.tree.get_mut(id).watch.observe(step, &self.start.task, steps, &policy.stuck);
        self.tree.shorten_watches();
        finding.map_or(Verdict::Proceed, |finding| self.act_on(policy, id, finding))
    }

    /// A host that holds a repeat back is about to end the run itself, with no hand-back.
    pub(super) fn on_withheld(&mut self, policy: &Policy, id: &str) -> Verdict {
        self.tree.charge(id, Amounts { steps: 1, ..Amounts::default() });
        let finding = self.tree.get(id).watch.as_stuck();
        finding.map_or(Verdict::Proceed, |finding| self.act_on(policy, id, finding))
    }

    /// Acts on a runaway that takes no step. It would make no finishing call either, so the stop waits for none.
    pub(super) fn act_on_silence(&mut self, policy: &Policy, id: &str, finding: Finding) -> Verdict {
        let verdict = self.act_on(policy, id, finding);
        self.tree.get_mut(id).deferred.take().map_or(verdict, |stop| self.halt(stop))
    }

    pub(super) fn act_on(&mut self, policy: &Policy, id: &str, finding: Finding) -> Verdict {
        let steps = self.spent().steps;
        let is_first_note = *self.sighting.noted_at.get_or_insert(steps) == steps;
        match (finding, policy.stuck.mode) {
            (Finding::Stalling(note), Mode::Enforce) => Verdict::Note(Cause::Stalling(note)),
            (Finding::Stalling(note), Mode::Observe) => {
                if is_first_note {
                    self.add_caveat(&format!(
                        "Stuck detection is only observing. It would have said at step {}: {note}",
                        grouped(steps)
                    ));
                }
                Verdict::Proceed
            }
            (Finding::Stuck { why, evidence, since, told_at }, mode) => {
                let next = self.next_or(
                    Limits::default(),
                    "First look into why this does not change. The work is kept.",
                    "Look into why this does not change, then send a new prompt. The work is kept.",
                );
                let stop = Stop {
                    evidence,
                    since: Some(since),
                    told_at,
                    ..self.stop_here(policy, id, Reason::Stuck, why, next)
                };
                if self.sighting.stop.is_none() && mode == Mode::Observe {
                    let why = format!("{} {}", stop.why, stop.evidence.join(" "));
                    self.add_caveat(&format!(
                        "Stuck detection is only observing. It would have stopped this run at step {}: {why}",
                        grouped(steps)
                    ));
                }
                self.sighting.stop.get_or_insert_with(|| stop.clone());
                if mode == Mode::Enforce { self.stop_or_defer(policy, id, stop) } else { Verdict::Proceed }
            }
        }
    }
}
