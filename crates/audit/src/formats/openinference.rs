//! Spans that follow the OpenInference conventions.

use checkrein_core::Money;
use checkrein_models::{Message, Role, ToolCall, ToolResult};
use serde_json::Value;

use super::dialects;
use super::json::{decoded, field, name, number};
use super::spans::{Counts, Kind, Record, Usage, count, listed};

pub(super) const KIND: &str = "openinference.span.kind";

/// What a span stands for, and what it used.
pub(super) fn meaning(span: &Record) -> (Kind, Option<Usage>) {
    let get = |names: &[&str]| field(&span.attributes, names);
    let own_name = |key| Some(get(&[key])).filter(|name| name.is_string()).unwrap_or(span.name);
    let kind = match get(&[KIND]).as_str().unwrap_or_default().to_ascii_uppercase().as_str() {
        "AGENT" => Kind::Agent(name(own_name("agent.name")).unwrap_or_default()),
        "LLM" => {
            let input = side(span, Role::User, "llm.input_messages", "input.value");
            Kind::turn(input, side(span, Role::Assistant, "llm.output_messages", "output.value"), span.error.is_some())
        }
        "TOOL" => {
            let call = ToolCall::new(get(&["tool.id", "tool_call.id"]), own_name("tool.name"), get(&["input.value"]));
            Kind::tool(call, get(&["output.value"]), span.error.as_deref())
        }
        _ => Kind::Other,
    };
    let tokens = |name: &str| count(get(&[&format!("llm.token_count.{name}")]));
    let counts = Counts {
        input: tokens("prompt"),
        cache_read: tokens("prompt_details.cache_read"),
        cache_write: tokens("prompt_details.cache_write"),
        output: tokens("completion"),
        total: tokens("total"),
    };
    let usage = |tokens| Usage {
        response: name(field(&decoded(get(&["output.value"])), &["id"])),
        model: name(get(&["llm.model_name", "embedding.model_name"])),
        tokens,
        cost: number(get(&["llm.cost.total"])).map(Money::from_usd),
    };
    (kind, counts.tokens().map(usage))
}

/// The messages to the model or from it: those flattened under `list`, or else those in the attribute `raw`.
fn side(span: &Record, role: Role, list: &str, raw: &str) -> Vec<Message> {
    let messages: Vec<_> = listed(&span.attributes, list).iter().map(|flat| message(flat, role)).collect();
    if messages.is_empty() { dialects::messages(field(&span.attributes, &[raw]), role) } else { messages }
}

fn message(flat: &Value, role: Role) -> Message {
    let parts: Value =
        listed(flat, "message.contents").iter().map(|part| part["message_content.text"].clone()).collect();
    let content = flat.get("message.content").unwrap_or(&parts);
    let role = Role::named(&flat["message.role"]).unwrap_or(role);
    if role == Role::Tool || flat["message.tool_call_id"].is_string() {
        return ToolResult::new(&flat["message.tool_call_id"], content).into();
    }
    let call = |call: &Value| {
        ToolCall::new(&call["tool_call.id"], &call["tool_call.function.name"], &call["tool_call.function.arguments"])
    };
    Message {
        calls: listed(flat, "message.tool_calls").iter().filter_map(call).collect(),
        ..Message::new(role, content)
    }
}
