//! Codex's calls and how they ended, which its hooks tell only in part and its transcript in full.

use std::mem;

use checkrein_core::{CallKey, MAIN};

use super::goal::{self, Order};
use super::log::Reader;
use super::{plan, transcript};
use crate::driver::{Driver, Verdict};
use crate::item::{Item, ToolCall};
use crate::log::Timeline;
use crate::meter::Follower;
use crate::protocol::ToolUse;
use crate::results::ToolResult;
use crate::{json, prompts};

const FAILED: &str = "failed calls";

pub(super) fn call(driver: &mut dyn Driver, agent: &str, call: &ToolUse) -> Verdict {
    // A command always comes back through a hook.
    let id = call.tool_use_id.as_deref().filter(|_| call.tool_name != "Bash");
    driver.remember(&last_call_key(agent), &id);
    driver.decide(agent, Item::Call(tool_call(call)))
}

pub(super) fn outcome(driver: &mut dyn Driver, agent: &str, call: &ToolUse) -> Verdict {
    forget_last_call(driver, agent, call.tool_use_id.as_deref().map(CallKey::of_id));
    let failed: Vec<String> = driver.recall(FAILED);
    let has_failed = call.tool_use_id.as_ref().is_some_and(|id| failed.contains(id));
    let result = ToolResult::read(call.tool_response).failed_if(has_failed);
    driver.decide(agent, Item::Returned(tool_call(call), result))
}

/// Reads usage, words, exit codes, and the failures that fire no hook.
#[derive(Default)]
pub(super) struct Calls {
    /// The model that the event names.
    pub model: Option<String>,
    /// What the run made of those failures.
    pub verdict: Verdict,
}

impl Follower for Calls {
    fn is_prompt(line: &str) -> bool {
        goal::is_request(line)
    }

    fn read(&mut self, line: &str, agent: &str, driver: &mut dyn Driver) -> Vec<Item> {
        if let Some(order) = Order::in_line(line).filter(|_| agent == MAIN) {
            let attended = driver.run().is_some_and(|run| run.start().attended);
            begin_goal(driver, order, attended);
        }
        if let Some(windows) = plan::in_line(line, driver.now()) {
            return vec![Item::Plan(windows)];
        }
        if !["\"token_usage_record\"", "\"item_completed\"", "_call_output\""].iter().any(|mark| line.contains(mark)) {
            return Vec::new();
        }
        let mut reader = Reader::live(self.model.clone());
        let items: Vec<_> = Timeline::of_line(&mut reader, line).collect();
        reader.failed.into_iter().for_each(|call| driver.remember_also(FAILED, call));
        if let Some(Item::Outcome(call, result)) = items.first() {
            self.on_output(driver, agent, *call, &result.text);
        }
        items
    }
}

/// A goal that a person sets or resumes is a new request.
pub(super) fn begin_goal(driver: &mut dyn Driver, Order { id, objective }: Order, attended: bool) {
    let task = objective.or_else(|| Some(driver.run()?.start().task.to_string())).unwrap_or_default();
    if prompts::is_new_request(driver, id.as_deref(), &task) {
        prompts::begin(driver, id.as_deref(), &task, None, attended);
    }
}

impl Calls {
    /// An output is written after its call's hooks, so a call that is still open then has failed without one.
    fn on_output(&mut self, driver: &mut dyn Driver, agent: &str, call: CallKey, text: &str) {
        let Some(last) = driver.recall::<Option<String>>(&last_call_key(agent)).as_deref().map(CallKey::of_id) else {
            return;
        };
        let is_open = |call: &CallKey| driver.run().is_some_and(|run| run.awaits(*call));
        let own = Some(call).filter(|_| !text.starts_with("Process running"));
        // In code mode the output is a script's, which ends at the call that fails.
        let scripts = Some(last).filter(|_| text.starts_with("Script failed"));
        if let Some(call) = own.filter(is_open).or(scripts.filter(is_open)) {
            forget_last_call(driver, agent, Some(call));
            let verdict = driver.decide(agent, Item::Outcome(call, ToolResult { text: text.to_owned(), failed: true }));
            self.verdict = mem::take(&mut self.verdict).tighten(verdict);
        }
    }
}

fn last_call_key(agent: &str) -> String {
    format!("last call of {agent}")
}

fn forget_last_call(driver: &mut dyn Driver, agent: &str, ended: Option<CallKey>) {
    if driver.recall::<Option<String>>(&last_call_key(agent)).as_deref().map(CallKey::of_id) == ended {
        driver.forget(&last_call_key(agent));
    }
}

fn tool_call(sent: &ToolUse) -> ToolCall {
    transcript::tool_call(sent.tool_use_id.as_deref(), &sent.tool_name, json::arguments(sent.tool_input))
}
