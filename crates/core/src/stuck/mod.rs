//! Tells when an agent has stopped learning and stopped changing anything.
//!
//! [`Memory`] asks one thing of each step: did it bring a new answer or make a new change? A step that did neither is
//! idle, and deepens the [`Stall`] by how sure that is; a step that did wears the stall away. A stall of some depth gets
//! a note that says what did not change, and a deeper one ends the run.

mod fingerprint;
mod lists;
mod memory;
mod observation;
mod pace;
mod side_effects;
mod stall;
mod words;

use serde::{Deserialize, Serialize};

pub(crate) use self::fingerprint::Asked;
use self::memory::{Gain, Memory};
pub(crate) use self::side_effects::SideEffects;
use self::stall::Stall;
use crate::units::grouped;
use crate::{Effect, Moment, StuckPolicy, one_line};

/// A call as stuck detection remembers it, or the words of a turn with none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Move {
    /// Its step in the run.
    pub step: u64,
    pub label: String,
    pub asked: Asked,
    /// None for words.
    pub effect: Option<Effect>,
    pub is_command: bool,
    pub writes: Vec<String>,
}

/// A move that has ended.
pub(crate) struct Step<'a> {
    pub made: &'a Move,
    pub text: &'a str,
    pub failed: bool,
    /// What the tool says that it changed.
    pub changed: Option<&'a str>,
    /// Whether checkrein refused it, and `text` is the refusal.
    pub was_refused: bool,
    pub at: Moment,
}

/// What is wrong with an agent's late steps.
pub(crate) enum Finding {
    /// It should be told this.
    Stalling(String),
    /// It was told, and went on.
    Stuck { why: String, evidence: Vec<String>, since: u64, told_at: Option<u64> },
}

/// Stuck detection for one agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Watch {
    memory: Memory,
    stall: Stall,
    /// The run's step at which the agent was told of this stall.
    told_at: Option<u64>,
    /// The last request, the step at which it was first made, and how many times in a row.
    row: (u64, u64, u64),
}

impl Watch {
    /// Takes in a step, in a run on `task` that has taken `steps` so far.
    pub fn observe(&mut self, step: &Step, task: &str, steps: u64, policy: &StuckPolicy) -> Option<Finding> {
        let finding = match self.memory.judge(step, task) {
            Gain::Progress(progress) => {
                self.stall.wear_down(progress);
                self.told_at = self.told_at.filter(|_| self.stall.is_worth_a_note());
                None
            }
            Gain::Idle(idle) => {
                self.stall.deepen(&idle, step);
                self.sound(step, steps, policy)
            }
        };
        self.count_row(step, policy.max_repeats).or(finding)
    }

    /// Keeps only enough to see a short loop, for a run with many agents at work.
    pub fn shorten(&mut self) {
        self.memory.shorten(4);
        self.stall.shorten(3);
    }

    /// The stall as a reason to stop, if the agent has been told of it.
    pub fn as_stuck(&self, now: Moment) -> Option<Finding> {
        let (why, evidence) = self.told_at.map(|_| self.stall.describe(now))?;
        Some(Finding::Stuck { why, evidence, since: self.stall.since(), told_at: self.told_at })
    }

    fn sound(&mut self, step: &Step, steps: u64, policy: &StuckPolicy) -> Option<Finding> {
        match self.told_at {
            // A call that was under way when the note was given, as in a parallel batch, has not ignored it.
            Some(told_at) if step.made.step > told_at && self.stall.is_stuck(policy.sensitivity) => {
                self.as_stuck(step.at)
            }
            None if step.was_refused || self.stall.is_worth_a_note() => {
                self.told_at = Some(steps);
                let (why, evidence) = self.stall.describe(step.at);
                Some(Finding::Stalling(format!("{why}\n{}\n{}", evidence.join("\n"), self.stall.advice())))
            }
            _ => None,
        }
    }

    /// The plain rule: the same call so many times in a row, whatever it answers.
    fn count_row(&mut self, step: &Step, most: Option<u64>) -> Option<Finding> {
        let (request, (last, since, times)) = (step.made.asked.fingerprint.exact, self.row);
        self.row = if request == last { (last, since, times + 1) } else { (request, step.made.step, 1) };
        let (most, (_, since, times)) = (most.filter(|_| step.made.effect.is_some())?, self.row);
        let why =
            format!("`{}` was called {} times in a row, and `max_repeats` is {most}.", step.made.label, grouped(times));
        if times >= most {
            Some(Finding::Stuck { why, evidence: vec![one_line(step.text, 160)], since, told_at: None })
        } else {
            (times > 1 && times + 1 == most).then(|| Finding::Stalling(format!("{why} Once more ends the run.")))
        }
    }
}
