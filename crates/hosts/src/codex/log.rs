//! Codex's transcripts into items, after the fact or while they are written.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::goal::Order;
use super::transcript::{Fields, RolloutRecord, Thread, Work, tool_call};
use crate::item::{Item, Mark, ModelUsage, ToolCall};
use crate::log::{self, Form, LineReader, Log, Subagent, Timeline, Transcript};
use crate::results::{self, ToolResult};
use crate::{json, prompts};

pub(super) static LOG: Log = Log {
    places: |_, settings| vec![settings.join("sessions"), settings.join("archived_sessions")],
    is_companion: |_| false,
    recognise,
    call: copied_call,
    result: copied_result,
};

/// The tool that runs a script of calls.
const SCRIPT: &str = "exec";
/// The kinds of line that matter, beside the first.
const KINDS: [&str; 5] = ["compacted", "turn_context", "token_usage_record", "event_msg", "response_item"];

fn recognise(path: &Path, head: &str) -> Option<Transcript> {
    let is_of_rollout = |line: &RolloutRecord<Value>| line.r#type == "session_meta" || KINDS.contains(&&*line.r#type);
    let first = log::opening_lines(head, "\"payload\"").find(is_of_rollout)?;
    // A transcript that has lost its start says nothing of its agent.
    let thread = match first.r#type.as_str() {
        "session_meta" => Thread::deserialize(first.payload).ok()?,
        _ => Thread::default(),
    };
    let subagent = thread.parent().map(|parent| Subagent {
        belongs_to: parent.to_owned(),
        id: thread.id.clone(),
        name: thread.agent_role.clone().unwrap_or_else(|| "subagent".to_owned()),
        parent: None,
        started: first.timestamp.as_deref().and_then(log::moment).unwrap_or_default(),
    });
    let lines = Reader {
        attended: thread.is_interactive(),
        first_own_line: thread.subagent_history_start_ordinal,
        cwd: thread.cwd,
        ..Reader::default()
    };
    Some(Transcript {
        keys: vec![thread.id],
        family: path.parent()?.to_owned(),
        subagent,
        form: Form::Lines(Box::new(lines)),
    })
}

#[derive(Default)]
pub(super) struct Reader {
    /// Whether hooks report the calls, so that only their failures matter here.
    is_live: bool,
    attended: bool,
    /// The lines before this one are a copy of the parent's.
    first_own_line: Option<u64>,
    cwd: Option<String>,
    model: Option<String>,
    turn: Option<String>,
    is_turn_named: bool,
    /// Whether each response's usage has a line of its own, as in later versions.
    has_records: bool,
    total: checkrein_core::Tokens,
    /// The calls that the model made itself, and not from a script.
    direct: HashSet<String>,
    pub failed: HashSet<String>,
    /// The scripts that are running, each with the count of scripted calls before it.
    scripts: HashMap<String, (String, u64)>,
    scripted_calls: u64,
}

impl LineReader for Reader {
    fn read(&mut self, line: &str, timeline: &mut Timeline) -> serde_json::Result<()> {
        let (text, line) = (line, serde_json::from_str::<RolloutRecord<&serde_json::value::RawValue>>(line)?);
        let matters = KINDS.contains(&&*line.r#type);
        if !matters || line.ordinal.zip(self.first_own_line).is_some_and(|(ordinal, first)| ordinal < first) {
            return Ok(());
        }
        let mut fields: Fields = serde_json::from_str(line.payload.get())?;
        timeline.advance_to(line.timestamp.as_deref());
        self.model = fields.model.take().or(self.model.take());
        if let Some(cwd) = self.cwd.take().or(fields.cwd.take().filter(|_| line.r#type == "turn_context")) {
            timeline.push(Mark::Entered(cwd));
        }
        match (line.r#type.as_str(), fields.r#type.as_str()) {
            ("token_usage_record", _) => {
                self.has_records = true;
                timeline.push(self.spent(fields.response_id, fields.usage.unwrap_or_default().tokens()));
            }
            ("compacted", _) => timeline.push(Item::Compacting),
            ("response_item", "message") => {
                if let Some(Order { id, objective }) = Order::in_line(text) {
                    let text = objective.unwrap_or_else(|| "/goal resume".to_owned());
                    timeline.push(Item::Prompt { id, text, agent: None, attended: self.attended });
                }
            }
            ("event_msg", _) => self.event(fields, timeline),
            (_, "function_call" | "custom_tool_call" | "local_shell_call") => self.call(fields, timeline),
            (_, "function_call_output" | "custom_tool_call_output") => self.output(fields, timeline),
            _ => {}
        }
        Ok(())
    }

    fn keep_to_usage(&mut self) -> &'static [&'static str] {
        &["\"token_", "\"turn_context\"", "\"task_started\"", "\"model\""]
    }
}

impl Reader {
    /// One for a hook whose event names this model.
    pub fn live(model: Option<String>) -> Self {
        Self { is_live: true, model, ..Self::default() }
    }

