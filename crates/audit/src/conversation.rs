//! Cuts a host's conversation into runs, as its hooks would have: one for each prompt that a person typed.

use std::collections::{HashMap, HashSet};

use checkrein_core::{CallKey, MAIN, Moment};
use checkrein_hosts::log::Logged;
use checkrein_hosts::{Item, Mark};
use checkrein_session::Request;

use crate::Ending;
use crate::replay::{Heading, Replay, Sink};

/// One conversation under way.
pub(crate) struct Conversation<'s, 't> {
    sink: &'s mut Sink<'t>,
    run: Option<Replay<'t>>,
    ending: Option<Ending>,
    /// Whether the top agent has ended a turn in this run.
    has_ended: bool,
    agents: HashMap<String, Agent>,
    /// Each call so far, with the response that made it. A forked subagent's log repeats its parent's.
    calls: HashSet<(Option<CallKey>, CallKey)>,
}

#[derive(Default)]
struct Agent {
    /// Its name, and its parent's id.
    origin: Option<(String, String)>,
    cwd: String,
    response: Option<CallKey>,
    /// What it has said since its last call.
    words: Option<String>,
}

impl<'s, 't> Conversation<'s, 't> {
    pub fn new(sink: &'s mut Sink<'t>) -> Self {
        let (agents, calls) = Default::default();
        Self { sink, run: None, ending: None, has_ended: false, agents, calls }
    }

    /// Takes in the next event, which happened to the agent `id`.
    pub fn hear(&mut self, id: &str, Logged { at, item }: Logged) {
        let agent = self.agents.entry(id.to_owned()).or_default();
        match item {
            Item::Mark(Mark::Entered(cwd)) => agent.cwd = cwd,
            Item::Spawned { name, parent } => agent.origin = Some((name, parent)),
            Item::Prompt { id: run, text, attended, .. } if id == MAIN => {
                self.begin(Heading { id: run.as_deref(), at, task: &text, attended, ..Heading::default() });
            }
            Item::Mark(Mark::Idle) => self.finish(id),
            Item::Mark(Mark::Interrupted) => self.cut_short(id, Ending::Interrupted),
            Item::Mark(Mark::Limit) => self.cut_short(id, Ending::Limit),
            Item::Mark(Mark::Failed) => self.cut_short(id, Ending::Failed),
            Item::Prompt { .. } => {}
            Item::Continued(_) if id != MAIN => {}
            work => self.work(id, at, work),
        }
    }

    fn work(&mut self, id: &str, at: Moment, item: Item) {
        if self.run.is_none() {
            self.begin(Heading { at, ..Heading::default() });
        }
        let (Some(run), Some(agent)) = (&mut self.run, self.agents.get_mut(id)) else { return };
        run.at(at);
        if let Some((name, parent)) = agent.origin.as_ref().filter(|_| !run.state().knows_agent(id)) {
            run.spawned(id, name, parent);
        }
        match &item {
            Item::Used(usage) => agent.response = usage.id.as_deref().map(CallKey::of_id),
            Item::Words(words) if !words.trim().is_empty() => {
                agent.words = Some(words.clone());
                self.ending.take_if(|_| id == MAIN);
            }
            Item::Call(call) if !self.calls.insert((agent.response, Request::from(call).key())) => return,
            Item::Call(_) => {
                run.enter(&agent.cwd);
                agent.words = None;
                self.ending.take_if(|_| id == MAIN);
            }
            _ => {}
        }
        run.item(id, &item);
    }

    fn begin(&mut self, heading: Heading) {
        self.end();
        let project = self.agents.get(MAIN).map_or("", |agent| &agent.cwd);
        self.run = Some(self.sink.begin(Heading { project, ..heading }));
    }

    fn finish(&mut self, id: &str) {
        let words = self.agents.get_mut(id).and_then(|agent| agent.words.take());
        let (Some(run), Some(words)) = (&mut self.run, words) else { return };
        if id == MAIN && std::mem::replace(&mut self.has_ended, true) {
            run.item(id, &Item::Continued(None));
        }
        run.item(id, &Item::ending(Some(run.state()), id, &words));
    }

    fn cut_short(&mut self, id: &str, ending: Ending) {
        self.agents.entry(id.to_owned()).or_default().words = None;
        self.ending = (id == MAIN).then_some(ending).or(self.ending);
    }

    /// Ends the present run. A prompt that no model answered, such as a command to the host, is no run.
    pub fn end(&mut self) {
        self.finish(MAIN);
        let has_worked = |run: &Replay| run.state().spent().steps > 0 || run.state().spent().tokens > 0;
        if let Some(run) = self.run.take().filter(has_worked) {
            self.sink.end(run, self.ending);
        }
        (self.ending, self.has_ended) = (None, false);
    }
}
