//! The events of opencode 1.x, whose hooks get an `input` and an `output`.

use checkrein_core::{Money, Rates, Tokens};
use serde_json::Value;

use super::event::{self, error, result, tool_call, typed};
use crate::item::{Item, ModelUsage};
use crate::plugin::{Envelope, number};

pub(super) fn items(sent: &Envelope) -> Vec<Item> {
    let call = |args| tool_call(sent.at("/input/callID"), sent.at("/input/tool"), sent.at(args));
    match sent.event.as_str() {
        "chat.message" => prompt(sent).into_iter().collect(),
        "chat.params" if sent.at("/input/agent") == "compaction" => vec![Item::Compacting],
        "chat.params" => vec![Item::Turn],
        "experimental.text.complete" => vec![Item::Words(sent.text("/output/text").unwrap_or_default().to_owned())],
        "tool.execute.before" => vec![Item::Call(call("/output/args"))],
        "tool.execute.after" if sent.at("/output/isError") == true => {
            vec![Item::Returned(call("/input/args"), error(sent.at("/output/content")))]
        }
        "tool.execute.after" => {
            let content = sent.payload.pointer("/output/output").unwrap_or(sent.at("/output/content"));
            vec![Item::Returned(call("/input/args"), result(content, sent.at("/output/metadata")))]
        }
        "message.part.updated" => part(sent, sent.at("/input/properties/part")),
        "title" => vec![Item::Used(title(sent))],
        _ => Vec::new(),
    }
}

/// A message is a prompt unless opencode or a plugin made all of it.
fn prompt(sent: &Envelope) -> Option<Item> {
    let parts = sent.at("/output/parts").as_array()?;
    let Some(text) = typed(parts) else { return Some(Item::message(parts.first()?["text"].as_str()?)) };
    Some(Item::prompt(sent.text("/output/message/id"), text, sent.text("/output/message/agent"), sent.attended))
}

fn part(sent: &Envelope, part: &Value) -> Vec<Item> {
    let state = &part["state"];
    if part["type"] == "step-finish" {
        let goes_on = sent.turn.called || matches!(part["reason"].as_str(), Some("tool-calls" | "unknown"));
        let used = event::used(sent, part["id"].as_str(), part, &Value::Null);
        if goes_on { vec![used] } else { vec![used, Item::Finished(sent.turn.words.clone())] }
    } else if state["status"] == "error" {
        // A call that fails skips the after hook.
        vec![Item::Returned(tool_call(&part["callID"], &part["tool"], &state["input"]), error(&state["error"]))]
    } else {
        Vec::new()
    }
}

/// The request for a session's title, from the AI SDK's usage and opencode's rates for the model.
fn title(sent: &Envelope) -> ModelUsage {
    let count = |at| number(sent.at("/usage"), at);
    let cache_read = count("/inputTokenDetails/cacheReadTokens");
    let cache_write = count("/inputTokenDetails/cacheWriteTokens");
    let input = count("/inputTokens").saturating_sub(cache_read).saturating_sub(cache_write);
    let tokens = Tokens { input, cache_read, cache_write, cache_write_long: 0, output: count("/outputTokens") };
    let rate = |at| Money::from_usd(sent.at(at).as_f64().unwrap_or_default());
    let rates = Rates {
        input: rate("/model/cost/input"),
        cache_read: rate("/model/cost/cache/read"),
        cache_write: rate("/model/cost/cache/write"),
        cache_write_long: Money(0),
        output: rate("/model/cost/output"),
    };
    ModelUsage { cost: Some(rates.cost(&tokens)), ..ModelUsage::new(Some("title"), sent.text("/model/id"), tokens) }
}
