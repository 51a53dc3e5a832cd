//! Several entries in one `checkrein run`, and which of them reports what.
//!
//! Hooks and the library know their calls best, so each that joins is a reporter of steps. The proxy holds the ceiling,
//! so it reports usage; a reporter does only if its model requests go another way. The library may not see every step,
//! so it shares them with the proxy, as [`super::handover`] tells.

use std::borrow::Cow;

use checkrein_core::{HandBack, Happening, LIBRARY, MAIN, Role};

use super::{Prompt, Session};
use crate::Enclosing;

/// An entry's place in an enclosing run.
#[derive(Debug)]
pub(super) struct Member<'g> {
    pub enclosing: &'g Enclosing,
    /// Its own host, if it is a reporter.
    pub reporter: Option<String>,
    /// What it remembers goes under this, apart from what the others do.
    pub prefix: String,
}

/// Whether this is a run whose command is under way.
pub(super) fn is_open(stored: &checkrein_ledger::Session) -> bool {
    stored.run().is_some_and(|run| !run.is_halted())
}

impl<'g> Session<'g> {
    /// Whether this is a host's or the library's part in the run of a `checkrein run`.
    pub fn has_joined(&self) -> bool {
        self.reporter().is_some()
    }

    /// Begins the run of the outermost command, or the agent of a nested one.
    pub fn begin_command(&mut self, prompt: Prompt) {
        let mut outwards = self.member.iter().flat_map(|member| member.enclosing.nested.iter().rev());
        match (outwards.next(), outwards.next()) {
            (None, _) => self.begin(prompt),
            (Some((name, _)), outer) => {
                let parent = outer.map_or(MAIN, |(parent, _)| parent).to_owned();
                let _ = self.decide(MAIN, Happening::Spawned { name: name.clone(), parent });
            }
        }
    }

    /// A proxy has a model request from `client`: a host's name, or [`LIBRARY`] for any other.
    pub fn metering(&mut self, client: &str) {
        let Some(enclosing) = self.member.as_ref().map(|member| member.enclosing) else { return };
        let commands = enclosing.nested.iter().map(|(agent, _)| agent.as_str()).chain([MAIN]);
        commands.chain([client, LIBRARY]).for_each(|name| self.join(Role::Metered(name.to_owned())));
    }

    /// Whether any model request of the innermost command has come through a proxy.
    pub fn was_metered(&self) -> bool {
        self.has(&Role::Metered(self.agent(MAIN).to_owned()))
    }

    /// Whether `client` is a host that reports its own steps, so that a proxy must not.
    pub fn has_reporter_for(&self, client: &str) -> bool {
        client != LIBRARY && self.has(&Role::ReportsSteps(client.to_owned()))
    }

    /// What a proxy tells `client` of a stop. It is brief where the person would see that beside the command's own.
    pub fn words_for(&self, client: &str, hand_back: &HandBack) -> String {
        let is_hooked = self.has_reporter_for(client);
        if is_hooked || self.governor.has_one_screen { hand_back.in_brief() } else { hand_back.to_string() }
    }

    /// This reporter will report no more steps.
    pub fn leave(&mut self) {
        if let Some(reporter) = self.reporter().map(str::to_owned) {
            let _ = self.decide(MAIN, Happening::Left(Role::ReportsSteps(reporter)));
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
        let what = match self.agent(MAIN) {
            MAIN => Happening::Halted,
            nested => Happening::Left(Role::Metered(nested.to_owned())),
        };
        let _ = self.decide(MAIN, what);
    }

    pub(super) fn arrive(&mut self) {
        if let Some(reporter) = self.reporter().map(str::to_owned) {
            self.join(Role::ReportsSteps(reporter));
        }
    }

    /// A reporter's final answer does not end the command.
    pub(super) fn go_on(&mut self) {
        let _ = self.decide(MAIN, Happening::Spawned { name: MAIN.to_owned(), parent: MAIN.to_owned() });
    }

    pub(super) fn is_joined_library(&self) -> bool {
        self.reporter() == Some(LIBRARY)
    }

    /// Whether this is a reporter whose model requests come through a proxy.
    pub fn leaves_usage_to_proxy(&self) -> bool {
        self.reporter().is_some_and(|reporter| self.has(&Role::Metered(reporter.to_owned())))
    }

    /// The run's id for an agent of this entry.
    pub(super) fn agent<'a>(&self, id: &'a str) -> &'a str
    where
        'g: 'a,
    {
        self.member.as_ref().filter(|_| id == MAIN).map_or(id, |member| member.enclosing.top())
    }

    pub(super) fn own_key<'k>(&self, key: &'k str) -> Cow<'k, str> {
        self.member.as_ref().map_or(key.into(), |member| [&member.prefix, key].concat().into())
    }

    fn reporter(&self) -> Option<&str> {
        self.member.as_ref()?.reporter.as_deref()
    }

    pub(super) fn has(&self, role: &Role) -> bool {
        self.run().is_some_and(|run| run.has(role))
    }

    fn join(&mut self, role: Role) {
        if !self.has(&role) {
            let _ = self.decide(MAIN, Happening::Joined(role));
        }
    }
}
