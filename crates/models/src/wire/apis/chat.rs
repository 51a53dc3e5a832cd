//! OpenAI's Chat Completions, and the many servers that speak it.

use serde_json::{Value, json};

use crate::openai_chat::{Usage, message};
use crate::wire::ending::{data, seconds_now};
use crate::wire::json::{Edits, Object, Unreadable};
use crate::wire::watch::{Part, Sent};
use crate::wire::{Answer, Api, Ending, Reply, Request, Terms};
use crate::{Message, items};

const CAPS: [&str; 2] = ["max_completion_tokens", "max_tokens"];

#[derive(Debug)]
pub(super) struct Chat;

impl Api for Chat {
    fn provider(&self) -> &'static str {
        "openai"
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let kind = if status < 500 { "invalid_request_error" } else { "server_error" };
        json!({"error": {"message": message, "type": kind, "param": null, "code": "checkrein"}})
    }

    fn history(&self) -> &'static str {
        "messages"
    }

    fn message(&self, item: &Value) -> Option<Message> {
        message(item)
    }

    fn terms(&self, request: &Object, _: &str) -> Result<Terms, Unreadable> {
        if items(&request.get("modalities")).iter().any(|kind| kind != "text") {
            return Err(Unreadable("it asks for sound or images, which have no price here".to_owned()));
        }
        let is_streamed = request.get("stream") == true;
        let [new_cap, old_cap] = CAPS.map(|name| request.count(name));
        Ok(Terms {
            model: request.text("model").unwrap_or_default(),
            is_fast: asks_for_fast(request)?,
            is_streamed,
            hides_usage: is_streamed && request.get("stream_options").get("include_usage") != Some(&true.into()),
            cap: new_cap?.max(old_cap?),
            least_cap: Some(1),
            copies: request.count("n")?.max(request.count("best_of")?).unwrap_or(1),
            ..Terms::default()
        })
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        let given: Vec<_> = CAPS.into_iter().filter(|name| request.has(name)).collect();
        for name in &given {
            edits.set(request, name, request.count(name)?.map_or(cap, |own| own.min(cap)));
        }
        if given.is_empty() {
            // OpenAI's reasoning models refuse the old name, and many other servers ignore the new one.
            let model = request.text("model").unwrap_or_default();
            let is_new =
                matches!(model.as_bytes(), [b'o', b'1'..=b'9', ..] | [b'g', b'p', b't', b'-', b'4'..=b'9', ..]);
            edits.set(request, if is_new { "max_completion_tokens" } else { "max_tokens" }, cap);
        }
        Ok(())
    }

    fn prepare(&self, request: &Request, edits: &mut Edits) -> Result<(), Unreadable> {
        match request.top.object("stream_options")? {
            _ if !request.terms.hides_usage => {}
            Some(options) => edits.set(&options, "include_usage", true),
            None => edits.set(&request.top, "stream_options", json!({"include_usage": true})),
        }
        Ok(())
    }

    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable> {
        edits.append(item, "content", note, json!({"type": "text", "text": note}));
        Ok(())
    }

    fn read(&self, response: &Value, answer: &mut Answer) {
        answer.name(&response["id"], &response["model"]);
        answer.is_fast |= is_fast(&response["service_tier"]);
        answer.count(&response["usage"], Usage::tokens);
        for choice in items(&response["choices"]) {
            answer.say(&choice["text"]);
            if let Value::Object(said) = &choice["message"] {
                let with_role = || said.clone().into_iter().chain([("role".to_owned(), "assistant".into())]).collect();
                answer.hear(if choice["message"]["role"] == "assistant" {
                    message(&choice["message"])
                } else {
                    message(&with_role())
                });
            }
        }
    }

    fn watch(&self, event: &Value, answer: &mut Answer) -> Part {
        if event["error"].is_object() {
            answer.fail();
            return Part::Last;
        }
        self.read(event, answer);
        let choices = items(&event["choices"]);
        let mut part = if choices.is_empty() && event["usage"].is_object() { Part::Usage } else { Part::Content };
        for choice in choices {
            let delta = &choice["delta"];
            answer.say(&delta["content"]);
            if choice["finish_reason"].as_str().is_some_and(|reason| !reason.is_empty()) {
                answer.is_finished = true;
                part = if part == Part::Call { part } else { Part::Finish };
            }
            let legacy = Some(&delta["function_call"]).filter(|call| call.is_object());
            for call in items(&delta["tool_calls"]).iter().chain(legacy) {
                add_piece(answer, choice["index"].as_u64().unwrap_or(0), call);
                part = Part::Call;
            }
        }
        if answer.calls.is_empty() { part } else { Part::Call }
    }

    fn continued(&self, event: &mut Value, sent: &Sent) -> Option<String> {
        *event.get_mut("id")? = sent.id.clone()?.into();
        event.pointer_mut("/choices/0/delta").and_then(Value::as_object_mut).and_then(|delta| delta.remove("role"));
        Some(data([event.clone()]))
    }

    fn whole(&self, reply: &Reply) -> Value {
        let (message, reason) = said(reply);
        let choices = json!([{"index": 0, "message": message, "finish_reason": reason}]);
        completion(reply, &reply.id("chatcmpl-"), "chat.completion", choices, no_usage())
    }

    fn close(&self, reply: &Reply, sent: &Sent) -> String {
        let id = sent.id.clone().unwrap_or_else(|| reply.id("chatcmpl-"));
        let chunk = |choices, usage| completion(reply, &id, "chat.completion.chunk", choices, usage);
        let (mut delta, reason) = said(reply);
        // Clients join the strings of all deltas, even this one.
        if let Some(fields) = delta.as_object_mut().filter(|_| sent.events > 0) {
            fields.remove("role");
        }
        let chunks = [
            Some(chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]), Value::Null)),
            Some(chunk(json!([{"index": 0, "delta": {}, "finish_reason": reason}]), Value::Null)),
            reply.has_usage.then(|| chunk(json!([]), no_usage())),
        ];
        data(chunks.into_iter().flatten()) + "data: [DONE]\n\n"
    }
}

