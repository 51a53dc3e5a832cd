//! The events of opencode 1.x, whose hooks get an `input` and an `output`.

use checkrein_core::{Money, Rates, Tokens};
use checkrein_session::Response;
use serde_json::Value;

use super::event::{Envelope, Event, number, request, typed};

pub(super) fn events(sent: &Envelope) -> Vec<Event<'_>> {
    let call = |args| request(sent.at("/input/callID"), sent.at("/input/tool"), sent.at(args));
    match sent.event.as_str() {
        "chat.message" => prompt(sent).into_iter().collect(),
        "chat.params" => vec![Event::Turn],
        "experimental.text.complete" => vec![Event::Words(sent.text("/output/text").unwrap_or_default())],
        "tool.execute.before" => vec![Event::Call(call("/output/args"))],
        "tool.execute.after" if sent.at("/output/isError") == true => {
            vec![Event::error(call("/input/args"), sent.at("/output/content"))]
        }
        "tool.execute.after" => {
            let content = sent.payload.pointer("/output/output").unwrap_or(sent.at("/output/content"));
            vec![Event::result(call("/input/args"), content, sent.at("/output/metadata"))]
        }
        "message.part.updated" => part(sent, sent.at("/input/properties/part")),
        "title" => vec![Event::Used(title(sent))],
        _ => Vec::new(),
    }
}

/// A message is a prompt unless opencode or a plugin made all of it.
fn prompt(sent: &Envelope) -> Option<Event<'_>> {
    Some(Event::Prompt {
        id: sent.text("/output/message/id"),
        text: typed(sent.at("/output/parts").as_array()?)?,
        agent: sent.text("/output/message/agent"),
    })
}

fn part<'a>(sent: &'a Envelope, part: &'a Value) -> Vec<Event<'a>> {
    let state = &part["state"];
    if part["type"] == "step-finish" {
        let id = part["id"].as_str();
        let goes_on = sent.turn.called || matches!(part["reason"].as_str(), Some("tool-calls" | "unknown"));
        let used = Event::Used(sent.response(id, part, &Value::Null));
        if goes_on { vec![used] } else { vec![used, Event::Finished { id }] }
    } else if state["status"] == "error" {
        // A call that fails skips the after hook.
        vec![Event::error(request(&part["callID"], &part["tool"], &state["input"]), &state["error"])]
    } else {
        Vec::new()
    }
}

/// The request for a session's title, from the AI SDK's usage and opencode's rates for the model.
fn title(sent: &Envelope) -> Response<'_> {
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
    let model = sent.text("/model/id").unwrap_or("unknown");
    Response { id: Some("title"), model, tokens, cost: Some(rates.cost(&tokens)) }
}
