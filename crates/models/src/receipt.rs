//! Reads a response whose API is known only by its shape, as an official SDK hands it over.

#![expect(clippy::indexing_slicing, reason = "a JSON value gives null for what it lacks")]

use checkrein_core::Tokens;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Message, anthropic, gemini, items, openai_chat, openai_responses};

/// A stream's words past this many bytes are not kept.
const MOST_WORDS: usize = 64 * 1024;

#[derive(Clone, Copy, Debug)]
enum Api {
    Anthropic,
    Chat,
    Gemini,
    Responses,
}

/// What one response said and used, gathered from the whole of it or from the events of its stream.
#[derive(Clone, Debug, Default)]
pub struct Receipt {
    /// The response's id.
    pub id: Option<String>,
    /// Its words, without reasoning.
    pub words: String,
    /// Whether it calls a tool.
    pub has_calls: bool,
    model: String,
    api: Option<Api>,
    usage: Map<String, Value>,
}

impl Receipt {
    /// Takes in a response, an event, or a list of events. Anything else is passed over.
    pub fn add(&mut self, part: &Value) {
        match part["type"].as_str().unwrap_or_default() {
            _ if part.is_array() => items(part).iter().filter(|event| event.is_object()).for_each(|it| self.add(it)),
            "message_start" | "message_stop" => self.anthropic(&part["message"]),
            "message_delta" => {
                self.head(Api::Anthropic, part, &part["usage"]);
                self.has_calls |= part["delta"]["stop_reason"] == "tool_use";
            }
            "content_block_start" => self.has_calls |= part["content_block"]["type"] == "tool_use",
            "content_block_delta" => self.hear(&part["delta"]["text"]),
            "response.output_text.delta" => self.hear(&part["delta"]),
            kind if kind.starts_with("response.") => self.responses(&part["response"]),
            _ if part["choices"].is_array() || part["usage"]["prompt_tokens"].is_number() => self.chat(part),
            _ if part["output"].is_array() || part["object"] == "response" => self.responses(part),
            _ if part["content"].is_array() => self.anthropic(part),
            _ => self.gemini(part),
        }
    }

    /// The name to [`price`](crate::price) it under, and its tokens: none, if no usage came or it cannot be read.
    pub fn bill(&self) -> (String, Tokens) {
        let usage = &Value::Object(self.usage.clone());
        let mut model = if self.model.is_empty() { "an unnamed model" } else { &self.model }.to_owned();
        let tokens = self.api.and_then(|api| match api {
            Api::Anthropic => anthropic::Usage::deserialize(usage).ok().map(|usage| {
                model = usage.billed_as(&model);
                usage.tokens()
            }),
            Api::Chat => openai_chat::Usage::deserialize(usage).ok().map(|usage| usage.tokens()),
            Api::Gemini => gemini::Usage::deserialize(usage).ok().map(|usage| usage.tokens()),
            Api::Responses => openai_responses::Usage::deserialize(usage).ok().map(|usage| usage.tokens()),
        });
        (model, tokens.unwrap_or_default())
    }

    fn anthropic(&mut self, message: &Value) {
        self.head(Api::Anthropic, message, &message["usage"]);
        self.whole(anthropic::message(message));
    }

    fn responses(&mut self, response: &Value) {
        self.head(Api::Responses, response, &response["usage"]);
        self.whole(items(&response["output"]).iter().filter_map(openai_responses::message));
    }

    fn chat(&mut self, completion: &Value) {
        self.head(Api::Chat, completion, &completion["usage"]);
        let choice = &completion["choices"][0];
        self.whole(openai_chat::message(&choice["message"]));
        self.hear(&choice["delta"]["content"]);
        self.has_calls |= !items(&choice["delta"]["tool_calls"]).is_empty();
    }

    fn gemini(&mut self, response: &Value) {
        let usage = response.get("usageMetadata").unwrap_or(&response["usage_metadata"]);
        self.head(Api::Gemini, response, usage);
        if let Some(message) = gemini::message(&response["candidates"][0]["content"]) {
            self.has_calls |= !message.calls.is_empty();
            self.hear(&message.text.into());
        }
    }

    /// A stream's later counts take the place of its earlier ones, field by field.
    fn head(&mut self, api: Api, response: &Value, usage: &Value) {
        let text = |names: [&str; 3]| names.iter().find_map(|name| response[name].as_str().filter(|it| !it.is_empty()));
        if let Some(id) = text(["id", "responseId", "response_id"]) {
            self.id.get_or_insert_with(|| id.to_owned());
        }
        if let Some(model) = text(["model", "modelVersion", "model_version"]) {
            model.clone_into(&mut self.model);
        }
        if let Some(usage) = usage.as_object() {
            self.api = Some(api);
            let counts = usage.iter().filter(|(_, count)| !count.is_null());
            self.usage.extend(counts.map(|(name, count)| (name.clone(), count.clone())));
        }
    }

    /// Takes the words of whole messages in the place of what was streamed of them.
    fn whole(&mut self, messages: impl IntoIterator<Item = Message>) {
        let mut texts = Vec::new();
        for message in messages {
            self.has_calls |= !message.calls.is_empty();
            texts.extend(Some(message.text).filter(|text| !text.is_empty()));
        }
        if !texts.is_empty() {
            self.words = texts.join("\n");
        }
    }

    fn hear(&mut self, words: &Value) {
        self.words.push_str(words.as_str().filter(|_| self.words.len() < MOST_WORDS).unwrap_or_default());
    }
}
