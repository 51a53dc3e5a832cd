//! Finds the tools whose answers never say what changed. They hide a loop from the model.

use std::collections::{BTreeMap, HashMap};

use checkrein_core::{Call, CallKey, Effect, Happening, one_line};
use serde::Serialize;
use serde_json::Value;

/// Fewer calls than this prove nothing of a tool.
const FEWEST_CALLS: u64 = 5;

/// A tool that acts, and gave the same answer whenever it succeeded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MuteTool {
    /// Its name.
    pub tool: String,
    /// How many of its calls succeeded.
    pub calls: u64,
    /// What it answered to all of them.
    pub answer: String,
}

/// What the tools that act have answered.
#[derive(Debug, Default)]
pub(crate) struct Answers {
    /// The tool of each call that has not come back, and whether the call is a note.
    open: HashMap<CallKey, (String, bool)>,
    tools: BTreeMap<String, Successes>,
}

/// The calls of one tool that succeeded.
#[derive(Debug)]
struct Successes {
    calls: u64,
    notes: u64,
    /// Their answer, while they all had the same.
    only: Option<String>,
}

impl Answers {
    pub fn observe(&mut self, what: &Happening) {
        match what {
            Happening::Call(call) if call.command.is_none() => {
                if matches!(call.effect, Effect::Write | Effect::External | Effect::Unknown) {
                    self.open.insert(call.key(), (call.tool.clone(), is_note(call)));
                }
            }
            Happening::Outcome(outcome) => {
                if let Some((tool, is_note)) = self.open.remove(&outcome.call).filter(|_| !outcome.failed) {
                    let only = Some(outcome.text.trim().to_owned());
                    self.add(tool, Successes { calls: 1, notes: is_note.into(), only });
                }
            }
            _ => {}
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.tools.into_iter().for_each(|(tool, successes)| self.add(tool, successes));
    }

    fn add(&mut self, tool: String, more: Successes) {
        let known = self.tools.entry(tool).or_insert_with(|| Successes { calls: 0, notes: 0, only: more.only.clone() });
        known.calls += more.calls;
        known.notes += more.notes;
        known.only.take_if(|only| Some(&*only) != more.only.as_ref());
    }

    /// The mute tools, the most called first.
    pub fn mute(self) -> Vec<MuteTool> {
        let acting = self.tools.into_iter().filter(|(_, it)| it.calls >= FEWEST_CALLS && it.notes * 2 < it.calls);
        let mut mute: Vec<_> = acting
            .filter_map(|(tool, it)| Some(MuteTool { tool, calls: it.calls, answer: one_line(&it.only?, 100) }))
            .collect();
        mute.sort_by_key(|tool| std::cmp::Reverse(tool.calls));
        mute
    }
}

/// Whether a call only puts the model's own words down, as a thought, a plan or a last word does. It changes nothing
/// that its answer could tell of.
fn is_note(call: &Call) -> bool {
    let (prose, all) = sizes(&call.args);
    let mut fields = call.args.as_object().into_iter().flat_map(|fields| fields.values());
    match call.effect {
        Effect::Unknown => prose > 0 && prose * 4 >= all * 3,
        // One whose name says that it writes is a note only if it names nothing to write to.
        Effect::Write => prose > 0 && call.writes.is_empty() && !fields.any(|it| it.is_number() || is_name(it)),
        _ => false,
    }
}

/// Whether this is a text that is no prose: one word, in a script that sets words apart.
fn is_name(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.is_ascii() && !text.trim().contains(char::is_whitespace))
}

/// How many bytes of the values in `value` are prose, and how many there are.
fn sizes(value: &Value) -> (usize, usize) {
    let sum = |(prose, all), value| {
        let (more_prose, more) = sizes(value);
        (prose + more_prose, all + more)
    };
    match value {
        Value::Array(items) => items.iter().fold((0, 0), sum),
        Value::Object(fields) => fields.values().fold((0, 0), sum),
        Value::String(text) => (if is_name(value) { 0 } else { text.len() }, text.len()),
        Value::Number(number) => (0, number.to_string().len()),
        Value::Null | Value::Bool(_) => (0, 0),
    }
}
