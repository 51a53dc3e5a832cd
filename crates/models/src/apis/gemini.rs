//! Google's Gemini API.

use checkrein_core::Tokens;
use serde::Deserialize;
use serde_json::{Value, json};

use super::partial_args;
use crate::api::{Api, Endpoint, EventKind, Provider, RequestTerms, Sent, Shape};
use crate::ending::{Ending, Reply, data};
use crate::json::{Edits, Object, Unreadable};
use crate::message::{Message, Role, ToolCall, ToolResult, items};
use crate::prices::MediaUse;
use crate::response::{ModelResponse, PartialCall, is_error, is_fast_tier};
use crate::usage::{CacheDetails, split_input};

const ENDPOINTS: &[(&str, Endpoint)] = &[
    (":generateContent", Endpoint::Turn(API)),
    (":streamGenerateContent", Endpoint::Turn(API)),
    (":embedContent", Endpoint::Metered(API)),
    (":batchEmbedContents", Endpoint::Metered(API)),
    (":countTokens", Endpoint::Free),
    (":computeTokens", Endpoint::Free),
];
const CONFIG: &str = "generationConfig";

/// The API.
pub const API: &dyn Api = &Gemini;

#[derive(Debug)]
struct Gemini;

impl Api for Gemini {
    fn provider(&self) -> &'static Provider {
        &Provider {
            name: "gemini",
            sdk_header: Some("x-goog-api-key"),
            key_header: Some("x-goog-api-key"),
            key_parameter: Some("key"),
            // Google serves OpenAI's API too, and its key must not go to OpenAI.
            path_prefix: Some("/v1beta/"),
        }
    }

    fn endpoint(&self, path: &str) -> Option<Endpoint> {
        Endpoint::by_ending(path, ENDPOINTS)
    }

    fn recognises(&self, shape: Shape, value: &Value) -> bool {
        match shape {
            Shape::Message => value["parts"].is_array() && Role::named(&value["role"]).is_some(),
            // A stream's chunks have the shape of a response.
            Shape::Event => false,
            Shape::Response => value["candidates"].is_array() || usage_of(value).is_object(),
            Shape::Usage => Usage::deserialize(value).is_ok_and(|usage| usage.tokens().total() > 0),
        }
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            402 => "FAILED_PRECONDITION",
            403 => "PERMISSION_DENIED",
            500.. => "UNAVAILABLE",
            _ => "INVALID_ARGUMENT",
        };
        json!({"error": {"code": status, "message": message, "status": kind}})
    }

    fn history(&self, _: &str) -> &'static str {
        "contents"
    }

    fn message(&self, item: &Value) -> Option<Message> {
        Some(message(Role::named(&item["role"]).unwrap_or(Role::User), &item["parts"]))
    }

    fn terms(&self, request: &Object, path: &str) -> Result<RequestTerms, Unreadable> {
        let config = request.object(CONFIG)?;
        let count = |name| config.as_ref().map_or(Ok(None), |config| config.count(name));
        let is_embedding = matches!(self.endpoint(path), Some(Endpoint::Metered(_)));
        Ok(RequestTerms {
            model: model_in(path),
            is_fast: request.text("serviceTier").is_some_and(|tier| is_fast_tier(&tier)),
            is_streamed: path.contains(":stream"),
            takes_no_reply: is_embedding,
            cap: if is_embedding { Some(0) } else { count("maxOutputTokens")?.filter(|&cap| cap > 0) },
            least_cap: Some(1),
            copies: count("candidateCount")?.unwrap_or(1),
            has_stored_context: request.has("cachedContent"),
            ..RequestTerms::default()
        })
    }

    fn streams_events(&self, query: &str) -> bool {
        query.contains("alt=sse")
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        edits.set_inside(request, CONFIG, "maxOutputTokens", cap)
    }

    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable> {
        let mut results = item.objects("parts")?.into_iter().filter_map(|part| part.object("functionResponse").ok()?);
        match results.next_back().map(|result| result.object("response")).transpose()?.flatten() {
            Some(response) => edits.set(&response, "checkrein", note),
            None => edits.append(item, "parts", note, json!({"text": note})),
        }
        Ok(())
    }

    fn read_bill(&self, _: &Value, usage: &Value, answer: &mut ModelResponse) {
        answer.ran_in(field(usage, "trafficType", "traffic_type"));
        answer.ran_in(field(usage, "serviceTier", "service_tier"));
        answer.count(usage, Usage::tokens);
        let input = field(usage, "promptTokensDetails", "prompt_tokens_details");
        let output = field(usage, "candidatesTokensDetails", "candidates_tokens_details");
        answer.media = MediaUse::by_modality([input, output], |entry| field(entry, "tokenCount", "token_count"));
    }

    fn read(&self, response: &Value, answer: &mut ModelResponse) {
        for chunk in response.as_array().map_or(std::slice::from_ref(response), Vec::as_slice) {
            self.read_event(chunk, answer);
        }
    }

    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind {
        if is_error(event) {
            answer.fail();
            return EventKind::Last;
        }
        answer.name(field(event, "responseId", "response_id"), field(event, "modelVersion", "model_version"));
        answer.is_finished |= event["promptFeedback"]["blockReason"].is_string();
        for candidate in items(&event["candidates"]) {
            let parts = &candidate["content"]["parts"];
            answer.words.push_str(&Message::new(Role::Assistant, parts).text);
            for part in items(parts) {
                if part["thought"] == true {
                    answer.reason(&part["text"]);
                }
                add_call(
                    answer,
                    candidate["index"].as_u64().unwrap_or(0),
                    field(part, "functionCall", "function_call"),
                );
            }
            answer.is_finished |= candidate["finishReason"].is_string();
        }
        if usage_of(event).is_object() {
            answer.usage = usage_of(event).clone();
        }
        // Earlier chunks count only what has come so far.
        if answer.is_finished {
            self.read_bill(event, &answer.usage.clone(), answer);
        }
        match answer.is_finished {
            _ if answer.has_calls() => EventKind::Call,
            true => EventKind::Finish,
            false => EventKind::Content,
        }
    }

    fn keep_alive(&self) -> &'static str {
        ""
    }

    fn whole(&self, reply: &Reply) -> Value {
        let part = match &reply.ending {
            Ending::Text(text) => json!({"text": text}),
            Ending::Call { tool, args } => json!({"functionCall": {"name": tool, "args": args}}),
        };
        json!({
            "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 0, "candidatesTokenCount": 0, "totalTokenCount": 0},
            "modelVersion": reply.model,
            "responseId": reply.id(""),
        })
    }

    fn close(&self, reply: &Reply, _: &Sent) -> String {
        data([self.whole(reply)])
    }
}

