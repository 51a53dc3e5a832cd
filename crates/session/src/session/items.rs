//! A host's items into a session.

use checkrein_core::{Happening, Moment, Money, RunState};
use checkrein_hosts::{Driver, Item, ModelUsage, ToolCall, Verdict};

use super::{Prompt, Response, Session};
use crate::request::Request;

impl Driver for Session<'_> {
    fn decide(&mut self, agent: &str, item: Item) -> Verdict {
        match &item {
            Item::Turn => return self.turn(agent).worded(),
            Item::Call(call) => return self.call(agent, call.into()).worded(),
            Item::FinalCall(call) => return self.answer(agent, call.into()).worded(),
            Item::Returned(call, result) => return self.outcome(agent, call.into(), result.as_result()).worded(),
            Item::Outcome(call, result) => return self.outcome_of(agent, *call, result.as_result()).worded(),
            Item::Said(words, reply) => return self.said(agent, words, reply).worded(),
            Item::Continued(message) => return Session::decide(self, agent, Happening::Continued(*message)).worded(),
            Item::Compacting => return Session::decide(self, agent, Happening::Compacting).worded(),
            Item::Withheld => return self.withheld(agent).worded(),
            Item::Finished(words) => return self.finished(agent, words).worded(),
            Item::Prompt { text, agent, attended, .. } => {
                self.begin(Prompt { text, agent: agent.as_deref(), attended: *attended, ..Prompt::default() });
            }
            Item::Spawned { name, parent } => self.spawned(agent, name, parent),
            Item::Used(usage) => self.used(agent, usage.into()),
            Item::Words(words) => self.words(agent, words),
            Item::Caveat(caveat) => self.caveat(caveat),
            Item::Mark(_) => {}
        }
        Verdict::Proceed
    }

    fn run(&self) -> Option<&RunState> {
        self.run()
    }

    fn now(&self) -> Moment {
        self.now()
    }

    fn briefing(&self) -> Option<String> {
        self.briefing()
    }

    fn cost_of(&self, usage: &ModelUsage) -> Money {
        self.cost_of(usage.into())
    }

    fn can_ask(&mut self) {
        self.has_prompt();
    }

    fn recall_json(&self, key: &str) -> Option<&str> {
        self.stored.recall(&self.own_key(key))
    }

    fn remember_json(&mut self, key: &str, text: &str) {
        self.begin_if_needed();
        self.stored.remember(&self.own_key(key), text);
    }

    fn cannot_read(&self, key: &str) {
        self.unreadable.borrow_mut().push(self.own_key(key).into_owned());
    }
}

impl<'a> From<&'a ToolCall> for Request<'a> {
    fn from(ToolCall { id, tool, args, effect }: &'a ToolCall) -> Self {
        Self { id: id.as_deref(), tool, args, effect: *effect }
    }
}

impl<'a> From<&'a ModelUsage> for Response<'a> {
    fn from(ModelUsage { id, model, tokens, cost }: &'a ModelUsage) -> Self {
        Self { id: id.as_deref(), model, tokens: *tokens, cost: *cost }
    }
}
