//! Cursor's events into the run, and its verdicts back.

use std::path::PathBuf;

use checkrein_core::{MAIN, RunState, Verdict};
use checkrein_session::{Governor, Prompt, Request, Session};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::results::ToolResult;
use crate::{Reply, json, prompts};

const NO_USAGE: &str = "Cursor reports no usage to hooks, so tokens and cost were neither counted nor limited.";
const SUBAGENTS_APART: &str =
    "Cursor may report a subagent's calls as a conversation of its own, which is then a run of its own.";
const HEARS_ALL_TOOLS: &str = "hears all tools";
const LAST_END: &str = "last end";

/// Cursor's events, also under the names of Claude Code's hooks, which it runs too.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Event {
    #[serde(alias = "SessionStart")]
    SessionStart,
    #[serde(alias = "UserPromptSubmit")]
    BeforeSubmitPrompt,
    #[serde(alias = "PreToolUse")]
    PreToolUse,
    #[serde(alias = "PostToolUse")]
    PostToolUse,
    #[serde(alias = "PostToolUseFailure")]
    PostToolUseFailure,
    BeforeShellExecution,
    AfterShellExecution,
    SubagentStart,
    #[serde(alias = "SubagentStop")]
    SubagentStop,
    AfterAgentResponse,
    #[serde(alias = "Stop")]
    Stop,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(super) struct Payload<'a> {
    hook_event_name: Event,
    conversation_id: Option<String>,
    parent_conversation_id: Option<String>,
    generation_id: Option<String>,
    subagent_id: Option<String>,
    subagent_type: Option<String>,
    cwd: Option<PathBuf>,
    workspace_roots: Option<Vec<PathBuf>>,
    prompt: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    tool_output: Option<&'a RawValue>,
    error_message: Option<&'a RawValue>,
    command: Option<String>,
    output: Option<&'a RawValue>,
    agent_message: Option<String>,
    text: Option<String>,
    summary: Option<String>,
    status: Option<String>,
    loop_count: Option<u64>,
}

impl Payload<'_> {
    fn conversation(&self) -> &str {
        self.parent_conversation_id.as_deref().or(self.conversation_id.as_deref()).unwrap_or_default()
    }

    fn agent(&self) -> &str {
        let child = self.conversation_id.as_deref().filter(|id| *id != self.conversation());
        self.subagent_id.as_deref().or(child).unwrap_or(MAIN)
    }

    fn arguments(&self) -> Value {
        match &self.command {
            Some(command) if self.tool_input.is_none() => json!({"command": command}),
            _ => json::arguments(self.tool_input),
        }
    }

    fn request<'a>(&'a self, args: &'a Value) -> Request<'a> {
        let tool = self.tool_name.as_deref().unwrap_or("Shell");
        let id = self.tool_use_id.as_deref().filter(|id| !id.is_empty());
        Request { id, ..Request::new(tool.strip_prefix("MCP:").unwrap_or(tool), args) }
    }

    fn result(&self) -> ToolResult {
        let result = ToolResult::read(self.error_message.or(self.tool_output).or(self.output));
        // A tool's output is JSON inside a string.
        let inner = self.tool_output.and_then(|_| serde_json::from_str(&json::mend(&result.text)).ok());
        let result = inner.map_or(result, |inner: Box<RawValue>| ToolResult::read(Some(&inner)));
        result.failed_if(self.hook_event_name == Event::PostToolUseFailure)
    }
}

pub(super) fn answer(governor: &Governor, host: &str, payload: &Payload) -> Reply {
    let event = payload.hook_event_name;
    if event == Event::Other {
        return Reply::default();
    }
    let cwd = payload.cwd.iter().chain(payload.workspace_roots.iter().flatten()).find(|folder| folder.is_absolute());
    let mut session = governor.session(host, payload.conversation(), &crate::hook::folder(cwd.map(PathBuf::as_path)));
    if event == Event::SessionStart {
        let stdout = session.briefing().map(|briefing| json!({"additional_context": briefing}).to_string());
        return Reply { stdout: stdout.unwrap_or_default(), ..Reply::default() };
    }
    let verdict = decide(&mut session, payload);
    session.caveat(NO_USAGE);
    let stop = session.run().and_then(RunState::hand_back);
    reply(
        event,
        stop.map_or(verdict, |hand_back| Verdict::Stop(Box::new(hand_back))),
        &session.commit().iter().map(checkrein_session::Fault::signed).collect::<Vec<_>>().join("\n"),
    )
}

