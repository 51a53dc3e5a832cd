//! What the APIs' messages have in common.

use std::borrow::Cow;

use serde_json::Value;

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The agent's standing instructions.
    System,
    /// A person, or the program that stands in for one.
    User,
    /// The model.
    Assistant,
    /// A tool.
    Tool,
}

impl Role {
    /// The role that some API or framework calls by this name.
    pub fn named(name: &Value) -> Option<Self> {
        Some(match name.as_str()?.trim().to_ascii_lowercase().as_str() {
            "system" | "developer" => Self::System,
            "user" | "human" => Self::User,
            "assistant" | "model" | "ai" => Self::Assistant,
            "tool" | "function" => Self::Tool,
            _ => return None,
        })
    }
}

/// One message of a conversation with a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// Its words, without reasoning.
    pub text: String,
    /// The calls that it makes.
    pub calls: Vec<ToolCall>,
    /// The results that it brings.
    pub results: Vec<ToolResult>,
}

impl Message {
    /// A message with the words of `content`: a string, or the parts of a list that have `text`.
    pub fn new(role: Role, content: &Value) -> Self {
        let text = match content {
            Value::Array(parts) => {
                let spoken = parts.iter().filter(|part| part["thought"] != true);
                spoken.filter_map(|part| part.as_str().or(part["text"].as_str())).collect::<Vec<_>>().join("\n")
            }
            whole => text_of(whole).into_owned(),
        };
        Self { role, text, calls: Vec::new(), results: Vec::new() }
    }
}

impl From<ToolCall> for Message {
    fn from(call: ToolCall) -> Self {
        Self { calls: vec![call], ..Self::new(Role::Assistant, &Value::Null) }
    }
}

impl From<ToolResult> for Message {
    fn from(result: ToolResult) -> Self {
        Self { results: vec![result], ..Self::new(Role::Tool, &Value::Null) }
    }
}

/// A model's request for a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    /// What ties a result to it.
    pub id: Option<String>,
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    pub args: Value,
}

impl ToolCall {
    /// A call, if it has a name. Arguments that are a JSON object in a string are decoded.
    pub fn new(id: &Value, name: &Value, args: &Value) -> Option<Self> {
        let decoded = args.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
        Some(Self { id: id_of(id), tool: name.as_str()?.to_owned(), args: decoded.unwrap_or_else(|| args.clone()) })
    }
}

/// What a tool answered.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    /// The call's id.
    pub id: Option<String>,
    /// What the model gets.
    pub text: String,
    /// Whether it failed, if it is marked either way. Not every API has such a mark, and not every agent sets it.
    pub failed: Option<bool>,
}

impl ToolResult {
    /// Its text, as an error if it is marked as one.
    pub fn as_result(&self) -> Result<&str, &str> {
        if self.failed == Some(true) { Err(&self.text) } else { Ok(&self.text) }
    }

    /// A result that is not marked.
    pub fn new(id: &Value, content: &Value) -> Self {
        Self { id: id_of(id), text: text_of(content).into_owned(), failed: None }
    }
}

fn id_of(id: &Value) -> Option<String> {
    id.as_str().filter(|id| !id.is_empty()).map(str::to_owned)
}

/// The items of a list. Anything else has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a string, a part with `text`, or a list of them. Anything else, such as an image, is given as JSON.
pub fn text_of(content: &Value) -> Cow<'_, str> {
    match content {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(parts) => parts.iter().map(text_of).collect::<Vec<_>>().join("\n").into(),
        part => part.get("text").and_then(Value::as_str).map_or_else(|| part.to_string().into(), Cow::from),
    }
}
