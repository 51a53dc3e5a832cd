//! Spans that follow OpenTelemetry's GenAI conventions, in their present form or an earlier one.

use checkrein_core::Money;
use checkrein_models::{Message, Role, ToolCall, items, openai_chat};
use serde_json::{Value, json};

use super::dialects;
use super::json::{decoded, field, name, number};
use super::spans::{Counts, Kind, Record, Usage, count, listed};

/// What a span stands for, and what it used.
pub(super) fn meaning(span: &Record) -> (Kind, Option<Usage>) {
    let get = |names: &[&str]| field(&span.attributes, names);
    let model = name(get(&["gen_ai.response.model", "gen_ai.request.model"]));
    let kind = match get(&["gen_ai.operation.name", "traceloop.span.kind", "llm.request.type"]).as_str() {
        Some("execute_tool" | "tool") => tool(span),
        None if !get(&["gen_ai.tool.name"]).is_null() => tool(span),
        Some("invoke_agent" | "agent") => {
            Kind::Agent(name(get(&["gen_ai.agent.name"])).or(name(span.name)).unwrap_or_default())
        }
        Some("create_agent" | "embeddings" | "embedding" | "retrieval" | "rerank") => Kind::Other,
        Some("chat" | "text_completion" | "generate_content") => turn(span),
        _ if model.is_some() => turn(span),
        _ => name(get(&["gen_ai.agent.name"])).map_or(Kind::Other, Kind::Agent),
    };
    let used =
        |names: &[&str]| names.iter().map(|name| get(&[&format!("gen_ai.usage.{name}")])).find(|it| !it.is_null());
    let tokens = |names: &[&str]| used(names).map_or(0, count);
    let counts = Counts {
        input: tokens(&["input_tokens", "prompt_tokens"]),
        cache_read: tokens(&[
            "cache_read.input_tokens",
            "cache_read_input_tokens",
            "input_tokens.cached",
            "details.cache_read_tokens",
        ]),
        cache_write: tokens(&[
            "cache_write.input_tokens",
            "cache_creation.input_tokens",
            "cache_creation_input_tokens",
            "cache_write_input_tokens",
            "details.cache_write_tokens",
        ]),
        output: tokens(&["output_tokens", "completion_tokens"]),
        total: count(get(&["gen_ai.usage.total_tokens", "llm.usage.total_tokens"])),
    };
    let usd = |name| used(&[name]).and_then(number);
    let cost = usd("cost").or_else(|| Some(usd("input_cost")? + usd("output_cost")?)).map(Money::from_usd);
    let response = name(get(&["gen_ai.response.id"]));
    (kind, counts.tokens().map(|tokens| Usage { response, model, tokens, cost }))
}

fn tool(span: &Record) -> Kind {
    let get = |names: &[&str]| field(&span.attributes, names);
    let or_event = |value, event, key| if Value::is_null(value) { in_event(span, &[event], &[key]) } else { value };
    let named =
        span.name.as_str().map(|name| Value::from(name.trim_start_matches("execute_tool "))).unwrap_or_default();
    let tool = Some(get(&["gen_ai.tool.name", "traceloop.entity.name"])).filter(|name| name.is_string());
    let args = get(&["gen_ai.tool.call.arguments", "gen_ai.tool.args", "tool_arguments", "traceloop.entity.input"]);
    let result = get(&["gen_ai.tool.call.result", "gen_ai.output", "tool_response", "traceloop.entity.output"]);
    let args = or_event(args, "gen_ai.tool.message", "content");
    let call = ToolCall::new(get(&["gen_ai.tool.call.id"]), tool.unwrap_or(&named), args);
    Kind::tool(call, &decoded(or_event(result, "gen_ai.choice", "message")), span.error.as_deref())
}

/// The first of `keys` in the first of `events`.
fn in_event<'s>(span: &'s Record, events: &[&str], keys: &[&str]) -> &'s Value {
    let mut found = span.events.iter().filter(|(name, _)| events.contains(name)).map(|(_, event)| field(event, keys));
    found.find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

fn turn(span: &Record) -> Kind {
    let input = side(span, Role::User, &["gen_ai.input.messages", "gen_ai.prompt"]);
    let output = side(span, Role::Assistant, &["gen_ai.output.messages", "gen_ai.output", "gen_ai.completion"]);
    Kind::turn(input, output, span.error.is_some())
}

/// The messages to the model or from it: in one attribute, flattened under the last of `keys`, or an event each.
fn side(span: &Record, role: Role, keys: &[&str]) -> Vec<Message> {
    let holders = ["gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion"];
    let whole = [field(&span.attributes, keys), in_event(span, &holders, keys)].into_iter().find(|it| !it.is_null());
    if let Some(whole) = whole.map(decoded) {
        // any-agent lists bare calls.
        let call = |call: &Value| ToolCall::new(&Value::Null, &call["tool.name"], &call["tool.args"]);
        let calls: Vec<_> = items(&whole).iter().filter_map(call).map(Message::from).collect();
        return if calls.is_empty() { dialects::messages(&whole, role) } else { calls };
    }
    let flat = keys.last().map(|key| listed(&span.attributes, key)).unwrap_or_default();
    let events = span.events.iter().filter(|(name, _)| (*name == "gen_ai.choice") == (role == Role::Assistant));
    let flat = flat.iter().map(|message| flattened(message, role));
    flat.chain(events.filter_map(|(name, event)| event_message(name, event))).collect()
}

fn flattened(message: &Value, role: Role) -> Message {
    let call = |call: &Value| dialects::call_in(call, &["name", "function.name"], &["arguments", "function.arguments"]);
    let read = openai_chat::API.message(message).unwrap_or_else(|| Message::new(role, &message["content"]));
    Message { calls: listed(message, "tool_calls").iter().filter_map(call).collect(), ..read }
}

/// The message in an event named `gen_ai.choice` or `gen_ai.ROLE.message`.
fn event_message(name: &str, event: &Value) -> Option<Message> {
    let role =
        if name == "gen_ai.choice" { "assistant" } else { name.strip_prefix("gen_ai.")?.strip_suffix(".message")? };
    let body = decoded(event.get("gen_ai.event.content").unwrap_or(event));
    let inner = decoded(body.get("message").unwrap_or(&body));
    let content = if inner.is_object() { field(&inner, &["content"]) } else { &inner };
    let calls = decoded(field(&inner, &["tool_calls"]));
    let id = field(&body, &["id", "tool_call_id"]);
    dialects::message(&json!({"role": role, "content": decoded(content), "tool_calls": calls, "tool_call_id": id}))
}
