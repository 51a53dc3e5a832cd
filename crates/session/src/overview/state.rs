//! Where a run stands, by its record and by what its record cannot know.

use checkrein_core::{Reason, Status};
use checkrein_ledger::Summary;

use crate::grants::Approval;
use crate::process;

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// What its record says.
    pub status: Status,
    /// Whether it is open, and its process is known to have gone.
    pub is_abandoned: bool,
    /// Whether it or one of its calls waits for a person. A run that has ended may have left such a call.
    pub is_waiting: bool,
    /// Whether it is stopped, and waits to be extended.
    pub awaits_extension: bool,
    /// Whether it is known that the period or window which stopped it is over.
    pub may_go_on: bool,
}

impl State {
    /// The words that [`is`](Self::is) knows.
    pub const NAMES: [&str; 6] = ["open", "waiting", "abandoned", "finished", "failed", "stopped"];

    /// The state of a run, with the `approvals` that there are on this machine.
    pub fn of(run: &Summary, approvals: &[Approval]) -> Self {
        let has_gone = || run.start.process.as_ref().and_then(process::is_alive) == Some(false);
        let is_abandoned = run.status == Status::Open && has_gone();
        let filed = || approvals.iter().filter(|approval| approval.run == run.start.id);
        let is_answered = |call: &String| filed().any(|approval| approval.granted && approval.label == *call);
        let is_asking = !is_abandoned && run.question.as_ref().is_some_and(|call| !is_answered(call));
        let awaits_extension = run.waits_until.is_some_and(|until| crate::now().0 < until.0);
        let is_waiting = is_asking || awaits_extension || filed().any(|approval| !approval.granted);
        Self { status: run.status, is_abandoned, is_waiting, awaits_extension, may_go_on: false }
    }

    /// The word for it in JSON, where waiting is told apart.
    pub fn name(&self) -> &'static str {
        match self.status {
            Status::Open if self.is_abandoned => "abandoned",
            Status::Open => "open",
            Status::Finished => "finished",
            Status::Failed => "failed",
            Status::Stopped(_) => "stopped",
        }
    }

    /// Whether one of [`NAMES`](Self::NAMES) is true of it.
    pub fn is(&self, name: &str) -> bool {
        name == self.name() || (name == "waiting" && self.is_waiting)
    }

    /// Whether it may still be at work.
    pub fn is_open(&self) -> bool {
        self.status == Status::Open && !self.is_abandoned
    }

    /// Why checkrein stopped it, if it did.
    pub fn stopped(&self) -> Option<Reason> {
        if let Status::Stopped(reason) = self.status { Some(reason) } else { None }
    }

    /// What a person most needs to know of it, in a word or two.
    pub fn headline(&self) -> String {
        match self.stopped() {
            Some(_) if self.may_go_on => "may go on".to_owned(),
            Some(reason) if self.awaits_extension => format!("WAITING: {}", reason.name()),
            Some(reason) => format!("STOPPED: {}", reason.name()),
            None if self.is_waiting => "WAITING".to_owned(),
            None => self.name().to_owned(),
        }
    }
}
