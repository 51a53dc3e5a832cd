//! Anthropic's Messages API.

use checkrein_core::Tokens;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Api, Endpoint, EventKind, Provider, RequestTerms, Sent, Shape};
use crate::ending::{Ending, Reply, named};
use crate::json::{Edits, Object, Unreadable};
use crate::message::{Message, Role, ToolCall, ToolResult, items};
use crate::prices::fast;
use crate::response::{ModelResponse, PartialCall, is_error};

/// The least `thinking.budget_tokens`, which must also be below the cap.
const LEAST_THINKING: u64 = 1024;
/// Above what any model is told on how to use tools.
const TOOL_PREAMBLE: u64 = 700;

/// The API.
pub const API: &dyn Api = &Messages;

#[derive(Debug)]
struct Messages;

impl Api for Messages {
    fn provider(&self) -> &'static Provider {
        &Provider {
            name: "anthropic",
            sdk_header: Some("anthropic-version"),
            key_header: Some("x-api-key"),
            key_parameter: None,
            path_prefix: None,
        }
    }

    fn endpoint(&self, path: &str) -> Option<Endpoint> {
        Endpoint::by_ending(path, &[("/messages", Endpoint::Turn(API)), ("/messages/count_tokens", Endpoint::Free)])
    }

    fn recognises(&self, shape: Shape, value: &Value) -> bool {
        let is_of_tool = |block: &Value| block["type"] == "tool_use" || block["type"] == "tool_result";
        match shape {
            Shape::Message => items(&value["content"]).iter().any(is_of_tool),
            Shape::Response => value["content"].is_array(),
            Shape::Event => value["type"]
                .as_str()
                .is_some_and(|kind| kind.starts_with("message_") || kind.starts_with("content_block_")),
            Shape::Usage => value.get("input_tokens").is_some(),
        }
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

    fn history(&self, _: &str) -> &'static str {
        "messages"
    }

    /// Reads one of a request's `messages`, or a response. The calls of tools that the server runs are left out.
    fn message(&self, value: &Value) -> Option<Message> {
        let mut message = Message::new(Role::named(&value["role"])?, &value["content"]);
        for block in items(&value["content"]) {
            match block["type"].as_str() {
                Some("tool_use") => message.calls.extend(ToolCall::new(&block["id"], &block["name"], &block["input"])),
                Some("tool_result") => {
                    let result = ToolResult::new(&block["tool_use_id"], &block["content"]);
                    message.results.push(ToolResult { failed: block["is_error"].as_bool(), ..result });
                }
                _ => {}
            }
        }
        Some(message)
    }

    fn terms(&self, request: &Object, _: &str) -> Result<RequestTerms, Unreadable> {
        Ok(RequestTerms {
            model: request.text("model").unwrap_or_default(),
            is_fast: request.get("speed") == "fast",
            is_streamed: request.get("stream") == true,
            cap: request.count("max_tokens")?,
            least_cap: Some(if thinking(request)?.is_some() { LEAST_THINKING + 1 } else { 1 }),
            copies: 1,
            preamble: if request.has("tools") { TOOL_PREAMBLE } else { 0 },
            parent: request.object("thread")?.and_then(|thread| thread.text("previous_message_id")),
            has_stored_context: request.object("resumption")?.is_some_and(|resumption| resumption.has("token")),
            ..RequestTerms::default()
        })
    }

    fn may_cache_long(&self, body: &[u8]) -> bool {
        memchr::memmem::find(body, b"\"1h\"").is_some()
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

    fn read_bill(&self, _: &Value, usage: &Value, answer: &mut ModelResponse) {
        // Each event's figures are totals so far, and it may leave some out.
        let mut fields = if let Value::Object(known) = answer.usage.take() { known } else { serde_json::Map::new() };
        let given = usage
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, value)| !value.is_null() && (**value != 0 || *name == "output_tokens"));
        fields.extend(given.map(|(name, value)| (name.clone(), value.clone())));
        let usage = Value::Object(fields);
        answer.count(&usage, Usage::tokens);
        answer.ran_in(&usage["speed"]);
        answer.searches = usage["server_tool_use"]["web_search_requests"].as_u64().unwrap_or(0);
        answer.usage = usage;
    }

    fn read(&self, response: &Value, answer: &mut ModelResponse) {
        answer.name(&response["id"], &response["model"]);
        answer.hear(self.message(&json!({"role": "assistant", "content": response["content"]})));
        self.read_bill(response, &response["usage"], answer);
    }

    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind {
        let (place, block, delta) =
            ((0, event["index"].as_u64().unwrap_or(0)), &event["content_block"], &event["delta"]);
        answer.has_begun |= block.is_object();
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => {
                self.read(&event["message"], answer);
                answer.input = answer.tokens.take().map(|tokens| Tokens { output: 0, ..tokens });
                if answer.calls.is_empty() { EventKind::Opening } else { EventKind::Call }
            }
            "content_block_start" if block["type"] == "tool_use" => {
                let (id, args) = (block["id"].clone(), block["input"].clone());
                let name = block["name"].as_str().unwrap_or_default().to_owned();
                answer.pieces.insert(place, PartialCall { id, name, args, ..PartialCall::default() });
                EventKind::Call
            }
            "content_block_start" => {
                answer.say(&block["text"]);
                EventKind::Begins { is_sealed: block["type"] != "text" }
            }
            "content_block_delta" => {
                answer.say(&delta["text"]);
                answer.reason(&delta["thinking"]);
                if let Some((call, piece)) = answer.pieces.get_mut(&place).zip(delta["partial_json"].as_str()) {
                    call.text.push_str(piece);
                }
                EventKind::Content
            }
            "content_block_stop" => EventKind::Ends,
            "message_delta" => {
                if event["usage"]["output_tokens"].is_u64() {
                    self.read_bill(event, &event["usage"], answer);
                }
                answer.is_finished = true;
                answer.awaits_results = delta["stop_reason"] == "tool_use";
                EventKind::Finish
            }
            // The SDK's stream helper puts the whole message here.
            "message_stop" if !answer.is_finished && event["message"].is_object() => {
                self.read(&event["message"], answer);
                EventKind::Last
            }
            "message_stop" => EventKind::Last,
            _ if is_error(event) => {
                answer.fail();
                EventKind::Last
            }
            _ => EventKind::Content,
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

/// The `usage` of a message.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Usage {
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<Lifetimes>,
    output_tokens: Option<u64>,
    speed: Option<String>,
    /// The passes that the server made for this message, each a usage with a `type`.
    iterations: Option<Vec<Usage>>,
    r#type: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
struct Lifetimes {
    ephemeral_5m_input_tokens: Option<u64>,
    ephemeral_1h_input_tokens: Option<u64>,
}

impl Usage {
    /// The tokens billed. The input count excludes the cache. The top-level counts exclude compaction, advisors, and
    /// the attempts that declined before a fallback model answered.
    pub fn tokens(&self) -> Tokens {
        let all = || self.iterations.iter().flatten();
        let fell_back = all().any(|pass| pass.r#type.as_deref() == Some("fallback_message"));
        let is_extra = |pass: &&Self| matches!(pass.r#type.as_deref(), Some("compaction" | "advisor_message"));
        let passes = || all().filter(|pass| fell_back || is_extra(pass)).chain((!fell_back).then_some(self));
        let sum = |count: fn(&Self) -> Option<u64>| passes().filter_map(count).fold(0, u64::saturating_add);
        Tokens {
            input: sum(|pass| pass.input_tokens),
            cache_read: sum(|pass| pass.cache_read_input_tokens),
            cache_write: sum(Self::short_writes),
            cache_write_long: sum(Self::long_writes),
            output: sum(|pass| pass.output_tokens),
        }
    }

    /// The name to [`price`](crate::price) this usage under: `model`, marked if it ran in fast mode.
    pub fn billed_as(&self, model: &str) -> String {
        fast(model, self.speed.as_deref() == Some("fast"))
    }

    fn long_writes(&self) -> Option<u64> {
        self.cache_creation?.ephemeral_1h_input_tokens
    }

    /// A stream gives the split only at its start, so the total may have outgrown it.
    fn short_writes(&self) -> Option<u64> {
        let rest = self.cache_creation_input_tokens.map(|all| all.saturating_sub(self.long_writes().unwrap_or(0)));
        rest.max(self.cache_creation.and_then(|split| split.ephemeral_5m_input_tokens))
    }
}

/// The `thinking` of a request, with its budget, if it has one.
fn thinking<'b>(request: &Object<'b>) -> Result<Option<(Object<'b>, u64)>, Unreadable> {
    let Some(thinking) = request.object("thinking")? else { return Ok(None) };
    Ok(thinking.count("budget_tokens")?.map(|budget| (thinking, budget)))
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
