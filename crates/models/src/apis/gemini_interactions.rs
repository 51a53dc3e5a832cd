//! Gemini's Interactions API.

use checkrein_core::{Tokens, Unbounded};
use serde::Deserialize;
use serde_json::{Value, json};

use super::gemini;
use super::stored::{LOST, is_made_up, made_up_id, real_parent};
use crate::api::{Api, Endpoint, EventKind, Provider, RequestTerms, Sent, Shape};
use crate::ending::{Ending, Reply};
use crate::json::{Edits, Object, Unreadable};
use crate::message::{Message, Role, ToolCall, ToolResult, items};
use crate::prices::MediaUse;
use crate::response::{ModelResponse, PartialCall, is_error};
use crate::usage::{CacheDetails, split_input};

const CONFIG: &str = "generation_config";
const PARENT: &str = "previous_interaction_id";
/// The types of content, which `input` may have in place of steps.
const CONTENT: [&str; 5] = ["text", "image", "audio", "video", "document"];

/// The API.
pub const API: &dyn Api = &Interactions;

#[derive(Debug)]
struct Interactions;

impl Api for Interactions {
    fn provider(&self) -> &'static Provider {
        gemini::API.provider()
    }

    fn endpoint(&self, path: &str) -> Option<Endpoint> {
        path.ends_with("/interactions").then_some(Endpoint::Turn(API))
    }

    fn recognises(&self, shape: Shape, value: &Value) -> bool {
        match shape {
            Shape::Message => match value["type"].as_str() {
                Some("user_input" | "model_output" | "function_result") => true,
                // The Responses API has this type too.
                Some("function_call") => value.get("call_id").is_none() && value["arguments"].is_object(),
                _ => false,
            },
            Shape::Response => value["object"] == "interaction" || self.recognises(Shape::Usage, &value["usage"]),
            Shape::Event => value["event_type"]
                .as_str()
                .is_some_and(|kind| kind.starts_with("interaction.") || kind.starts_with("step.")),
            Shape::Usage => value.get("total_input_tokens").is_some(),
        }
    }

    fn error(&self, status: u16, message: &str) -> Value {
        // In a stream it is an event, whose code is text.
        let kind = gemini::API.error(status, message)["error"]["status"].take();
        json!({"event_type": "error", "error": {"code": kind, "message": message}})
    }

    fn history(&self, _: &str) -> &'static str {
        "input"
    }

    /// Reads one step, or one piece of a user's content. Thoughts, and the tools that the server runs, give none.
    fn message(&self, step: &Value) -> Option<Message> {
        match step["type"].as_str()? {
            "user_input" => Some(Message::new(Role::User, &step["content"])),
            "system_input" => Some(Message::new(Role::System, &step["content"])),
            "model_output" => Some(Message::new(Role::Assistant, &step["content"])),
            "function_call" => ToolCall::new(&step["id"], &step["name"], &step["arguments"]).map(Message::from),
            "function_result" => {
                let result = ToolResult::new(&step["call_id"], &step["result"]);
                Some(ToolResult { failed: step["is_error"].as_bool(), ..result }.into())
            }
            kind => CONTENT.contains(&kind).then(|| Message::new(Role::User, &step["text"])),
        }
    }

    fn terms(&self, request: &Object, _: &str) -> Result<RequestTerms, Unreadable> {
        let is_video = |kind: &Value| *kind == "video" || kind["type"] == "video";
        if request.has("agent") {
            return Ok(RequestTerms::unmetered(Some(Unbounded::Agents)));
        } else if formats(request).iter().chain(items(&request.get("response_modalities"))).any(is_video) {
            return Ok(RequestTerms::unmetered(Some(Unbounded::Video)));
        } else if request.get("background") == true {
            return Ok(RequestTerms::unmetered(Some(Unbounded::Background)));
        }
        Ok(RequestTerms {
            model: request.text("model").unwrap_or_default(),
            is_fast: request.get("service_tier") == "priority",
            is_streamed: request.get("stream") == true,
            cap: request.object(CONFIG)?.map_or(Ok(None), |config| config.count("max_output_tokens"))?,
            least_cap: Some(1),
            copies: 1,
            parent: request.text(PARENT),
            has_stored_context: request.has("cached_content") || request.has("continuation_token"),
            ..RequestTerms::default()
        })
    }

    fn is_typed(&self, request: &Object) -> bool {
        let is_data = |mime: &Value| mime.is_string() && *mime != "text/plain";
        let choice = &request.get(CONFIG)["tool_choice"];
        formats(request).iter().any(|format| format["type"] != "text" || is_data(&format["mime_type"]))
            || is_data(&request.get("response_mime_type"))
            || [choice, &choice["allowed_tools"]["mode"]].iter().any(|mode| *mode == "any")
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        edits.set_inside(request, CONFIG, "max_output_tokens", cap)
    }

    /// The provider knows none of the ids that checkrein made up.
    fn prepare(&self, request: &Object, terms: &RequestTerms, edits: &mut Edits) -> Result<(), Unreadable> {
        let Some((parent, unanswered)) = terms.parent.as_deref().and_then(real_parent) else { return Ok(()) };
        let lost = unanswered.map(|call| json!({"type": "function_result", "call_id": call, "result": LOST}));
        let known = |step: Value| match self.message(&step).and_then(|mut message| message.results.pop()) {
            Some(result) if result.id.as_deref().is_some_and(is_made_up) => user_input(json!([text(&result.text)])),
            _ => step,
        };
        edits.set(request, PARENT, Some(parent).filter(|parent| !parent.is_empty()));
        edits.set(request, "input", lost.chain(steps(request.get("input")).into_iter().map(known)).collect::<Value>());
        Ok(())
    }

    fn annotate(&self, step: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable> {
        match (step.text("type").as_deref(), step.object("result")?) {
            (_, Some(result)) => edits.set(&result, "checkrein", note),
            (Some("function_result"), _) => edits.append(step, "result", note, text(note)),
            (Some("user_input"), _) => edits.append(step, "content", note, text(note)),
            _ => edits.insert(step.span.end, format!(",{}", text(note))),
        }
        Ok(())
    }

    fn read_bill(&self, response: &Value, usage: &Value, answer: &mut ModelResponse) {
        answer.ran_in(&response["service_tier"]);
        answer.count(usage, Usage::tokens);
        if usage.is_object() {
            let lists = [&usage["input_tokens_by_modality"], &usage["output_tokens_by_modality"]];
            answer.media = MediaUse::by_modality(lists, |entry| &entry["tokens"]);
        }
    }

    fn read(&self, interaction: &Value, answer: &mut ModelResponse) {
        answer.name(&interaction["id"], &interaction["model"]);
        items(&interaction["steps"]).iter().for_each(|step| self.hear(step, answer));
        self.read_status(interaction, answer);
    }

    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind {
        let (place, step, delta) = ((0, event["index"].as_u64().unwrap_or(0)), &event["step"], &event["delta"]);
        let interaction = &event["interaction"];
        answer.name(&interaction["id"], &interaction["model"]);
        answer.has_begun |= step.is_object();
        match event["event_type"].as_str().unwrap_or_default() {
            "interaction.created" => EventKind::Opening,
            "interaction.status_update" if matches!(event["status"].as_str(), Some("queued" | "in_progress")) => {
                EventKind::Content
            }
            "interaction.status_update" => {
                self.read_status(event, answer);
                EventKind::Finish
            }
            "step.start" if step["type"] == "function_call" => {
                let (id, args) = (step["id"].clone(), step["arguments"].clone());
                let name = step["name"].as_str().unwrap_or_default().to_owned();
                answer.pieces.insert(place, PartialCall { id, name, args, ..PartialCall::default() });
                EventKind::Call
            }
            "step.start" => {
                self.hear(step, answer);
                EventKind::Begins { is_sealed: step["type"] != "model_output" }
            }
            "step.delta" => {
                answer.say(&delta["text"]);
                answer.reason(&delta["content"]["text"]);
                if let Some((call, piece)) = answer.pieces.get_mut(&place).zip(delta["arguments"].as_str()) {
                    call.text.push_str(piece);
                }
                EventKind::Content
            }
            "step.stop" => EventKind::Ends,
            // It may list the steps, again or for the first time.
            "interaction.completed" if answer.has_begun => {
                let is_new =
                    |call: &ToolCall| answer.pieces.values().all(|known| known.id.as_str() != call.id.as_deref());
                let messages = items(&interaction["steps"]).iter().filter_map(|step| self.message(step));
                let calls: Vec<_> = messages.flat_map(|message| message.calls).filter(is_new).collect();
                answer.calls.extend(calls);
                self.read_status(interaction, answer);
                EventKind::Finish
            }
            "interaction.completed" => {
                self.read(interaction, answer);
                EventKind::Finish
            }
            _ if is_error(event) => {
                answer.fail();
                EventKind::Finish
            }
            _ => EventKind::Content,
        }
    }

    fn continued(&self, event: &mut Value, sent: &Sent) -> Option<String> {
        let index = event.get_mut("index")?;
        *index = index.as_u64().unwrap_or(0).saturating_add(sent.blocks).into();
        Some(named(event))
    }

    fn whole(&self, reply: &Reply) -> Value {
        let (step, status) = match &reply.ending {
            Ending::Text(words) => (json!({"type": "model_output", "content": [text(words)]}), "completed"),
            Ending::Call { tool, args } => (call(reply, tool, args), "requires_action"),
        };
        json!({
            "id": made_up_id(reply, "int_"), "object": "interaction", "model": reply.model, "status": status,
            "steps": [step], "usage": {"total_input_tokens": 0, "total_output_tokens": 0, "total_tokens": 0},
        })
    }

    fn close(&self, reply: &Reply, sent: &Sent) -> String {
        let (step, delta) = match &reply.ending {
            Ending::Text(words) => (json!({"type": "model_output"}), text(words)),
            Ending::Call { tool, args } => {
                (call(reply, tool, &json!({})), json!({"type": "arguments_delta", "arguments": args.to_string()}))
            }
        };
        let (index, whole) = (sent.blocks, self.whole(reply));
        let begun = json!({"id": whole["id"], "object": "interaction", "model": reply.model, "status": "in_progress"});
        let opening = (!sent.is_open).then(|| json!({"event_type": "interaction.created", "interaction": begun}));
        let unfinished = sent.open_block.map(|_| json!({"event_type": "step.stop", "index": index - 1}));
        let events = opening.into_iter().chain(unfinished).chain([
            json!({"event_type": "step.start", "index": index, "step": step}),
            json!({"event_type": "step.delta", "index": index, "delta": delta}),
            json!({"event_type": "step.stop", "index": index}),
            json!({"event_type": "interaction.completed", "interaction": whole}),
        ]);
        events.map(|event| named(&event)).collect::<String>() + "event: done\ndata: [DONE]\n\n"
    }
}

