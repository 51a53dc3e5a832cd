//! OpenAI's Responses API.

use checkrein_core::{Tokens, Unbounded};
use memchr::memmem;
use serde::Deserialize;
use serde_json::{Value, json};

use super::openai_chat::{self, asks_for_fast};
use super::stored::{LOST, is_made_up, made_up_id, real_parent};
use crate::api::{Api, Endpoint, EventKind, Provider, RequestTerms, Sent, Shape};
use crate::ending::{Ending, OURS, Reply, named, seconds_now};
use crate::json::{Edits, Object, Unreadable};
use crate::local::Origin;
use crate::message::{Message, Role, ToolCall, ToolResult, items, text_of};
use crate::response::{ModelResponse, is_error};
use crate::usage::{CacheDetails, split_input};

const ENDPOINTS: &[(&str, Endpoint)] = &[
    ("/responses", Endpoint::Turn(API)),
    ("/responses/compact", Endpoint::Metered(API)),
    ("/responses/input_tokens", Endpoint::Free),
];
const PARENT: &str = "previous_response_id";

/// The API.
pub const API: &dyn Api = &Responses;

#[derive(Debug)]
struct Responses;

impl Api for Responses {
    fn provider(&self) -> &'static Provider {
        openai_chat::API.provider()
    }

    fn endpoint(&self, path: &str) -> Option<Endpoint> {
        Endpoint::by_ending(path, ENDPOINTS)
    }

    fn recognises(&self, shape: Shape, value: &Value) -> bool {
        match shape {
            Shape::Message => value["type"].is_string() && Role::named(&value["role"]).is_none(),
            Shape::Response => value["output"].is_array() || value["object"] == "response",
            Shape::Event => value["type"].as_str().is_some_and(|kind| kind.starts_with("response.")),
            Shape::Usage => value.get("input_tokens_details").is_some(),
        }
    }

    fn error(&self, status: u16, message: &str) -> Value {
        openai_chat::API.error(status, message)
    }

    fn history(&self, _: &str) -> &'static str {
        "input"
    }

    /// Reads one item of a request's `input` or a response's `output`. Reasoning, and the calls of tools that the server
    /// runs, give none.
    fn message(&self, item: &Value) -> Option<Message> {
        let call = |name: &Value, args: &Value| ToolCall::new(&item["call_id"], name, args).map(Message::from);
        let (action, is_clients) = (&item["action"], item["execution"] == "client");
        match item["type"].as_str().unwrap_or("message") {
            "message" => Some(Message::new(Role::named(&item["role"])?, &item["content"])),
            "function_call" => call(&item["name"], &item["arguments"]),
            "custom_tool_call" => call(&item["name"], &item["input"]),
            "shell_call" if action["commands"].is_array() => {
                call(&"shell".into(), &json!({"command": text_of(&action["commands"])}))
            }
            "shell_call" | "local_shell_call" => call(&"shell".into(), action),
            "computer_call" if action.is_null() => call(&"computer".into(), &json!({"actions": item["actions"]})),
            "computer_call" => call(&"computer".into(), action),
            "tool_search_call" if is_clients => call(&"tool_search".into(), &item["arguments"]),
            "tool_search_output" if is_clients => Some(ToolResult::new(&item["call_id"], &item["tools"]).into()),
            "apply_patch_call" => call(&"apply_patch".into(), &item["operation"]),
            kind if kind.ends_with("_call_output") => Some(ToolResult::new(&item["call_id"], &item["output"]).into()),
            _ => None,
        }
    }

    fn terms(&self, request: &Object, path: &str) -> Result<RequestTerms, Unreadable> {
        if request.get("background") == true {
            return Ok(RequestTerms::unmetered(Some(Unbounded::Background)));
        }
        let is_compaction = path.ends_with("/compact");
        Ok(RequestTerms {
            model: request.text("model").unwrap_or_default(),
            is_fast: asks_for_fast(request)?,
            is_streamed: request.get("stream") == true,
            cap: request.count("max_output_tokens")?,
            takes_no_reply: is_compaction,
            least_cap: (!is_compaction).then_some(16),
            copies: 1,
            parent: request.text(PARENT),
            conversation: request.text("conversation").or(request.object("conversation")?.and_then(|it| it.text("id"))),
            has_stored_context: request.has("conversation") || request.has("prompt"),
            ..RequestTerms::default()
        })
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        edits.set(request, "max_output_tokens", cap);
        Ok(())
    }

    /// The provider knows none of the ids that checkrein made up.
    fn prepare(&self, top: &Object, terms: &RequestTerms, edits: &mut Edits) -> Result<(), Unreadable> {
        if memmem::find(top.bytes, format!("_{OURS}").as_bytes()).is_none() {
            return Ok(());
        }
        if let Some((parent, unanswered)) = terms.parent.as_deref().and_then(real_parent) {
            edits.set(top, PARENT, Some(parent).filter(|parent| !parent.is_empty()));
            let lost = |call| json!({"type": "function_call_output", "call_id": call, "output": LOST}).to_string();
            let lost: Vec<_> = unanswered.filter(|_| !parent.is_empty()).map(lost).collect();
            match (top.raw("input"), top.span_of("input")) {
                _ if lost.is_empty() => {}
                (Some([b'[', inside @ .., b']']), Some(span)) if !inside.trim_ascii().is_empty() => {
                    edits.insert(span.start + 1, lost.join(",") + ",");
                }
                (_, Some(span)) => {
                    let words =
                        top.text("input").map(|words| format!(",{}", json!({"role": "user", "content": words})));
                    edits.replace(span, format!("[{}{}]", lost.join(","), words.unwrap_or_default()));
                }
                _ => {}
            }
        }
        let is_ours = |item: &Object, name| item.text(name).is_some_and(|id| is_made_up(&id));
        for item in top.objects("input")? {
            let said = || self.message(&item.value());
            let plain = if is_ours(&item, "id") && item.has("arguments") {
                let [call, name, arguments] = ["call_id", "name", "arguments"].map(|field| item.get(field));
                json!({"type": "function_call", "call_id": call, "name": name, "arguments": arguments})
            } else if is_ours(&item, "id") {
                json!({"role": "assistant", "content": said().map_or(LOST.to_owned(), |said| said.text)})
            } else if is_ours(&item, "call_id") && terms.parent.is_some() {
                // The provider has not stored the call that this answers.
                let result = said().and_then(|mut said| said.results.pop()).map(|result| result.text);
                json!({"role": "user", "content": result.unwrap_or_default()})
            } else {
                continue;
            };
            edits.replace(item.span.clone(), plain);
        }
        Ok(())
    }

    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable> {
        let part = json!({"type": "input_text", "text": note});
        match item.text("type").as_deref() {
            Some("function_call_output" | "custom_tool_call_output") => edits.append(item, "output", note, part),
            Some("message") | None => edits.append(item, "content", note, part),
            // The other outputs have no room for words.
            _ => edits.insert(item.span.end, format!(",{}", json!({"role": "user", "content": note}))),
        }
        Ok(())
    }

    fn read_bill(&self, response: &Value, usage: &Value, answer: &mut ModelResponse) {
        answer.ran_in(&response["service_tier"]);
        answer.origin = answer.origin.max(Origin::of(response));
        answer.count(usage, Usage::tokens);
        answer.searches =
            items(&response["output"]).iter().filter(|item| item["type"] == "web_search_call").count() as u64;
    }

    fn read(&self, response: &Value, answer: &mut ModelResponse) {
        answer.name(&response["id"], &response["model"]);
        answer.has_failed |= response["status"] == "failed";
        self.read_bill(response, &response["usage"], answer);
        items(&response["output"]).iter().for_each(|item| answer.hear(self.message(item)));
    }

    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind {
        let (item, response) = (&event["item"], &event["response"]);
        let kind = event["type"].as_str().unwrap_or_default();
        let calls = self.message(item).map(|message| message.calls).unwrap_or_default();
        answer.has_begun |= item.is_object();
        match kind.strip_prefix("response.").unwrap_or(kind) {
            "created" | "in_progress" | "queued" => {
                answer.name(&response["id"], &response["model"]);
                EventKind::Opening
            }
            "output_item.added" if !calls.is_empty() || item["call_id"].is_string() => EventKind::Call,
            "output_item.added" => EventKind::Begins { is_sealed: item["type"] != "message" },
            "output_item.done" if !calls.is_empty() => {
                answer.calls.extend(calls);
                EventKind::Call
            }
            "output_item.done" => EventKind::Ends,
            "output_text.delta" => {
                answer.say(&event["delta"]);
                EventKind::Content
            }
            "reasoning_text.delta" | "reasoning_summary_text.delta" => {
                answer.reason(&event["delta"]);
                EventKind::Content
            }
            kind if kind.ends_with(".delta") => {
                answer.draft(&event["delta"]);
                EventKind::Content
            }
            kind @ ("completed" | "incomplete" | "failed" | "done") => {
                answer.has_failed |= kind == "failed";
                let streamed = std::mem::take(&mut answer.words);
                let known = std::mem::take(&mut answer.calls);
                self.read(response, answer);
                // Some servers leave the output out here, and some have it nowhere else.
                answer.calls.retain(|call| !known.contains(call));
                answer.calls.splice(..0, known);
                if !streamed.is_empty() {
                    answer.words = streamed;
                }
                answer.is_finished = true;
                EventKind::Last
            }
            _ if is_error(event) => {
                answer.fail();
                EventKind::Finish
            }
            _ => EventKind::Content,
        }
    }

    fn continued(&self, event: &mut Value, sent: &Sent) -> Option<String> {
        for (field, by) in [("output_index", sent.blocks), ("sequence_number", sent.events)] {
            if let Some(number) = event.get_mut(field) {
                *number = number.as_u64().unwrap_or(0).saturating_add(by).into();
            }
        }
        Some(named([event.clone()]))
    }

    fn whole(&self, reply: &Reply) -> Value {
        response(reply, "completed", json!([item(reply, true)]))
    }

    /// Unfinished reasoning is left so: a client would send it back, and the provider would not know it.
    fn close(&self, reply: &Reply, sent: &Sent) -> String {
        let (index, whole) = (sent.blocks, item(reply, true));
        let event = |kind, fields| of_item(kind, &whole, index, fields);
        let inside = match &reply.ending {
            Ending::Text(text) => {
                let begun = [
                    event("content_part.added", json!({"content_index": 0, "part": text_part("")})),
                    event("output_text.delta", json!({"content_index": 0, "delta": text, "logprobs": []})),
                ];
                begun.into_iter().chain(end_of_text(&whole, index, text)).collect()
            }
            Ending::Call { tool, args } => vec![
                event("function_call_arguments.delta", json!({"delta": args.to_string()})),
                event("function_call_arguments.done", json!({"name": tool, "arguments": args.to_string()})),
            ],
        };
        let (mut events, mut output) = (Vec::new(), sent.items.clone());
        if !sent.is_open {
            events.push(json!({"type": "response.created", "response": response(reply, "in_progress", json!([]))}));
        }
        if let Some((begun, words)) = &sent.open_message {
            let cut = merged(begun.clone(), json!({"status": "incomplete", "content": [text_part(words)]}));
            events.extend(end_of_text(&cut, index - 1, words));
            events.push(json!({"type": "response.output_item.done", "output_index": index - 1, "item": cut}));
            output.push(cut);
        }
        output.push(whole.clone());
        events.push(json!({"type": "response.output_item.added", "output_index": index, "item": item(reply, false)}));
        events.extend(inside);
        events.push(json!({"type": "response.output_item.done", "output_index": index, "item": whole}));
        events.push(json!({"type": "response.completed", "response": response(reply, "completed", output.into())}));
        let numbered = |(event, number)| merged(event, json!({"sequence_number": number}));
        named(events.into_iter().zip(sent.events..).map(numbered))
    }
}

