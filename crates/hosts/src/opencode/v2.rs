//! The events of opencode 2.x.

use serde_json::Value;

use super::event::{Envelope, Event, request};

pub(super) fn event(sent: &Envelope) -> Option<Event<'_>> {
    let call = || request(sent.at("/id"), sent.at("/tool"), sent.at("/input"));
    // A script that calls tools is no step of its own, or a finishing call could never be made from one. It counts
    // when it comes back, if it made no call after all.
    let is_script = sent.at("/tool") == "execute"
        && sent.text("/input/code").is_some_and(|code| code.contains("tools.") || code.contains("tools["));
    if sent.at("/madeCalls") == true || (is_script && sent.event == "tool.execute.before") {
        return None;
    }
    Some(match sent.event.as_str() {
        "session.prompt" => Event::Prompt {
            id: sent.text("/messageID"),
            text: sent.text("/prompt/text").unwrap_or_default(),
            agent: sent.lineage.first().and_then(|root| root.agent.as_deref()),
        },
        "session.context" => Event::Turn,
        "event:session.text.ended" => Event::Words(sent.text("/data/text")?),
        "event:session.usage.updated" => {
            Event::Used(sent.response(sent.text("/id"), sent.at("/data"), sent.at("/before")))
        }
        "tool.execute.before" => Event::Call(call()),
        "tool.execute.after" if sent.at("/status") == "error" => Event::error(call(), sent.at("/error/message")),
        "tool.execute.after" => {
            let content = sent.payload.pointer("/result/content").filter(|content| **content != Value::Array(vec![]));
            Event::result(call(), content.unwrap_or(sent.at("/result/output")), sent.at("/result/metadata"))
        }
        // A call that is malformed, or that a person rejects, skips the after hook.
        "event:session.tool.failed" => {
            Event::error(request(sent.at("/data/id"), &Value::Null, &Value::Null), sent.at("/data/error/message"))
        }
        // An agent that waits for work in the background has not ended.
        "session.experimental.idle" if sent.at("/background/0").is_null() => {
            Event::Finished { id: sent.turn.id.as_deref() }
        }
        _ => return None,
    })
}
