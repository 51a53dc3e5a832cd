//! A host's items into a session.

use checkrein_core::{Happening, Moment, Money, RunState};
use checkrein_hosts::{Driver, Item, ModelUsage, ToolCall, Verdict};

use super::{Prompt, Response, Session};
use crate::request::Request;

impl Session<'_> {
    /// Its host was started with these words, some of which the command that resumes it needs too.
    pub fn was_started(&mut self, words: &[String]) {
        self.started = words.to_vec();
    }

    fn take(&mut self, agent: &str, item: &Item) -> checkrein_core::Verdict {
        match item {
            Item::Turn => return self.turn(agent),
            Item::Call(call) => return self.call(agent, call.into()),
            Item::FinalCall(call) => return self.answer(agent, call.into()),
            Item::Returned(call, result) => return self.outcome(agent, call.into(), result.as_result()),
            Item::Outcome(call, result) => return self.outcome_of(agent, *call, result.as_result()),
            Item::Said(words, reply) => return self.said(agent, words, reply),
            Item::Continued(message) => return self.decide(agent, Happening::Continued(*message)),
            Item::Compacting => return self.decide(agent, Happening::Compacting),
            Item::Withheld => return self.withheld(agent),
            Item::Finished(words) => return self.finished(agent, words),
            Item::Prompt { text, agent, attended, .. } => {
                let resume = checkrein_hosts::named(&self.host).and_then(|host| host.resume).filter(|_| !attended);
                let resume = resume.and_then(|resume| resume.line(&self.id, &self.started));
                let (agent, resume) = (agent.as_deref(), resume.as_deref());
                self.begin(Prompt { text, agent, attended: *attended, resume, ..Prompt::default() });
            }
            Item::Spawned { name, parent } => self.spawned(agent, name, parent),
            Item::Used(usage) => self.used(agent, usage.into()),
            Item::Plan(windows) => self.hear_of_plan(&self.host.clone(), windows),
            Item::Words(words) => self.words(agent, words),
            Item::Caveat(caveat) => self.caveat(caveat),
            Item::Asked(about) => self.asked(agent, about),
            Item::Answered => self.answered(agent),
            Item::Mark(_) => {}
        }
        checkrein_core::Verdict::Proceed
    }
}

impl Driver for Session<'_> {
    fn decide(&mut self, agent: &str, item: Item) -> Verdict {
        let verdict = self.take(agent, &item);
        // A request that met the stop is made again. Anything else has been counted.
        let is_request = matches!(item, Item::Call(_) | Item::FinalCall(_) | Item::Finished(_));
        self.outwait(verdict, |session| session.take(agent, if is_request { &item } else { &Item::Turn })).worded()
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
