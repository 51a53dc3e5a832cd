//! The way of an event in a host that took Claude Code's protocol, but has tools and a transcript of its own.

use std::path::PathBuf;

use checkrein_core::{HandBack, MAIN};
use serde_json::Value;

use super::conversation::Conversation;
use super::payload::{Event, ToolUse};
use crate::driver::{Decision, Driver, Verdict, words_for};
use crate::item::{Item, ToolCall};
use crate::json;
use crate::meter::Follower;
use crate::results::ToolResult;

const HANDED_BACK: &str = "handed back";

/// How one host's calls and results are read.
pub(crate) struct Dialect {
    pub call: fn(id: Option<&str>, tool: &str, args: Value) -> ToolCall,
    pub result: fn(&Value) -> ToolResult,
}

/// What a host knows of an event beyond its payload.
pub(crate) struct Setting<'a> {
    /// Whether it is a person's new prompt.
    pub is_new_request: bool,
    pub is_attended: bool,
    /// The agent that started the event's agent.
    pub parent: &'a str,
    /// The one transcript that has the usage of all agents.
    pub transcript: Option<PathBuf>,
}

impl Dialect {
    /// Reports the conversation's event.
    pub fn report<F: Follower>(&self, conversation: &mut Conversation<F>, setting: Setting) -> Verdict {
        let payload = conversation.payload;
        let (event, agent) = (payload.event(), payload.agent());
        if setting.is_new_request {
            conversation.begin(setting.is_attended, setting.transcript);
            return Verdict::Proceed;
        }
        let is_between_runs = event == Event::PreCompact && conversation.driver.run().is_none();
        if is_between_runs || matches!(event, Event::SessionStart | Event::SessionEnd) {
            return Verdict::Proceed;
        }
        conversation.join(|| setting.is_attended);
        if conversation.is_stranger() {
            conversation.introduce(setting.parent);
        }
        setting.transcript.iter().for_each(|path| conversation.meter.follow(conversation.driver, MAIN, path));
        conversation.meter.catch_up(conversation.driver, MAIN);
        let driver = &mut *conversation.driver;
        match event {
            Event::UserPromptSubmit if payload.prompt().is_empty() => driver.decide(agent, Item::Turn),
            Event::UserPromptSubmit => conversation.go_on(),
            Event::PreCompact => driver.decide(agent, Item::Compacting),
            Event::PreToolUse => driver.decide(agent, Item::Call(self.call_of(&payload.call()))),
            Event::PostToolUse => driver.decide(agent, self.returned(&payload.call(), false)),
            Event::PostToolUseFailure => driver.decide(agent, self.returned(&payload.call(), true)),
            Event::PostToolBatch => payload.unheard(driver).into_iter().fold(Verdict::Proceed, |verdict, call| {
                verdict.tighten(driver.decide(agent, self.returned(call, true)))
            }),
            Event::Stop | Event::SubagentStop => conversation.finish(),
            _ => Verdict::Proceed,
        }
    }

    fn call_of(&self, sent: &ToolUse) -> ToolCall {
        (self.call)(sent.tool_use_id.as_deref(), &sent.tool_name, json::arguments(sent.tool_input))
    }

    fn returned(&self, sent: &ToolUse, failed: bool) -> Item {
        Item::Returned(self.call_of(sent), (self.result)(&json::arguments(sent.tool_response)).failed_if(failed))
    }
}

/// Whether the run is stopped, and this is the first event that `can_show` so.
pub(crate) fn is_first_to_show(driver: &mut dyn Driver, decision: &Decision, can_show: bool) -> bool {
    driver.forget_if_lifted(HANDED_BACK);
    let is_first = can_show && matches!(decision.verdict, Verdict::Stop(_)) && !driver.recall::<bool>(HANDED_BACK);
    if is_first {
        driver.remember(HANDED_BACK, &true);
    }
    is_first
}

/// All that the person is to read of a decision: its messages, and its hand-back if this event is to show that.
pub(crate) fn for_person(decision: &Decision, shows_stop: bool) -> String {
    let stop: Option<&HandBack> = if let Verdict::Stop(stop) = &decision.verdict { Some(stop) } else { None };
    let stop = stop.filter(|_| shows_stop).map(|stop| words_for(stop, decision.is_handed_back));
    decision.messages.iter().cloned().chain(stop).collect::<Vec<_>>().join("\n")
}
