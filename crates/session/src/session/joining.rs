//! Several entries in one `checkrein run`, and which of them reports what.
//!
//! Hooks and the library are its guests. A guest knows its calls best, so it reports those. The proxy holds the ceiling,
//! so it reports usage; a guest does only if its model requests go another way.

use std::borrow::Cow;

use checkrein_core::{HandBack, Happening, MAIN};

use super::{Prompt, Session};
use crate::Enclosing;

/// The guest that may be behind any client.
pub const LIBRARY: &str = "library";
/// Remembers the guests that report their calls, a word each.
const GUESTS: &str = "guests";
/// Remembers the clients and the commands whose requests a proxy has metered, a word each.
const METERED: &str = "metered";
/// Remembers that the command has ended.
const OVER: &str = "over";

/// An entry's place in an enclosing run.
#[derive(Debug)]
pub(super) struct Seat<'g> {
    pub enclosing: &'g Enclosing,
    /// Its own host, if it is a guest.
    pub guest: Option<String>,
    /// What it remembers goes under this, apart from what the others do.
    pub prefix: String,
}

/// Whether this is a run whose command is under way.
pub(super) fn is_open(stored: &checkrein_ledger::Session) -> bool {
    stored.run().is_some() && stored.recall(OVER).is_none()
}

impl<'g> Session<'g> {
    /// Whether this is a host's or the library's part in the run of a `checkrein run`.
    pub fn is_guest(&self) -> bool {
        self.guest().is_some()
    }

    /// Begins the run of the outermost command, or the agent of a nested one.
    pub fn begin_command(&mut self, line: &str) {
        let mut outwards = self.seat.iter().flat_map(|seat| seat.enclosing.nested.iter().rev());
        match (outwards.next(), outwards.next()) {
            (None, _) => self.begin(Prompt { text: line, ..Prompt::default() }),
            (Some((name, _)), outer) => {
                let parent = outer.map_or(MAIN, |(parent, _)| parent).to_owned();
                let _ = self.decide(MAIN, Happening::Spawned { name: name.clone(), parent });
            }
        }
    }

    /// A proxy has a model request from `client`: a host's name, or [`LIBRARY`] for any other.
    pub fn metering(&mut self, client: &str) {
        let Some(enclosing) = self.seat.as_ref().map(|seat| seat.enclosing) else { return };
        let commands = enclosing.nested.iter().map(|(agent, _)| agent.as_str()).chain([MAIN]);
        commands.chain([client, LIBRARY]).for_each(|word| self.list(METERED, word, true));
    }

    /// Whether any model request of the innermost command has come through a proxy.
    pub fn was_metered(&self) -> bool {
        self.is_listed(METERED, self.agent(MAIN))
    }

    /// Whether a guest reports the steps of `client`, so that a proxy must not.
    pub fn has_guest_for(&self, client: &str) -> bool {
        self.is_listed(GUESTS, client) || self.is_listed(GUESTS, LIBRARY)
    }

    /// This guest will report no more steps.
    pub fn leave(&mut self) {
        if let Some(guest) = self.guest().map(str::to_owned) {
            self.list(GUESTS, &guest, false);
        }
    }

    /// The hand-back for the innermost command, if it cannot go on.
    pub fn command_hand_back(&self) -> Option<HandBack> {
        self.run()?.hand_back_for(&self.policy, self.agent(MAIN))
    }

    /// The innermost command has crashed, or never started. Only the outermost fails the run.
    pub fn command_failed(&mut self, how: &str) {
        let what = if self.agent(MAIN) == MAIN { Happening::Failed } else { Happening::Caveat };
        let _ = self.decide(MAIN, what(how.to_owned()));
    }

    /// The innermost command has ended. A process that outlives the outermost has runs of its own from then on.
    pub fn end_command(&mut self) {
        match self.agent(MAIN) {
            MAIN => self.stored.remember(OVER, "yes"),
            nested => self.list(METERED, nested, false),
        }
    }

    pub(super) fn arrive(&mut self) {
        if let Some(guest) = self.guest().map(str::to_owned) {
            self.list(GUESTS, &guest, true);
        }
    }

    /// A guest's final answer does not end the command.
    pub(super) fn go_on(&mut self) {
        let _ = self.decide(MAIN, Happening::Spawned { name: MAIN.to_owned(), parent: MAIN.to_owned() });
    }

    pub(super) fn leaves_usage_to_proxy(&self) -> bool {
        self.guest().is_some_and(|guest| self.is_listed(METERED, guest))
    }

    /// The run's id for an agent of this entry.
    pub(super) fn agent<'a>(&self, id: &'a str) -> &'a str
    where
        'g: 'a,
    {
        self.seat.as_ref().filter(|_| id == MAIN).map_or(id, |seat| seat.enclosing.top())
    }

    pub(super) fn own_key<'k>(&self, key: &'k str) -> Cow<'k, str> {
        self.seat.as_ref().map_or(key.into(), |seat| [&seat.prefix, key].concat().into())
    }

    fn guest(&self) -> Option<&str> {
        self.seat.as_ref()?.guest.as_deref()
    }

    fn is_listed(&self, key: &str, word: &str) -> bool {
        self.stored.recall(key).is_some_and(|all| all.split(' ').any(|listed| listed == word))
    }

    fn list(&mut self, key: &str, word: &str, is_wanted: bool) {
        if self.is_listed(key, word) != is_wanted {
            let others = self.stored.recall(key).unwrap_or_default().split_whitespace().filter(|other| *other != word);
            let all = others.chain(is_wanted.then_some(word)).collect::<Vec<_>>().join(" ");
            self.stored.remember(key, &all);
        }
    }
}
