//! What the hook answers.

use serde_json::{Map, Value, json};

use super::payload::Event;
use crate::driver::Reply;

/// The answer to one event. It has no way to allow a call.
pub(crate) struct Output {
    event: Event,
    fields: Map<String, Value>,
    specific: Map<String, Value>,
    shown: Vec<String>,
}

impl Output {
    /// One that gives any `briefing` to an agent that starts, or starts afresh.
    pub fn to(event: Event, briefing: Option<String>) -> Self {
        let specific = Map::from_iter(briefing.map(|briefing| ("additionalContext".into(), briefing.into())));
        Self { event, fields: Map::new(), specific, shown: Vec::new() }
    }

    /// Adds to what the model reads, at the events that have room for it.
    pub fn note(&mut self, note: &str) {
        if matches!(
            self.event,
            Event::PreToolUse | Event::PostToolUse | Event::PostToolUseFailure | Event::PostToolBatch
        ) {
            self.specific.insert("additionalContext".into(), note.into());
        }
    }

    /// Has the host ask a person about a call. Codex would run it unasked.
    pub fn ask(&mut self, question: &str) {
        self.decide("ask", question);
    }

    /// Refuses a call, or sends back an agent that means to end.
    pub fn refuse(&mut self, reason: &str) {
        if self.event == Event::PreToolUse {
            self.decide("deny", reason);
        } else {
            self.fields.insert("decision".into(), "block".into());
            self.fields.insert("reason".into(), reason.into());
        }
    }

    /// Asks the host to end the agent's work.
    pub fn end(&mut self, reason: &str) {
        self.fields.insert("continue".into(), false.into());
        self.fields.insert("stopReason".into(), reason.into());
    }

    /// Shows the person these messages, which the model does not get.
    pub fn show(&mut self, messages: impl IntoIterator<Item = String>) {
        self.shown.extend(messages);
    }

    /// Gives the fields so far both at the top and under the event's name, and `more` at the top.
    pub fn at_both_levels(mut self, more: Value) -> Self {
        let blocking =
            ["decision", "reason"].into_iter().filter_map(|it| Some((it.into(), self.fields.get(it)?.clone())));
        self.specific.extend(blocking);
        self.fields.extend(self.specific.clone().into_iter().chain(more.as_object().cloned().unwrap_or_default()));
        self
    }

    /// With nothing to say, it prints nothing.
    pub fn reply(mut self) -> Reply {
        let stderr = self.shown.join("\n");
        if !self.shown.is_empty() {
            self.fields.insert("systemMessage".into(), stderr.as_str().into());
        }
        if !self.specific.is_empty() {
            self.specific.insert("hookEventName".into(), json!(format!("{:?}", self.event)));
            self.fields.insert("hookSpecificOutput".into(), self.specific.into());
        }
        Reply { stderr, ..Reply::of(self.fields.into()) }
    }

    /// Shows the person `warning`, whatever the event was.
    pub fn warning(warning: &str) -> Reply {
        let mut output = Self::to(Event::Other, None);
        output.show([warning.to_owned()]);
        output.reply()
    }

    fn decide(&mut self, decision: &str, reason: &str) {
        self.specific.insert("permissionDecision".into(), decision.into());
        self.specific.insert("permissionDecisionReason".into(), reason.into());
    }
}
