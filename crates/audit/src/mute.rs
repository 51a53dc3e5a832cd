//! Finds the tools whose answers never say what changed. They hide a loop from the model.

use std::collections::{BTreeMap, HashMap};

use checkrein_core::{CallKey, Effect, Happening, one_line};
use serde::Serialize;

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
    open: HashMap<CallKey, String>,
    /// For each tool its successes and, while they all had one answer, that answer.
    tools: BTreeMap<String, (u64, Option<String>)>,
}

impl Answers {
    pub fn observe(&mut self, what: &Happening) {
        match what {
            Happening::Call(call) if call.command.is_none() => {
                if matches!(call.effect, Effect::Write | Effect::External | Effect::Unknown) {
                    self.open.insert(call.key(), call.tool.clone());
                }
            }
            Happening::Outcome(outcome) => {
                if let Some(tool) = self.open.remove(&outcome.call).filter(|_| !outcome.failed) {
                    self.add(tool, 1, Some(outcome.text.trim()));
                }
            }
            _ => {}
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.tools.into_iter().for_each(|(tool, (calls, answer))| self.add(tool, calls, answer.as_deref()));
    }

    fn add(&mut self, tool: String, calls: u64, answer: Option<&str>) {
        let (count, only) = self.tools.entry(tool).or_insert_with(|| (0, answer.map(str::to_owned)));
        *count += calls;
        only.take_if(|only| Some(only.as_str()) != answer);
    }

    /// The mute tools, the most called first.
    pub fn mute(self) -> Vec<MuteTool> {
        let tried = self.tools.into_iter().filter(|(_, (calls, _))| *calls >= FEWEST_CALLS);
        let mut mute: Vec<_> = tried
            .filter_map(|(tool, (calls, answer))| Some(MuteTool { tool, calls, answer: one_line(&answer?, 100) }))
            .collect();
        mute.sort_by_key(|tool| std::cmp::Reverse(tool.calls));
        mute
    }
}
