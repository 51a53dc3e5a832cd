//! Amazon Bedrock's Converse and ConverseStream.

use checkrein_core::Tokens;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Api, Endpoint, EventKind, Provider, RequestTerms, Sent, Shape};
use crate::ending::{Ending, Reply, data};
use crate::framing::Framing;
use crate::json::{Edits, Object, Unreadable};
use crate::message::{Message, Role, ToolCall, ToolResult, items};
use crate::response::{ModelResponse, PartialCall};

const ENDPOINTS: &[(&str, Endpoint)] =
    &[("/converse", Endpoint::Turn(API)), ("/converse-stream", Endpoint::Turn(API)), ("/count-tokens", Endpoint::Free)];
const EVENTS: [&str; 6] =
    ["messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop", "metadata"];
const CONFIG: &str = "inferenceConfig";
const INDEX: &str = "contentBlockIndex";
/// Above what any model is told on how to use tools.
const TOOL_PREAMBLE: u64 = 700;

/// The API.
pub const API: &dyn Api = &Converse;

#[derive(Debug)]
struct Converse;

impl Api for Converse {
    fn provider(&self) -> &'static Provider {
        &Provider {
            name: "bedrock",
            sdk_header: Some("amz-sdk-invocation-id"),
            key_header: None,
            key_parameter: None,
            path_prefix: None,
        }
    }

    fn endpoint(&self, path: &str) -> Option<Endpoint> {
        Endpoint::by_ending(path, ENDPOINTS).filter(|_| path.contains("/model/"))
    }

    fn recognises(&self, shape: Shape, value: &Value) -> bool {
        let is_of_tool = |block: &Value| block["toolUse"].is_object() || block["toolResult"].is_object();
        match shape {
            Shape::Message => items(&value["content"]).iter().any(is_of_tool),
            Shape::Response => value["output"]["message"].is_object() && value["stopReason"].is_string(),
            Shape::Event => value.as_object().is_some_and(|fields| fields.len() == 1) && event_in(value).is_some(),
            // The Vercel AI SDK has these names too, with the cache counted in the input.
            Shape::Usage => {
                let names = || value.as_object().into_iter().flat_map(|fields| fields.keys());
                value["inputTokens"].is_u64()
                    && !names().any(|name| name == "cachedInputTokens" || name.ends_with("TokenDetails"))
            }
        }
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            402 | 403 => "AccessDeniedException",
            500.. => "ServiceUnavailableException",
            _ => "ValidationException",
        };
        json!({"__type": kind, "message": message})
    }

    fn history(&self, _: &str) -> &'static str {
        "messages"
    }

    /// The calls of tools that the server runs are left out, with their results.
    fn message(&self, value: &Value) -> Option<Message> {
        let mut message = Message::new(Role::named(&value["role"])?, &value["content"]);
        for block in items(&value["content"]) {
            let (call, result) = (&block["toolUse"], &block["toolResult"]);
            if is_for_client(call) {
                message.calls.extend(ToolCall::new(&call["toolUseId"], &call["name"], &call["input"]));
            } else if result.is_object() && message.role != Role::Assistant {
                let parts = items(&result["content"]).iter().map(|part| part.get("json").unwrap_or(part).clone());
                let read = ToolResult::new(&result["toolUseId"], &parts.collect());
                message.results.push(ToolResult { failed: result["status"].as_str().map(|it| it == "error"), ..read });
            }
        }
        Some(message)
    }

    fn terms(&self, request: &Object, path: &str) -> Result<RequestTerms, Unreadable> {
        // Claude's cap must stay above its budget for thinking.
        let own = request.get("additionalModelRequestFields");
        let thinking = ["thinking", "reasoning_config"].iter().find_map(|name| own[name]["budget_tokens"].as_u64());
        Ok(RequestTerms {
            model: model_in(path),
            is_streamed: path.ends_with("-stream"),
            cap: request.object(CONFIG)?.map_or(Ok(None), |config| config.count("maxTokens"))?,
            least_cap: Some(thinking.unwrap_or(0).saturating_add(1)),
            copies: 1,
            preamble: if request.has("toolConfig") { TOOL_PREAMBLE } else { 0 },
            has_stored_context: request.has("promptVariables"),
            ..RequestTerms::default()
        })
    }

    fn tools(&self, request: &Object) -> Value {
        let config = request.get("toolConfig");
        let specs = items(&config["tools"]).iter().filter_map(|tool| tool.get("toolSpec"));
        specs.map(|spec| json!({"name": spec["name"], "parameters": spec["inputSchema"]["json"]})).collect()
    }

    fn is_typed(&self, request: &Object) -> bool {
        let choice = &request.get("toolConfig")["toolChoice"];
        [&choice["any"], &choice["tool"], &request.get("outputConfig")["textFormat"]].iter().any(|it| it.is_object())
    }

    fn may_cache_long(&self, body: &[u8]) -> bool {
        super::anthropic::API.may_cache_long(body)
    }

    fn framing(&self) -> Framing {
        Framing::Aws
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        edits.set_inside(request, CONFIG, "maxTokens", cap)
    }

    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable> {
        let result = item.objects("content")?.iter().rev().find_map(|block| block.object("toolResult").ok()?);
        edits.append(result.as_ref().unwrap_or(item), "content", note, json!({"text": note}));
        Ok(())
    }

    fn read_bill(&self, _: &Value, usage: &Value, answer: &mut ModelResponse) {
        answer.count(usage, Usage::tokens);
    }

    fn read(&self, response: &Value, answer: &mut ModelResponse) {
        answer.hear(self.message(&response["output"]["message"]));
        self.read_bill(response, &response["usage"], answer);
    }

    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind {
        if event["__type"].is_string() {
            answer.fail();
            return EventKind::Last;
        }
        let Some((kind, body)) = event_in(event) else { return EventKind::Content };
        let (place, call, delta) = ((0, body[INDEX].as_u64().unwrap_or(0)), &body["start"]["toolUse"], &body["delta"]);
        answer.has_begun |= body[INDEX].is_u64();
        match kind {
            "messageStart" => EventKind::Opening,
            "contentBlockStart" if is_for_client(call) => {
                let (id, name) = (call["toolUseId"].clone(), call["name"].as_str().unwrap_or_default().to_owned());
                answer.pieces.insert(place, PartialCall { id, name, args: json!({}), ..PartialCall::default() });
                EventKind::Call
            }
            "contentBlockStart" => EventKind::Begins { is_sealed: body["start"] != json!({}) },
            "contentBlockDelta" => {
                answer.say(&delta["text"]);
                answer.reason(&delta["reasoningContent"]["text"]);
                if let Some((call, piece)) = answer.pieces.get_mut(&place).zip(delta["toolUse"]["input"].as_str()) {
                    call.text.push_str(piece);
                }
                EventKind::Within { is_sealed: delta["reasoningContent"].is_object() }
            }
            "contentBlockStop" => EventKind::Ends,
            "messageStop" => {
                answer.is_finished = true;
                answer.awaits_results = body["stopReason"] == "tool_use";
                EventKind::Finish
            }
            _ => {
                self.read_bill(body, &body["usage"], answer);
                if answer.is_finished { EventKind::Last } else { EventKind::Content }
            }
        }
    }

    fn continued(&self, event: &mut Value, sent: &Sent) -> Option<String> {
        let index = event.as_object_mut()?.values_mut().next()?.get_mut(INDEX)?;
        *index = index.as_u64().unwrap_or(0).saturating_add(sent.blocks).into();
        Some(data([event.clone()]))
    }

    fn whole(&self, reply: &Reply) -> Value {
        let (block, reason) = match &reply.ending {
            Ending::Text(text) => (json!({"text": text}), "end_turn"),
            Ending::Call { tool, args } => {
                (json!({"toolUse": {"toolUseId": reply.id("tooluse_"), "name": tool, "input": args}}), "tool_use")
            }
        };
        json!({
            "output": {"message": {"role": "assistant", "content": [block]}}, "stopReason": reason,
            "usage": {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}, "metrics": {"latencyMs": 0},
        })
    }

    fn close(&self, reply: &Reply, sent: &Sent) -> String {
        // Reasoning that has no signature yet would make every later request of the conversation invalid.
        if sent.open_block == Some(true) {
            return data([self.error(402, &reply.ending.text())]);
        }
        let (start, delta) = match &reply.ending {
            Ending::Text(text) => (None, json!({"text": text})),
            Ending::Call { tool, args } => (
                Some(json!({"toolUse": {"toolUseId": reply.id("tooluse_"), "name": tool}})),
                json!({"toolUse": {"input": args.to_string()}}),
            ),
        };
        let (index, whole) = (sent.blocks, self.whole(reply));
        let opening = [
            (!sent.is_open).then(|| json!({"messageStart": {"role": "assistant"}})),
            sent.open_block.map(|_| json!({"contentBlockStop": {INDEX: index - 1}})),
            start.map(|start| json!({"contentBlockStart": {INDEX: index, "start": start}})),
        ];
        data(opening.into_iter().flatten().chain([
            json!({"contentBlockDelta": {INDEX: index, "delta": delta}}),
            json!({"contentBlockStop": {INDEX: index}}),
            json!({"messageStop": {"stopReason": whole["stopReason"]}}),
            json!({"metadata": {"usage": whole["usage"], "metrics": whole["metrics"]}}),
        ]))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: Option<u64>,
    cache_write_input_tokens: Option<u64>,
    cache_details: Value,
}

impl Usage {
    /// The input count excludes the cache.
    fn tokens(&self) -> Tokens {
        let long = items(&self.cache_details).iter().find(|written| written["ttl"] == "1h");
        let cache_write_long = long.and_then(|written| written["inputTokens"].as_u64()).unwrap_or(0);
        Tokens {
            input: self.input_tokens,
            cache_read: self.cache_read_input_tokens.unwrap_or(0),
            cache_write: self.cache_write_input_tokens.unwrap_or(0).saturating_sub(cache_write_long),
            cache_write_long,
            output: self.output_tokens,
        }
    }
}

/// The id or the ARN in `/model/ID/converse`.
pub(super) fn model_in(path: &str) -> String {
    let id = path.split_once("/model/").and_then(|(_, rest)| rest.rsplit_once('/')).unwrap_or_default().0;
    percent_decode_str(id).decode_utf8_lossy().into_owned()
}

fn event_in(event: &Value) -> Option<(&'static str, &Value)> {
    EVENTS.into_iter().find_map(|kind| Some((kind, event.get(kind)?)))
}

fn is_for_client(call: &Value) -> bool {
    call.is_object() && call["type"] != "server_tool_use"
}
