//! Anthropic's Messages.

use checkrein_core::Tokens;
use serde_json::{Value, json};

use crate::Message;
use crate::anthropic::{Usage, message};
use crate::wire::answer::Pieces;
use crate::wire::ending::named;
use crate::wire::json::{Edits, Object, Unreadable};
use crate::wire::watch::{Part, Sent};
use crate::wire::{Answer, Api, Ending, Reply, Terms};

/// The least `thinking.budget_tokens`, which must also be below the cap.
const LEAST_THINKING: u64 = 1024;
/// Above what any model is told on how to use tools.
const TOOL_PREAMBLE: u64 = 700;

#[derive(Debug)]
pub(super) struct Messages;

impl Api for Messages {
    fn provider(&self) -> &'static str {
        "anthropic"
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            402 => "billing_error",
            403 => "permission_error",
            413 => "request_too_large",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        json!({"type": "error", "error": {"type": kind, "message": message}})
    }

    fn history(&self) -> &'static str {
        "messages"
    }

    fn message(&self, item: &Value) -> Option<Message> {
        message(item)
    }

    fn terms(&self, request: &Object, _: &str) -> Result<Terms, Unreadable> {
        Ok(Terms {
            model: request.text("model").unwrap_or_default(),
            is_fast: request.get("speed") == "fast",
            is_streamed: request.get("stream") == true,
            cap: request.count("max_tokens")?,
            least_cap: Some(if thinking(request)?.is_some() { LEAST_THINKING + 1 } else { 1 }),
            copies: 1,
            preamble: if request.has("tools") { TOOL_PREAMBLE } else { 0 },
            parent: request.object("thread")?.and_then(|thread| thread.text("previous_message_id")),
            has_stored_context: request.object("resumption")?.is_some_and(|resumption| resumption.has("token")),
            ..Terms::default()
        })
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        edits.set(request, "max_tokens", cap);
        if let Some((thinking, _)) = thinking(request)?.filter(|(_, budget)| *budget >= cap) {
            edits.set(&thinking, "budget_tokens", (cap - cap / 4).max(LEAST_THINKING).min(cap.saturating_sub(1)));
        }
        Ok(())
    }

    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable> {
        let result = item.objects("content")?.into_iter().rfind(|block| block.get("type") == "tool_result");
        edits.append(result.as_ref().unwrap_or(item), "content", note, json!({"type": "text", "text": note}));
        Ok(())
    }

    fn read(&self, response: &Value, answer: &mut Answer) {
        answer.name(&response["id"], &response["model"]);
        answer.hear(message(&json!({"role": "assistant", "content": response["content"]})));
        add_usage(answer, &response["usage"]);
    }

    fn watch(&self, event: &Value, answer: &mut Answer) -> Part {
        let (place, block, delta) =
            ((0, event["index"].as_u64().unwrap_or(0)), &event["content_block"], &event["delta"]);
        answer.has_begun |= block.is_object();
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => {
                self.read(&event["message"], answer);
                answer.input = answer.tokens.take().map(|tokens| Tokens { output: 0, ..tokens });
                if answer.calls.is_empty() { Part::Opening } else { Part::Call }
            }
            "content_block_start" if block["type"] == "tool_use" => {
                let (id, args) = (block["id"].clone(), block["input"].clone());
                let name = block["name"].as_str().unwrap_or_default().to_owned();
                answer.pieces.insert(place, Pieces { id, name, args, text: String::new() });
                Part::Call
            }
            "content_block_start" => {
                answer.say(&block["text"]);
                Part::Begins { is_sealed: block["type"] != "text" }
            }
            "content_block_delta" => {
                answer.say(&delta["text"]);
                if let Some((call, piece)) = answer.pieces.get_mut(&place).zip(delta["partial_json"].as_str()) {
                    call.text.push_str(piece);
                }
                Part::Content
            }
            "content_block_stop" => Part::Ends,
            "message_delta" => {
                if event["usage"]["output_tokens"].is_u64() {
                    add_usage(answer, &event["usage"]);
                }
                answer.is_finished = true;
                Part::Finish
            }
            "message_stop" => Part::Last,
            "error" => {
                // All output is in blocks, even thinking that is not shown.
                if !answer.has_begun {
                    answer.tokens = answer.input.or(Some(Tokens::default()));
                }
                answer.fail();
                Part::Last
            }
            _ => Part::Content,
        }
    }

    fn continued(&self, event: &mut Value, sent: &Sent) -> Option<String> {
        if let Some(index) = event.get_mut("index") {
            *index = index.as_u64().unwrap_or(0).saturating_add(sent.blocks).into();
        }
        Some(named([event.clone()]))
    }

    fn keep_alive(&self) -> &'static str {
        "event: ping\ndata: {\"type\": \"ping\"}\n\n"
    }

    fn whole(&self, reply: &Reply) -> Value {
        match &reply.ending {
            Ending::Text(text) => said(reply, json!([{"type": "text", "text": text}]), "end_turn".into()),
            Ending::Call { tool, args } => said(reply, json!([tool_use(reply, tool, args)]), "tool_use".into()),
        }
    }

    fn close(&self, reply: &Reply, sent: &Sent) -> String {
        // Thinking that has no signature yet would make every later request of the conversation invalid.
        if sent.open_block == Some(true) {
            return named([self.error(402, &reply.ending.text())]);
        }
        let (block, delta, reason) = match &reply.ending {
            Ending::Text(text) => {
                (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
            }
            Ending::Call { tool, args } => {
                let delta = json!({"type": "input_json_delta", "partial_json": args.to_string()});
                (tool_use(reply, tool, &json!({})), delta, "tool_use")
            }
        };
        let (index, ending) = (sent.blocks, json!({"stop_reason": reason, "stop_sequence": null}));
        let opening =
            (!sent.is_open).then(|| json!({"type": "message_start", "message": said(reply, json!([]), Value::Null)}));
        let unfinished = sent.open_block.map(|_| json!({"type": "content_block_stop", "index": index - 1}));
        named(opening.into_iter().chain(unfinished).chain([
            json!({"type": "content_block_start", "index": index, "content_block": block}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
            json!({"type": "message_delta", "delta": ending, "usage": {"output_tokens": 0}}),
            json!({"type": "message_stop"}),
        ]))
    }
}

/// The `thinking` of a request, with its budget, if it has one.
fn thinking<'b>(request: &Object<'b>) -> Result<Option<(Object<'b>, u64)>, Unreadable> {
    let Some(thinking) = request.object("thinking")? else { return Ok(None) };
    Ok(thinking.count("budget_tokens")?.map(|budget| (thinking, budget)))
}

/// Each event's figures are totals so far, and it may leave some out.
fn add_usage(answer: &mut Answer, usage: &Value) {
    let mut fields = if let Value::Object(known) = answer.usage.take() { known } else { serde_json::Map::new() };
    let given = usage
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, value)| !value.is_null() && (**value != 0 || *name == "output_tokens"));
    fields.extend(given.map(|(name, value)| (name.clone(), value.clone())));
    let usage = Value::Object(fields);
    answer.count(&usage, Usage::tokens);
    answer.is_fast = usage["speed"] == "fast";
    answer.searches = usage["server_tool_use"]["web_search_requests"].as_u64().unwrap_or(0);
    answer.usage = usage;
}

fn tool_use(reply: &Reply, tool: &str, args: &Value) -> Value {
    json!({"type": "tool_use", "id": reply.id("toolu_"), "name": tool, "input": args})
}

fn said(reply: &Reply, content: Value, reason: Value) -> Value {
    json!({
        "id": reply.id("msg_"), "type": "message", "role": "assistant", "model": reply.model, "content": content,
        "stop_reason": reason, "stop_sequence": null, "usage": {"input_tokens": 0, "output_tokens": 0},
    })
}