fn decide(session: &mut Session, payload: &Payload) -> Verdict {
    let (agent, args) = (payload.agent(), payload.arguments());
    let request = payload.request(&args);
    if agent != MAIN {
        session.spawned(agent, payload.subagent_type.as_deref().unwrap_or("subagent"), MAIN);
    }
    match payload.hook_event_name {
        Event::BeforeSubmitPrompt => {
            let (id, text) = (payload.generation_id.as_deref(), payload.prompt.as_deref().unwrap_or_default());
            if agent == MAIN && prompts::is_new_request(session, id, text) {
                // Nothing in the event tells the editor from a background agent or the command line.
                prompts::begin(session, id, Prompt { text, agent: None, attended: false });
            }
            session.turn(agent)
        }
        // A command comes through these too, after the general event and with no id.
        Event::BeforeShellExecution | Event::AfterShellExecution if session.recall(HEARS_ALL_TOOLS) => Verdict::Proceed,
        Event::BeforeShellExecution => session.call(agent, request),
        Event::PreToolUse => {
            session.remember(HEARS_ALL_TOOLS, &true);
            session.words(agent, payload.agent_message.as_deref().unwrap_or_default());
            session.call(agent, request)
        }
        Event::PostToolUse | Event::PostToolUseFailure | Event::AfterShellExecution => {
            session.outcome(agent, request, payload.result().as_result())
        }
        Event::SubagentStart => {
            session.caveat(SUBAGENTS_APART);
            Verdict::Proceed
        }
        Event::AfterAgentResponse => {
            session.words(agent, payload.text.as_deref().unwrap_or_default());
            Verdict::Proceed
        }
        Event::SubagentStop if agent != MAIN => finish(session, payload),
        Event::Stop => finish(session, payload),
        Event::SessionStart | Event::SubagentStop | Event::Other => Verdict::Proceed,
    }
}

/// An agent that was interrupted has not finished, and an end that comes through two hooks is one end.
fn finish(session: &mut Session, payload: &Payload) -> Verdict {
    let end = json!([payload.agent(), payload.generation_id, payload.loop_count]);
    let is_copy = payload.loop_count.is_some() && session.recall::<Value>(LAST_END) == end;
    if is_copy || payload.status.as_deref().is_some_and(|status| status != "completed") {
        return Verdict::Proceed;
    }
    session.remember(LAST_END, &end);
    session.finished(payload.agent(), payload.summary.as_deref().unwrap_or_default())
}

/// No answer ends a run in Cursor, so a stop refuses every call.
fn reply(event: Event, verdict: Verdict, faults: &str) -> Reply {
    let deny =
        |model: &str, person: &str| json!({"permission": "deny", "agent_message": model, "user_message": person});
    let asks = matches!(event, Event::PreToolUse | Event::BeforeShellExecution | Event::SubagentStart);
    let tells = matches!(event, Event::PostToolUse | Event::PostToolUseFailure);
    let answer = match verdict.worded() {
        Verdict::Note(note) if tells => json!({"additional_context": note}),
        Verdict::Ask(reason) | Verdict::Refuse(reason) if asks => deny(&reason, &reason),
        Verdict::Ask(reason) | Verdict::Refuse(reason) => json!({"followup_message": reason}),
        Verdict::Stop(hand_back) if asks || tells => {
            let order = format!(
                "{hand_back}\nNo call will run until the person sends a new prompt. Tell them this, and end your turn."
            );
            if asks { deny(&order, &hand_back.to_string()) } else { json!({"additional_context": order}) }
        }
        Verdict::Stop(hand_back) if event == Event::BeforeSubmitPrompt => {
            json!({"continue": false, "user_message": hand_back.to_string()})
        }
        _ if event == Event::BeforeSubmitPrompt && !faults.is_empty() => {
            json!({"continue": true, "user_message": faults})
        }
        _ => Value::Null,
    };
    let stdout = if answer.is_null() { String::new() } else { answer.to_string() };
    Reply { stdout, stderr: faults.to_owned(), ..Reply::default() }
}
