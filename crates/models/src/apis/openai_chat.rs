//! OpenAI's Chat Completions API, and the many servers that speak it.

use checkrein_core::Tokens;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Api, Endpoint, EventKind, Provider, RequestTerms, Sent, Shape};
use crate::ending::{Ending, Reply, data, seconds_now};
use crate::json::{Edits, Object, Unreadable};
use crate::local::Origin;
use crate::message::{Message, Role, ToolCall, ToolResult, items};
use crate::prices::{MediaUse, Unit};
use crate::response::{ModelResponse, is_error, is_fast_tier};
use crate::usage::{CacheDetails, split_input};

const ENDPOINTS: &[(&str, Endpoint)] = &[
    ("/chat/completions", Endpoint::Turn(API)),
    ("/completions", Endpoint::Turn(API)),
    ("/embeddings", Endpoint::Metered(API)),
];
const CAPS: [&str; 2] = ["max_completion_tokens", "max_tokens"];

/// The API.
pub const API: &dyn Api = &Chat;

#[derive(Debug)]
struct Chat;

impl Api for Chat {
    fn provider(&self) -> &'static Provider {
        &Provider { name: "openai", sdk_header: None, key_header: None, key_parameter: None, path_prefix: None }
    }

    fn endpoint(&self, path: &str) -> Option<Endpoint> {
        Endpoint::by_ending(path, ENDPOINTS)
    }

    fn recognises(&self, shape: Shape, value: &Value) -> bool {
        match shape {
            // Its messages have no sign of their own. It gets those that no API claims.
            Shape::Message => false,
            Shape::Response => value["choices"].is_array() || value["usage"]["prompt_tokens"].is_number(),
            Shape::Event => value["choices"][0]["delta"].is_object(),
            Shape::Usage => value.get("prompt_tokens").is_some(),
        }
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let kind = if status < 500 { "invalid_request_error" } else { "server_error" };
        json!({"error": {"message": message, "type": kind, "param": null, "code": "checkrein"}})
    }

    fn history(&self, path: &str) -> &'static str {
        if is_legacy(path) { "prompt" } else { "messages" }
    }

    /// Reads one of a request's `messages`, or a choice's `message`.
    fn message(&self, value: &Value) -> Option<Message> {
        let role = Role::named(&value["role"])?;
        if role == Role::Tool {
            return Some(ToolResult::new(&value["tool_call_id"], &value["content"]).into());
        }
        Some(said_by(role, value))
    }

    fn terms(&self, request: &Object, path: &str) -> Result<RequestTerms, Unreadable> {
        let is_streamed = request.get("stream") == true;
        let [new_cap, old_cap] = CAPS.map(|name| request.count(name));
        let (cap, is_embedding) = (new_cap?.max(old_cap?), path.ends_with("/embeddings"));
        let prompts = items(&request.get("prompt")).iter().filter(|prompt| !prompt.is_number()).count().max(1);
        Ok(RequestTerms {
            model: request.text("model").unwrap_or_default(),
            is_fast: asks_for_fast(request)?,
            is_streamed,
            hides_usage: is_streamed && request.get("stream_options").get("include_usage") != Some(&true.into()),
            takes_no_reply: is_embedding || is_legacy(path),
            cap: if is_embedding { Some(0) } else { cap },
            least_cap: Some(1),
            copies: request.count("n")?.max(request.count("best_of")?).unwrap_or(1).saturating_mul(prompts as u64),
            ..RequestTerms::default()
        })
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        let given: Vec<_> = CAPS.into_iter().filter(|name| request.has(name)).collect();
        for name in &given {
            edits.set(request, name, request.count(name)?.map_or(cap, |own| own.min(cap)));
        }
        if given.is_empty() {
            edits.set(request, cap_names(request).0, cap);
        }
        Ok(())
    }

    fn cap_otherwise(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        if CAPS.into_iter().any(|name| request.has(name)) {
            return self.cap(request, cap, edits);
        }
        edits.set(request, cap_names(request).1, cap);
        Ok(())
    }

    fn ask_for_usage(&self, request: &Object, edits: &mut Edits) -> Result<(), Unreadable> {
        match request.object("stream_options")? {
            Some(options) => edits.set(&options, "include_usage", true),
            None => edits.set(request, "stream_options", json!({"include_usage": true})),
        }
        Ok(())
    }

    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable> {
        edits.append(item, "content", note, json!({"type": "text", "text": note}));
        Ok(())
    }

    fn read_bill(&self, response: &Value, usage: &Value, answer: &mut ModelResponse) {
        answer.ran_in(&response["service_tier"]);
        answer.origin = answer.origin.max(Origin::of(response));
        answer.count(usage, Usage::tokens);
        if usage.is_object() {
            let (input, output) = (&usage["prompt_tokens_details"], &usage["completion_tokens_details"]);
            let counts = [
                (Unit::AudioInput, &input["audio_tokens"]),
                (Unit::AudioOutput, &output["audio_tokens"]),
                (Unit::ImageOutput, &output["image_tokens"]),
            ];
            answer.media = MediaUse::of(counts.map(|(unit, count)| (unit, count.as_u64().unwrap_or(0))));
        }
    }

    fn read(&self, response: &Value, answer: &mut ModelResponse) {
        answer.name(&response["id"], &response["model"]);
        self.read_bill(response, &response["usage"], answer);
        for choice in items(&response["choices"]) {
            if is_error(choice) || choice["finish_reason"] == "error" {
                answer.fail();
            }
            answer.say(&choice["text"]);
            answer.reason(reasoning_in(&choice["message"]));
            answer.hear(said_by(Role::Assistant, &choice["message"]).into());
        }
    }

    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind {
        if is_error(event) {
            self.read_bill(event, &event["usage"], answer);
            answer.fail();
            return EventKind::Last;
        }
        self.read(event, answer);
        let choices = items(&event["choices"]);
        let mut part =
            if choices.is_empty() && event["usage"].is_object() { EventKind::Usage } else { EventKind::Content };
        for choice in choices {
            let delta = &choice["delta"];
            answer.say(&delta["content"]);
            answer.reason(reasoning_in(delta));
            if choice["finish_reason"].as_str().is_some_and(|reason| !reason.is_empty()) {
                answer.is_finished = true;
                part = if part == EventKind::Call { part } else { EventKind::Finish };
            }
            let legacy = Some(&delta["function_call"]).filter(|call| call.is_object());
            for call in items(&delta["tool_calls"]).iter().chain(legacy) {
                add_piece(answer, choice["index"].as_u64().unwrap_or(0), call);
                part = EventKind::Call;
            }
        }
        if answer.calls.is_empty() { part } else { EventKind::Call }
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

/// The `usage` of a completion, or of a stream's last chunk.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Usage {
    prompt_tokens: Option<u64>,
    prompt_tokens_details: Option<CacheDetails>,
    /// DeepSeek's name for `cached_tokens`.
    prompt_cache_hit_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
}

