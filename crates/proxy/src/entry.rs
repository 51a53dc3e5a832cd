//! A request enters its run, and the results that it brings are reported.

use std::time::Duration;

use checkrein_core::{CallKey, MAIN, Message, RunState, Verdict};
use checkrein_models::wire::LastExchange;
use checkrein_models::{Pricing, ToolCall, ToolResult};
use checkrein_session::{LIBRARY, Prompt, Session};
use serde_json::Value;

use crate::Naming;
use crate::conversations::id_by_opening;
use crate::exchange::{End, Exchange};
use crate::memo::{Agents, Kept, Notes};
use crate::worst_case::Billed;

/// A conversation with no name begins a new run once its last has been idle, or stopped, for this long.
const NAMELESS_REST: Duration = Duration::from_mins(10);

impl Exchange<'_> {
    /// Finds the run of a nameless conversation that another proxy has served, or this one before a restart.
    pub fn find_run(&self) {
        if !self.caller.is_nameless || self.is_sequel || self.request.tail.results.is_empty() {
            return;
        }
        let own = self.caller.conversation();
        self.caller.set_conversation(id_by_opening(self.party, &self.request));
        // Somebody else's may have opened in the same way.
        let is_known = |run: &RunState| self.result_keys().any(|key| run.awaits(key) || run.has_answered(key));
        let is_its = self.shared.accounts.update(self.caller, false, |session| session.run().is_none_or(is_known));
        if !is_its.unwrap_or(false) {
            self.caller.set_conversation(own);
        }
    }

    /// Begins the run if need be, and reports the results in the request.
    pub fn enter(&self, session: &mut Session) {
        let (caller, tail) = (self.caller, &self.request.tail);
        if session.run().is_none_or(|run| caller.is_nameless && run.rest(session.now()) > NAMELESS_REST) {
            let (name, labels) = (caller.name.as_deref(), caller.labels.as_slice());
            session.begin(Prompt { text: &self.request.task(), name, labels, ..Prompt::default() });
            Agents::default().save(session);
            Billed::default().save(session);
        }
        session.show_labels();
        if session.run().is_some_and(RunState::is_lifted) {
            Agents::default().save(session);
        }
        if caller.agent != MAIN {
            session.spawned(&caller.agent, "subagent", &caller.parent);
        }
        session.metering(caller.client);
        if let Some(resent) = self.resent.filter(|resent| resent.was_rejected || self.request.is_agent()) {
            let _ = session.resent(&caller.agent, resent);
        }
        if session.has_reporter_for(caller.client) {
            return;
        }
        // A conversation that this process has not seen is known by the call that it answers.
        if let Some(run) = session.run().filter(|_| !self.is_sequel && !caller.is_nameless) {
            let awaiting = self.result_keys().find_map(|key| run.conversation_awaiting(key));
            awaiting.into_iter().for_each(|conversation| caller.set_conversation(conversation));
        }
        self.converse(session);
        let has_message = tail.results.is_empty() && (tail.end.is_some() || !tail.words.is_empty());
        if self.is_sequel && has_message && !self.is_repeat && self.resent.is_none() && !self.request.acts_in_text() {
            let message = Message::new(&tail.words, self.request.offers_tools());
            session.messaged(&caller.agent, message);
            session.pass_on(&caller.agent, message);
        }
        let has_results = !tail.results.is_empty();
        let waiting = tail.is_reply.then(|| Agents::take_note(session, caller, has_results)).flatten();
        let mut verdict = waiting.map_or(Verdict::Proceed, Verdict::Note);
        // The results in a request that was answered before are old, even if a later call has the same id.
        for (at, result) in tail.results.iter().enumerate().filter(|_| !self.is_repeat) {
            let keys: Vec<_> = keys_of(tail, at, result).collect();
            if let Some(of_library) = session.close_offer(&caller.agent, &keys, result) {
                verdict = verdict.tighten(of_library);
                continue;
            }
            // Some servers give the calls of two conversations one id.
            let awaited = keys.into_iter().filter_map(|key| Some((key, session.run()?.conversation_awaiting(key)?)));
            if let Some((call, _)) = awaited.min_by_key(|(_, conversation)| *conversation != caller.conversation()) {
                verdict = verdict.tighten(session.result_of(&caller.agent, call, result).worded());
            }
        }
        // The words of a plain chat's user are never altered.
        if let (Verdict::Note(note), Some(place)) = (verdict, tail.end)
            && (has_results || self.request.is_agent())
        {
            Notes::add(session, place, &note);
        }
    }

    /// Makes its conversation its agent's current one, unless that is the run's only one or the proxy reports no steps.
    pub fn converse(&self, session: &mut Session) {
        let is_step = self.is_turn || matches!(self.request.terms.pricing, Pricing::Unmetered(_));
        if is_step && !self.caller.is_nameless && !session.has_reporter_for(self.caller.client) {
            session.converse(&self.caller.agent, self.caller.conversation());
        }
    }

    /// The end of the agent, whose run is stopped.
    pub fn hand_back(&self, session: &mut Session, hand_back: &checkrein_core::HandBack) -> End {
        let words = session.words_for(self.caller.client, hand_back);
        // A chat's server shows a final message to its customer, who has no business with the run's work and money.
        let is_chat = self.shared.naming == Naming::ByRequest && self.is_chat(session);
        // A hand-back quotes the model, and a client that acts on text of an unknown form would run what it quotes.
        let is_brief = is_chat || session.run().is_some_and(|run| run.conduct().unread().is_some());
        match self.stop(session, words) {
            End::Stopped { is_news: true, .. } if is_brief => {
                End::Stopped { text: hand_back.headline(), is_news: true }
            }
            end => end,
        }
    }

    /// Whether it is part of a talk with a person: it has no tools, names its end user, or follows an earlier answer.
    fn is_chat(&self, session: &Session) -> bool {
        let acts = self.request.is_agent() || !self.request.tail.results.is_empty();
        let has_talked = session.run().is_some_and(|run| run.has_talked(&self.caller.agent));
        let names_user =
            self.request.end_user().is_some() || self.caller.labels.iter().any(|it| it.starts_with("user="));
        self.caller.client == LIBRARY && !self.request.acts_in_text() && (!acts || has_talked || names_user)
    }

    /// The end of the agent, with these words. A job would save a final message as data, so it gets an error.
    pub fn stop(&self, session: &mut Session, text: String) -> End {
        // The rerun of a job looks like an agent at first, and may meet a budget that earlier runs have spent.
        let is_rerun = session.run().is_some_and(|run| run.spent().tokens == 0 && run.period_of_stop().is_some());
        let is_talking =
            self.is_sequel || !self.request.tail.results.is_empty() || self.request.is_agent() && !is_rerun;
        let takes_message =
            self.caller.client != LIBRARY || (is_talking && !session.run().is_some_and(RunState::is_job));
        End::Stopped { text, is_news: self.is_turn && takes_message && Agents::end(session, &self.caller.agent) }
    }

    fn result_keys(&self) -> impl Iterator<Item = CallKey> {
        let tail = &self.request.tail;
        tail.results.iter().enumerate().flat_map(move |(at, result)| keys_of(tail, at, result))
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
