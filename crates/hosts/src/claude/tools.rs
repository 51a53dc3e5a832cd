//! What Claude Code's own tools do, where their names mislead.

use checkrein_core::{CallKey, Effect, Verdict};
use checkrein_session::{Request, Session};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::protocol::ToolCall;
use crate::results::ToolResult;
use crate::{json, prompts};

/// The tools through which an agent gives its final answer.
const ANSWERS: [&str; 3] = ["StructuredOutput", "ReportFindings", "SubagentHandback"];
/// The tools that have a prompt sent later.
const SCHEDULERS: [&str; 2] = ["CronCreate", "ScheduleWakeup"];

pub(super) fn call(session: &mut Session, agent: &str, call: &ToolCall) -> Verdict {
    let (tool, args) = (call.tool_name.as_str(), arguments(&call.tool_name, call.tool_input));
    if let Some(prompt) = args.get("prompt").and_then(Value::as_str).filter(|_| SCHEDULERS.contains(&tool)) {
        prompts::schedule(session, prompt);
    }
    let request = request(call, &args);
    if ANSWERS.contains(&tool) { session.answer(agent, request) } else { session.call(agent, request) }
}

pub(super) fn outcome(session: &mut Session, agent: &str, call: &ToolCall, failed: bool) -> Verdict {
    let result = ToolResult::read(call.tool_response).failed_if(failed);
    session.outcome(agent, request(call, &arguments(&call.tool_name, call.tool_input)), result.as_result())
}

/// The calls of a batch that had no event of their own never ran: they were invalid, or were denied.
pub(super) fn rest_of_batch(session: &mut Session, agent: &str, calls: &[ToolCall]) -> Verdict {
    let is_unheard = |call: &&ToolCall| match (&call.tool_use_id, session.run()) {
        (Some(id), Some(run)) => !run.has_answered(CallKey::of_id(id)),
        _ => false,
    };
    let unheard: Vec<_> = calls.iter().filter(is_unheard).collect();
    unheard.iter().fold(Verdict::Proceed, |verdict, call| verdict.tighten(outcome(session, agent, call, true)))
}

pub(super) fn arguments(tool: &str, input: Option<&RawValue>) -> Value {
    let mut args = json::arguments(input);
    // A model words this anew for each run of the same command.
    if let Some(fields) = args.as_object_mut().filter(|_| matches!(tool, "Bash" | "PowerShell")) {
        fields.remove("description");
    }
    args
}

pub(super) fn effect(tool: &str) -> Option<Effect> {
    match tool {
        "TaskOutput" | "BashOutput" | "AgentOutput" | "Monitor" | "ScheduleWakeup" => Some(Effect::Wait),
        "TaskCreate" | "TaskUpdate" | "Skill" | "EnterPlanMode" | "ExitPlanMode" | "AskUserQuestion" => {
            Some(Effect::Read)
        }
        "SendMessage" | "CronCreate" | "CronDelete" | "TeamCreate" | "TeamDelete" => Some(Effect::Unknown),
        "Workflow" => Some(Effect::Spawn),
        _ => None,
    }
}

fn request<'a>(call: &'a ToolCall, args: &'a Value) -> Request<'a> {
    Request { id: call.tool_use_id.as_deref(), effect: effect(&call.tool_name), ..Request::new(&call.tool_name, args) }
}
