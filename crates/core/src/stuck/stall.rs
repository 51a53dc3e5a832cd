//! How deep an agent is in its repetitions, and how to say so.

use serde::{Deserialize, Serialize};

use super::Step;
use super::memory::{Idle, Kind, Progress, is_page};
use crate::recent::Recent;
use crate::units::{clocked, grouped};
use crate::{Effect, Moment, Sensitivity, one_line};

/// The depth at which an agent in one repetition is stuck: the fourth time that one call gives one answer.
const STUCK: f32 = 2.0;
/// What a cycle of several steps gets on top of that.
const CYCLE_MARGIN: f32 = 0.9;
/// How many times deeper it may go on actions alone, with no look to show that they did nothing.
const BLIND_MARGIN: f32 = 8.0;
// How much of a stall is left after a step that was not idle. After a change, none is.
const AFTER_NEWS: f32 = 0.45;
/// Pages change by themselves, so a new one proves less.
const AFTER_NEW_PAGE: f32 = 0.95;
const AFTER_CHORE: f32 = 0.85;
const AFTER_NEW_FAILURE: f32 = 0.9;
const MOST_EVIDENCE: usize = 6;

/// One answer that keeps coming back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Repetition {
    id: u64,
    /// The weight of its idle steps.
    depth: f32,
    /// The same without the doubts, for deciding on a note.
    insistence: f32,
    /// Fades with progress, until the repetition is forgotten.
    freshness: f32,
    is_excused: bool,
    is_receipt: bool,
    is_page: bool,
    times: u64,
    since: (u64, Moment),
    kind: Kind,
    effect: Option<Effect>,
    failed: bool,
    label: String,
    result: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Stall {
    repetitions: Recent<Repetition, 40>,
}

impl Stall {
    pub fn deepen(&mut self, idle: &Idle, step: &Step) {
        let known = self.repetitions.take(|repetition| repetition.id == idle.repetition);
        let insistence =
            if matches!(idle.kind, Kind::Repeat | Kind::Blind | Kind::Refused) { 1.0 } else { idle.weight };
        // Anyone may look twice, and once more after learning something else. A refusal has no such excuse.
        let counts = step.was_refused || known.as_ref().is_some_and(|repetition| !repetition.is_excused);
        let more = |weight| if counts { weight } else { 0.0 };
        self.repetitions.add(Repetition {
            id: idle.repetition,
            depth: known.as_ref().map_or(0.0, |repetition| repetition.depth) + more(idle.weight),
            insistence: known.as_ref().map_or(0.0, |repetition| repetition.insistence) + more(insistence),
            is_excused: false,
            is_receipt: idle.is_receipt,
            is_page: is_page(step),
            freshness: 1.0,
            times: known.as_ref().map_or(2, |repetition| repetition.times + 1),
            since: known.as_ref().map_or((idle.since, step.at), |repetition| repetition.since),
            kind: if known.is_some_and(|repetition| repetition.kind == Kind::Attempt) && idle.kind == Kind::Repeat {
                Kind::Attempt
            } else {
                idle.kind
            },
            effect: step.made.effect,
            failed: step.failed,
            label: step.made.label.clone(),
            result: one_line(step.text, 160),
        });
    }

    pub fn wear_down(&mut self, progress: Progress) {
        self.repetitions.retain_mut(|repetition| {
            let left = match progress {
                Progress::Change => 0.0,
                // The news shows that the action did something.
                Progress::Work | Progress::News | Progress::NewFailure if repetition.is_receipt => 0.0,
                Progress::News if repetition.is_page => AFTER_NEW_PAGE,
                Progress::Work | Progress::News => AFTER_NEWS,
                Progress::Chore => AFTER_CHORE,
                Progress::NewFailure => AFTER_NEW_FAILURE,
                Progress::Neutral => 1.0,
            };
            repetition.is_excused |= progress == Progress::Work
                || matches!(progress, Progress::News | Progress::Chore) && !repetition.failed;
            (repetition.depth, repetition.insistence, repetition.freshness) =
                (repetition.depth * left, repetition.insistence * left, repetition.freshness * left);
            repetition.freshness > 0.01
        });
    }

    /// Forgets all but the last `repetitions`.
    pub fn shorten(&mut self, repetitions: usize) {
        self.repetitions.keep(repetitions);
    }

    pub fn is_worth_a_note(&self) -> bool {
        let fresh = self.repetitions.iter().filter(|repetition| repetition.freshness == 1.0).count();
        self.repetitions.iter().map(|repetition| repetition.insistence).sum::<f32>() >= fresh.clamp(1, 2) as f32
    }

