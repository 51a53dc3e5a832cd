//! The events of opencode 2.x.

use serde_json::Value;

use super::event::{error, result, tool_call, used};
use crate::item::Item;
use crate::plugin::Envelope;

pub(super) fn item(sent: &Envelope) -> Option<Item> {
    let call = || tool_call(sent.at("/id"), sent.at("/tool"), sent.at("/input"));
    // A script that calls tools is no step of its own, or a finishing call could never be made from one. It counts
    // when it comes back, if it made no call after all.
    let is_script = sent.at("/tool") == "execute"
        && sent.text("/input/code").is_some_and(|code| code.contains("tools.") || code.contains("tools["));
    if sent.at("/madeCalls") == true || (is_script && sent.event == "tool.execute.before") {
        return None;
    }
    Some(match sent.event.as_str() {
        "session.prompt" => {
            let agent = sent.lineage.first().and_then(|root| root.agent.as_deref());
            Item::prompt(sent.text("/messageID"), sent.text("/prompt/text").unwrap_or_default(), agent, sent.attended)
        }
        "event:session.compaction.started" if sent.at("/data/reason") != "manual" => Item::Compacting,
        "session.context" => Item::Turn,
        "event:session.text.ended" => Item::Words(sent.text("/data/text")?.to_owned()),
        "event:session.usage.updated" => used(sent, sent.text("/id"), sent.at("/data"), sent.at("/before")),
        "tool.execute.before" => Item::Call(call()),
        "tool.execute.after" if sent.at("/status") == "error" => {
            Item::Returned(call(), error(sent.at("/error/message")))
        }
        "tool.execute.after" => {
            let content = sent.payload.pointer("/result/content").filter(|content| **content != Value::Array(vec![]));
            Item::Returned(call(), result(content.unwrap_or(sent.at("/result/output")), sent.at("/result/metadata")))
        }
        // A call that is malformed, or that a person rejects, skips the after hook.
        "event:session.tool.failed" => {
            let call = tool_call(sent.at("/data/id"), &Value::Null, &Value::Null);
            Item::Returned(call, error(sent.at("/data/error/message")))
        }
        // An agent that waits for work in the background has not ended.
        "session.experimental.idle" if sent.at("/background/0").is_null() => Item::Finished(sent.turn.words.clone()),
        _ => return None,
    })
}