impl Interactions {
    fn hear(&self, step: &Value, answer: &mut ModelResponse) {
        answer.hear(self.message(step).filter(|message| message.role == Role::Assistant));
    }

    /// Takes in the status and the usage with which an interaction has ended.
    fn read_status(&self, holder: &Value, answer: &mut ModelResponse) {
        answer.is_finished = true;
        answer.has_failed |= holder["status"] == "failed";
        answer.awaits_results |= holder["status"] == "requires_action";
        self.read_bill(holder, &holder["usage"], answer);
    }
}

#[derive(Deserialize)]
struct Usage {
    total_input_tokens: Option<u64>,
    total_cached_tokens: Option<u64>,
    total_tool_use_tokens: Option<u64>,
    total_output_tokens: Option<u64>,
    total_thought_tokens: Option<u64>,
}

impl Usage {
    /// The input includes the cache but not hosted tools' results. The output excludes thoughts.
    fn tokens(&self) -> Tokens {
        let sum = |a: Option<u64>, b: Option<u64>| a.unwrap_or(0).saturating_add(b.unwrap_or(0));
        let input = sum(self.total_input_tokens, self.total_tool_use_tokens);
        let output = sum(self.total_output_tokens, self.total_thought_tokens);
        split_input(Some(input), Some(CacheDetails::read(self.total_cached_tokens)), output)
    }
}

fn formats(request: &Object) -> Vec<Value> {
    listed(request.get("response_format"))
}

/// An `input` of any form, as steps.
fn steps(input: Value) -> Vec<Value> {
    let all = input.as_str().map(|words| vec![text(words)]).unwrap_or_else(|| listed(input));
    let is_content = all.first().and_then(|first| first["type"].as_str()).is_some_and(|kind| CONTENT.contains(&kind));
    if is_content { vec![user_input(all.into())] } else { all }
}

fn listed(value: Value) -> Vec<Value> {
    match value {
        Value::Array(all) => all,
        Value::Null => Vec::new(),
        one => vec![one],
    }
}

fn text(words: &str) -> Value {
    json!({"type": "text", "text": words})
}

fn user_input(content: Value) -> Value {
    json!({"type": "user_input", "content": content})
}

fn call(reply: &Reply, tool: &str, args: &Value) -> Value {
    json!({"type": "function_call", "id": reply.id("call_"), "name": tool, "arguments": args})
}

fn named(event: &Value) -> String {
    format!("event: {}\ndata: {event}\n\n", event["event_type"].as_str().unwrap_or_default())
}
