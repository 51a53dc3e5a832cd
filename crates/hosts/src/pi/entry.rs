//! The entries of a session, which are the same in its file and in the plugin's events.

use checkrein_core::{Money, Tokens};
use checkrein_models::text_of;
use serde_json::Value;

use crate::item::{ModelUsage, ToolCall};
use crate::plugin::number;
use crate::results::ToolResult;

/// What a response, a summary or a tool used. Some name no model, and are taken for the session's `model`.
pub(super) fn usage(entry: &Value, model: Option<&str>) -> Option<ModelUsage> {
    let holder = entry.get("message").unwrap_or(entry);
    let usage = holder.get("usage")?;
    let long = number(usage, "/cacheWrite1h");
    let tokens = Tokens {
        input: number(usage, "/input"),
        cache_read: number(usage, "/cacheRead"),
        cache_write: number(usage, "/cacheWrite").saturating_sub(long),
        cache_write_long: long,
        output: number(usage, "/output"),
    };
    let cost = usage.pointer("/cost/total").and_then(Value::as_f64).map(Money::from_usd);
    Some(ModelUsage { cost, ..ModelUsage::new(Some(&id(entry)), holder["model"].as_str().or(model), tokens) })
}

/// An entry's own id is short, and only unique in its session. A fork keeps both that and the time.
pub(super) fn id(entry: &Value) -> String {
    ["id", "timestamp"].map(|field| entry[field].as_str().unwrap_or_default()).join("/")
}

/// What the model said, if this is a response.
pub(super) fn words(entry: &Value) -> Option<String> {
    let message = entry.get("message").filter(|message| message["role"] == "assistant")?;
    let texts = message["content"].as_array()?.iter().filter_map(|part| part["text"].as_str());
    Some(texts.collect::<Vec<_>>().join("\n"))
}

pub(super) fn call(id: &str, tool: &str, mut args: Value) -> ToolCall {
    // Its tools take `@file` for `file`.
    if let Some(Value::String(path)) =
        args.get_mut("path").filter(|path| path.as_str().is_some_and(|it| it.starts_with('@')))
    {
        path.remove(0);
    }
    ToolCall::new(Some(id), tool, args, None)
}

pub(super) fn result(result: &Value) -> ToolResult {
    let text = text_of(&result["content"]);
    // The file that keeps a long output is new each time.
    let around =
        text.rsplit_once("Full output: ").and_then(|(head, rest)| Some([head, rest.split_once(']')?.1].concat()));
    ToolResult { text: around.unwrap_or_else(|| text.into_owned()), failed: result["isError"] == true }
}
