//! A span: what it stands for, and what it used.

use std::collections::BTreeMap;

use checkrein_core::{Money, Tokens};
use checkrein_models::{Message, Role, ToolCall, ToolResult, text_of};
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::formats::dialects;
use crate::formats::json::{decoded, number};

/// A span before a convention has made sense of it.
pub(crate) struct Record<'v> {
    pub name: &'v Value,
    /// An object, with the attributes under their dotted names.
    pub attributes: Value,
    /// The name and attributes of each event.
    pub events: Vec<(&'v str, Value)>,
    /// What it says of its failure, if it failed.
    pub error: Option<String>,
}

/// As much of a span as a replay needs. Times are microseconds since 1970.
#[derive(Debug)]
pub(crate) struct Span {
    pub trace: Value,
    pub id: Option<String>,
    pub parent: Option<String>,
    pub start: u64,
    pub end: u64,
    pub kind: Kind,
    pub usage: Option<Usage>,
}

/// What a span stands for.
#[derive(Debug)]
pub(crate) enum Kind {
    /// An agent at work, by its name.
    Agent(String),
    /// A request to a model.
    Turn(Turn),
    /// A tool at work, and its result if that was recorded.
    Tool(ToolCall, Option<ToolResult>),
    Other,
}

/// What a model was told since its last turn, and what it answered.
#[derive(Debug, Default)]
pub(crate) struct Turn {
    /// The last thing that a user said, unless the model has answered it before.
    pub prompt: String,
    pub results: Vec<ToolResult>,
    pub words: String,
    pub calls: Vec<ToolCall>,
}

impl Kind {
    /// A request to a model. One that failed with no answer is no turn.
    pub fn turn(input: Vec<Message>, output: Vec<Message>, failed: bool) -> Self {
        let mut turn = Turn::default();
        for message in input {
            match message.role {
                Role::Assistant => turn = Turn::default(),
                Role::User if !message.text.is_empty() => turn.prompt = message.text,
                _ => {}
            }
            turn.results.extend(message.results);
        }
        for message in output {
            turn.words.push_str(&message.text);
            turn.calls.extend(message.calls);
        }
        if failed && turn.calls.is_empty() { Self::Other } else { Self::Turn(turn) }
    }

    /// A tool at work. `error` is what the span says if it failed.
    pub fn tool(call: Option<ToolCall>, output: &Value, error: Option<&str>) -> Self {
        // A framework may record the whole message, whose id is new each time.
        let wrapped = dialects::message(&decoded(output)).and_then(|message| message.results.into_iter().next());
        let result = match (wrapped, error) {
            (Some(result), _) => Some(ToolResult { failed: error.map(|_| true).or(result.failed), ..result }),
            (None, None) if output.is_null() => None,
            (None, _) => {
                let text = if output.is_null() { error.unwrap_or_default().into() } else { text_of(output) };
                Some(ToolResult { id: None, text: text.into_owned(), failed: Some(error.is_some()) })
            }
        };
        call.map_or(Self::Other, |call| Self::Tool(call, result))
    }
}

/// What a span says that its model used.
#[derive(Debug)]
pub(crate) struct Usage {
    pub response: Option<String>,
    pub model: Option<String>,
    pub tokens: Tokens,
    pub cost: Option<Money>,
}

/// Token counts, of which the input is meant to include the cache.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counts {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
    pub total: u64,
}

impl Counts {
    /// The tokens, if there are any. Some instruments pass Anthropic's counts on as they are, with the cache apart:
    /// that shows in the total, or in a cache larger than the input. What else the total has is reasoning.
    pub fn tokens(self) -> Option<Tokens> {
        let Self { input, cache_read, cache_write, output, total } = self;
        let cache = cache_read.saturating_add(cache_write);
        let is_apart = cache > input || total == input.saturating_add(cache).saturating_add(output);
        let input = if is_apart { input } else { input - cache };
        let output = output.max(total.saturating_sub(input.saturating_add(cache)));
        Some(Tokens { input, cache_read, cache_write, cache_write_long: 0, output }).filter(|it| it.total() > 0)
    }
}

/// A count of tokens, or 0.
pub(crate) fn count(value: &Value) -> u64 {
    number(value).unwrap_or(0.0) as u64
}

/// Microseconds since 1970, from a date, a pair of seconds and nanoseconds, or a number whose size tells its unit.
pub(crate) fn time(value: &Value) -> Option<u64> {
    let micros = match (value, number(value)) {
        (_, Some(nanos)) if nanos > 1e17 => nanos / 1e3,
        (_, Some(micros)) if micros > 1e14 => micros,
        (_, Some(millis)) if millis > 1e11 => millis * 1e3,
        (_, Some(seconds)) => seconds * 1e6,
        (Value::Array(pair), _) => number(pair.first()?)? * 1e6 + number(pair.get(1)?)? / 1e3,
        _ => {
            let date = value.as_str()?;
            date.parse::<Timestamp>().or_else(|_| format!("{date}Z").parse()).ok()?.as_microsecond() as f64
        }
    };
    Some(micros as u64)
}

/// The objects of a list that was flattened into attributes named `list.0.key`, `list.1.key` and so on.
pub(crate) fn listed(attributes: &Value, list: &str) -> Vec<Value> {
    let mut objects = BTreeMap::<u64, Map<_, _>>::new();
    for (name, value) in attributes.as_object().into_iter().flatten() {
        let rest = name.strip_prefix(list).and_then(|rest| rest.strip_prefix('.')?.split_once('.'));
        if let Some((Ok(index), key)) = rest.map(|(index, key)| (index.parse(), key)) {
            objects.entry(index).or_default().insert(key.to_owned(), value.clone());
        }
    }
    objects.into_values().map(Value::Object).collect()
}
