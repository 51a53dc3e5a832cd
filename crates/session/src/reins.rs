//! What a person does to a run from outside: stop it, give it more, or set a rule aside.

use std::collections::HashSet;
use std::env;
use std::path::Path;
use std::sync::Arc;

use checkrein_core::{HandBack, Happening, Limits, MAIN, Policy, Reason, RunState, Status, one_line};
use checkrein_ledger::{Error as LedgerError, Search, Summary};

use crate::overview::is_whole_id;
use crate::{Governor, Project, Session};

/// A reason that a person's command did nothing.
#[derive(Debug, thiserror::Error)]
pub enum ReinError {
    /// The ledger cannot be used, or has no such run.
    #[error(transparent)]
    Ledger(#[from] LedgerError),
    /// Several runs that are not over have this name.
    #[error("several runs are called `{0}`; give one of their ids: {1}")]
    SameName(String, String),
    /// The run has ended by itself.
    #[error("run {0} has ended; `checkrein runs` lists those under way")]
    Ended(String),
    /// Its conversation has begun another.
    #[error("run {0} is over, and its session has gone on as run {1}")]
    Superseded(String, String),
    /// It is under way, and was given no amount.
    #[error("run {0} is not stopped; say what to add, with --steps, --time, --tokens or --cost")]
    NothingToAdd(String),
    /// No such rule binds it.
    #[error("no rule `{0}` binds that session; {1}")]
    NoSuchRule(String, String),
    /// The project has had no run.
    #[error("no agent has worked in {0} yet; start one, then waive the rule")]
    NoSession(String),
}

/// What came of an extension.
#[derive(Clone, Debug)]
pub struct Extended {
    /// The run as it now stands.
    pub run: RunState,
    /// A limit that still leaves it no room.
    pub exhausted: Option<Reason>,
}

impl Governor {
    /// The id of the run that has this name, or whose id starts so. A name of the current project's hides the others'.
    pub fn find(&self, text: &str) -> Result<String, ReinError> {
        let by_id = || self.ledger.read(text, |_| {}).map(|record| record.run.start().id.clone());
        // A name such as `cafe` may be the start of an id too, and then the name counts.
        if let Some(Ok(id)) = is_whole_id(text).then(by_id) {
            return Ok(id);
        }
        let mut named = self.ledger.search(Search::of(|run| run.name.as_deref() == Some(text)), usize::MAX).runs;
        let here = Project::find(&env::current_dir().unwrap_or_default());
        let is_here = |run: &Summary| here.owns(Path::new(&run.start.project));
        if named.iter().any(is_here) {
            named.retain(is_here);
        }
        // Of the runs that one session has had, only the last can go on.
        let mut sessions = HashSet::new();
        named.retain(|run| sessions.insert(run.start.id.split('-').next().map(str::to_owned)));
        let is_live = |run: &&Summary| matches!(run.status, Status::Open | Status::Stopped(_));
        let live: Vec<_> = named.iter().filter(is_live).map(|run| run.start.id.as_str()).collect();
        match (live.as_slice(), named.first()) {
            ([only], _) => Ok((*only).to_owned()),
            ([], Some(latest)) => Ok(latest.start.id.clone()),
            ([], None) => Ok(by_id()?),
            (several, _) => Err(ReinError::SameName(one_line(text, 80), one_line(&several.join(", "), 300))),
        }
    }

    /// The id of the run that was last at work in this project, in any of its work trees.
    pub fn latest_in(&self, project: &Project) -> Result<String, ReinError> {
        let runs = self.ledger.search(Search::of(|run| project.is_kin(Path::new(&run.project))), usize::MAX).runs;
        let latest = runs.into_iter().rev().max_by_key(|run| u128::from(run.start.at.0) + run.spent.time.as_millis());
        latest.map(|run| run.start.id).ok_or_else(|| ReinError::NoSession(project.root.display().to_string()))
    }

    /// The policy that `run` is held to.
    pub fn policy_of(&self, run: &RunState) -> Arc<Policy> {
        self.load(Some(run), Path::new(&run.start().project)).policy
    }

    /// Stops the run with this id. One that is stopped already keeps its hand-back.
    pub fn stop(&self, id: &str) -> Result<HandBack, ReinError> {
        self.steer(id, |session, run| {
            if run.status() == Status::Open || run.has_agents_at_work() {
                session.by_person(Happening::StoppedByPerson);
            }
            session.run().and_then(RunState::hand_back).ok_or_else(|| ReinError::Ended(id.to_owned()))
        })
    }

    /// Gives the run with this id `more`, and lifts any stop.
    pub fn extend(&self, id: &str, more: Limits) -> Result<Extended, ReinError> {
        self.steer(id, |session, run| {
            match run.status() {
                Status::Stopped(_) => {}
                Status::Open if more == Limits::default() && !run.is_lifted() => {
                    return Err(ReinError::NothingToAdd(id.to_owned()));
                }
                Status::Open => {}
                _ if run.has_agents_at_work() => {}
                _ => return Err(ReinError::Ended(id.to_owned())),
            }
            let added = run.extension(session.policy(), more);
            session.by_person(Happening::Extended(added));
            let run = session.run().cloned().unwrap_or(run);
            Ok(Extended { exhausted: run.exhausted(session.policy()), run })
        })
    }

    /// The run with this id, once any stop that has ended with its period is lifted.
    pub fn refresh(&self, id: &str) -> Result<RunState, ReinError> {
        self.steer(id, |session, run| {
            if run.has_outlasted_its_stop(session.now()) {
                session.by_person(Happening::NewPeriod);
            }
            Ok(session.run().cloned().unwrap_or(run))
        })
    }

    /// Sets a rule aside for the rest of the session that has the run with this id. Returns that run.
    pub fn waive(&self, id: &str, rule: &str) -> Result<RunState, ReinError> {
        self.steer(id, |session, run| {
            let ids: Vec<_> = session.policy().rules.iter().map(|rule| rule.id.clone()).collect();
            let Some(known) = ids.iter().find(|known| known.eq_ignore_ascii_case(rule.trim())) else {
                return Err(ReinError::NoSuchRule(
                    one_line(rule, 80),
                    one_line(&format!("it has {}", ids.join(", ")), 600),
                ));
            };
            session.by_person(Happening::Waived(known.clone()));
            Ok(run)
        })
    }

    /// One update of the run with this id, which may be at work on another machine.
    fn steer<T>(
        &self,
        id: &str,
        act: impl FnOnce(&mut Session, RunState) -> Result<T, ReinError>,
    ) -> Result<T, ReinError> {
        let governor = self.clone().inside(None).remote();
        let stored = governor.ledger.session_of(id)?;
        let run = stored.run().cloned().ok_or_else(|| LedgerError::NoSuchRun(id.to_owned()))?;
        let start = run.start().clone();
        if start.id != id {
            return Err(ReinError::Superseded(id.to_owned(), start.id));
        }
        let mut session = governor.govern(stored, &start.host, &start.conversation, Path::new(&start.project));
        let answer = act(&mut session, run)?;
        session.try_commit()?;
        Ok(answer)
    }
}

impl Session<'_> {
    /// What is wrong with the project's files, as seen from a person's terminal, is no fault of the run's.
    fn by_person(&mut self, what: Happening) {
        self.forget_faults();
        let _ = self.decide(MAIN, what);
    }
}