impl Usage {
    /// The tokens billed. Some servers leave reasoning out of the completion but not the total: it is output too.
    pub fn tokens(&self) -> Tokens {
        let cache = self.prompt_tokens_details.unwrap_or(CacheDetails::read(self.prompt_cache_hit_tokens));
        let beyond_prompt = self.total_tokens.unwrap_or(0).saturating_sub(self.prompt_tokens.unwrap_or(0));
        split_input(self.prompt_tokens, Some(cache), self.completion_tokens.unwrap_or(0).max(beyond_prompt))
    }
}

/// Whether a path is of the Completions API, from before Chat, which answers each `prompt` of a list.
fn is_legacy(path: &str) -> bool {
    path.ends_with("/completions") && !path.ends_with("/chat/completions")
}

pub(super) fn asks_for_fast(request: &Object) -> Result<bool, Unreadable> {
    match request.get("service_tier") {
        tier if tier == "ultrafast" => {
            Err(Unreadable("it asks for the `ultrafast` tier, which has no price here".into()))
        }
        tier => Ok(tier.as_str().is_some_and(is_fast_tier)),
    }
}

/// The likelier name for a cap, and the other. OpenAI's reasoning models refuse the old name, and many other servers
/// ignore the new one.
fn cap_names(request: &Object) -> (&'static str, &'static str) {
    let ([new, old], model) = (CAPS, request.text("model").unwrap_or_default());
    let is_new = matches!(model.as_bytes(), [b'o', b'1'..=b'9', ..] | [b'g', b'p', b't', b'-', b'4'..=b'9', ..]);
    if is_new && !request.has("prompt") { (new, old) } else { (old, new) }
}

/// The reasoning that a message or a delta shows, under either of its names.
fn reasoning_in(message: &Value) -> &Value {
    message.get("reasoning_content").filter(|text| text.is_string()).unwrap_or(&message["reasoning"])
}

fn said_by(role: Role, value: &Value) -> Message {
    let function = |id: &Value, function: &Value| ToolCall::new(id, &function["name"], &function["arguments"]);
    let call = |call: &Value| match call.get("custom").filter(|custom| custom.is_object()) {
        Some(custom) => ToolCall::new(&call["id"], &custom["name"], &custom["input"]),
        None => function(&call["id"], &call["function"]),
    };
    let legacy = function(&Value::Null, &value["function_call"]);
    let calls = items(&value["tool_calls"]).iter().filter_map(call).chain(legacy).collect();
    Message { calls, ..Message::new(role, &value["content"]) }
}

fn add_piece(answer: &mut ModelResponse, choice: u64, call: &Value) {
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
