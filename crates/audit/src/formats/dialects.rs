//! Reads recorded messages without being told which API or framework they are from.

use checkrein_models::{Message, Role, ToolCall, ToolResult, by_shape, items, text_of};
use serde_json::Value;

use super::json::{decoded, field};

/// The messages in a list, a request, a response or one message. Bare text is from `role`.
pub(super) fn messages(value: &Value, role: Role) -> Vec<Message> {
    let value = decoded(value);
    let wrapped = ["messages", "/choices/0/message", "/candidates/0/content", "contents", "output", "input"];
    let found = match (&*value, message(&value)) {
        (Value::Null, _) => return Vec::new(),
        (_, Some(message)) => vec![message],
        (Value::Array(list), _) => list.iter().filter_map(message).collect(),
        _ => messages(field(&value, &wrapped), role),
    };
    if found.is_empty() { vec![Message::new(role, &text_of(&value).into())] } else { found }
}

/// One message, if that is what this is.
pub(super) fn message(value: &Value) -> Option<Message> {
    let is_typed =
        |part: &Value| matches!(part["type"].as_str(), Some("text" | "tool_call" | "tool_call_response" | "reasoning"));
    if items(&value["parts"]).iter().any(is_typed) {
        gen_ai(value)
    } else if !value["parts"].is_array()
        && (value["additional_kwargs"].is_object() || Role::named(&value["type"]).is_some())
    {
        langchain(value)
    } else {
        by_shape::message(value)
    }
}

/// A message of OpenTelemetry's GenAI conventions.
fn gen_ai(value: &Value) -> Option<Message> {
    let parts = |kind: &'static str| items(&value["parts"]).iter().filter(move |part| part["type"] == kind);
    let words: Value = parts("text").map(|part| field(part, &["content", "text"]).clone()).collect();
    let call = |part: &Value| ToolCall::new(&part["id"], &part["name"], &part["arguments"]);
    let result = |part: &Value| ToolResult::new(&part["id"], field(part, &["response", "result"]));
    Some(Message {
        calls: parts("tool_call").filter_map(call).collect(),
        results: parts("tool_call_response").map(result).collect(),
        ..Message::new(Role::named(&value["role"])?, &words)
    })
}

/// A call whose tool and arguments are each under the first of some names.
pub(super) fn call_in(call: &Value, tool: &[&str], args: &[&str]) -> Option<ToolCall> {
    ToolCall::new(&call["id"], field(call, tool), field(call, args))
}

fn langchain(value: &Value) -> Option<Message> {
    let role = Role::named(field(value, &["role", "type"]))?;
    let content = value.get("content")?;
    if role == Role::Tool {
        let result = ToolResult::new(&value["tool_call_id"], content);
        return Some(ToolResult { failed: Some(value["status"] == "error"), ..result }.into());
    }
    let call = |call| call_in(call, &["name", "/function/name"], &["args", "/function/arguments"]);
    let calls = items(field(value, &["tool_calls", "/additional_kwargs/tool_calls"]));
    Some(Message { calls: calls.iter().filter_map(call).collect(), ..Message::new(role, content) })
}
