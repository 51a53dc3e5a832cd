//! Copilot's tools, and the log in which its CLI keeps a conversation with all its subagents.

use std::path::{Path, PathBuf};

use checkrein_core::{Effect, MAIN, Tokens};
use serde_json::Value;

use crate::item::{Item, Mark, ModelUsage, ToolCall};
use crate::log::{self, Form, Log, Timeline, Transcript};
use crate::protocol::Dialect;
use crate::results::ToolResult;
use crate::shared_log::{SharedLog, count, list, text};

pub(super) const FOLDER: &str = "session-state";
pub(super) const FILE: &str = "events.jsonl";
pub(super) const DIALECT: Dialect = Dialect { call, result };

pub(super) static LOG: Log = Log {
    places: |_, hooks| vec![hooks.with_file_name(FOLDER)],
    is_companion: |path| !path.ends_with(FILE) && !path.is_dir() && path.ancestors().any(|it| it.ends_with(FOLDER)),
    recognise,
    call: |id, tool, args| call(Some(id), tool, args),
    result: |_, text| result(&text.into()),
};

fn recognise(_: &Path, head: &str) -> Option<Transcript> {
    log::opening_lines(head, "\"copilot-agent\"").find(|line| text(line, "/data/producer") == Some("copilot-agent"))?;
    let form = Form::Database(|path, wanted, listener| Events::replay(&[path.to_owned()], wanted, listener));
    Some(Transcript { keys: Vec::new(), family: PathBuf::new(), subagent: None, form })
}

fn call(id: Option<&str>, tool: &str, mut args: Value) -> ToolCall {
    let edited: Vec<_> = list(&args, "/replacements").iter().filter_map(|it| it.get("filePath").cloned()).collect();
    if let Some(fields) = args.as_object_mut() {
        // A model words these anew for each run of the same command.
        if matches!(tool, "Bash" | "bash" | "powershell" | "run_in_terminal") {
            fields.retain(|name, _| !["description", "explanation", "goal"].contains(&name.as_str()));
        }
        fields.extend((!edited.is_empty()).then(|| ("paths".to_owned(), edited.into())));
    }
    let effect = match tool {
        "read_bash" | "read_powershell" | "read_agent" | "get_terminal_output" => Some(Effect::Wait),
        "write_agent" | "write_bash" | "write_powershell" => Some(Effect::Unknown),
        "report_intent" | "skill" | "ask_user" | "AskUserQuestion" => Some(Effect::Read),
        _ => None,
    };
    ToolCall::new(id, tool, args, effect)
}

/// A command's result ends with its exit code, and the number of its shell, which counts up.
fn result(result: &Value) -> ToolResult {
    let whole = text(result, "/text_result_for_llm").or(result.as_str()).map_or_else(|| result.to_string(), Into::into);
    let (output, last) = whole.rsplit_once("<shellId: ").unwrap_or_default();
    match last.split_once(" completed with exit code ").and_then(|(_, code)| code.split_once('>')) {
        Some((code, _)) => ToolResult { text: format!("{output}exit code {code}"), failed: code != "0" },
        None => ToolResult::passed(whole),
    }
}

pub(super) struct Events;

impl SharedLog for Events {
    const MARKS: &[&str] = &["\"session.usage_record\"", "\"assistant.message\"", "\"session.start\""];

    fn read<'l>(line: &'l Value, timeline: &mut Timeline) -> Option<&'l str> {
        let (data, agent) = (line.get("data")?, text(line, "/agentId"));
        let field = |pointer| text(data, pointer).unwrap_or_default();
        match text(line, "/type")? {
            "session.start" => timeline.push(Mark::Entered(field("/context/cwd").to_owned())),
            "subagent.started" => timeline.push(Item::spawned(text(data, "/agentName"), MAIN)),
            "subagent.completed" => timeline.push(Mark::Idle),
            "session.compaction_start" => timeline.push(Item::Compacting),
            "abort" => timeline.push(Mark::Interrupted),
            "user.message" if field("/source").is_empty() && !crate::prompts::is_machine_made(field("/content")) => {
                timeline.push(Item::prompt(text(line, "/id"), field("/content"), None, false));
            }
            "user.message" => timeline.push(Mark::Idle),
            "session.usage_record" => {
                let counts = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"];
                let [input, read, written, output] = counts.map(|name| count(data.get("usage").unwrap_or(data), name));
                let tokens = Tokens::with_cache_included(input, read, written, output);
                timeline.push(Item::Used(ModelUsage::new(text(line, "/id"), text(data, "/usage/model"), tokens)));
            }
            "assistant.message" => timeline.push(Item::Words(field("/content").to_owned())),
            "tool.execution_start" => {
                let args = data.get("arguments").cloned().unwrap_or_default();
                timeline.push(Item::Call(call(text(data, "/toolCallId"), field("/toolName"), args)));
            }
            "tool.execution_complete" => {
                let said = data.pointer("/error/message").or(data.pointer("/result/content")).unwrap_or(&Value::Null);
                timeline.push(Item::outcome(field("/toolCallId"), result(said).failed_if(data.get("error").is_some())));
            }
            _ => {}
        }
        agent
    }
}
