//! What Claude Code's own tools do, where their names mislead.

use checkrein_core::Effect;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::driver::{Driver, Verdict};
use crate::item::{Item, ToolCall};
use crate::protocol::{Payload, ToolUse};
use crate::results::ToolResult;
use crate::{json, prompts};

/// The tools through which an agent gives its final answer.
const ANSWERS: [&str; 3] = ["StructuredOutput", "ReportFindings", "SubagentHandback"];
/// The tools that have a prompt sent later.
const SCHEDULERS: [&str; 2] = ["CronCreate", "ScheduleWakeup"];

pub(super) fn call(driver: &mut dyn Driver, agent: &str, sent: &ToolUse) -> Verdict {
    let call = tool_call(sent.tool_use_id.as_deref(), &sent.tool_name, sent.tool_input);
    let tool = sent.tool_name.as_str();
    if let Some(prompt) = call.args.get("prompt").and_then(Value::as_str).filter(|_| SCHEDULERS.contains(&tool)) {
        prompts::schedule(driver, prompt);
    }
    driver.decide(agent, if ANSWERS.contains(&tool) { Item::FinalCall(call) } else { Item::Call(call) })
}

pub(super) fn outcome(driver: &mut dyn Driver, agent: &str, sent: &ToolUse, failed: bool) -> Verdict {
    let call = tool_call(sent.tool_use_id.as_deref(), &sent.tool_name, sent.tool_input);
    driver.decide(agent, Item::Returned(call, ToolResult::read(sent.tool_response).failed_if(failed)))
}

pub(super) fn rest_of_batch(driver: &mut dyn Driver, agent: &str, payload: &Payload) -> Verdict {
    let unheard = payload.unheard(driver);
    unheard.iter().fold(Verdict::Proceed, |verdict, call| verdict.tighten(outcome(driver, agent, call, true)))
}

pub(super) fn tool_call(id: Option<&str>, tool: &str, input: Option<&RawValue>) -> ToolCall {
    call_with(id, tool, json::arguments(input))
}

pub(super) fn call_with(id: Option<&str>, tool: &str, mut args: Value) -> ToolCall {
    // A model words this anew for each run of the same command.
    if let Some(fields) = args.as_object_mut().filter(|_| matches!(tool, "Bash" | "PowerShell")) {
        fields.remove("description");
    }
    ToolCall::new(id, tool, args, effect(tool))
}

fn effect(tool: &str) -> Option<Effect> {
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
