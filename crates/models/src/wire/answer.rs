//! What a response said, called and used.

use std::collections::BTreeMap;

use checkrein_core::{Money, Tokens};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Api;
use super::json::{self, Unreadable};
use crate::{Message, ToolCall};

/// What Anthropic and OpenAI charge for one search by their own tool.
const SEARCH: Money = Money(Money::DOLLAR.0 / 100);

/// A model's response, as far as it has come.
#[derive(Clone, Debug, Default)]
pub struct Answer {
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
    pub(super) has_begun: bool,
    pub(super) searches: u64,
    pub(super) calls: Vec<ToolCall>,
    /// The calls that come in pieces, by their choice and place.
    pub(super) pieces: BTreeMap<(u64, u64), Pieces>,
    /// The usage so far, where events add to it.
    pub(super) usage: Value,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Pieces {
    pub id: Value,
    pub name: String,
    /// The arguments, unless they come as `text`.
    pub args: Value,
    pub text: String,
}

impl Answer {
    /// Reads a response that is not streamed.
    pub fn read(api: &dyn Api, body: &[u8]) -> Result<Self, Unreadable> {
        let response = json::value(body).ok_or_else(|| Unreadable("it is not valid JSON".to_owned()))?;
        let mut answer = Self { is_finished: true, has_failed: response["error"].is_object(), ..Self::default() };
        api.read(&response, &mut answer);
        Ok(answer)
    }

    /// The calls that the client is to run.
    pub fn calls(&self) -> Vec<ToolCall> {
        let joined = self.pieces.values().filter_map(|Pieces { id, name, args, text }| {
            let args = if text.is_empty() { args.clone() } else { text.as_str().into() };
            ToolCall::new(id, &name.as_str().into(), &args)
        });
        self.calls.iter().cloned().chain(joined).collect()
    }

    /// What it costs beside its tokens.
    pub fn fees(&self) -> Money {
        Money(self.searches.saturating_mul(SEARCH.0))
    }

    pub(super) fn hear(&mut self, message: Option<Message>) {
        if let Some(message) = message {
            self.words.push_str(&message.text);
            self.calls.extend(message.calls);
        }
    }

    pub(super) fn say(&mut self, words: &Value) {
        self.words.push_str(words.as_str().unwrap_or_default());
    }

    pub(super) fn name(&mut self, id: &Value, model: &Value) {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        self.id = self.id.take().or_else(|| text(id));
        self.model = self.model.take().or_else(|| text(model));
    }

    /// Takes a usage object, unless it counts nothing, as that of a server that does not count.
    pub(super) fn count<U: DeserializeOwned>(&mut self, usage: &Value, tokens: fn(&U) -> Tokens) {
        let counted = usage.is_object().then(|| U::deserialize(usage).ok()).flatten().map(|usage| tokens(&usage));
        self.tokens = counted.filter(|tokens| tokens.total() > 0).or(self.tokens);
    }

    pub(super) fn fail(&mut self) {
        (self.is_finished, self.has_failed) = (true, true);
    }
}