    pub fn is_stuck(&self, sensitivity: Sensitivity) -> bool {
        let is_cycle = self.repetitions.iter().filter(|repetition| repetition.depth > 0.3).count() > 1;
        // However long a round of reading is, it may be made a third time.
        let is_reading = |repetition: &Repetition| {
            repetition.effect == Some(Effect::Read) && repetition.kind == Kind::Repeat && !repetition.failed
        };
        let round = if self.repetitions.iter().all(is_reading) {
            self.repetitions.iter().map(|repetition| repetition.freshness).sum()
        } else {
            0.0
        };
        let is_blind = self
            .repetitions
            .iter()
            .filter(|repetition| repetition.depth > 0.0)
            .all(|repetition| repetition.kind == Kind::Blind);
        let scale = match sensitivity {
            Sensitivity::Low => 3.0,
            Sensitivity::Normal => 1.0,
            Sensitivity::High => 0.6,
        };
        let limit =
            if is_cycle { STUCK.max(round) + CYCLE_MARGIN } else { STUCK } * if is_blind { BLIND_MARGIN } else { 1.0 };
        self.repetitions.iter().map(|repetition| repetition.depth).sum::<f32>() >= limit * scale
    }

    /// The repetitions that matter, oldest first.
    fn deepest(&self) -> Vec<&Repetition> {
        let mut repetitions: Vec<_> = self
            .repetitions
            .iter()
            .filter(|repetition| repetition.insistence > 0.1 || repetition.freshness == 1.0)
            .collect();
        repetitions.sort_by_key(|repetition| repetition.since.0);
        repetitions
    }

    /// The step at which the agent began to go round.
    pub fn since(&self) -> u64 {
        self.deepest().first().map_or(0, |repetition| repetition.since.0)
    }

    /// What did not change, in a sentence, and the lines that show it.
    pub fn describe(&self, now: Moment) -> (String, Vec<String>) {
        let repetitions = self.deepest();
        let (actions, looks): (Vec<&Repetition>, Vec<&Repetition>) =
            repetitions.iter().partition(|repetition| repetition.kind == Kind::Blind);
        let one = |why: String, repetition: &Repetition| (why, vec![repetition.quote()]);
        match (actions.as_slice(), looks.as_slice()) {
            ([action], [look]) => {
                let times = grouped(action.times);
                one(
                    format!(
                        "`{}` shows the same after the last {times} calls of `{}`, though each answered \"{}\":",
                        look.label, action.label, action.result
                    ),
                    look,
                )
            }
            ([repetition], []) | ([], [repetition]) => one(format!("{}:", repetition.sentence(now)), repetition),
            _ => {
                let lines = repetitions.iter().take(MOST_EVIDENCE).map(|repetition| {
                    format!("`{}`, {} times: {}", repetition.label, grouped(repetition.times), repetition.quote())
                });
                let more =
                    repetitions.len().checked_sub(MOST_EVIDENCE + 1).map(|more| format!("and {} more", more + 1));
                let why = format!(
                    "Since step {} these steps have come round again and again, and nothing has changed:",
                    grouped(self.since())
                );
                (why, lines.chain(more).collect())
            }
        }
    }

    /// What the model could do instead.
    pub fn advice(&self) -> &'static str {
        if self.deepest().iter().all(|repetition| repetition.kind == Kind::Blind) {
            "Look whether it has any effect before you go on."
        } else if self.repetitions.back().is_some_and(|repetition| repetition.kind == Kind::Wait) {
            "Check that it is still alive, or finish and say what you are waiting for. Much more waiting will end the run."
        } else {
            "Try something different, or finish and say what blocks you. If you are waiting for something, sleep between \
             checks. More of the same will end the run."
        }
    }
}

impl Repetition {
    fn sentence(&self, now: Moment) -> String {
        let (label, times) = (&self.label, grouped(self.times));
        let outcome = if self.failed { "failed the same way" } else { "gave the same result" };
        match (self.kind, self.effect) {
            (_, None) => format!("{label} was said {times} times, and nothing has changed in between"),
            (Kind::Wait, _) => {
                format!("`{label}` {outcome} {times} times, for more than {}", clocked(now.since(self.since.1)))
            }
            (Kind::Refused, _) => format!("`{label}` had already succeeded, and was asked for {times} more times"),
            (Kind::Attempt, _) => format!("{times} attempts {outcome}, the last of them `{label}`"),
            (_, Some(Effect::External)) if !self.failed => {
                format!("The same thing was sent {times} times, the last as `{label}`")
            }
            _ => format!("`{label}` {outcome} {times} times, and nothing has changed in between"),
        }
    }

    fn quote(&self) -> String {
        if self.result.is_empty() { "(nothing)".to_owned() } else { self.result.clone() }
    }
}
