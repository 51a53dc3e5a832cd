//! Counts the subagents that a run starts, and refuses the one too many.
//!
//! A subagent counts when it is first heard of, or when the call that starts it succeeds, whichever comes first.

use super::limits::Bound;
use super::{OpenCall, RunState};
use crate::units::counted;
use crate::{Amounts, Call, Cause, Effect, Policy, Reason, Stop, Verdict};

/// How many subagents one agent is refused before the run is stopped. One turn may ask for a good many at once.
const MOST_REFUSED: u32 = 32;

impl RunState {
    /// Adds a subagent to the tree, unless it is known.
    pub(super) fn meet(&mut self, id: &str, name: &str, parent: &str) {
        if !self.tree.spawn(id, name, parent) {
            return;
        }
        let call = self.open.iter().position(|open| open.is_starting).and_then(|at| self.open.get_mut(at));
        match call {
            _ if self.awaited_subagents > 0 => return self.awaited_subagents -= 1,
            Some(call) => call.is_starting = false,
            None => {}
        }
        self.count_subagent(parent);
    }

    /// A call has succeeded. If it started a subagent that has not been heard of, that one counts now.
    pub(super) fn count_started_by(&mut self, call: &OpenCall) {
        if call.is_starting {
            self.awaited_subagents = self.awaited_subagents.saturating_add(1);
            self.count_subagent(&call.agent);
        }
    }

    fn count_subagent(&mut self, parent: &str) {
        self.tree.charge(parent, Amounts { subagents: 1, ..Amounts::default() });
    }

    /// Refuses a call that would start one subagent too many. The run can go on without it.
    pub(super) fn admit_subagent(&mut self, policy: &Policy, id: &str, call: &Call) -> Verdict {
        if call.effect != Effect::Spawn {
            return Verdict::Proceed;
        }
        let is_full = |bound: &Bound| {
            let is_within = |open: &&OpenCall| self.tree.lineage(&open.agent).any(|it| it.id == bound.holder.id);
            let starting = self.open.iter().filter(|open| open.is_starting).filter(is_within).count();
            starting >= bound.limits.subagents.saturating_sub(bound.spent.subagents) as usize
        };
        let Some(bound) = self.bounds(policy, id).find(is_full) else { return Verdict::Proceed };
        let stop = self.outgrown(policy, id, &bound, Reason::Subagents);
        let agent = self.tree.get_mut(id);
        agent.refused_subagents += 1;
        let refusal = Verdict::Refuse(Cause::NoSubagent(stop.why.clone()));
        if agent.refused_subagents > MOST_REFUSED {
            refusal.tighten(self.stop_or_defer(policy, id, stop))
        } else {
            refusal
        }
    }

    /// The stop at a limit on the depth or the number of subagents.
    pub(super) fn outgrown(&self, policy: &Policy, id: &str, bound: &Bound, reason: Reason) -> Stop {
        let (who, Amounts { depth, subagents, .. }) = (bound.who(), bound.limits);
        let why = match reason {
            _ if depth == 0 || subagents == 0 => format!("{who} may start no subagent."),
            Reason::Depth => format!("{who} may nest subagents only {depth} deep."),
            _ => format!("{who} may start only {}.", counted(subagents as usize, "subagent")),
        };
        self.stop_at(policy, id, bound, reason, why, &Amounts::default())
    }
}
