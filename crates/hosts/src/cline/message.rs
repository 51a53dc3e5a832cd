//! Cline's messages, calls and results, which are much the same in its logs and in the plugin's events.

use checkrein_core::{Effect, Money, Tokens, shell_word};
use serde_json::{Value, json};

use crate::item::{Item, ModelUsage, ToolCall};
use crate::plugin::number;
use crate::prompts;
use crate::results::ToolResult;

/// The tool with which an agent ends in yolo mode.
pub(super) const SUBMIT: &str = "submit_and_exit";

pub(super) fn parts(message: &Value) -> impl Iterator<Item = &Value> {
    message["content"].as_array().into_iter().flatten()
}

pub(super) fn words(message: &Value) -> String {
    let texts = parts(message).filter(|part| part["type"] == "text").filter_map(|part| part["text"].as_str());
    message["content"].as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n")
}

/// A message that an agent is sent. A person's comes in a tag, as does a team's news. In yolo mode nobody is asked.
pub(super) fn prompt(message: &Value, has_terminal: bool, is_task: bool) -> Item {
    let text = words(message);
    let typed = text.split_once("<user_").and_then(|(_, rest)| rest.rsplit_once("</user_")?.0.split_once('>'));
    match typed.filter(|(_, text)| !text.starts_with("System-delivered") && !prompts::is_machine_made(text)) {
        Some((tag, text)) => Item::prompt(message["id"].as_str(), text, None, has_terminal && !tag.contains("yolo")),
        None if is_task => Item::prompt(None, &text, None, false),
        None => Item::message(&text),
    }
}

/// Its input includes what met the cache, and its output leaves out the reasoning.
pub(super) fn usage(message: &Value) -> Option<Item> {
    let metrics = message.get("metrics")?;
    let count = |at| number(metrics, at);
    let (cache_read, cache_write) = (count("/cacheReadTokens"), count("/cacheWriteTokens"));
    let input = count("/inputTokens").saturating_sub(cache_read).saturating_sub(cache_write);
    let output = count("/outputTokens").saturating_add(count("/reasoningTokenCount"));
    let tokens = Tokens { input, cache_read, cache_write, cache_write_long: 0, output };
    let usage =
        ModelUsage::new(message["id"].as_str(), message.pointer("/modelInfo/id").and_then(Value::as_str), tokens);
    Some(Item::Used(ModelUsage { cost: metrics.get("cost").and_then(Value::as_f64).map(Money::from_usd), ..usage }))
}

pub(super) fn call(id: &str, tool: &str, args: Value) -> ToolCall {
    let (args, effect) = match tool {
        "run_commands" => (json!({"command": line(&args)}), None),
        "read_files" if !args.is_object() => (json!({"files": args}), None),
        "ask_question" => (args, Some(Effect::Wait)),
        "skills" => (args, Some(Effect::Read)),
        _ => (args, None),
    };
    ToolCall::new(Some(id), tool, args, effect)
}

/// One shell line for commands in any of the shapes that the tool takes.
fn line(commands: &Value) -> String {
    match commands {
        Value::Array(commands) => {
            // Each has a shell of its own.
            let apart =
                |line: String| if commands.len() > 1 && line.contains("cd ") { format!("({line}\n)") } else { line };
            commands.iter().map(line).map(apart).collect::<Vec<_>>().join("\n")
        }
        Value::Object(fields) => {
            let program = ["commands", "command", "cmd"].iter().find_map(|name| fields.get(*name)).map(line);
            let words = commands["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
            words.fold(program.unwrap_or_default(), |line, word| format!("{line} {}", shell_word(word)))
        }
        _ => commands.as_str().unwrap_or_default().to_owned(),
    }
}

/// Most tools answer with a record, or a list of them, that says whether it succeeded. A log may hold that as text.
pub(super) fn result(output: &Value) -> ToolResult {
    match output {
        Value::String(text) => {
            let record = serde_json::from_str(text).ok().filter(|it: &Value| it.is_object() || it.is_array());
            record.map_or_else(|| ToolResult::passed(text.clone()), |record| result(&record))
        }
        Value::Array(records) => {
            let (texts, failures): (Vec<_>, Vec<_>) = records.iter().map(result).map(|it| (it.text, it.failed)).unzip();
            ToolResult { text: texts.join("\n"), failed: failures.contains(&true) }
        }
        _ => {
            let texts: Vec<_> = ["result", "error", "text"].iter().filter_map(|field| output[field].as_str()).collect();
            let text = if texts.is_empty() { output.to_string() } else { texts.join("\n") };
            ToolResult { text, failed: output["success"] == false }
        }
    }
}
