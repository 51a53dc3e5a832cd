//! Tells when an agent has stopped learning and stopped changing anything.
//!
//! A step is boiled down to features (`request`, `answer`, `pace`). [`Memory`] compares them with those of the late
//! steps, and finds progress or one kind of [`Evidence`]. One table gives each kind its weight, and the [`Watch`] adds
//! the weights up: suspicion earns a note, and only proof ends the run. What the `task` asks for is neither.

mod answer;
mod evidence;
mod memory;
mod pace;
mod repetitions;
mod request;
mod shown;
mod side_effects;
mod task;
mod words;

use serde::{Deserialize, Serialize};

pub use self::evidence::Evidence;
use self::memory::{Gain, Idle, Memory};
use self::repetitions::{Repetitions, advice};
pub(crate) use self::request::Asked;
pub(crate) use self::side_effects::SideEffects;
use self::task::Leeway;
use crate::units::grouped;
use crate::{CallKey, Effect, Moment, Sensitivity, StuckPolicy, one_line};

/// How much of a stall is left after news. After a change, none is.
const AFTER_NEWS: f32 = 0.5;
const AFTER_NEW_PAGE: f32 = 0.97;
/// Sums of weights fall just short of a whole.
const WHOLE: f32 = 0.999;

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
    /// The model's latest response when it was made, if that is known.
    pub response: Option<CallKey>,
    pub writes: Vec<String>,
    /// Whether the work tree was seen to change while it ran.
    pub has_changed_files: bool,
}

/// A move that has ended.
pub(crate) struct Step<'a> {
    pub made: &'a Move,
    /// The words of a turn with no call.
    pub said: &'a str,
    pub text: &'a str,
    pub failed: bool,
    /// Whether it may have failed all the same, since nobody said.
    pub is_unconfirmed: bool,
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
    repetitions: Repetitions,
    /// The weight of all the evidence, that of the evidence that can end a run, and the first at the last note.
    suspicion: f32,
    proof: f32,
    noted: f32,
    /// The last turn that added weight, since a turn's calls are one attempt.
    weighed_turn: u64,
    /// The run's step at which the agent was told of this stall.
    told_at: Option<u64>,
    /// The last request, the step at which it was first made, and how many times in a row.
    row: (u64, u64, u64),
}

impl Watch {
    /// Takes in a step, in a run on `task` that has taken `steps` so far.
    pub fn observe(&mut self, step: &Step, task: &str, steps: u64, policy: &StuckPolicy) -> Option<Finding> {
        let finding = match self.memory.judge(step, task, steps) {
            Gain::Idle(idle) if !policy.ignore.contains(&idle.evidence) => self.weigh(idle, step, task, steps, policy),
            Gain::Change => self.forgive(0.0),
            Gain::News => self.forgive(AFTER_NEWS),
            Gain::NewPage => self.forgive(AFTER_NEW_PAGE),
            Gain::Idle(_) | Gain::Nothing => None,
        };
        self.count_row(step, policy.max_repeats).or(finding)
    }

    /// What a new question asks for is no repeat. Talk with a program that goes nowhere can still earn a note.
    pub fn begin_anew(&mut self, is_from_program: bool) {
        let was_talking = self.memory.forget_steps() && is_from_program;
        self.forgive(if was_talking { 1.0 } else { 0.0 });
        (self.proof, self.told_at, self.row) = Default::default();
    }

    /// Keeps only enough to see a short loop, for a run with many agents at work.
    pub fn shorten(&mut self) {
        self.memory.shorten(4);
        self.repetitions.fade(1.0, 3);
    }

    /// Whether the agent has been told of its present stall.
    pub fn is_told(&self) -> bool {
        self.told_at.is_some()
    }

    /// The stall as a reason to stop, if the agent has been told of it.
    pub fn as_stuck(&self) -> Option<Finding> {
        let (since, why, evidence) = self.told_at.map(|_| self.repetitions.describe())?;
        Some(Finding::Stuck { why, evidence, since, told_at: self.told_at })
    }

    /// Progress leaves this share of the stall.
    fn forgive(&mut self, left: f32) -> Option<Finding> {
        (self.suspicion, self.proof, self.noted) = (self.suspicion * left, self.proof * left, self.noted * left);
        self.repetitions.fade(left, usize::MAX);
        self.told_at = self.told_at.filter(|_| self.suspicion >= WHOLE);
        None
    }

    fn weigh(&mut self, idle: Idle, step: &Step, task: &str, steps: u64, policy: &StuckPolicy) -> Option<Finding> {
        let (evidence, times, turn) = (idle.evidence, u64::from(idle.times), self.memory.pace.turn);
        self.repetitions.add(idle, step);
        // A new request or a new number may be the next item of a sweep.
        self.proof *= if matches!(evidence, Evidence::SameAnswer | Evidence::Churn) { AFTER_NEWS } else { 1.0 };
        // Anyone may look twice without a note, and a third time without coming nearer to a stop.
        let leeway = (times > 2).then(|| Leeway::of(task))?;
        let is_in_time = step.at.since(idle.since.1) < leeway.time * 5 / 4;
        let is_asked = times <= leeway.times || is_in_time && matches!(evidence, Evidence::Waiting | Evidence::Slow);
        if is_asked && !step.was_refused || std::mem::replace(&mut self.weighed_turn, turn) == turn {
            return None;
        }
        let is_survey =
            leeway.is_survey && matches!(evidence, Evidence::Circling | Evidence::Flailing | Evidence::Blocked);
        let is_excused = times <= 3.max(leeway.times.max(leeway.perhaps) + 1) || is_in_time || is_survey;
        let (note, stop) = evidence.weight();
        self.suspicion += idle.amount / (note - 2.0);
        self.proof += if is_excused { 0.0 } else { idle.amount / (stop - 3.0) };
        let is_proven = match policy.sensitivity {
            Sensitivity::Low => self.proof >= 5.0 * WHOLE,
            Sensitivity::Normal => self.proof >= WHOLE,
            Sensitivity::High => self.proof >= 0.6,
        };
        // A call of the turn in which the note was given has not ignored it.
        if is_proven && self.told_at.is_some_and(|told_at| turn > told_at) {
            return self.as_stuck();
        }
        // Each note waits three times as long as the last.
        (self.suspicion >= WHOLE * (1.0 + 3.0 * self.noted) || is_proven && self.told_at.is_none()).then(|| {
            (self.noted, self.told_at) = (self.suspicion, self.told_at.or(Some(steps)));
            let (_, why, lines) = self.repetitions.describe();
            Finding::Stalling(format!("{why}\n{}\n{}", lines.join("\n"), advice(evidence)))
        })
    }

    /// The plain rule: the same call so many times in a row, whatever it answers.
    fn count_row(&mut self, step: &Step, most: Option<u64>) -> Option<Finding> {
        let (request, (last, since, times)) = (step.made.asked.exact, self.row);
        self.row = if request == last { (last, since, times + 1) } else { (request, step.made.step, 1) };
        let (most, (_, since, times)) = (most.filter(|_| step.made.effect.is_some())?, self.row);
        let why =
            format!("`{}` was called {} times in a row, and `max_repeats` is {most}.", step.made.label, grouped(times));
        if times >= most {
            Some(Finding::Stuck { why, evidence: vec![one_line(step.text, 160)], since, told_at: None })
        } else {
            (times > 1 && times + 1 == most).then(|| Finding::Stalling(format!("{why} One more will end the run.")))
        }
    }
}
