//! Cursor's events into the run, and its verdicts back.

use std::path::Path;

use checkrein_core::{MAIN, Tokens};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::results;
use crate::driver::{Decision, Decoded, Driver, HookEvent, Reply, Verdict};
use crate::item::{Item, ModelUsage, ToolCall};
use crate::results::ToolResult;
use crate::{json, prompts, turns};

pub(super) const NAME: &str = "cursor";
const LATE_USAGE: &str = "Cursor reports no usage until a turn ends, so tokens and cost were not limited before that.";
const SUBAGENTS_APART: &str =
    "Cursor may report a subagent's calls as a conversation of its own, which is then a run of its own.";
const HEARS_ALL_TOOLS: &str = "hears all tools";
const LAST_END: &str = "last end";

/// Cursor's events, also under the names of Claude Code's hooks, which it runs too.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Event {
    #[serde(alias = "SessionStart")]
    SessionStart,
    #[serde(alias = "UserPromptSubmit")]
    BeforeSubmitPrompt,
    #[serde(alias = "PreToolUse")]
    PreToolUse,
    #[serde(alias = "PostToolUse")]
    PostToolUse,
    #[serde(alias = "PostToolUseFailure")]
    PostToolUseFailure,
    BeforeReadFile,
    BeforeShellExecution,
    AfterShellExecution,
    SubagentStart,
    #[serde(alias = "SubagentStop")]
    SubagentStop,
    AfterAgentResponse,
    #[serde(alias = "PreCompact")]
    PreCompact,
    #[serde(alias = "Stop")]
    Stop,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Payload<'a> {
    hook_event_name: Event,
    conversation_id: Option<String>,
    parent_conversation_id: Option<String>,
    generation_id: Option<String>,
    subagent_id: Option<String>,
    subagent_type: Option<String>,
    cwd: Option<String>,
    workspace_roots: Option<Vec<String>>,
    prompt: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    tool_output: Option<&'a RawValue>,
    error_message: Option<&'a RawValue>,
    command: Option<String>,
    output: Option<&'a RawValue>,
    agent_message: Option<String>,
    text: Option<String>,
    summary: Option<String>,
    status: Option<String>,
    trigger: Option<String>,
    loop_count: Option<u64>,
    content: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "json::if_fits")]
    model: Option<String>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

impl Payload<'_> {
    fn root(&self) -> &str {
        self.parent_conversation_id.as_deref().or(self.conversation_id.as_deref()).unwrap_or_default()
    }

    fn agent(&self) -> &str {
        let child = self.conversation_id.as_deref().filter(|id| *id != self.root());
        self.subagent_id.as_deref().or(child).unwrap_or(MAIN)
    }

    fn call(&self) -> ToolCall {
        let args = match &self.command {
            Some(command) if self.tool_input.is_none() => json!({"command": command}),
            _ => json::arguments(self.tool_input),
        };
        let tool = self.tool_name.as_deref().unwrap_or("Shell");
        let id = self.tool_use_id.as_deref().filter(|id| !id.is_empty());
        ToolCall::new(id, tool.strip_prefix("MCP:").unwrap_or(tool), args, None)
    }

    /// What the turn has used. Its last response and its end both say so.
    fn usage(&self) -> Option<ModelUsage> {
        let [read, written, output] =
            [self.cache_read_tokens, self.cache_write_tokens, self.output_tokens].map(Option::unwrap_or_default);
        let tokens = Tokens::with_cache_included(self.input_tokens?, read, written, output);
        let id = format!("{} {}", self.conversation_id.as_ref()?, self.generation_id.as_deref().unwrap_or_default());
        Some(ModelUsage::new(Some(&id), self.model.as_deref(), tokens))
    }

    fn result(&self) -> ToolResult {
        let result = ToolResult::read(self.error_message.or(self.tool_output).or(self.output));
        // A tool's output is JSON inside a string.
        let inner = self.tool_output.and_then(|_| serde_json::from_str(&json::mend(&result.text)).ok());
        let result = inner.map_or(result, |inner: Box<RawValue>| ToolResult::read(Some(&inner)));
        result.failed_if(self.hook_event_name == Event::PostToolUseFailure)
    }
}

pub(super) fn decode(text: &str) -> Decoded<'_> {
    let payload: Payload = serde_json::from_str(text)?;
    Ok((payload.hook_event_name != Event::Other).then(|| Box::new(payload) as _))
}

/// On Windows a folder may come as the path of a URL, such as `/c:/work`.
fn as_path(folder: &str, on_windows: bool) -> &str {
    folder.strip_prefix('/').filter(|rest| on_windows && rest.get(1..2) == Some(":")).unwrap_or(folder)
}

impl HookEvent for Payload<'_> {
    fn conversation(&self) -> (&str, Option<&Path>) {
        let folders = self.cwd.iter().chain(self.workspace_roots.iter().flatten());
        (
            self.root(),
            folders.map(|folder| Path::new(as_path(folder, cfg!(windows)))).find(|folder| folder.is_absolute()),
        )
    }

    fn sender(&self) -> Option<&'static str> {
        Some(NAME)
    }

    fn report(&mut self, driver: &mut dyn Driver) -> Decision {
        if self.hook_event_name == Event::SessionStart {
            return Decision { briefing: driver.briefing(), ..Decision::default() };
        }
        self.usage().into_iter().for_each(|usage| driver.record(self.agent(), Item::Used(usage)));
        let last_read = match self.hook_event_name {
            Event::BeforeReadFile | Event::PostToolUse | Event::PostToolUseFailure => Verdict::Proceed,
            _ => results::release(driver, self.tool_use_id.as_deref()),
        };
        let verdict = decide(driver, self);
        // A stop is the run's to give, since a prompt may just have begun another.
        let verdict = if matches!(last_read, Verdict::Note(_)) { verdict.tighten(last_read) } else { verdict };
        driver.record(MAIN, Item::Caveat(LATE_USAGE.to_owned()));
        Decision { verdict: driver.stop_or(verdict), shows_faults: true, ..Decision::default() }
    }

    fn encode(&self, decision: Decision) -> Reply {
        match decision.briefing {
            Some(briefing) => Reply::of(json!({"additional_context": briefing})),
            None => reply(self.hook_event_name, decision.verdict, &decision.messages.join("\n")),
        }
    }
}

