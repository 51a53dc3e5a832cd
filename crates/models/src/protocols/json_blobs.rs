//! A JSON object that names a tool and gives its arguments, as in LangChain's structured chat, or that has `code` to run.

use serde_json::{Value, json};

use super::nested_call::NestedCall;
use super::prompt::Prompt;
use super::protocol::{Actions, Protocol, owned};
use super::python;
use super::syntax::fences::FENCE;
use super::syntax::literals;
use super::syntax::text::{from, up_to};
use crate::message::ToolCall;

/// The fields that name a tool, and those that hold its arguments.
const NAMES: [&str; 7] = ["action", "tool", "tool_name", "next_tool_name", "function", "name", "command"];
const ARGUMENTS: [&str; 9] =
    ["action_input", "tool_input", "tool_args", "next_tool_args", "arguments", "args", "input", "parameters", "params"];
/// The fields beside a call that explain it.
const ASIDES: [&str; 5] = ["thought", "thoughts", "reasoning", "reason", "plan"];
/// How far apart a prompt's example has the two.
const NEAR: usize = 200;
const FINAL_ANSWER: &str = "Final Answer";

pub struct JsonBlobs;

impl Protocol for JsonBlobs {
    fn is_taught(&self, prompt: &Prompt) -> bool {
        // A classifier answers in such objects too, but hears no more of them.
        let goes_on = || prompt.has_any(&["observation", "final answer", "final_answer"]) || prompt.promises_results();
        let is_flat = || prompt.has_any(&["\"action\":", "\"tool\":", "\"command\":"]) && prompt.promises_results();
        // An extractor may nest a call too, but it has no work to end. For it, "done" is a status.
        let has_end = || prompt.finishing_tool().is_some_and(|(tool, _)| tool != "done");
        let is_agent = || prompt.is_standing() && prompt.says(&[&["you are"], &["autonomous"]]);
        let is_nested = || nested(prompt).is_some() && (has_end() || is_agent() || prompt.promises_results());
        (fields(prompt).is_some() && goes_on()) || takes_code(prompt) || is_flat() || is_nested()
    }

    fn read(&self, prompt: &Prompt, words: &str) -> Actions {
        let (objects, mut actions) = (literals::objects(words), Actions::default());
        for object in &objects {
            match object.get("code").and_then(Value::as_str).filter(|_| takes_code(prompt)) {
                Some(code) => python::read(prompt, code, &mut actions),
                None => {
                    let calls = calls_in(object);
                    let flat = if calls.is_empty() { flat_call(object) } else { None };
                    actions.calls.extend(calls.into_iter().chain(flat).filter(|call| call.tool != FINAL_ANSWER));
                }
            }
        }
        if objects.is_empty() && NAMES.iter().any(|name| words.contains(&format!("\"{name}\":"))) {
            actions.miss(Actions::GARBLED);
        }
        actions
    }

    fn openers(&self, _: &Prompt) -> Vec<String> {
        owned(&["{", FENCE, "final answer:"])
    }

    fn last_word(&self, prompt: &Prompt, text: &str) -> String {
        if let Some(code) = python::last_word(prompt, text).filter(|_| takes_code(prompt)) {
            return json!({"thought": "I must stop here.", "code": code}).to_string();
        }
        let (name, arguments) = fields(prompt).unwrap_or(("action", ""));
        let blob = match prompt.finishing_tool() {
            _ if prompt.has("\"final answer\"") && !arguments.is_empty() => {
                json!({name: FINAL_ANSWER, arguments: text})
            }
            _ if prompt.has("final answer:") => return format!("{FINAL_ANSWER}: {text}"),
            Some((tool, field)) => match nested(prompt) {
                Some(shape) => shape.reply(prompt, tool, &json!({field: text})),
                None if arguments.is_empty() => json!({name: tool, field: text}),
                None => json!({name: tool, arguments: {field: text}}),
            },
            None => return text.to_owned(),
        };
        if prompt.has(FENCE) && !prompt.is_typed { format!("{FENCE}json\n{blob}\n{FENCE}") } else { blob.to_string() }
    }
}

/// The calls in a value, however deep it has them.
pub fn calls_in(value: &Value) -> Vec<ToolCall> {
    let name = NAMES.iter().find_map(|field| value.get(field).filter(|name| name.is_string()));
    let args = ARGUMENTS.iter().find_map(|field| value.get(field));
    if let Some(call) = name.zip(args).and_then(|(name, args)| ToolCall::new(&Value::Null, name, args)) {
        return vec![call];
    }
    match value {
        Value::Array(items) => items.iter().flat_map(calls_in).collect(),
        Value::Object(fields) => fields.values().flat_map(calls_in).collect(),
        _ => Vec::new(),
    }
}

/// `{"action": "shell", "command": "ls"}`, or the command alone.
fn flat_call(object: &Value) -> Option<ToolCall> {
    let mut args = object.as_object()?.clone();
    args.retain(|field, _| !ASIDES.contains(&field.as_str()));
    let tool = ["action", "tool", "tool_name"].iter().find_map(|field| args.remove(*field));
    let tool = tool.or_else(|| args.get("command").is_some_and(|line| !line.is_object()).then(|| "shell".into()))?;
    ToolCall::new(&Value::Null, &tool, &args.into())
}

/// The two fields of the prompt's example. A tool's declaration has a `description` between them.
fn fields(prompt: &Prompt) -> Option<(&'static str, &'static str)> {
    NAMES.into_iter().find_map(|name| {
        prompt.lesson().match_indices(&format!("\"{name}\"")).find_map(|(at, _)| {
            let near = up_to(from(prompt.lesson(), at), NEAR);
            let arguments = ARGUMENTS.into_iter().find(|field| near.contains(&format!("\"{field}\"")))?;
            (!near.contains("\"description\"")).then_some((name, arguments))
        })
    })
}

fn nested(prompt: &Prompt) -> Option<NestedCall> {
    NestedCall::shown(prompt, &NAMES, &ARGUMENTS)
}

fn takes_code(prompt: &Prompt) -> bool {
    prompt.has("\"code\":") && prompt.has("python") && prompt.has("final_answer")
}
