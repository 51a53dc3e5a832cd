//! An agent that holds several conversations with its model, as a batch or a worker does behind a proxy.
//!
//! Stuck detection sees each by itself, and the default limit on steps binds each, so that a finite job is no loop.

use std::mem;

use serde::{Deserialize, Serialize};

use super::RunState;
use super::messages::Messages;
use crate::stuck::{Finding, SideEffects, Watch};
use crate::units::grouped;
use crate::{CallKey, Policy, Resent, Verdict};

/// Past this many, the conversation that has been quiet for longest is forgotten.
const MOST_PARKED: usize = 64;
/// Most that have had one step will have no other, and must not crowd out the rest.
const MOST_JUST_BEGUN: usize = 8;
const MOST_FULLY_WATCHED: usize = 8;
/// How often in a row one request may be answered, and sent again. Sampling a prompt takes fewer.
const MOST_ANSWERED: u64 = 64;
/// How often in a row one may be rejected. A burst of rate limits is shorter.
const MOST_REJECTED: u64 = 500;

/// One conversation of an agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Conversation {
    /// Zero until it is told apart from any other.
    pub id: u64,
    pub steps: u64,
    /// Whether the model has made a call in it.
    pub has_acted: bool,
    /// None until the model has answered in words.
    pub messages: Option<Messages>,
}

/// One that is not the agent's current one, with what stuck detection knows of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Parked(Conversation, Watch, SideEffects);

impl Parked {
    pub fn forget_repeats(&mut self) {
        self.1 = Watch::default();
    }
}

impl Resent {
    pub(super) fn is_endless(&self) -> bool {
        self.times >= if self.was_rejected { MOST_REJECTED } else { MOST_ANSWERED }
    }
}

impl RunState {
    /// The agent's current conversation.
    pub fn conversation(&self, agent: &str) -> u64 {
        self.tree.get(agent).conversation.id
    }

    /// The conversation in which this call waits for its outcome.
    pub fn conversation_awaiting(&self, call: CallKey) -> Option<u64> {
        self.open.iter().find(|open| open.key == call).map(|open| open.conversation)
    }

    /// Whether a tool other than the shell is at work for any other conversation than this.
    pub fn awaits_outside(&self, conversation: u64) -> bool {
        self.open.iter().any(|open| !open.made.is_command && ![0, conversation].contains(&open.conversation))
    }

    /// Whether the agent has answered in words before, in its current conversation.
    pub fn has_talked(&self, agent: &str) -> bool {
        self.tree.get(agent).conversation.messages.is_some()
    }

    /// Whether most of its steps were taken outside the current conversations, as in a job of many parts.
    pub fn is_job(&self) -> bool {
        self.parked_steps > self.spent().steps / 2
    }

    /// The steps that the run's own limit does not count.
    pub(super) fn uncounted_steps(&self, policy: &Policy) -> u64 {
        if policy.has_default_steps { self.parked_steps } else { 0 }
    }

    pub(super) fn switch_conversation(&mut self, agent: &str, id: u64) {
        let agent = self.tree.get_mut(agent);
        if agent.conversation.id == 0 || agent.conversation.id == id {
            agent.conversation.id = id;
            return;
        }
        let parked = &mut agent.parked;
        let known = parked.iter().position(|it| it.0.id == id).map(|at| parked.remove(at));
        let Parked(next, watch, side_effects) = known.unwrap_or_default();
        let last = mem::replace(&mut agent.conversation, Conversation { id, ..next });
        self.parked_steps = self.parked_steps.saturating_add(last.steps).saturating_sub(next.steps);
        let left =
            Parked(last, mem::replace(&mut agent.watch, watch), mem::replace(&mut self.side_effects, side_effects));
        parked.extend((last.steps > 0).then_some(left));

        let has_just_begun = |it: &Parked| it.0.steps <= 1;
        let is_crowded = parked.iter().filter(|it| has_just_begun(it)).count() > MOST_JUST_BEGUN;
        if is_crowded || parked.len() > MOST_PARKED {
            parked.remove(parked.iter().position(has_just_begun).unwrap_or(0));
        }
        parked.iter_mut().rev().nth(MOST_FULLY_WATCHED).into_iter().for_each(|it| it.1.shorten());
    }

    /// A client that sends one request for ever takes no step that stuck detection could see.
    pub(super) fn on_resent(&mut self, policy: &Policy, agent: &str, resent: &Resent) -> Verdict {
        if !resent.is_endless() || self.sighting.stop.is_some() {
            return Verdict::Proceed;
        }
        let (times, since) = (grouped(resent.times), self.spent().steps);
        let why = if resent.was_rejected {
            format!("The provider rejected one request {times} times in a row. Check the key's quota and credit.")
        } else {
            format!("One request was sent {times} times in a row, and none of its answers was used.")
        };
        self.act_on_silence(policy, agent, Finding::Stuck { why, evidence: Vec::new(), since, told_at: None })
    }
}
