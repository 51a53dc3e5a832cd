//! Turns a trace into steps. A call is one step, whether the model's answer shows it, or a tool's span, or both.

use std::collections::{HashMap, VecDeque};

use checkrein_core::{CallKey, Effect, MAIN, Moment};
use checkrein_models::{ToolCall, ToolResult};
use checkrein_session::{Request, Response};

use super::agents::{Node, Trace};
use super::span::{Kind, Turn, Usage};
use crate::replay::{Heading, Replay, Sink};

/// How many unanswered calls are searched for the one that a tool's span belongs to.
const MOST_OPEN: usize = 1024;
/// How far up a subagent's parent is looked for.
const DEEPEST: usize = 64;
const UNRECORDED: &str = "not recorded";

/// Something that an agent did between two times.
struct TimedAction<'s> {
    agent: Option<usize>,
    start: u64,
    end: u64,
    what: Action<'s>,
}

enum Action<'s> {
    Used(&'s Usage),
    /// Words beside calls.
    Words(&'s str),
    /// A turn with no call, and the reply to it. With no reply, the agent has ended.
    Said(&'s str, Option<&'s str>),
    Call {
        call: &'s ToolCall,
        result: Option<&'s ToolResult>,
        spawns: bool,
    },
}

/// The acts of a trace, as far as its spans have been read. The other fields hold places in `acts`.
#[derive(Default)]
struct Timeline<'s> {
    acts: Vec<TimedAction<'s>>,
    /// The calls that a model asked for and no span has run.
    open: VecDeque<usize>,
    /// Each agent's last turn, if nothing has shown it to call a tool.
    idle: HashMap<Option<usize>, usize>,
}

impl<'s> Timeline<'s> {
    fn push(&mut self, agent: Option<usize>, (start, end): (u64, u64), what: Action<'s>) -> usize {
        self.acts.push(TimedAction { agent, start, end, what });
        self.acts.len() - 1
    }

    fn add(&mut self, node: &'s Node) {
        let end = node.span.end;
        if let Some(usage) = &node.span.usage {
            self.push(node.agent, (end, end), Action::Used(usage));
        }
        match &node.span.kind {
            Kind::Turn(turn) => {
                self.answer_last_turn(node, turn);
                if turn.calls.is_empty() {
                    let said = self.push(node.agent, (end, end), Action::Said(&turn.words, None));
                    self.idle.insert(node.agent, said);
                } else {
                    self.push(node.agent, (end, end), Action::Words(&turn.words));
                }
                for call in &turn.calls {
                    let at = self.push(node.agent, (end, end), Action::Call { call, result: None, spawns: false });
                    self.open.push_back(at);
                }
                self.open.drain(..self.open.len().saturating_sub(MOST_OPEN));
            }
            Kind::Tool(call, result) => self.run_tool(node, call, result.as_ref()),
            Kind::Agent(_) | Kind::Other => {}
        }
    }

    /// What a model is told holds the reply to its last turn, and the results of calls that have no span.
    fn answer_last_turn(&mut self, node: &Node, turn: &'s Turn) {
        if let Some(Action::Said(_, reply)) = self.idle_turn(node.agent) {
            *reply = Some(&turn.prompt);
        }
        let mut nameless = turn.results.iter().filter(|result| result.id.is_none());
        self.open.retain(|&at| {
            let Some(act) = self.acts.get_mut(at).filter(|act| act.agent == node.agent) else { return true };
            if let Action::Call { call, result: result @ None, .. } = &mut act.what {
                let by_id = turn.results.iter().find(|result| result.id.is_some() && result.id == call.id);
                *result = by_id.or_else(|| nameless.next());
                act.end = act.end.max(node.span.start);
            }
            false
        });
    }

    fn idle_turn(&mut self, agent: Option<usize>) -> Option<&mut Action<'s>> {
        Some(&mut self.acts.get_mut(self.idle.remove(&agent)?)?.what)
    }

    fn run_tool(&mut self, node: &Node, run: &'s ToolCall, result: Option<&'s ToolResult>) {
        let (start, end) = (node.span.start, node.span.end);
        let likeness = |&at: &usize| {
            let TimedAction { what: Action::Call { call, .. }, agent, .. } = self.acts.get(at)? else { return None };
            let has_id = run.id.is_some() && run.id == call.id;
            (has_id || run.tool == call.tool).then(|| (has_id, run.args == call.args, *agent == node.agent))
        };
        let likest = self.open.iter().enumerate().rev().filter_map(|(place, at)| Some((place, likeness(at)?)));
        let place = likest.max_by_key(|&(_, likeness)| likeness).map(|(place, _)| place);
        // A span with no result leaves the call open, for the model's next turn to answer.
        let asked = place.and_then(|at| if result.is_some() { self.open.remove(at) } else { self.retire(at) });
        if let Some(act) = asked.and_then(|at| self.acts.get_mut(at)) {
            if let Action::Call { call, .. } = act.what {
                let call = if call.args.is_null() { run } else { call };
                (act.what, act.end) = (Action::Call { call, result, spawns: node.spawns }, end.max(act.start));
            }
            return;
        }
        // The model's answer was not recorded, or it called the tool from code.
        if let Some(turn @ &mut Action::Said(words, _)) = self.idle_turn(node.agent) {
            *turn = Action::Words(words);
        }
        self.push(node.agent, (start, end.max(start)), Action::Call { call: run, result, spawns: node.spawns });
    }

    /// Moves an open call behind the others, so that the next span of its tool goes to another.
    fn retire(&mut self, place: usize) -> Option<usize> {
        let at = self.open.remove(place)?;
        self.open.push_back(at);
        Some(at)
    }
}