    fn spent(&self, id: Option<String>, tokens: checkrein_core::Tokens) -> Item {
        Item::Used(ModelUsage::new(id.as_deref(), self.model.as_deref(), tokens))
    }

    fn event(&mut self, fields: Fields, timeline: &mut Timeline) {
        let message = || ToolResult::read(fields.message.as_deref()).text;
        match fields.r#type.as_str() {
            "task_started" => (self.turn, self.is_turn_named) = (fields.turn_id, false),
            "user_message" => self.prompt(message(), timeline),
            "agent_message" => timeline.push(Item::Words(message())),
            "item_completed" => fields.item.into_iter().for_each(|work| self.work(work, timeline)),
            "task_complete" => timeline.push(Mark::Idle),
            "turn_aborted" if fields.reason.as_deref() == Some("budget_limited") => timeline.push(Mark::Limit),
            "turn_aborted" => timeline.push(Mark::Interrupted),
            // It is sent again whenever the rate limits change, so the running total is what names a response.
            "token_count" if !self.has_records => {
                if let Some(info) = fields.info {
                    let total = info.total_token_usage.tokens();
                    let id = format!(
                        "{}/{}/{}/{}",
                        self.turn.as_deref().unwrap_or_default(),
                        total.input,
                        total.cache_read,
                        total.output
                    );
                    if std::mem::replace(&mut self.total, total) != total {
                        timeline.push(self.spent(Some(id), info.last_token_usage.tokens()));
                    }
                }
            }
            _ => {}
        }
    }

    fn prompt(&mut self, text: String, timeline: &mut Timeline) {
        if prompts::is_machine_made(&text) {
            timeline.push(Item::message(&text));
        } else {
            // A person can also speak in the middle of a turn.
            let id = self.turn.clone().filter(|_| !std::mem::replace(&mut self.is_turn_named, true));
            timeline.push(Item::Prompt { id, text, agent: None, attended: self.attended });
        }
    }

    fn call(&mut self, fields: Fields, timeline: &mut Timeline) {
        let (id, name) = (fields.call_id.unwrap_or_default(), fields.name.unwrap_or_else(|| "shell".to_owned()));
        let args = match json::arguments(fields.arguments.or(fields.input).or(fields.action).as_deref()) {
            Value::String(script) if name == SCRIPT => {
                return drop(self.scripts.insert(id, (script, self.scripted_calls)));
            }
            Value::String(text) => serde_json::from_str(&text).unwrap_or(Value::String(text)),
            args => args,
        };
        let namespace = fields.namespace.filter(|namespace| namespace != "functions").unwrap_or_default();
        timeline.push(Item::Call(call(&id, &(namespace + &name), args)));
        self.direct.insert(id);
    }

    fn output(&mut self, fields: Fields, timeline: &mut Timeline) {
        let id = fields.call_id.unwrap_or_default();
        let result = unwrapped(ToolResult::read(fields.output.as_deref())).failed_if(self.failed.remove(&id));
        if let Some((script, calls_before)) = self.scripts.remove(&id) {
            let (tool, args) = first_call(&script).unwrap_or((SCRIPT, script.as_str().into()));
            // Commands, patches and servers' tools are logged by themselves, when they end.
            let is_logged = self.scripted_calls > calls_before || tool == "exec_command";
            if is_logged && !result.failed {
                return;
            }
            timeline.push(Item::Call(call(&id, tool, args)));
        }
        timeline.push(Item::outcome(&id, result));
    }

