//! Tells waiting from repeating, by the time between steps.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Step;
use super::observation::{Observation, Says};
use crate::{Effect, Moment};

/// Waiting this long for one answer to change weighs as much as one repeat.
const PATIENCE: Duration = Duration::from_hours(1);
/// A pause that nothing explains may only be a slow model, and weighs this many times its length.
const IF_UNEXPLAINED: u32 = 3;
/// A wait counts for at least this long, so that polling fast ends sooner.
const SHORTEST_WAIT: Duration = Duration::from_secs(20);
/// One that is over at once, for something that does not say that it is under way, counts for this long.
const TOKEN_WAIT: Duration = Duration::from_mins(3);
/// A gap shorter than this is the model's own pace.
const PACED: Duration = Duration::from_secs(10);
/// A gap shorter than this may be a rate limit.
const PAUSE: Duration = Duration::from_secs(25);
/// How many steps after a wait are the checks that it was for.
const CHECKS: u8 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Pace {
    ended_at: Option<Moment>,
    /// How long the last step took, from the end of the one before.
    gap: Duration,
    /// How many times the gaps between failures have grown.
    rises: u8,
    checks_left: u8,
    /// The step of the last wait.
    waited_at: u64,
}

impl Pace {
    /// What the step would weigh if idle, where time was given to it. `is_again`: it repeats the very last request.
    /// `since`: the last step that got the same answer.
    pub fn weigh(&mut self, step: &Step, answer: &Observation, is_again: bool, since: Option<u64>) -> Option<f32> {
        let gap = self.ended_at.replace(step.at).map_or(Duration::ZERO, |then| step.at.since(then));
        let last_gap = std::mem::replace(&mut self.gap, gap);
        let is_retry = is_again && answer.is_failure && gap >= PACED && gap >= last_gap * 3 / 4;
        let rises = is_retry && gap >= last_gap * 6 / 5;
        self.rises = if is_retry { self.rises.saturating_add(rises.into()) } else { 0 };
        // A backoff may reach its ceiling and stay there.
        let backs_off = rises || (self.rises >= 2 && gap >= PAUSE);
        let is_check = self.checks_left > 0 || since.is_some_and(|since| since < self.waited_at);
        self.checks_left = self.checks_left.saturating_sub(1);
        let time = match answer.says {
            _ if step.was_refused => return None,
            says if step.made.effect == Some(Effect::Wait) || (says == Says::UnderWay && gap >= PACED) => {
                self.checks_left = CHECKS;
                if gap >= PACED {
                    self.waited_at = step.made.step;
                }
                if gap < PACED && says != Says::UnderWay { TOKEN_WAIT } else { gap.max(SHORTEST_WAIT) }
            }
            _ if is_check || backs_off => gap,
            says if is_again && gap >= PAUSE && (matches!(says, Says::Later | Says::Down) || !answer.is_failure) => {
                gap.saturating_mul(IF_UNEXPLAINED)
            }
            _ => return None,
        };
        Some(time.div_duration_f32(PATIENCE).min(1.0))
    }
}
