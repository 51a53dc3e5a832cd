//! A run as the agent that was stopped saw it.

use std::collections::{HashMap, HashSet, VecDeque};

use checkrein_core::{CallKey, Happening, MAIN};
use serde_json::{Value, json};

use super::AnsweredCall;
use crate::Run;

/// One step of that agent which came back.
pub(super) struct Step {
    /// Its number in the run.
    pub number: u64,
    pub made: AnsweredCall,
}

pub(super) struct Story {
    pub steps: Vec<Step>,
}

impl Story {
    pub fn of(run: &Run) -> Self {
        // A stuck run's entries end with the one that stopped it.
        let agent = run.entries.last().filter(|_| run.stop.is_some()).map_or(MAIN, |entry| &entry.event.agent);
        let (mut steps, mut open) = (Vec::new(), HashMap::<CallKey, VecDeque<_>>::new());
        for entry in run.entries.iter().filter(|entry| entry.event.agent == agent) {
            match &entry.event.what {
                Happening::Call(call) => open.entry(call.key()).or_default().push_back((entry.steps, call)),
                Happening::Outcome(outcome) => {
                    if let Some((number, call)) = open.get_mut(&outcome.call).and_then(VecDeque::pop_front) {
                        let (tool, args) = (Some(call.tool.clone()), Value::clone(&call.args));
                        let made =
                            AnsweredCall { tool, args, answer: outcome.text.to_string(), failed: outcome.failed };
                        steps.push(Step { number, made });
                    }
                }
                Happening::Said { words, reply } => {
                    let made =
                        AnsweredCall { tool: None, args: json!(words), answer: reply.to_string(), failed: false };
                    steps.push(Step { number: entry.steps, made });
                }
                _ => {}
            }
        }
        steps.sort_by_key(|step| step.number);
        Self { steps }
    }

    /// The task and the first `steps` steps, as Chat Completions messages.
    pub fn messages(&self, task: &str, steps: usize) -> Vec<Value> {
        let told = self.steps.iter().take(steps).flat_map(|Step { number, made }| match &made.tool {
            Some(tool) => {
                let (id, function) = (format!("call_{number}"), json!({"name": tool, "arguments": made.args.to_string()}));
                [
                    json!({"role": "assistant", "content": "", "tool_calls": [{"id": id, "type": "function", "function": function}]}),
                    json!({"role": "tool", "tool_call_id": id, "content": made.answer}),
                ]
            }
            None => [json!({"role": "assistant", "content": made.args}), json!({"role": "user", "content": made.answer})],
        });
        std::iter::once(json!({"role": "user", "content": task})).chain(told).collect()
    }

    /// Each distinct step, with its last answer.
    pub fn answers(&self) -> Vec<AnsweredCall> {
        let mut answers = distinct(self.steps.iter().rev().map(|step| &step.made));
        answers.reverse();
        answers
    }
}

/// The first of each call among `made`.
pub(super) fn distinct<'a>(made: impl Iterator<Item = &'a AnsweredCall>) -> Vec<AnsweredCall> {
    let mut seen = HashSet::new();
    made.filter(|made| seen.insert((&made.tool, &made.args))).cloned().collect()
}
