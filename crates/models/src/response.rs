//! What a response said, called and used.

use std::collections::BTreeMap;

use checkrein_core::{Money, Tokens};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::message::{Message, ToolCall};
use crate::prices::fast;

/// What Anthropic and OpenAI charge for one search by their own tool.
const SEARCH: Money = Money(Money::DOLLAR.0 / 100);

/// A model's response, as far as it has come.
#[derive(Clone, Debug, Default)]
pub struct ModelResponse {
    /// Its id.
    pub id: Option<String>,
    /// The model that it names.
    pub model: Option<String>,
    /// Its words, without reasoning.
    pub words: String,
    /// Its tokens, once they are final.
    pub tokens: Option<Tokens>,
    /// Its input, where a stream tells that at its start.
    pub input: Option<Tokens>,
    /// Whether the provider says that it ran in fast mode.
    pub is_fast: bool,
    /// Whether the model has ended its turn, or the provider has reported a failure.
    pub is_finished: bool,
    /// Whether that was a failure.
    pub has_failed: bool,
    /// Whether a stream has begun any block.
    pub(crate) has_begun: bool,
    /// Whether the model says that it stopped for a call.
    pub(crate) awaits_results: bool,
    pub(crate) searches: u64,
    pub(crate) calls: Vec<ToolCall>,
    /// The calls that come in pieces, by their choice and place.
    pub(crate) pieces: BTreeMap<(u64, u64), PartialCall>,
    /// The usage so far, where events add to it.
    pub(crate) usage: Value,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PartialCall {
    pub id: Value,
    pub name: String,
    /// The arguments, unless they come as `text`.
    pub args: Value,
    pub text: String,
}

impl ModelResponse {
    /// The calls that the client is to run.
    pub fn calls(&self) -> Vec<ToolCall> {
        let joined = self.pieces.values().filter_map(|PartialCall { id, name, args, text }| {
            let args = if text.is_empty() { args.clone() } else { text.as_str().into() };
            ToolCall::new(id, &name.as_str().into(), &args)
        });
        self.calls.iter().cloned().chain(joined).collect()
    }

    /// Whether it calls a tool, even if the call itself was not seen.
    pub fn has_calls(&self) -> bool {
        self.awaits_results || !self.calls.is_empty() || !self.pieces.is_empty()
    }

    /// The name to [`price`](crate::price) it under, given its model's.
    pub fn billed_as(&self, model: &str) -> String {
        fast(model, self.is_fast)
    }

    /// What it costs beside its tokens.
    pub fn fees(&self) -> Money {
        Money(self.searches.saturating_mul(SEARCH.0))
    }

    pub(crate) fn hear(&mut self, message: Option<Message>) {
        if let Some(message) = message {
            self.words.push_str(&message.text);
            self.calls.extend(message.calls);
        }
    }

    pub(crate) fn say(&mut self, words: &Value) {
        self.words.push_str(words.as_str().unwrap_or_default());
    }

    pub(crate) fn name(&mut self, id: &Value, model: &Value) {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        self.id = self.id.take().or_else(|| text(id));
        self.model = self.model.take().or_else(|| text(model));
    }

    /// Takes a usage object, unless it counts nothing, as that of a server that does not count.
    pub(crate) fn count<U: DeserializeOwned>(&mut self, usage: &Value, tokens: fn(&U) -> Tokens) {
        let counted = usage.is_object().then(|| U::deserialize(usage).ok()).flatten().map(|usage| tokens(&usage));
        self.tokens = counted.filter(|tokens| tokens.total() > 0).or(self.tokens);
    }

    pub(crate) fn fail(&mut self) {
        (self.is_finished, self.has_failed) = (true, true);
    }
}
