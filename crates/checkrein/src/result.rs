//! What a run came to.

use std::fmt;

use checkrein_core::{Amounts, Done, HandBack, Reason, RunState, Status, section};
use serde::{Deserialize, Serialize};

use crate::run::Run;

/// What a run has come to. If it is neither finished nor stopped, it is under way or its loop ended without a word.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    /// The run's id, for `checkrein show`.
    pub id: String,
    /// Whether its top agent ended by itself, and the rules let it.
    pub finished: bool,
    /// Why checkrein stopped it, if it did.
    pub stopped: Option<Reason>,
    /// This agent's final answer, if it gave one and was not sent back. A stopped run may have one too.
    pub answer: Option<String>,
    /// Why and where it was stopped, and how to go on.
    pub hand_back: Option<HandBack>,
    /// The work of all its agents.
    pub done: Done,
    /// What they spent.
    pub spent: Amounts,
    /// What weakened the guard or these figures.
    pub caveats: Vec<String>,
}

impl Run {
    /// What the run has come to so far.
    pub fn result(&self) -> RunResult {
        let (result, has_joined) = self.update(|session| (session.run().map(RunResult::of), session.has_joined()));
        let (result, answer) = (result.unwrap_or_default(), self.agent.answer.lock().clone());
        // The run of a `checkrein run` stays open until its command ends.
        let finished = result.finished || (has_joined && answer.is_some() && result.stopped.is_none());
        RunResult { finished, answer, ..result }
    }
}

impl RunResult {
    fn of(run: &RunState) -> Self {
        let hand_back = run.hand_back();
        Self {
            id: run.start().id.clone(),
            finished: run.status() == Status::Finished,
            stopped: hand_back.as_ref().map(|hand_back| hand_back.stop.reason),
            answer: None,
            hand_back,
            done: run.done().clone(),
            spent: *run.spent(),
            caveats: run.caveats().to_vec(),
        }
    }
}

/// The hand-back of a stopped run, and a summary in the same form of any other.
impl fmt::Display for RunResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(hand_back) = &self.hand_back {
            return hand_back.fmt(f);
        }
        writeln!(f, "Run {} has {}finished.", self.id, if self.finished { "" } else { "not " })?;
        section(f, "Done", self.done.lines())?;
        section(f, "Spent", [self.spent.describe(None)])?;
        section(f, "Mind", &self.caveats)
    }
}
