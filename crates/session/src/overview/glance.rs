//! One run as it stands.

use std::path::Path;

use checkrein_core::{Branch, Moment, RunState};
use checkrein_hosts::HOSTS;
use checkrein_ledger::{Error as LedgerError, Summary};

use super::State;
use crate::grants::{Approval, Approvals};
use crate::session::key;
use crate::{Governor, Project};

/// One run as it stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Glance {
    /// It in brief.
    pub summary: Summary,
    /// Where it stands.
    pub state: State,
    /// The time of its last event.
    pub heard: Moment,
    /// Its agents, the top one first.
    pub agents: Vec<Branch>,
    /// Why it was stopped, in a sentence.
    pub why: Option<String>,
    /// Until when it waits to be extended, if it does.
    pub waits_until: Option<Moment>,
    /// What weakened the guard or its figures.
    pub caveats: Vec<String>,
    /// Its calls that wait for `checkrein approve`.
    pub approvals: Vec<Approval>,
}

impl Governor {
    /// The current run of the conversation that its host calls `id`.
    pub fn glance_at_conversation(&self, id: &str) -> Result<Option<Glance>, LedgerError> {
        let enclosing = self.enclosing.iter().map(|run| key(&run.host, &run.id));
        for key in enclosing.chain(HOSTS.iter().map(|host| key(host.name, id))) {
            if let Some(run) = self.ledger.peek(&key)?.filter(|run| !run.is_halted()) {
                return Ok(Some(self.glance_now(&run)));
            }
        }
        Ok(None)
    }

    /// The run that began last in the project around `cwd`.
    pub fn glance_at_project(&self, cwd: &Path) -> Result<Option<Glance>, LedgerError> {
        let project = Project::find(cwd);
        let run = self.ledger.peek_latest(project.repository())?;
        // Its session may have gone on to another project since.
        Ok(run.filter(|run| project.owns(run.start().project.as_ref())).map(|run| self.glance_now(&run)))
    }

    fn glance_now(&self, run: &RunState) -> Glance {
        let (summary, approvals) = (Summary::of(run), Approvals::new(&self.ledger, crate::now()).list());
        self.glance(run, State::of(&summary, &approvals), summary, &approvals)
    }

    pub(super) fn glance(&self, run: &RunState, state: State, summary: Summary, approvals: &[Approval]) -> Glance {
        let (now, policy) = (crate::now(), self.policy_of(run));
        let may_go_on = run.has_outlasted_its_stop(now) || run.has_outlasted_its_windows(&policy, now);
        let (state, now) = (State { may_go_on, ..state }, if state.is_open() { now } else { run.now() });
        let own = || approvals.iter().filter(|approval| approval.run == run.start().id);
        // A held call is among the caveats too, where it stays once it has been granted.
        let caveats = run.caveats().iter().filter(|caveat| !caveat.starts_with(Approval::NOTICE_OPENING));
        let waits_until = summary.waits_until.filter(|_| state.awaits_extension);
        Glance {
            summary,
            state,
            waits_until,
            heard: run.now(),
            agents: run.outline(&policy, now),
            why: run.hand_back().map(|hand_back| hand_back.stop.why),
            caveats: caveats.cloned().collect(),
            approvals: own().filter(|approval| !approval.granted).cloned().collect(),
        }
    }
}
