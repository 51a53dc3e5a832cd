//! What a response said, called and used.

use std::collections::BTreeMap;

use checkrein_core::{Money, Refrain, Tokens, WindowUse};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::local::Origin;
use crate::message::{Message, ToolCall};
use crate::prices::{MediaUse, fast, free};
use crate::usage::{most_tokens, stated_cost};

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
    /// The reasoning that it shows.
    pub(crate) thoughts: String,
    /// What its words or its reasoning had become, if that is one phrase over and over.
    pub refrain: Option<Refrain>,
    /// Its tokens, once they are final.
    pub tokens: Option<Tokens>,
    /// Its input, where a stream tells that at its start.
    pub input: Option<Tokens>,
    /// What the server says that it cost, fees included.
    pub cost: Option<Money>,
    /// What its headers say of the subscription that pays for it.
    pub plan: Vec<WindowUse>,
    /// What it shows of the program that served it.
    pub origin: Origin,
    /// Its images and sound.
    pub media: MediaUse,
    /// Whether the provider says that it ran in fast mode.
    pub is_fast: bool,
    /// Whether it says that it ran at the standard speed, whatever was asked for.
    pub is_standard: bool,
    /// Whether the model has ended its turn, or the provider has reported a failure.
    pub is_finished: bool,
    /// Whether that was a failure.
    pub has_failed: bool,
    /// Whether a stream has begun any block.
    pub(crate) has_begun: bool,
    /// Whether the model says that it stopped for a call.
    pub(crate) awaits_results: bool,
    /// The most tokens of arguments that are kept only once they are whole.
    pub(crate) drafted: f64,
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
    /// Whether more of it is to come, where the API says so.
    pub is_open: bool,
}

impl ModelResponse {
    /// The calls that the client is to run.
    pub fn calls(&self) -> Vec<ToolCall> {
        let joined = self.pieces.values().filter_map(|PartialCall { id, name, args, text, .. }| {
            let args = if text.is_empty() { args.clone() } else { text.as_str().into() };
            ToolCall::new(id, &name.as_str().into(), &args)
        });
        self.calls.iter().cloned().chain(joined).collect()
    }

    /// Whether it calls a tool, even if the call itself was not seen.
    pub fn has_calls(&self) -> bool {
        self.awaits_results || !self.calls.is_empty() || !self.pieces.is_empty()
    }

    /// Whether it is an error in place of an answer: it failed with no output, and states no cost.
    pub fn is_rejection(&self) -> bool {
        let has_output = self.has_begun || self.shown_tokens() > 0 || self.tokens.is_some_and(|used| used.output > 0);
        self.has_failed && !has_output && self.cost.is_none_or(|cost| cost.0 == 0)
    }

    /// A high estimate of the tokens in the words, calls and reasoning that have arrived.
    pub fn shown_tokens(&self) -> u64 {
        let of_call = |name: &str, args: &Value, text: &str| {
            most_tokens(name) + most_tokens(text) + if args.is_null() { 0.0 } else { most_tokens(&args.to_string()) }
        };
        let whole: f64 = self.calls.iter().map(|call| of_call(&call.tool, &call.args, "")).sum();
        let begun: f64 = self.pieces.values().map(|call| of_call(&call.name, &call.args, &call.text)).sum();
        (most_tokens(&self.words) + most_tokens(&self.thoughts) + whole.max(self.drafted) + begun).ceil() as u64
    }

    /// A figure that changes whenever more of its words or calls arrive.
    pub fn progress(&self) -> usize {
        let last_call = self.pieces.values().next_back().map_or(0, |call| call.text.len());
        self.words.len() + self.drafted as usize + last_call
    }

    /// Whether any of its reasoning has arrived.
    pub fn has_thoughts(&self) -> bool {
        !self.thoughts.is_empty()
    }

    /// The name to [`price`](crate::price) it under, given its model's, where the server's address is not known.
    pub fn billed_as(&self, model: &str) -> String {
        let is_free = self.cost.map_or(self.origin == Origin::Local, |cost| cost.0 == 0);
        if is_free { free(model) } else { fast(model, self.is_fast) }
    }

    /// What it costs on `model` beyond its tokens' rates for text, unless its stated cost has that already.
    pub fn fees(&self, model: &str) -> Money {
        let fees = || self.searches.saturating_mul(SEARCH.0).saturating_add(self.media.cost(model).0.0);
        Money(if self.cost.is_some() { 0 } else { fees() })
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

    pub(crate) fn reason(&mut self, words: &Value) {
        self.thoughts.push_str(words.as_str().unwrap_or_default());
    }

    pub(crate) fn draft(&mut self, arguments: &Value) {
        self.drafted += arguments.as_str().map_or(0.0, most_tokens);
    }

    /// Takes in the tier that the provider says it ran in, under any provider's name for it.
    pub(crate) fn ran_in(&mut self, tier: &Value) {
        if let Some(name) =
            tier.as_str().filter(|name| *name != "auto" && !name.to_lowercase().ends_with("unspecified"))
        {
            self.is_fast = is_fast_tier(name);
            self.is_standard = !self.is_fast;
        }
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
        self.cost = stated_cost(usage).or(self.cost);
    }

    pub(crate) fn fail(&mut self) {
        (self.is_finished, self.has_failed) = (true, true);
    }
}

/// Whether a service tier is the dearer, fast one.
pub(crate) fn is_fast_tier(name: &str) -> bool {
    name.rsplit('_').next().is_some_and(|word| word.eq_ignore_ascii_case("priority") || word == "fast")
}

/// Whether a body or an event reports an error. Gateways give theirs in their own shape, whatever API they serve.
pub(crate) fn is_error(value: &Value) -> bool {
    let has_error = match value.get("error") {
        Some(Value::Object(fields)) => !fields.is_empty(),
        Some(Value::String(text)) => !text.is_empty(),
        _ => false,
    };
    let says_only_why = || {
        let is_answer =
            ["id", "type", "role", "usage", "model", "choices"].iter().any(|name| value.get(name).is_some());
        !is_answer && ["detail", "message"].iter().any(|name| value.get(name).is_some_and(Value::is_string))
    };
    has_error
        || ["type", "object"].iter().any(|name| value.get(name).is_some_and(|it| it == "error"))
        || says_only_why()
}
