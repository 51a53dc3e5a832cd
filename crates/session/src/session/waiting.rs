//! Waits for a person to approve a call or to extend a stopped run. The run is not locked meanwhile.

use std::time::{Duration, Instant};

use checkrein_core::{Awaited, Event, Happening, MAIN, Moment, RunState, Verdict, Wait};

use super::Session;
use crate::Request;

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// For how long an entry can be kept from its answer.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    deadline: Option<Instant>,
    /// The process that wants the answer, if it is not this one.
    parent: Option<u32>,
}

impl Patience {
    /// For as long as the settings say.
    pub const ENDLESS: Self = Self { deadline: None, parent: None };

    /// That of a hook: for this long from now, and only while its host lives.
    pub fn of_hook(longest: Duration) -> Self {
        let now = Instant::now();
        Self { deadline: Some(now.checked_add(longest).unwrap_or(now)), parent: parent() }
    }

    fn left(&self) -> Duration {
        if self.parent.is_some() && self.parent != parent() {
            return Duration::ZERO;
        }
        self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }
}

fn parent() -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    None
}

impl Session<'_> {
    /// Its caller can be blocked, so a call that needs approval waits for it, as does [`outwait`](Self::outwait).
    pub fn may_wait(&mut self, patience: Patience) {
        self.patience = Some(patience);
    }

    /// How long the settings tell the run to wait for a person. One who is watching is not waited for.
    pub fn wait_wanted(&self) -> Duration {
        self.policy.wait.filter(|_| self.run().is_some_and(|run| !run.start().attended)).unwrap_or_default()
    }

    /// Returns `verdict`, unless it is a stop that a person lifts in time. Then the question is put `again`.
    pub fn outwait(&mut self, mut verdict: Verdict, mut again: impl FnMut(&mut Self) -> Verdict) -> Verdict {
        while matches!(verdict, Verdict::Stop(_)) && self.await_extension() {
            verdict = again(self);
        }
        match verdict {
            Verdict::Stop(old) => Verdict::Stop(self.run().and_then(RunState::hand_back).map_or(old, Box::new)),
            verdict => verdict,
        }
    }

    /// The agent's host has put a question about this to a person.
    pub fn asked(&mut self, agent: &str, about: &str) {
        let about = checkrein_core::one_line(&checkrein_core::redacted(about), 200).as_str().into();
        let _ = self.decide(agent, Happening::Waiting(Wait { on: Awaited::Answer, about, until: None }));
    }

    /// The person has answered it.
    pub fn answered(&mut self, agent: &str) {
        let _ = self.decide(agent, Happening::Waited(Awaited::Answer));
    }

    /// If approval is all that a call lacks, leaves a request and waits for its grant. Says whether it waited.
    pub(super) fn await_approval(&mut self, agent: &str, request: &Request, what: &Happening) -> bool {
        let (Some(longest), Some(run), Happening::Call(call)) = (self.longest_wait(), self.run(), what) else {
            return false;
        };
        let event = Event { at: self.now, agent: self.agent(agent).to_owned(), what: what.clone() };
        let Verdict::Ask(question) = run.clone().decide(&self.policy, &event) else { return false };
        let wanted = self.approval_for(request, &question);
        let (id, on) = (wanted.id.clone(), Awaited::Approval(wanted.id.clone()));
        // A request that this run has waited for in vain gets no second wait, however often the model asks.
        let was_unanswered = self.waiting().iter().any(|left| left.id == id) && !self.is_waiting_on(&on);
        if was_unanswered || self.file_request(wanted).is_err() {
            return false;
        }
        self.begin_wait(agent, on.clone(), &call.label(), longest);
        self.wait_while(longest, |session| {
            let is_open = session.approvals().list().iter().any(|left| left.id == id && !left.granted);
            is_open && session.is_waiting_on(&on)
        });
        let _ = self.decide(agent, Happening::Waited(on));
        true
    }

    /// Waits for a stop to be lifted, and says whether it was. All of a run's agents share one wait.
    fn await_extension(&mut self) -> bool {
        let (Some(longest), Some(stop)) = (self.longest_wait(), self.run().and_then(RunState::hand_back)) else {
            return false;
        };
        if self.run().is_some_and(RunState::may_await_extension) {
            self.begin_wait(MAIN, Awaited::Extension, &stop.stop.why, longest);
        }
        self.wait_while(longest, |session| session.is_waiting_on(&Awaited::Extension));
        if self.is_waiting_on(&Awaited::Extension) {
            let _ = self.decide(MAIN, Happening::Waited(Awaited::Extension));
        }
        let Some(run) = self.run().filter(|run| run.start().id == stop.run && run.hand_back().is_none()) else {
            return false;
        };
        if run.is_lifted() {
            let _ = self.decide(MAIN, Happening::Resumed(run.start().process.clone()));
        }
        true
    }

    /// None if there is to be no wait. With a ledger at fault, a person's answer might never arrive.
    fn longest_wait(&self) -> Option<Duration> {
        let patience = self.patience.filter(|_| self.policy.wait.is_some() && self.stored.faults().is_empty())?;
        Some(self.wait_wanted().min(patience.left())).filter(|longest| !longest.is_zero())
    }

    fn is_waiting_on(&self, on: &Awaited) -> bool {
        self.run().is_some_and(|run| run.waits(self.now).any(|wait| wait.on == *on))
    }

    fn begin_wait(&mut self, agent: &str, on: Awaited, about: &str, longest: Duration) {
        let until = Moment(self.now.0.saturating_add(longest.as_millis().try_into().unwrap_or(u64::MAX)));
        let _ = self.decide(agent, Happening::Waiting(Wait { on, about: about.into(), until: Some(until) }));
    }

    fn wait_while(&mut self, longest: Duration, is_open: impl Fn(&Self) -> bool) {
        let began = Instant::now();
        while began.elapsed() < longest && self.longest_wait().is_some() && is_open(self) {
            self.pause(LOOK_EVERY);
            self.now = crate::now();
        }
        // The person may have changed the settings too.
        self.policy = self.governor.load(self.stored.run(), &self.cwd).policy;
    }
}