/// The `usageMetadata` of a response, or of a stream's last chunk.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Usage {
    #[serde(alias = "promptTokenCount")]
    prompt_token_count: Option<u64>,
    #[serde(alias = "cachedContentTokenCount")]
    cached_content_token_count: Option<u64>,
    #[serde(alias = "toolUsePromptTokenCount")]
    tool_use_prompt_token_count: Option<u64>,
    #[serde(alias = "candidatesTokenCount")]
    candidates_token_count: Option<u64>,
    #[serde(alias = "thoughtsTokenCount")]
    thoughts_token_count: Option<u64>,
}

impl Usage {
    /// The tokens billed. The prompt includes the cache but not hosted tools' results; candidates exclude thoughts.
    pub fn tokens(&self) -> Tokens {
        let sum = |a: Option<u64>, b: Option<u64>| a.unwrap_or(0).saturating_add(b.unwrap_or(0));
        let input = sum(self.prompt_token_count, self.tool_use_prompt_token_count);
        let output = sum(self.candidates_token_count, self.thoughts_token_count);
        split_input(Some(input), Some(CacheDetails::read(self.cached_content_token_count)), output)
    }
}

/// Reads the `parts` of one of a request's `contents`, or of a candidate's `content`.
fn message(role: Role, parts: &Value) -> Message {
    let mut message = Message::new(role, parts);
    for part in items(parts) {
        let call = field(part, "functionCall", "function_call");
        message.calls.extend(ToolCall::new(&call["id"], &call["name"], &call["args"]));
        let answer = field(part, "functionResponse", "function_response");
        if answer.is_object() {
            let response = &answer["response"];
            let result = ToolResult::new(&answer["id"], response);
            message.results.push(ToolResult { failed: (!response["error"].is_null()).then_some(true), ..result });
        }
    }
    message
}

/// Takes in a `functionCall` of a response. One with a name begins a call, unless it repeats that of one that is open.
fn add_call(answer: &mut ModelResponse, candidate: u64, call: &Value) {
    let name = call["name"].as_str().unwrap_or_default();
    let last = answer.pieces.range((candidate, 0)..=(candidate, u64::MAX)).next_back();
    if !call.is_object() || (name.is_empty() && last.is_none()) {
        return;
    }
    let goes_on = |known: &PartialCall| {
        name.is_empty() || (known.is_open && known.name == name && (call["id"].is_null() || call["id"] == known.id))
    };
    let place = last.map_or(0, |(&(_, place), known)| place + u64::from(!goes_on(known)));
    let begun = || PartialCall { id: call["id"].clone(), name: name.to_owned(), ..PartialCall::default() };
    let known = answer.pieces.entry((candidate, place)).or_insert_with(begun);
    known.is_open = field(call, "willContinue", "will_continue") == true;
    match (known.args.as_object_mut(), &call["args"]) {
        (Some(fields), Value::Object(more)) => fields.extend(more.clone()),
        (None, args) => known.args = args.clone(),
        _ => {}
    }
    for piece in items(field(call, "partialArgs", "partial_args")) {
        let kinds = [("stringValue", "string_value"), ("numberValue", "number_value"), ("boolValue", "bool_value")];
        let value = kinds.into_iter().map(|(camel, snake)| field(piece, camel, snake)).find(|value| !value.is_null());
        // A piece with no value only says that its string has ended.
        if value.is_some() || piece.get("nullValue").is_some() || piece["null_value"].is_string() {
            let path = field(piece, "jsonPath", "json_path").as_str().unwrap_or_default();
            partial_args::put(&mut known.args, path, value.cloned().unwrap_or_default());
        }
    }
}

/// Google's Python SDK saves names in snake case.
fn field<'v>(object: &'v Value, camel: &str, snake: &str) -> &'v Value {
    object.get(camel).unwrap_or(&object[snake])
}

fn usage_of(response: &Value) -> &Value {
    field(response, "usageMetadata", "usage_metadata")
}

/// The model in `…/models/NAME:generateContent`.
pub(super) fn model_in(path: &str) -> String {
    let last = path.rsplit('/').next().unwrap_or_default();
    last.rsplit_once(':').map_or(last, |(model, _)| model).to_owned()
}
