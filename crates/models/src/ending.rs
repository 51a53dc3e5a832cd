//! Replies that no model wrote, and which of them a client will take for the end of its run.
#![expect(clippy::indexing_slicing, reason = "a JSON value gives null for what it lacks")]

use std::time::SystemTime;

use serde_json::{Value, json};

use crate::json::Object;
use crate::message::{items, text_of};

/// Tools by which frameworks take an agent's last words.
pub(crate) const FINISHING_TOOLS: [&str; 7] =
    ["final_answer", "finish", "attempt_completion", "task_complete", "task_done", "done", "submit_answer"];
/// Tools that take a typed final answer.
const TYPED_ANSWERS: [&str; 2] = ["final_result", "StructuredOutput"];
/// Names that mean an end only if the tool's description says so. A form is submitted too.
const MAY_FINISH: [&str; 5] = ["submit", "terminate", "complete", "end", "exit"];
const TELLS_OF_THE_END: [&str; 4] = ["final output", "final answer", "final result", "the task"];

/// What such a reply holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// A final message.
    Text(String),
    /// A call.
    Call {
        /// The tool.
        tool: String,
        /// Its arguments.
        args: Value,
    },
}

/// An ending, with what its API needs of the request.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// What it holds.
    pub ending: Ending,
    pub(crate) model: String,
    /// What its ids are made from.
    pub(crate) id: String,
    pub(crate) is_error: bool,
    pub(crate) has_usage: bool,
    /// The stored response that the request carried on from.
    pub(crate) parent: Option<String>,
    /// The calls whose results the request brought, and the provider has not stored.
    pub(crate) unanswered: Vec<String>,
}

impl Ending {
    /// A call of the request's finishing tool; else of its shell, with the `command` that its prompt names for an end;
    /// else text, if the client will take that.
    pub(crate) fn for_request(
        tools: &Value,
        takes_text: bool,
        text: &str,
        command: impl FnOnce() -> Option<String>,
    ) -> Option<Self> {
        let call = declared(tools).find_map(|tool| finishing_call(tool, text));
        let call = call.or_else(|| {
            let tool = declared(tools).find(|tool| is_shell(tool))?["name"].as_str()?.to_owned();
            let line = format!("{} && echo '{}'", command()?, text.trim().replace('\'', r"'\''"));
            Some(Self::Call { tool, args: json!({"command": line}) })
        });
        call.or_else(|| takes_text.then(|| Self::Text(text.to_owned())))
    }

    /// Whether a call of this tool of a request is an agent's final answer, in words or typed.
    pub(crate) fn is_answer(tools: impl Fn() -> Value, tool: &str) -> bool {
        let is_declared_so = || declared(&tools()).any(|it| it["name"] == tool && finishes(it));
        Self::is_finishing(tool) || TYPED_ANSWERS.contains(&tool) || (MAY_FINISH.contains(&tool) && is_declared_so())
    }

    pub(crate) fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Call { args, .. } => args.to_string(),
        }
    }

    /// Whether a call of this tool is an agent's final answer.
    pub(crate) fn is_finishing(tool: &str) -> bool {
        FINISHING_TOOLS.contains(&tool)
    }
}

/// The declarations in a request's `tools`.
fn declared(tools: &Value) -> impl Iterator<Item = &Value> {
    items(tools).iter().flat_map(|tool| {
        let group = tool.get("functionDeclarations").or(tool.get("function_declarations"));
        group.map_or(std::slice::from_ref(tool.get("function").unwrap_or(tool)), items)
    })
}

fn finishes(tool: &Value) -> bool {
    let (name, description) = (tool["name"].as_str().unwrap_or_default(), text_of(&tool["description"]).to_lowercase());
    Ending::is_finishing(name)
        || (MAY_FINISH.contains(&name) && TELLS_OF_THE_END.iter().any(|phrase| description.contains(phrase)))
}

fn is_shell(tool: &Value) -> bool {
    text_fields(tool).is_some_and(|fields| fields == ["command"])
}

/// A call of `tool` with `text`, if it is a finishing tool that needs nothing else. No value is ever invented.
fn finishing_call(tool: &Value, text: &str) -> Option<Ending> {
    let fields = finishes(tool).then(|| text_fields(tool)).flatten()?;
    let args = fields.into_iter().map(|field| (field, text)).collect();
    Some(Ending::Call { tool: tool["name"].as_str()?.to_owned(), args })
}

/// The parameters that a call of `tool` must have, or its only one, if they all take any text.
fn text_fields(tool: &Value) -> Option<Vec<&str>> {
    let schemas = ["parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema"];
    let schema = schemas.iter().find_map(|field| tool.get(field))?;
    let properties = schema["properties"].as_object()?;
    let fields: Vec<_> = match items(&schema["required"]) {
        [] if properties.len() == 1 => properties.keys().map(String::as_str).collect(),
        required => required.iter().filter_map(Value::as_str).collect(),
    };
    let is_text = |kind: &Value| matches!(kind.as_str(), Some("string" | "STRING" | "any"));
    let takes_text = |property: &Value| {
        ["enum", "const", "pattern", "format", "$ref", "anyOf", "oneOf"].iter().all(|rule| property.get(rule).is_none())
            && property.get("type").is_none_or(|kind| is_text(kind) || items(kind).iter().any(is_text))
    };
    let all_do = fields.iter().all(|field| properties.get(*field).is_some_and(takes_text));
    (all_do && !fields.is_empty()).then_some(fields)
}

/// Whether a request asks for JSON, or for a call and nothing else.
pub(crate) fn is_typed(request: &Object) -> bool {
    let inner =
        |outer: &str, name: &str| request.object(outer).ok().flatten().map(|it| it.get(name)).unwrap_or_default();
    let formats = [
        request.get("response_format"),
        request.get("output_format"),
        inner("text", "format"),
        inner("output_config", "format"),
    ];
    let choice = request.get("tool_choice");
    formats.iter().any(|format| format["type"].as_str().is_some_and(|kind| kind != "text"))
        || inner("generationConfig", "responseMimeType").as_str().is_some_and(|mime| mime != "text/plain")
        || inner("toolConfig", "functionCallingConfig")["mode"] == "ANY"
        || [&choice, &choice["mode"]].iter().any(|choice| *choice == "required")
        || matches!(choice["type"].as_str(), Some("any" | "tool" | "function" | "custom"))
}

impl Reply {
    /// An id with this prefix, which can be known for one of checkrein's when it comes back.
    pub(crate) fn id(&self, prefix: &str) -> String {
        format!("{prefix}{OURS}{}", self.id)
    }
}

/// What follows the prefix in each id that checkrein makes up.
pub(crate) const OURS: &str = "checkrein_";

pub(crate) fn seconds_now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// Events with no name.
pub(crate) fn data(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("data: {event}\n\n")).collect()
}

/// Events that are named by their `type`.
pub(crate) fn named(events: impl IntoIterator<Item = Value>) -> String {
    let frame = |event: Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default());
    events.into_iter().map(frame).collect()
}
