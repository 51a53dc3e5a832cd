//! What the plugin's events mean in either version of opencode.

use checkrein_core::{Effect, Money, Tokens};
use serde_json::Value;

use crate::item::{Item, ModelUsage, ToolCall};
use crate::plugin::{Envelope, number};
use crate::results::ToolResult;

/// A response of the session's model, from a record with `tokens` and `cost`.
pub(super) fn used(sent: &Envelope, id: Option<&str>, record: &Value, less: &Value) -> Item {
    let (tokens, cost) = spending(record, less);
    Item::Used(ModelUsage { cost: Some(cost), ..ModelUsage::new(id, sent.model.as_deref(), tokens) })
}

/// How much more a record with `tokens` and `cost` holds than another, which may be null.
pub(super) fn spending(record: &Value, less: &Value) -> (Tokens, Money) {
    let count = |at| number(record, at).saturating_sub(number(less, at));
    let cost = |record: &Value| Money::from_usd(record["cost"].as_f64().unwrap_or_default()).0;
    let tokens = Tokens {
        input: count("/tokens/input"),
        cache_read: count("/tokens/cache/read"),
        cache_write: count("/tokens/cache/write"),
        output: count("/tokens/output").saturating_add(count("/tokens/reasoning")),
        ..Tokens::default()
    };
    (tokens, Money(cost(record).saturating_sub(cost(less))))
}

/// What a person typed in a message of these parts. None if opencode or a plugin made all of it.
pub(super) fn typed(parts: &[Value]) -> Option<&str> {
    let typed = parts
        .iter()
        .find(|part| part["synthetic"] != true && part["ignored"] != true && part["type"] != "compaction")?;
    Some(typed["text"].as_str().or(typed["prompt"].as_str()).unwrap_or_default())
}

/// The result of a call that did not fail outright.
pub(super) fn result(content: &Value, metadata: &Value) -> ToolResult {
    let mut text = checkrein_models::text_of(content).into_owned();
    // A subagent's answer comes wrapped in the id of its session, which is new each time.
    if let Some(child) = metadata["sessionId"].as_str().or(metadata["sessionID"].as_str()) {
        text = text.replace(child, "");
    }
    // So is the file that keeps a long output.
    if let Some(file) = metadata["outputPath"].as_str() {
        text = text.replace(file, "");
    }
    // A command that was killed has null for its status.
    ToolResult { text, failed: metadata.get("exit").is_some_and(|status| status != 0) }
}

/// The result of a call that failed.
pub(super) fn error(message: &Value) -> ToolResult {
    ToolResult { text: checkrein_models::text_of(message).into_owned(), failed: true }
}

/// A call of one of opencode's tools.
pub(super) fn tool_call(id: &Value, tool: &Value, args: &Value) -> ToolCall {
    let tool = tool.as_str().unwrap_or("unknown");
    let effect = match tool {
        "todowrite" | "todoread" | "webfetch" | "websearch" | "codesearch" | "skill" | "lsp" | "invalid" => {
            Some(Effect::Read)
        }
        "multiedit" => Some(Effect::Write),
        "question" => Some(Effect::Wait),
        _ => None,
    };
    ToolCall::new(id.as_str(), tool, args.clone(), effect)
}
