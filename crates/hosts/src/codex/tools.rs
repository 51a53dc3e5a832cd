//! Codex's calls and how they ended, which its hooks tell only in part and its transcript in full.

use std::mem;

use checkrein_core::{CallKey, Effect, Verdict};
use checkrein_session::{Request, Session};
use serde_json::Value;

use super::transcript::{self, Entry};
use crate::json;
use crate::meter::{Reader, Reading};
use crate::protocol::ToolCall;
use crate::results::ToolResult;

const FAILED: &str = "failed calls";

pub(super) fn call(session: &mut Session, agent: &str, call: &ToolCall) -> Verdict {
    // A command always comes back through a hook.
    let id = call.tool_use_id.as_deref().filter(|_| call.tool_name != "Bash");
    session.remember(&last_call_key(agent), &id);
    session.call(agent, request(call, &json::arguments(call.tool_input)))
}

pub(super) fn outcome(session: &mut Session, agent: &str, call: &ToolCall) -> Verdict {
    forget_last_call(session, agent, call.tool_use_id.as_deref());
    let failed: Vec<String> = session.recall(FAILED);
    let has_failed = call.tool_use_id.as_ref().is_some_and(|id| failed.contains(id));
    let result = ToolResult::read(call.tool_response).failed_if(has_failed);
    session.outcome(agent, request(call, &json::arguments(call.tool_input)), result.as_result())
}

/// Reads usage, words, exit codes, and the failures that fire no hook.
#[derive(Default)]
pub(super) struct Calls {
    /// The model that the event names.
    pub model: Option<String>,
    /// What the run made of those failures.
    pub verdict: Verdict,
}

impl Reader for Calls {
    fn is_prompt(line: &str) -> bool {
        transcript::is_turn_start(line)
    }

    fn read(&mut self, line: &str, reading: &mut Reading) {
        match Entry::of(line, self.model.as_deref()) {
            Some(Entry::Used(spent)) => reading.used(spent),
            Some(Entry::Said(words)) => reading.words = words,
            Some(Entry::Failed { call }) => reading.session.remember_also(FAILED, call),
            Some(Entry::Output { call, result }) => self.on_output(reading.session, reading.agent, &call, &result),
            None => {}
        }
    }
}

impl Calls {
    /// An output is written after its call's hooks, so a call that is still open then has failed without one.
    fn on_output(&mut self, session: &mut Session, agent: &str, call: &str, result: &ToolResult) {
        let Some(last) = session.recall::<Option<String>>(&last_call_key(agent)) else { return };
        let is_open = |id: &&str| session.run().is_some_and(|run| run.awaits(CallKey::of_id(id)));
        let own = Some(call).filter(|_| !result.text.starts_with("Process running"));
        // In code mode the output is a script's, which ends at the call that fails.
        let scripts = Some(last.as_str()).filter(|_| result.text.starts_with("Script failed"));
        if let Some(id) = own.filter(is_open).or(scripts.filter(is_open)) {
            forget_last_call(session, agent, Some(id));
            let verdict = session.outcome_of(agent, CallKey::of_id(id), Err(&result.text));
            self.verdict = mem::take(&mut self.verdict).tighten(verdict);
        }
    }
}

fn last_call_key(agent: &str) -> String {
    format!("last call of {agent}")
}

fn forget_last_call(session: &mut Session, agent: &str, ended: Option<&str>) {
    if session.recall::<Option<String>>(&last_call_key(agent)).as_deref() == ended {
        session.forget(&last_call_key(agent));
    }
}

pub(super) fn effect(tool: &str, args: &Value) -> Option<Effect> {
    // Codex joins a tool's namespace to its name with nothing between.
    let bare = ["collaboration", "multi_agent_v1", "clock"].iter().find_map(|space| tool.strip_prefix(space));
    match bare.unwrap_or(tool) {
        "spawn_agent" => Some(Effect::Spawn),
        "wait_agent" | "sleep" => Some(Effect::Wait),
        "write_stdin" if args.get("chars").is_none_or(|chars| chars == "") => Some(Effect::Wait),
        "update_plan" | "list_agents" | "create_goal" | "update_goal" => Some(Effect::Read),
        "write_stdin" | "send_input" | "send_message" | "send_message_to_user_async" | "close_agent" => {
            Some(Effect::Unknown)
        }
        _ => None,
    }
}

fn request<'a>(call: &'a ToolCall, args: &'a Value) -> Request<'a> {
    let effect = effect(&call.tool_name, args);
    Request { id: call.tool_use_id.as_deref(), effect, ..Request::new(&call.tool_name, args) }
}