fn decide(driver: &mut dyn Driver, payload: &Payload) -> Verdict {
    let agent = payload.agent();
    if agent != MAIN {
        driver.record(agent, Item::spawned(payload.subagent_type.as_deref(), MAIN));
    }
    let item = match payload.hook_event_name {
        Event::BeforeSubmitPrompt => {
            let (id, text) = (payload.generation_id.as_deref(), payload.prompt.as_deref().unwrap_or_default());
            if agent == MAIN && prompts::is_new_request(driver, id, text) {
                // Nothing in the event tells the editor from a background agent or the command line.
                prompts::begin(driver, id, text, None, false);
            } else if agent == MAIN {
                prompts::pass_on(driver, text);
            }
            Item::Turn
        }
        // A command comes through these too, after the general event and with no id.
        Event::BeforeShellExecution | Event::AfterShellExecution if driver.recall(HEARS_ALL_TOOLS) => {
            return Verdict::Proceed;
        }
        Event::BeforeShellExecution => Item::Call(payload.call()),
        Event::PreToolUse => {
            driver.remember(HEARS_ALL_TOOLS, &true);
            driver.record(agent, Item::Words(payload.agent_message.clone().unwrap_or_default()));
            Item::Call(payload.call())
        }
        Event::PostToolUse | Event::PostToolUseFailure | Event::AfterShellExecution => {
            return results::report(driver, agent, payload.call(), payload.result());
        }
        Event::BeforeReadFile => {
            let seen = payload.tool_use_id.as_ref().zip(payload.content);
            seen.into_iter().for_each(|(id, content)| results::see(driver, id, content.get()));
            return Verdict::Proceed;
        }
        Event::SubagentStart => Item::Caveat(SUBAGENTS_APART.to_owned()),
        Event::AfterAgentResponse => Item::Words(payload.text.clone().unwrap_or_default()),
        Event::PreCompact if payload.trigger.as_deref() != Some("manual") => Item::Compacting,
        Event::SubagentStop if agent != MAIN => return finish(driver, payload),
        Event::Stop => return finish(driver, payload),
        Event::SessionStart | Event::PreCompact | Event::SubagentStop | Event::Other => return Verdict::Proceed,
    };
    driver.decide(agent, item)
}

/// An agent that was interrupted has not finished, and an end that comes through two hooks is one end.
fn finish(driver: &mut dyn Driver, payload: &Payload) -> Verdict {
    let end = json!([payload.agent(), payload.generation_id, payload.loop_count]);
    let is_copy = payload.loop_count.is_some() && driver.recall::<Value>(LAST_END) == end;
    if is_copy || payload.status.as_deref().is_some_and(|status| status != "completed") {
        return Verdict::Proceed;
    }
    driver.remember(LAST_END, &end);
    turns::end(driver, payload.agent(), None, payload.summary.as_deref().unwrap_or_default())
}

/// No answer ends a run in Cursor, so a stop refuses every call.
fn reply(event: Event, verdict: Verdict, faults: &str) -> Reply {
    // Of a refused call, the model is shown the message that is named for the user.
    let deny = |reason: &str| json!({"permission": "deny", "agent_message": reason, "user_message": reason});
    let asks = matches!(event, Event::PreToolUse | Event::BeforeShellExecution | Event::SubagentStart);
    let tells = matches!(event, Event::PostToolUse | Event::PostToolUseFailure);
    let answer = match verdict {
        Verdict::Note(note) if tells || event == Event::PreToolUse => json!({"additional_context": note}),
        Verdict::Ask(reason) | Verdict::Refuse(reason) if asks => deny(&reason),
        Verdict::Ask(reason) | Verdict::Refuse(reason) => json!({"followup_message": reason}),
        Verdict::Stop(hand_back) if asks || tells => {
            let order = format!(
                "{hand_back}\nNo call will run until the person sends a new prompt. Tell them this, and end your turn."
            );
            if asks { deny(&order) } else { json!({"additional_context": order}) }
        }
        Verdict::Stop(hand_back) if event == Event::BeforeSubmitPrompt => {
            json!({"continue": false, "user_message": hand_back.to_string()})
        }
        _ if event == Event::BeforeSubmitPrompt && !faults.is_empty() => {
            json!({"continue": true, "user_message": faults})
        }
        _ => Value::Null,
    };
    Reply { stderr: faults.to_owned(), ..Reply::of(answer) }
}

#[cfg(test)]
mod tests {
    use super::as_path;

    #[test]
    fn a_drive_loses_its_slash_only_on_windows() {
        assert_eq!(["/c:/work", r"C:\work", "/"].map(|folder| as_path(folder, true)), ["c:/work", r"C:\work", "/"]);
        assert_eq!(as_path("/c:/work", false), "/c:/work");
    }
}
