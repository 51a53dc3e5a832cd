//! checkrein's own plain format: one run a line. `docs/reference/formats.md` describes it.

use std::borrow::Cow;

use checkrein_core::{MAIN, Moment, Money, Tokens};
use checkrein_session::{Request, Response};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::format::{Format, has_key};
use super::json::each_document;
use super::{messages, spans};
use crate::Ending;
use crate::error::Unreadable;
use crate::input::Input;
use crate::replay::{Heading, Sink};

pub(super) const FORMAT: Format = Format { name: "plain", recognises, read };

#[derive(Deserialize)]
struct RecordedRun {
    #[serde(default)]
    id: Value,
    source: Option<String>,
    task: Option<String>,
    model: Option<String>,
    #[serde(default, deserialize_with = "moment")]
    started: u64,
    attended: Option<bool>,
    outcome: Option<String>,
    exit: Option<String>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    tool: String,
    #[serde(default)]
    args: Value,
    #[serde(default)]
    result: Value,
    error: Option<bool>,
    text: Option<String>,
    at: Option<f64>,
    model: Option<String>,
    usage: Option<Tokens>,
    cost_usd: Option<f64>,
}

fn recognises(head: &str) -> bool {
    let has_steps = has_key(head, "tool") || head.contains("\"steps\":[]") || head.contains("\"steps\": []");
    let is_list = head.starts_with('[') && !messages::recognises(head);
    (head.starts_with('{') || is_list) && has_key(head, "steps") && has_steps
}

fn read(input: &mut Input, sink: &mut Sink) -> Result<(), Unreadable> {
    if input.head().trim_ascii_start().starts_with(b"[") {
        return each_document(input, |lines: &Vec<RecordedRun>| lines.iter().for_each(|line| replay(line, sink)));
    }
    each_document(input, |line| replay(line, sink))
}

/// Milliseconds since 1970, or 0 for null.
fn moment<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    let micros = Option::<Value>::deserialize(from)?.map_or(Some(0), |value| spans::time(&value));
    micros.map(|micros| micros / 1000).ok_or_else(|| Error::custom("`started` is not a time like 2027-01-05T10:00:00Z"))
}

fn replay(line: &RecordedRun, sink: &mut Sink) {
    let start = line.started;
    let mut run = sink.begin(Heading {
        id: Some(&*text(&line.id)).filter(|id| !id.is_empty()),
        at: Moment(start),
        host: line.source.as_deref(),
        task: line.task.as_deref().unwrap_or_default(),
        attended: line.attended == Some(true),
        ..Heading::default()
    });
    for step in &line.steps {
        let (words, result) = (step.text.as_deref().unwrap_or_default(), text(&step.result));
        let ended = Moment(start.saturating_add((step.at.unwrap_or(0.0) * 1000.0) as u64));
        if let Some(tokens) = step.usage {
            let model = step.model.as_deref().or(line.model.as_deref()).unwrap_or("unknown");
            run.used(MAIN, Response { id: None, model, tokens, cost: step.cost_usd.map(Money::from_usd) });
        }
        if step.tool.is_empty() {
            run.at(ended).said(MAIN, words, &result);
        } else {
            run.words(MAIN, words);
            let call = run.call(MAIN, Request::new(&step.tool, &step.args));
            run.at(ended).outcome(MAIN, call, if step.error == Some(true) { Err(&result) } else { Ok(&result) });
        }
    }
    let [graded, exit] =
        [&line.outcome, &line.exit].map(|word| serde_json::from_value(word.as_ref()?.to_ascii_lowercase().into()).ok());
    if exit == Some(Ending::Limit) {
        run.met_limit();
    }
    sink.end(run, graded.or(exit));
}

fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}