pub(super) fn asks_for_fast(request: &Object) -> Result<bool, Unreadable> {
    match request.get("service_tier") {
        tier if tier == "ultrafast" => {
            Err(Unreadable("it asks for the `ultrafast` tier, which has no price here".into()))
        }
        tier => Ok(is_fast(&tier)),
    }
}

pub(super) fn is_fast(tier: &Value) -> bool {
    tier == "priority" || tier == "fast"
}

fn add_piece(answer: &mut Answer, choice: u64, call: &Value) {
    let function = call.get("function").or(call.get("custom")).unwrap_or(call);
    let (name, text) = (&function["name"], function.get("arguments").unwrap_or(&function["input"]));
    let mut place = call["index"].as_u64().unwrap_or(0) << 32;
    // Some servers give every call the same index, or none. A new id or name after arguments then begins the next.
    if let Some((&(_, last), known)) = answer.pieces.range((choice, place)..=(choice, place | 0xffff_ffff)).last() {
        let is_named = name.as_str().is_some_and(|name| !name.is_empty());
        let is_next = is_named && !known.text.is_empty() && (call["id"] != known.id || known.id.is_null());
        place = last + u64::from(is_next);
    }
    let pieces = answer.pieces.entry((choice, place)).or_default();
    if pieces.id.is_null() {
        pieces.id = call["id"].clone();
    }
    pieces.name.push_str(name.as_str().filter(|name| *name != pieces.name).unwrap_or_default());
    match text {
        Value::String(text) => pieces.text.push_str(text),
        Value::Null => {}
        whole => pieces.args = whole.clone(),
    }
}

fn said(reply: &Reply) -> (Value, &'static str) {
    match &reply.ending {
        Ending::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Ending::Call { tool, args } => {
            let function = json!({"name": tool, "arguments": args.to_string()});
            let call = json!({"index": 0, "id": reply.id("call_"), "type": "function", "function": function});
            (json!({"role": "assistant", "content": null, "tool_calls": [call]}), "tool_calls")
        }
    }
}

fn completion(reply: &Reply, id: &str, object: &str, choices: Value, usage: Value) -> Value {
    json!({"id": id, "object": object, "created": seconds_now(), "model": reply.model, "choices": choices, "usage": usage})
}

fn no_usage() -> Value {
    json!({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0})
}