    fn work(&mut self, work: Work, timeline: &mut Timeline) {
        let read = |raw: &Option<Box<_>>| ToolResult::read(raw.as_deref());
        let (tool, args, result) = match work.r#type.as_str() {
            "UserMessage" => return self.prompt(texts(&json::arguments(work.content.as_deref())), timeline),
            "AgentMessage" => return timeline.push(Item::Words(read(&work.content).text)),
            _ if self.is_live || self.direct.contains(&work.id) => {
                return self.failed.extend(work.has_failed().then_some(work.id));
            }
            "CommandExecution" => {
                let command = json::arguments(work.command.as_deref());
                ("shell".to_owned(), json!({"command": command}), read(&work.aggregated_output))
            }
            "FileChange" => {
                ("apply_patch".to_owned(), patch(&json::arguments(work.changes.as_deref())), read(&work.stdout))
            }
            "McpToolCall" => {
                let tool = format!("mcp__{}__{}", read(&work.server).text, read(&work.tool).text);
                (
                    tool,
                    json::arguments(work.arguments.as_deref()),
                    ToolResult::read(work.result.as_deref().or(work.error.as_deref())),
                )
            }
            _ => return,
        };
        self.scripted_calls += 1;
        timeline.push(Item::Call(call(&work.id, &tool, args)));
        timeline.push(Item::outcome(&work.id, result.failed_if(work.has_failed())));
    }
}

/// A call under the name and in the shape that a hook is given it.
fn call(id: &str, tool: &str, args: Value) -> ToolCall {
    let (tool, args) = match tool {
        "exec_command" | "shell" | "shell_command" => {
            let command = args.get("cmd").or(args.get("command")).unwrap_or(&args);
            let line = match command.as_array().map(Vec::as_slice) {
                Some([_shell, flag, line]) if flag == "-lc" || flag == "-c" => line,
                _ => command,
            };
            ("Bash", json!({"command": line}))
        }
        "apply_patch" => (tool, json!({"command": args.get("input").unwrap_or(&args)})),
        _ => (tool, args),
    };
    tool_call(Some(id), tool, args)
}

/// A copy has a script without the calls that it made. One that makes a single call stands for that call.
fn copied_call(id: &str, tool: &str, args: Value) -> ToolCall {
    let script = args.get("input").and_then(Value::as_str).filter(|_| tool == SCRIPT);
    match script.filter(|script| script.matches("await tools.").count() == 1).and_then(first_call) {
        Some((tool, args)) => call(id, tool, args),
        None => call(id, tool, args),
    }
}

fn copied_result(tool: &str, text: &str) -> ToolResult {
    let is_rejected = tool == "apply_patch" && text.starts_with("apply_patch verification failed");
    unwrapped(results::of_text(text.to_owned())).failed_if(is_rejected)
}

/// The first tool that a script calls, and its argument: as it stands if that is a literal, or else the script.
fn first_call(script: &str) -> Option<(&str, Value)> {
    let (tool, rest) = script.split_once("await tools.").or(script.split_once("tools."))?.1.split_once('(')?;
    let json = |text| serde_json::Deserializer::from_str(text).into_iter().next()?.ok();
    let patch = || json(script.get(script.find("\"*** Begin Patch")?..)?);
    let args = json(rest).or_else(|| Some(checkrein_models::leading_literal(rest)?.0)).or_else(patch);
    Some((tool, args.unwrap_or_else(|| script.into())))
}

/// Older versions wrap a command's output in JSON, with its status and its duration.
fn unwrapped(result: ToolResult) -> ToolResult {
    let wrapper = result.text.starts_with("{\"output\":").then(|| serde_json::from_str::<Value>(&result.text).ok());
    let read = wrapper.flatten().and_then(|wrapper| {
        Some(ToolResult {
            failed: wrapper.pointer("/metadata/exit_code")? != 0,
            text: wrapper.get("output")?.as_str()?.to_owned(),
        })
    });
    read.unwrap_or(result)
}

/// The patch that makes these changes.
fn patch(changes: &Value) -> Value {
    let files = changes.as_object().into_iter().flatten().map(|(path, change)| {
        let text = |field: &str| change.get(field).and_then(Value::as_str).unwrap_or_default();
        let (verb, body): (_, Vec<_>) = match text("type") {
            "add" => ("Add", text("content").lines().map(|line| format!("+{line}\n")).collect()),
            "delete" => ("Delete", Vec::new()),
            _ => {
                let unplaced = |line: &str| format!("{}\n", if line.starts_with("@@") { "@@" } else { line });
                ("Update", text("unified_diff").lines().map(unplaced).collect())
            }
        };
        format!("*** {verb} File: {path}\n{}", body.concat())
    });
    format!("*** Begin Patch\n{}*** End Patch\n", files.collect::<String>()).into()
}

fn texts(parts: &Value) -> String {
    parts.as_array().into_iter().flatten().filter_map(|part| part.get("text")?.as_str()).collect::<Vec<_>>().join("\n")
}
