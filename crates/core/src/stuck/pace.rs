//! What the time between steps says: which calls were made together, and which were waited for.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Step;
use crate::{CallKey, Effect, Moment};

/// A model takes at least this long over a turn.
const TURN: Duration = Duration::from_secs(1);
/// A gap shorter than this is the model's own pace.
const PACED: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_secs(20);
/// A wait that is over at once counts for this long, so that a token sleep excuses no loop for hours.
const TOKEN_WAIT: Duration = Duration::from_mins(2);
/// No wait counts for longer, so that hourly checks get their turns.
const LONGEST_WAIT: Duration = Duration::from_mins(10);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Pace {
    ended_at: Option<Moment>,
    /// The steps that the run had taken by then.
    taken: u64,
    response: Option<CallKey>,
    /// The first step of the present turn, and how long after the last turn it ended.
    pub turn: u64,
    gap: Duration,
    /// How many turns in a row have been slower than the one before, or as slow once two were.
    rises: u8,
    /// The step of the last wait.
    waited_at: u64,
}

impl Pace {
    /// Takes in a step, in a run of `steps` so far. Its request was last made at step `asked_at`.
    pub fn tick(&mut self, step: &Step, steps: u64, asked_at: Option<u64>) {
        let is_again = asked_at.is_some_and(|asked_at| asked_at >= self.turn);
        let gap = self.ended_at.replace(step.at).map(|then| step.at.since(then));
        let was_under_way = step.made.step <= std::mem::replace(&mut self.taken, steps);
        // A record that has each call with its result shows a batch only by its one time.
        let is_at_once = gap == Some(Duration::ZERO) && self.gap >= TURN;
        // A host's log lags behind calls as quick as an echo, and then names an earlier response.
        let response = std::mem::replace(&mut self.response, step.made.response).filter(|_| !step.made.asked.is_echo);
        if step.made.effect == Some(Effect::Wait) {
            self.waited_at = step.made.step;
        }
        if was_under_way || (is_at_once || response.is_some() && response == self.response) && !is_again {
            return;
        }
        let gap = gap.unwrap_or(if step.at == Moment(0) { Duration::ZERO } else { TURN });
        let last = std::mem::replace(&mut self.gap, gap);
        let rises = gap >= TURN && gap >= last * 4 / 3;
        let holds = self.rises >= 2 && gap >= PACED && gap >= last * 3 / 4;
        self.rises = if is_again && (rises || holds) { self.rises.saturating_add(1) } else { 0 };
        self.turn = step.made.step;
    }

    /// How long the agent waited for this step, if it gave time to an answer that it last got at step `since`.
    pub fn waited(&self, step: &Step, since: u64, is_pending: bool) -> Option<Duration> {
        let backs_off = self.rises >= 2 && (step.failed || self.gap >= PAUSE);
        if step.made.effect == Some(Effect::Wait) && self.gap < PACED {
            Some(TOKEN_WAIT)
        } else {
            (self.waited_at > since || backs_off || is_pending && self.gap >= PACED).then(|| self.gap.min(LONGEST_WAIT))
        }
    }

    /// Whether the step came after a pause, which is longer than a rate limit's.
    pub fn is_slow(&self) -> bool {
        self.gap >= PAUSE
    }
}
