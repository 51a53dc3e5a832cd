//! What a run's agents are waiting for from a person. While they wait by arrangement, the run's clock stands still.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::RunState;
use crate::recent::Recent;
use crate::{Event, Excerpt, Happening, Held, Moment};

/// An agent's wait for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    /// What would end it.
    pub on: Awaited,
    /// The call that is held, or why the run was stopped.
    pub about: Excerpt,
    /// When the agent gives up. A prompt stays open for as long as it takes.
    pub until: Option<Moment>,
}

/// What an agent can wait for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Awaited {
    /// `checkrein approve`, for the request with this id.
    Approval(String),
    /// `checkrein extend`.
    Extension,
    /// The answer to a prompt that its host has open.
    Answer,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Waits {
    /// Each with the id of its agent.
    open: Recent<(String, Wait), 16>,
    /// Whether the present stop has had its wait, or is to have none.
    is_stop_final: bool,
}

impl RunState {
    /// Whether it was waiting for a person at its last event.
    pub fn is_waiting(&self) -> bool {
        self.waits(self.now).next().is_some() || self.question().is_some()
    }

    /// What it is waiting for at the time `now`. The wait of a process that was killed lapses by itself.
    pub fn waits(&self, now: Moment) -> impl Iterator<Item = &Wait> {
        let is_on = move |wait: &&Wait| {
            wait.until.is_none_or(|until| now.0 < until.0) && (wait.on == Awaited::Extension) == self.stop.is_some()
        };
        self.waits.open.iter().map(|(_, wait)| wait).filter(is_on)
    }

    /// Until when it waits to be extended, if it was doing so at its last event.
    pub fn waits_until(&self) -> Option<Moment> {
        self.waits(self.now).find(|wait| wait.on == Awaited::Extension)?.until
    }

    /// Whether it is stopped, not by a person, and has yet to wait for an extension.
    pub fn may_await_extension(&self) -> bool {
        self.stop.is_some() && !self.waits.is_stop_final
    }

    /// The time from its last event to `at`, less what was spent in waiting by arrangement, to be resumed, or for
    /// a client that may be away.
    pub(super) fn silence_until(&self, at: Moment) -> Duration {
        if self.is_lifted {
            return Duration::ZERO;
        }
        let in_flight_until = || Held::of(self.account()).until.unwrap_or(self.now);
        let at = if self.terms.is_timed_by_requests { at.min(in_flight_until()) } else { at };
        let for_approval = self.waits.open.iter().filter(|(_, wait)| wait.on != Awaited::Extension);
        let ends = for_approval.filter_map(|(_, wait)| wait.until);
        at.since(Moment(ends.map(|end| end.0).fold(self.now.0, u64::max)))
    }

    /// Whether the event ends a wait without saying so. Most hosts tell that a prompt was answered only by going on.
    pub(super) fn ends_a_wait(&self, event: &Event) -> bool {
        use Happening::{Call, Finished, Outcome, Said, StoppedByPerson, Turn};
        let is_move = matches!(event.what, Call(_) | Outcome(_) | Turn | Said { .. } | Finished(_));
        let ends = |(agent, wait): &(String, Wait)| is_move && *agent == event.agent && wait.on == Awaited::Answer;
        self.waits.open.iter().any(|open| matches!(event.what, StoppedByPerson) || ends(open))
    }

    /// Takes in an event, before anything else has.
    pub(super) fn follow_waits(&mut self, event: &Event) {
        let (is_answered, is_stopped) = (self.ends_a_wait(event), self.stop.is_some());
        let Waits { open, is_stop_final } = &mut self.waits;
        let mut end = |on: &Awaited| open.retain(|(agent, wait)| *agent != event.agent || wait.on != *on);
        match &event.what {
            Happening::Waiting(wait) => {
                end(&wait.on);
                open.add((event.agent.clone(), wait.clone()));
                *is_stop_final |= wait.on == Awaited::Extension;
            }
            Happening::Waited(on) => end(on),
            Happening::StoppedByPerson | Happening::Halted => {
                open.clear();
                *is_stop_final = true;
            }
            Happening::Extended(_) | Happening::NewPeriod if is_stopped => self.waits = Waits::default(),
            _ if is_answered => end(&Awaited::Answer),
            _ => {}
        }
    }
}
