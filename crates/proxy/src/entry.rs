//! A request enters its run, and the results that it brings are reported.

use crate::exchange::{End, Exchange};
use crate::memo::{Agents, Kept, Notes};
use crate::worst_case::Billed;
use checkrein_core::{CallKey, MAIN, Verdict};
use checkrein_models::ToolCall;
use checkrein_models::ToolResult;
use checkrein_models::wire::LastExchange;
use checkrein_session::{Prompt, Session};
use serde_json::Value;
use std::time::Duration;

/// A key's nameless requests begin a new run once the last has been idle, or stopped, for this long.
const NAMELESS_REST: Duration = Duration::from_mins(10);

impl Exchange<'_> {
    /// Begins the run if need be, and reports the results in the request.
    pub fn enter(&self, session: &mut Session) {
        let (caller, tail, now) = (self.caller, &self.request.tail, session.now());
        let has_rested = |run: &checkrein_core::RunState| now.since(run.start().at) > run.spent().time + NAMELESS_REST;
        if session.run().is_none_or(|run| caller.is_nameless && has_rested(run)) {
            session.begin(Prompt { text: &self.request.task(), ..Prompt::default() });
            Agents::default().save(session);
            Billed::default().save(session);
        } else if caller.is_nameless && self.before.is_none() {
            Agents::change(session, |agents| agents.is_mixed = true);
        }
        if caller.agent != MAIN {
            session.spawned(&caller.agent, "subagent", &caller.parent);
        }
        session.metering(caller.client);
        if session.has_reporter_for(caller.client) {
            return;
        }
        let waiting = tail.is_reply.then(|| Agents::take_note(session, &caller.agent)).flatten();
        let mut verdict = waiting.map_or(Verdict::Proceed, Verdict::Note);
        // The results in a request that was answered before are old, even if a later call has the same id.
        for (at, result) in tail.results.iter().enumerate().filter(|_| !self.is_repeat) {
            if let Some(call) = keys_of(tail, at, result).find(|key| session.run().is_some_and(|run| run.awaits(*key)))
            {
                let result = if result.failed { Err(result.text.as_str()) } else { Ok(result.text.as_str()) };
                verdict = verdict.tighten(session.outcome_of(&caller.agent, call, result).worded());
            }
        }
        if let (Verdict::Note(note), Some(place)) = (verdict, tail.end.filter(|_| !self.is_mixed(session))) {
            Notes::add(session, place, &note);
        }
    }

    /// Whether the run has other people's conversations too. Then its client is told nothing that may quote one.
    pub fn is_mixed(&self, session: &Session) -> bool {
        self.caller.is_nameless && Agents::load(session).is_mixed
    }

    /// The end of the agent, with these words.
    pub fn stop(&self, session: &mut Session, mut text: String) -> End {
        if let Some(hand_back) = session.run().filter(|_| self.is_mixed(session)).and_then(|run| run.hand_back()) {
            text = format!("{} Its operator has the rest: checkrein show {}", hand_back.headline(), hand_back.run);
        }
        End::Stopped { text, is_news: self.is_turn && Agents::end(session, &self.caller.agent) }
    }
}

/// A call's arguments, without what a model words anew for each run of the same command.
pub fn arguments(call: &ToolCall) -> Value {
    let mut args = call.args.clone();
    if let Some(fields) = args.as_object_mut().filter(|fields| fields.contains_key("command")) {
        fields.remove("description");
    }
    args
}

/// The keys that a result's call may have: by its id, or else by the tool and arguments that the request shows for it.
pub fn keys_of<'t>(tail: &'t LastExchange, at: usize, result: &'t ToolResult) -> impl Iterator<Item = CallKey> {
    let by_id = tail.calls.iter().find(|call| call.id.is_some() && call.id == result.id);
    let call = tail.calls.get(at).filter(|call| by_id.is_none() || call.id == result.id).or(by_id);
    let ids = [result.id.as_deref(), call.and_then(|call| call.id.as_deref())];
    let by_request = call.into_iter().map(|call| checkrein_session::Request::new(&call.tool, &arguments(call)).key());
    ids.into_iter().flatten().map(CallKey::of_id).chain(by_request)
}
