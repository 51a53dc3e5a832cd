//! The steps of reporting an event that are the same for all its hosts.

use std::path::PathBuf;

use checkrein_core::{MAIN, Status};

use super::payload::{Event, Payload};
use crate::driver::{Decision, Driver, Verdict};
use crate::item::Item;
use crate::meter::{Follower, Meter};
use crate::{json, prompts, turns};

const NO_USAGE: &str = "The host's transcript showed no usage, so tokens and cost were neither counted nor limited.";

/// Whether the event is a compaction that no run answers for. It may be making room for the person's next prompt.
pub(crate) fn is_between_runs(driver: &dyn Driver, payload: &Payload) -> bool {
    payload.event() == Event::PreCompact && matches!(driver.status(), None | Some(Status::Stopped(_)))
}

/// The host asks a person about a call of the event's agent. The answer is theirs, so there is no verdict.
pub(crate) fn report_prompt(driver: &mut dyn Driver, payload: &Payload) -> Decision {
    if driver.run().is_some_and(|run| run.knows_agent(payload.agent())) {
        let call = payload.call();
        driver.record(payload.agent(), Item::asked(&call.tool_name, &json::arguments(call.tool_input)));
    }
    Decision::default()
}

/// One event's work on its conversation.
pub(crate) struct Conversation<'a, F> {
    pub driver: &'a mut dyn Driver,
    pub meter: Meter<F>,
    pub(super) payload: &'a Payload<'a>,
}

impl<'a, F: Follower> Conversation<'a, F> {
    pub fn new(driver: &'a mut dyn Driver, payload: &'a Payload<'a>, follower: F) -> Self {
        Self { meter: Meter::new(driver, follower), driver, payload }
    }

    /// Whether the event is a person's new prompt.
    pub fn is_new_request(&self) -> bool {
        let payload = self.payload;
        payload.event() == Event::UserPromptSubmit
            && payload.agent() == MAIN
            && payload.source.as_deref().is_none_or(|source| ["user", "sdk"].contains(&source))
            && prompts::is_new_request(self.driver, payload.prompt_id(), payload.prompt())
    }

    /// Settles the last run's bill, and begins a run that is billed for what the top agent's `transcripts` get next.
    pub fn begin(&mut self, attended: bool, transcripts: impl IntoIterator<Item = PathBuf>) {
        self.meter.catch_up_all(self.driver);
        let payload = self.payload;
        prompts::begin(self.driver, payload.prompt_id(), payload.prompt(), payload.top_agent(), attended);
        self.meter.restart(self.driver, transcripts);
    }

    /// Begins a run if there is none, as when the hooks are installed in the middle of one.
    pub fn join(&mut self, attended: impl FnOnce() -> bool) {
        if self.driver.run().is_none() {
            self.driver.record(MAIN, Item::prompt(None, "", self.payload.top_agent(), attended()));
        }
    }

    /// Whether the event is a subagent's that the run has not heard of.
    pub fn is_stranger(&self) -> bool {
        !self.driver.run().is_some_and(|run| run.knows_agent(self.payload.agent()))
    }

    /// Announces the event's subagent.
    pub fn introduce(&mut self, parent: &str) {
        self.driver.record(self.payload.agent(), Item::spawned(self.payload.agent_name(), parent));
    }

    /// Counts what the event's agent has spent since its last event.
    pub fn catch_up(&mut self, transcript: Option<PathBuf>) {
        let agent = self.payload.agent();
        if let Some(transcript) = transcript {
            self.meter.follow(self.driver, agent, &transcript);
        }
        // A subagent that is resumed has yet to write its new prompt.
        if self.payload.event() != Event::SubagentStart {
            self.meter.catch_up(self.driver, agent);
        }
    }

    /// The event's agent is sent a prompt that begins no run.
    pub fn go_on(&mut self) -> Verdict {
        if self.payload.agent() == MAIN {
            prompts::pass_on(self.driver, self.payload.prompt());
        }
        self.driver.decide(self.payload.agent(), Item::Turn)
    }

    /// The event's agent means to end.
    pub fn finish(&mut self) -> Verdict {
        let (agent, words) = (self.payload.agent(), self.payload.last_assistant_message.as_deref().unwrap_or_default());
        if agent == MAIN {
            self.meter.catch_up_all(self.driver);
        }
        let verdict = turns::end(self.driver, agent, self.payload.ending_turn(), words);
        if agent != MAIN {
            self.meter.end(self.driver, agent);
        }
        verdict
    }

    /// The last word on the event: `verdict`, or the run's stop with every transcript counted in its hand-back.
    pub fn settle(mut self, verdict: Verdict) -> Decision {
        let (event, is_stopped) = (self.payload.event(), matches!(self.driver.status(), Some(Status::Stopped(_))));
        if is_stopped || matches!(event, Event::SessionStart | Event::SessionEnd) {
            self.meter.catch_up_all(self.driver);
        }
        let spent = self.driver.run().map(|run| *run.spent()).unwrap_or_default();
        // The first response may not be written yet when the agent ends.
        let is_overdue = (event == Event::SessionEnd && spent.steps > 0) || (event == Event::Stop && spent.steps > 1);
        if spent.tokens == 0 && (is_stopped || is_overdue) {
            self.driver.record(MAIN, Item::Caveat(NO_USAGE.to_owned()));
        }
        // An agent's context starts with these events, after compaction too.
        let is_start = matches!(event, Event::SessionStart | Event::SubagentStart);
        let is_finished = event == Event::Stop && self.driver.status() == Some(Status::Finished);
        Decision {
            verdict: self.driver.stop_or(verdict),
            briefing: is_start.then(|| self.driver.briefing()).flatten(),
            shows_faults: matches!(event, Event::UserPromptSubmit | Event::PreToolUse | Event::SessionEnd),
            is_end: is_finished || event == Event::SessionEnd,
            messages: self.meter.faults,
            ..Decision::default()
        }
    }
}