/// An event about the `item` at this place in the output.
fn of_item(kind: &str, item: &Value, index: u64, fields: Value) -> Value {
    merged(json!({"type": format!("response.{kind}"), "item_id": item["id"], "output_index": index}), fields)
}

/// The events that end the one part of a message.
fn end_of_text(message: &Value, index: u64, text: &str) -> [Value; 2] {
    [
        of_item("output_text.done", message, index, json!({"content_index": 0, "text": text, "logprobs": []})),
        of_item("content_part.done", message, index, json!({"content_index": 0, "part": text_part(text)})),
    ]
}

/// The `usage` of a response that is completed, incomplete or failed.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Usage {
    input_tokens: Option<u64>,
    input_tokens_details: Option<CacheDetails>,
    output_tokens: Option<u64>,
}

impl Usage {
    /// The tokens billed. The input count includes the cache, and the output count includes reasoning.
    pub fn tokens(&self) -> Tokens {
        split_input(self.input_tokens, self.input_tokens_details, self.output_tokens.unwrap_or(0))
    }
}

fn response(reply: &Reply, status: &str, output: Value) -> Value {
    let usage = json!({
        "input_tokens": 0, "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": 0, "output_tokens_details": {"reasoning_tokens": 0}, "total_tokens": 0,
    });
    json!({
        "id": made_up_id(reply, "resp_"), "object": "response", "created_at": seconds_now(), "model": reply.model,
        "status": status, "output": output, "usage": (status == "completed").then_some(usage),
        "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
    })
}

/// The reply's one item, whole or as it is announced.
fn item(reply: &Reply, is_whole: bool) -> Value {
    let status = if is_whole { "completed" } else { "in_progress" };
    match &reply.ending {
        Ending::Text(text) => {
            let content: Vec<_> = is_whole.then(|| text_part(text)).into_iter().collect();
            json!({"type": "message", "id": reply.id("msg_"), "role": "assistant", "status": status, "content": content})
        }
        Ending::Call { tool, args } => json!({
            "type": "function_call", "id": reply.id("fc_"), "call_id": reply.id("call_"), "status": status,
            "name": tool, "arguments": if is_whole { args.to_string() } else { String::new() },
        }),
    }
}

fn text_part(text: &str) -> Value {
    json!({"type": "output_text", "text": text, "annotations": []})
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
    object
}
