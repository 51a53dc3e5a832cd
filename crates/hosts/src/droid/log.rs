//! Droid's tools, its transcripts, and the file beside each that has its usage.

use std::path::{Path, PathBuf};

use checkrein_core::{Effect, MAIN, Tokens};
use serde_json::Value;

use crate::item::{Item, Mark, ModelUsage, ToolCall};
use crate::log::{self, DatabaseError, Form, Listener, Log, Logged, Timeline, Transcript, Wanted};
use crate::prompts;
use crate::protocol::Dialect;
use crate::results::ToolResult;
use crate::setup::lookup;
use crate::shared_log::{SharedLog, count, list, text};

pub(super) const DIALECT: Dialect = Dialect { call, result };

pub(super) static LOG: Log = Log {
    places: |_, settings| vec![settings.join("sessions")],
    is_companion: |path| {
        let is_beside = path.extension().is_some_and(|it| it != "jsonl") && !path.is_dir();
        is_beside && path.ancestors().any(|it| it.ends_with(".factory/sessions"))
    },
    recognise: |_, head| {
        log::opening_lines(head, "\"session_start\"")
            .find(|line| text(line, "/type") == Some("session_start") && text(line, "/owner").is_some())?;
        Some(Transcript { keys: Vec::new(), family: PathBuf::new(), subagent: None, form: Form::Database(replay) })
    },
    call: |id, tool, args| call(Some(id), tool, args),
    result: |_, text| result(&text.into()),
};

/// The total is reported as nothing at the conversation's start, and in full at its end.
fn replay(path: &Path, wanted: Wanted, listener: Listener) -> Result<(), DatabaseError> {
    Messages::replay(&[path.to_owned()], wanted, &mut |mut events| {
        let times: Vec<_> = events.iter().map(|(_, event)| event.at).filter(|at| at.0 > 0).collect();
        if let (Some(total), Some(&first), Some(&last)) = (total(path), times.first(), times.last()) {
            let start = ModelUsage::new(total.id.as_deref(), Some(&total.model), Tokens::default());
            events.extend(
                [(first, start), (last, total)].map(|(at, used)| (MAIN.into(), Logged { at, item: Item::Used(used) })),
            );
        }
        listener(events);
    })
}

/// What the conversation with this transcript has used so far.
pub(super) fn total(transcript: &Path) -> Option<ModelUsage> {
    let read = |path: PathBuf| Some(lookup(&[path], "").ok()?.pop()?.1);
    let own = read(transcript.with_extension("settings.json"))?;
    let (usage, id) = (own.get("tokenUsage")?, text(&own, "/model")?);
    let counts = ["inputTokens", "cacheReadTokens", "cacheCreationTokens", "outputTokens"];
    let [input, cache_read, cache_write, output] = counts.map(|name| count(usage, name));
    // A person's own model has its real name in their settings.
    let settings = transcript.ancestors().nth(3).filter(|_| id.starts_with("custom:"));
    let settings = settings.and_then(|folder| read(folder.join("settings.json"))).unwrap_or_default();
    let custom = list(&settings, "/customModels").iter().find(|model| text(model, "/id") == Some(id));
    let name = format!("{}{}", ModelUsage::TOTAL, transcript.file_stem()?.to_str()?);
    let tokens = Tokens { input, cache_read, cache_write, output, ..Tokens::default() };
    Some(ModelUsage::new(Some(&name), custom.and_then(|model| text(model, "/model")).or(Some(id)), tokens))
}

fn call(id: Option<&str>, tool: &str, mut args: Value) -> ToolCall {
    // A model words these anew for each run of the same command.
    if let Some(fields) = args.as_object_mut().filter(|_| tool == "Execute") {
        fields.retain(|name, _| !["summary", "riskLevel", "riskLevelReason"].contains(&name.as_str()));
    }
    // A model with no free-form tools gives the patch as JSON, which Droid wraps once more.
    let wrapped = text(&args, "/input").filter(|_| tool == "ApplyPatch");
    let args = wrapped.and_then(|input| serde_json::from_str(input).ok()).unwrap_or(args);
    let effect = match tool {
        "TaskOutput" => Some(Effect::Wait),
        "Skill" | "AskUser" | "ExitSpecMode" => Some(Effect::Read),
        _ => None,
    };
    ToolCall::new(id, tool, args, effect)
}

fn result(result: &Value) -> ToolResult {
    ToolResult::passed(result.as_str().map_or_else(|| result.to_string(), Into::into))
}

pub(super) struct Messages;

impl SharedLog for Messages {
    const MARKS: &[&str] = &["\"session_start\"", "\"role\""];

    fn read<'l>(line: &'l Value, timeline: &mut Timeline) -> Option<&'l str> {
        text(line, "/cwd").into_iter().for_each(|cwd| timeline.push(Mark::Entered(cwd.to_owned())));
        let is_hosts = line.pointer("/message/visibility").is_some();
        for block in list(line, "/message/content") {
            let field = |pointer| text(block, pointer).unwrap_or_default();
            match (text(line, "/message/role")?, field("/type")) {
                ("assistant", "text") => timeline.push(Item::Words(field("/text").to_owned())),
                ("user", "text") if !is_hosts && !prompts::is_machine_made(field("/text")) => {
                    timeline.push(Item::prompt(text(line, "/id"), field("/text"), None, false));
                }
                (_, "tool_use") => {
                    let args = block.get("input").cloned().unwrap_or_default();
                    timeline.push(Item::Call(call(text(block, "/id"), field("/name"), args)));
                }
                (_, "tool_result") => {
                    let result = result(block.get("content").unwrap_or(&Value::Null));
                    let failed = block.get("is_error").is_some_and(|failed| failed == true);
                    timeline.push(Item::outcome(field("/tool_use_id"), result.failed_if(failed)));
                }
                _ => {}
            }
        }
        None
    }
}
