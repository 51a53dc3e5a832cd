//! Google's Gemini.

use serde_json::{Value, json};

use crate::gemini::{Usage, message};
use crate::wire::ending::data;
use crate::wire::json::{Edits, Object, Unreadable};
use crate::wire::watch::{Part, Sent};
use crate::wire::{Answer, Api, Ending, Reply, Terms};
use crate::{Message, items};

const CONFIG: &str = "generationConfig";

#[derive(Debug)]
pub(super) struct Gemini;

impl Api for Gemini {
    fn provider(&self) -> &'static str {
        "gemini"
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

    fn history(&self) -> &'static str {
        "contents"
    }

    fn message(&self, item: &Value) -> Option<Message> {
        message(item).or_else(|| message(&json!({"role": "user", "parts": item["parts"]})))
    }

    fn terms(&self, request: &Object, path: &str) -> Result<Terms, Unreadable> {
        let config = request.object(CONFIG)?;
        let count = |name| config.as_ref().map_or(Ok(None), |config| config.count(name));
        let kinds = config.as_ref().map(|config| config.get("responseModalities")).unwrap_or_default();
        if items(&kinds).iter().filter_map(Value::as_str).any(|kind| !kind.eq_ignore_ascii_case("text")) {
            return Err(Unreadable("it asks for sound or images, which have no price here".to_owned()));
        }
        Ok(Terms {
            model: model_in(path),
            is_streamed: path.contains(":stream"),
            cap: count("maxOutputTokens")?.filter(|&cap| cap > 0),
            least_cap: Some(1),
            copies: count("candidateCount")?.unwrap_or(1),
            has_stored_context: request.has("cachedContent"),
            ..Terms::default()
        })
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        match request.object(CONFIG)? {
            Some(config) => edits.set(&config, "maxOutputTokens", cap),
            None => edits.set(request, CONFIG, json!({"maxOutputTokens": cap})),
        }
        Ok(())
    }

    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable> {
        let mut results = item.objects("parts")?.into_iter().filter_map(|part| part.object("functionResponse").ok()?);
        match results.next_back().map(|result| result.object("response")).transpose()?.flatten() {
            Some(response) => edits.set(&response, "checkrein", note),
            None => edits.append(item, "parts", note, json!({"text": note})),
        }
        Ok(())
    }

    fn read(&self, response: &Value, answer: &mut Answer) {
        // Without `alt=sse` a stream is one list.
        for chunk in response.as_array().map_or(std::slice::from_ref(response), Vec::as_slice) {
            self.watch(chunk, answer);
        }
    }

    fn watch(&self, event: &Value, answer: &mut Answer) -> Part {
        if event["error"].is_object() {
            answer.fail();
            return Part::Last;
        }
        answer.name(&event["responseId"], &event["modelVersion"]);
        answer.is_finished |= event["promptFeedback"]["blockReason"].is_string();
        for candidate in items(&event["candidates"]) {
            answer.hear(message(&json!({"role": "model", "parts": candidate["content"]["parts"]})));
            answer.is_finished |= candidate["finishReason"].is_string();
        }
        if event["usageMetadata"].is_object() {
            answer.usage = event["usageMetadata"].clone();
        }
        // Earlier chunks count only what has come so far.
        if answer.is_finished {
            answer.count(&answer.usage.clone(), Usage::tokens);
        }
        match answer.is_finished {
            _ if !answer.calls.is_empty() => Part::Call,
            true => Part::Finish,
            false => Part::Content,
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

/// The model in `…/models/NAME:generateContent`.
fn model_in(path: &str) -> String {
    let last = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    last.rsplit_once(':').map_or(last, |(model, _)| model).to_owned()
}