/// Replays a trace as one run, and returns how many of its steps lack the content to judge them by.
pub(super) fn replay(trace: &Trace, sink: &mut Sink) -> usize {
    let mut acts = Timeline::default();
    trace.nodes.iter().for_each(|node| acts.add(node));
    let (Some(first), Some(first_act)) = (trace.nodes.first(), acts.acts.first()) else { return 0 };
    let task = trace.nodes.iter().find_map(|node| match &node.span.kind {
        Kind::Turn(turn) => Some(turn.prompt.as_str()),
        _ => None,
    });
    let run = sink.begin(Heading {
        id: first.span.trace.as_str(),
        at: moment(first.span.start),
        task: task.unwrap_or_default(),
        ..Heading::default()
    });
    let ids = first_act.agent.into_iter().map(|agent| (agent, MAIN.to_owned())).collect();
    let mut replayer = Replayer { run, trace, ids, unjudged: 0 };
    let ends = acts.acts.iter().enumerate().map(|(at, act)| (act.end.max(act.start), at, true, act));
    let mut moments: Vec<_> =
        acts.acts.iter().enumerate().map(|(at, act)| (act.start, at, false, act)).chain(ends).collect();
    moments.sort_by_key(|&(time, at, is_end, _)| (time, at, is_end));
    for (time, at, is_end, act) in moments {
        replayer.run.at(moment(time));
        if is_end { replayer.end(act, &at.to_string()) } else { replayer.begin(act, &at.to_string()) }
    }
    sink.end(replayer.run, None);
    replayer.unjudged
}

fn moment(micros: u64) -> Moment {
    Moment(micros / 1000)
}

/// Tells a replay of acts.
struct Replayer<'t, 's> {
    run: Replay<'t>,
    trace: &'s Trace,
    /// The id of each agent that has acted. The first to act is the top one.
    ids: HashMap<usize, String>,
    unjudged: usize,
}

impl Replayer<'_, '_> {
    fn agent(&mut self, agent: Option<usize>) -> String {
        let Some(agent) = agent else { return MAIN.to_owned() };
        if let Some(id) = self.ids.get(&agent) {
            return id.clone();
        }
        let parent = self.trace.around(agent).take(DEEPEST).find_map(|outer| self.ids.get(&outer));
        self.run.spawned(&agent.to_string(), self.trace.name(agent), parent.map_or(MAIN, String::as_str));
        self.ids.entry(agent).or_insert(agent.to_string()).clone()
    }

    fn begin(&mut self, act: &TimedAction, id: &str) {
        let agent = &self.agent(act.agent);
        match act.what {
            Action::Used(usage) => {
                let model = usage.model.as_deref().unwrap_or("unknown");
                self.run.used(agent, Response { id: None, model, tokens: usage.tokens, cost: usage.cost });
            }
            Action::Words(words) => self.run.words(agent, words),
            Action::Said(words, None) => self.run.finished(agent, if words.is_empty() { UNRECORDED } else { words }),
            Action::Said("", Some("")) => {
                self.unjudged += 1;
                self.run.unheard(agent, UNRECORDED);
            }
            Action::Said(words, Some(reply)) => self.run.said(agent, words, reply),
            Action::Call { call, spawns, .. } => {
                let effect = spawns.then_some(Effect::Spawn);
                self.run.call(agent, Request { id: Some(id), effect, ..Request::new(&call.tool, &call.args) });
            }
        }
    }

    /// Calls whose arguments were not recorded all look alike, so the engine does not hear how they end.
    fn end(&mut self, act: &TimedAction, id: &str) {
        match act.what {
            Action::Call { call, .. } if call.args.is_null() => self.unjudged += 1,
            Action::Call { result: Some(result), .. } => {
                let agent = self.agent(act.agent);
                self.run.outcome(&agent, CallKey::of_id(id), result.as_result());
            }
            _ => {}
        }
    }
}
