//! Which process runs a session's run.

use checkrein_core::{COMMAND, Happening, MAIN, Process, Status};

use super::{LIBRARY, Session};
use crate::process;

impl Session<'_> {
    /// Goes on with an open run in this process, unless the one that ran it until now is known to be alive.
    pub fn take_over(&mut self) {
        let run = self.run().filter(|run| run.status() == Status::Open && !self.has_joined());
        let former = run.and_then(|run| run.start().process.as_ref());
        if former.is_some_and(|former| process::is_alive(former) != Some(true)) {
            let _ = self.decide(MAIN, Happening::Resumed(self.runner()));
        }
    }

    /// The process whose end would leave the run with nobody to end it. A shared proxy cannot see its clients'.
    pub(super) fn runner(&self) -> Option<Process> {
        process::find(match self.host.as_str() {
            _ if self.governor.is_remote => None,
            COMMAND | LIBRARY => Some(std::process::id()),
            host => checkrein_hosts::named(host).filter(|_| self.is_local)?.process_id(),
        }?)
    }

    /// Lets `checkrein status` find the run without a search.
    pub(super) fn mark_as_latest(&self) {
        self.ledger.mark_latest(self.project.repository(), &self.key);
    }
}
