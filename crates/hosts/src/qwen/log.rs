//! Qwen Code's tools, and its transcripts. The top agent's has the usage of all, and a subagent's has its calls.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_core::{Effect, MAIN, Tokens};
use serde_json::Value;

use crate::item::{Item, Mark, ModelUsage, ToolCall};
use crate::log::{self, Form, Log, Timeline, Transcript};
use crate::protocol::Dialect;
use crate::results::ToolResult;
use crate::setup::variable;
use crate::shared_log::{SharedLog, count, list, text};

pub(super) const DIALECT: Dialect = Dialect { call, result };

pub(super) static LOG: Log = Log {
    places: |_, settings| vec![variable("QWEN_RUNTIME_DIR").as_deref().unwrap_or(settings).join("projects")],
    is_companion: |path| {
        let is_projects = |it: &Path| it.ends_with("projects") && it.with_file_name("extension-store").exists();
        let is_chat =
            path.parent().is_some_and(|it| it.ends_with("chats")) && path.extension().is_some_and(|it| it == "jsonl");
        !is_chat && !path.is_dir() && path.ancestors().any(|it| it.ends_with(".qwen/projects") || is_projects(it))
    },
    recognise,
    call: |id, tool, args| call(Some(id), tool, args),
    result: |_, text| result(&text.into()),
};

fn recognise(_: &Path, head: &str) -> Option<Transcript> {
    let is_own = |line: &Value| line.get("parentUuid").is_some() && line.pointer("/message/parts").is_some();
    log::opening_lines(head, "\"parts\"").find(is_own)?;
    let form = Form::Database(|path, wanted, listener| {
        let folder = path.parent().zip(path.file_stem()).map(|(chats, id)| chats.with_file_name("subagents").join(id));
        let files = folder.and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let subagents = files.map(|file| file.path()).filter(|path| path.extension().is_some_and(|it| it == "jsonl"));
        Chat::replay(&[path.to_owned()].into_iter().chain(subagents).collect::<Vec<_>>(), wanted, listener)
    });
    Some(Transcript { keys: Vec::new(), family: PathBuf::new(), subagent: None, form })
}

fn call(id: Option<&str>, tool: &str, mut args: Value) -> ToolCall {
    // A tool that was not offered at first is called through this one.
    if let Some((inner, args)) = text(&args, "/name").zip(args.get("arguments")).filter(|_| tool == "tool_call") {
        return call(id, inner, args.clone());
    }
    // A model words this anew for each run of the same command.
    if let Some(fields) = args.as_object_mut().filter(|_| tool == "run_shell_command") {
        fields.remove("description");
    }
    let effect = match tool {
        "skill" | "exit_plan_mode" | "ask_user_question" => Some(Effect::Read),
        "send_message" | "cron_create" | "update_goal" => Some(Effect::Unknown),
        _ => None,
    };
    ToolCall::new(id, tool, args, effect)
}

/// The model's part of a result, less the id of a command's process group.
fn result(result: &Value) -> ToolResult {
    let said = ["/llmContent", "/output", "/error"].into_iter().find_map(|it| result.pointer(it)).unwrap_or(result);
    let said = text(said, "/0/text").or(said.as_str()).map_or_else(|| said.to_string(), Into::into);
    let text = said.rsplit_once("\nProcess Group PGID: ").map_or(&*said, |(kept, _)| kept).to_owned();
    ToolResult { text, failed: result.get("error").is_some_and(|error| !error.is_null()) }
}

pub(super) struct Chat;

impl SharedLog for Chat {
    const MARKS: &[&str] = &["\"qwen-code.api_response\"", "\"type\":\"user\"", "\"type\":\"assistant\""];

    fn read<'l>(line: &'l Value, timeline: &mut Timeline) -> Option<&'l str> {
        let (parts, agent) = (list(line, "/message/parts"), text(line, "/agentId"));
        let said = parts.iter().filter(|part| part.get("thought").is_none()).filter_map(|part| text(part, "/text"));
        let said = said.collect::<Vec<_>>().join("\n");
        match (text(line, "/type")?, line.pointer("/systemPayload/uiEvent")) {
            (_, Some(event)) if text(event, "/event.name") == Some("qwen-code.api_response") => {
                let (input, cached) = (count(event, "input_token_count"), count(event, "cached_content_token_count"));
                // Only some providers count thoughts apart from the output.
                let output =
                    count(event, "total_token_count").saturating_sub(input).max(count(event, "output_token_count"));
                let tokens = Tokens::with_cache_included(input, cached, 0, output);
                timeline.push(Item::Used(ModelUsage::new(text(line, "/uuid"), text(event, "/model"), tokens)));
                return text(event, "/subagent_id");
            }
            ("user", _) => {
                timeline.push(Mark::Idle);
                timeline.push(Mark::Entered(text(line, "/cwd").unwrap_or_default().to_owned()));
                if agent.is_some() {
                    timeline.push(Item::spawned(text(line, "/agentName"), MAIN));
                } else if text(line, "/provenance").is_none_or(|it| it == "real_user") {
                    timeline.push(Item::prompt(text(line, "/uuid"), &said, None, false));
                }
            }
            ("assistant", _) => timeline.push(Item::Words(said)),
            ("system", _) if text(line, "/subtype") == Some("chat_compression") => timeline.push(Item::Compacting),
            _ => {}
        }
        for part in parts {
            if let Some(tool) = text(part, "/functionCall/name") {
                let args = part.pointer("/functionCall/args").cloned().unwrap_or_default();
                timeline.push(Item::Call(call(text(part, "/functionCall/id"), tool, args)));
            } else if let Some((id, said)) =
                text(part, "/functionResponse/id").zip(part.pointer("/functionResponse/response"))
            {
                timeline.push(Item::outcome(id, result(said)));
            }
        }
        agent
    }
}
