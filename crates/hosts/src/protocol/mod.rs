//! Claude Code's hook protocol, which Codex also speaks: what the two have in common.

mod answer;
mod payload;

use std::path::PathBuf;

use checkrein_core::{MAIN, RunState, Status, Verdict};
use checkrein_session::{Governor, Prompt, Session};

pub(crate) use self::answer::Answer;
pub(crate) use self::payload::{Event, Payload, ToolCall};
use crate::meter::{Meter, Reader};
use crate::prompts;

const NO_USAGE: &str = "The host's transcript showed no usage, so tokens and cost were neither counted nor limited.";

/// One event's work on its conversation, which is locked until [`close`](Self::close).
pub(crate) struct Conversation<'a, R> {
    pub session: Session<'a>,
    pub meter: Meter<R>,
    payload: &'a Payload<'a>,
}

impl<'a, R: Reader> Conversation<'a, R> {
    pub fn open(governor: &'a Governor, host: &str, payload: &'a Payload<'a>, reader: R) -> Self {
        let cwd = crate::hook::folder(payload.cwd.as_deref());
        let session = governor.session(host, payload.session_id.as_deref().unwrap_or_default(), &cwd);
        Self { meter: Meter::new(&session, reader), session, payload }
    }

    /// Whether the event is a person's new prompt.
    pub fn is_new_request(&self) -> bool {
        let payload = self.payload;
        payload.event() == Event::UserPromptSubmit
            && payload.agent() == MAIN
            && payload.source.as_deref().is_none_or(|source| ["user", "sdk"].contains(&source))
            && prompts::is_new_request(&self.session, payload.prompt_id(), payload.prompt())
    }

    /// Settles the last run's bill, and begins a run that is billed for what the top agent's `transcripts` get next.
    pub fn begin(&mut self, attended: bool, transcripts: impl IntoIterator<Item = PathBuf>) {
        self.meter.catch_up_all(&mut self.session);
        let prompt = Prompt { text: self.payload.prompt(), agent: self.payload.top_agent(), attended };
        prompts::begin(&mut self.session, self.payload.prompt_id(), prompt);
        self.meter.restart(&mut self.session, transcripts);
    }

    /// Begins a run if there is none, as when the hooks are installed in the middle of one.
    pub fn join(&mut self, attended: impl FnOnce() -> bool) {
        if self.session.run().is_none() {
            self.session.begin(Prompt { text: "", agent: self.payload.top_agent(), attended: attended() });
        }
    }

    /// Whether the event is a subagent's that the run has not heard of.
    pub fn is_stranger(&self) -> bool {
        !self.session.run().is_some_and(|run| run.knows_agent(self.payload.agent()))
    }

    /// Announces the event's subagent.
    pub fn introduce(&mut self, parent: &str) {
        let name = self.payload.agent_name().unwrap_or("subagent");
        self.session.spawned(self.payload.agent(), name, parent);
    }

    /// Counts what the event's agent has spent since its last event.
    pub fn catch_up(&mut self, transcript: Option<PathBuf>) {
        let agent = self.payload.agent();
        if let Some(transcript) = transcript {
            self.meter.follow(&mut self.session, agent, &transcript);
        }
        // A subagent that is resumed has yet to write its new prompt.
        if self.payload.event() != Event::SubagentStart {
            self.meter.catch_up(&mut self.session, agent);
        }
    }

    /// The event's agent means to end.
    pub fn finish(&mut self) -> Verdict {
        let (agent, words) = (self.payload.agent(), self.payload.last_assistant_message.as_deref().unwrap_or_default());
        if agent != MAIN {
            let verdict = self.session.finished(agent, words);
            self.meter.end(&mut self.session, agent);
            return verdict;
        }
        self.meter.catch_up_all(&mut self.session);
        prompts::finish(&mut self.session, words, self.payload.stop_hook_active == Some(true))
    }

    /// The last word on the event: `verdict`, or the run's stop with every transcript counted in its hand-back.
    pub fn settle(&mut self, verdict: Verdict) -> Verdict {
        let (event, is_stopped) = (self.payload.event(), matches!(self.status(), Some(Status::Stopped(_))));
        if is_stopped || matches!(event, Event::SessionStart | Event::SessionEnd) {
            self.meter.catch_up_all(&mut self.session);
        }
        let spent = self.session.run().map(|run| *run.spent()).unwrap_or_default();
        // The first response may not be written yet when the agent ends.
        let is_overdue = (event == Event::SessionEnd && spent.steps > 0) || (event == Event::Stop && spent.steps > 1);
        if spent.tokens == 0 && (is_stopped || is_overdue) {
            self.session.caveat(NO_USAGE);
        }
        self.session.run().and_then(RunState::hand_back).map_or(verdict, |hand_back| Verdict::Stop(Box::new(hand_back)))
    }

    /// The rules in brief, if an agent's context starts with this event, as it does after compaction too.
    pub fn briefing(&self) -> Option<String> {
        matches!(self.payload.event(), Event::SessionStart | Event::SubagentStart).then(|| self.session.briefing())?
    }

    /// Saves the update. Returns the faults and loose ends that the person is to be shown at this event.
    pub fn close(self) -> Vec<String> {
        let event = self.payload.event();
        let is_end = event == Event::SessionEnd || (event == Event::Stop && self.status() == Some(Status::Finished));
        let loose_ends = if is_end {
            self.session.loose_ends().iter().map(checkrein_session::Fault::signed).collect::<Vec<_>>()
        } else {
            Vec::new()
        };
        let faults =
            [self.session.commit().iter().map(checkrein_session::Fault::signed).collect::<Vec<_>>(), self.meter.faults]
                .concat();
        let shows = matches!(event, Event::UserPromptSubmit | Event::PreToolUse | Event::SessionEnd);
        if shows { [faults, loose_ends].concat() } else { loose_ends }
    }

    fn status(&self) -> Option<Status> {
        self.session.run().map(RunState::status)
    }
}
