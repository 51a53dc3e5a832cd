//! What the plugin sends, and what it means in either version of opencode.

use std::path::PathBuf;

use checkrein_core::{Effect, Money, Tokens};
use serde::Deserialize;
use serde_json::Value;

use crate::item::{Item, ModelUsage, ToolCall};
use crate::results::ToolResult;

/// One of opencode's events, with what only the plugin knows.
#[derive(Deserialize)]
pub(super) struct Envelope {
    pub event: String,
    #[serde(default, deserialize_with = "crate::json::any")]
    pub payload: Value,
    pub cwd: Option<PathBuf>,
    #[serde(default)]
    pub attended: bool,
    /// The root session, and its descendants down to the event's own.
    #[serde(default)]
    pub lineage: Vec<Member>,
    /// The model that the session asked last.
    pub model: Option<String>,
    #[serde(default)]
    pub turn: Turn,
}

/// A session, and the agent that works in it.
#[derive(Deserialize)]
pub(super) struct Member {
    pub id: String,
    pub agent: Option<String>,
}

/// The session's last request to its model.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Turn {
    pub id: Option<String>,
    pub words: String,
    /// Whether the answer held a call.
    pub called: bool,
    /// Whether it is no part of the work, as a summary for compaction is not.
    pub aside: bool,
}

impl Envelope {
    /// The part of the payload at this JSON pointer, or null.
    pub fn at(&self, pointer: &str) -> &Value {
        self.payload.pointer(pointer).unwrap_or(&Value::Null)
    }

    /// The text at this JSON pointer.
    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.at(pointer).as_str()
    }

    /// The id of the session at the top of the tree.
    pub fn root(&self) -> Option<&str> {
        let own = ["/sessionID", "/data/sessionID", "/input/sessionID", "/input/properties/sessionID"];
        self.lineage.first().map(|root| root.id.as_str()).or_else(|| own.iter().find_map(|at| self.text(at)))
    }

    /// The id of the step that the agent means to end with: in 1.x that of a part, and in 2.x that of the turn.
    pub fn step(&self) -> Option<&str> {
        self.payload.pointer("/input/properties/part").map_or(self.turn.id.as_deref(), |part| part["id"].as_str())
    }

    /// What a prompt for permission is about, in the words of 1.x or of 2.x.
    pub fn question(&self) -> Item {
        let said = ["/permission", "/patterns/0", "/action", "/resources/0"].into_iter().filter_map(|at| self.text(at));
        Item::Asked(said.collect::<Vec<_>>().join(" "))
    }

    /// A response of the session's model, from a record with `tokens` and `cost`.
    pub fn used(&self, id: Option<&str>, record: &Value, less: &Value) -> Item {
        let (tokens, cost) = spending(record, less);
        Item::Used(ModelUsage { cost: Some(cost), ..ModelUsage::new(id, self.model.as_deref(), tokens) })
    }
}

/// How much more a record with `tokens` and `cost` holds than another, which may be null.
pub(super) fn spending(record: &Value, less: &Value) -> (Tokens, Money) {
    let count = |at| number(record, at).saturating_sub(number(less, at));
    let cost = |record: &Value| Money::from_usd(record["cost"].as_f64().unwrap_or_default()).0;
    let tokens = Tokens {
        input: count("/tokens/input"),
        cache_read: count("/tokens/cache/read"),
        cache_write: count("/tokens/cache/write"),
        output: count("/tokens/output").saturating_add(count("/tokens/reasoning")),
        ..Tokens::default()
    };
    (tokens, Money(cost(record).saturating_sub(cost(less))))
}

/// What a person typed in a message of these parts. None if opencode or a plugin made all of it.
pub(super) fn typed(parts: &[Value]) -> Option<&str> {
    let typed = parts
        .iter()
        .find(|part| part["synthetic"] != true && part["ignored"] != true && part["type"] != "compaction")?;
    Some(typed["text"].as_str().or(typed["prompt"].as_str()).unwrap_or_default())
}

/// The result of a call that did not fail outright.
pub(super) fn result(content: &Value, metadata: &Value) -> ToolResult {
    let mut text = checkrein_models::text_of(content).into_owned();
    // A subagent's answer comes wrapped in the id of its session, which is new each time.
    if let Some(child) = metadata["sessionId"].as_str().or(metadata["sessionID"].as_str()) {
        text = text.replace(child, "");
    }
    // So is the file that keeps a long output.
    if let Some(file) = metadata["outputPath"].as_str() {
        text = text.replace(file, "");
    }
    // A command that was killed has null for its status.
    ToolResult { text, failed: metadata.get("exit").is_some_and(|status| status != 0) }
}

/// The result of a call that failed.
pub(super) fn error(message: &Value) -> ToolResult {
    ToolResult { text: checkrein_models::text_of(message).into_owned(), failed: true }
}

/// A call of one of opencode's tools.
pub(super) fn tool_call(id: &Value, tool: &Value, args: &Value) -> ToolCall {
    let tool = tool.as_str().unwrap_or("unknown");
    let effect = match tool {
        "todowrite" | "todoread" | "webfetch" | "websearch" | "codesearch" | "skill" | "lsp" | "invalid" => {
            Some(Effect::Read)
        }
        "multiedit" => Some(Effect::Write),
        "question" => Some(Effect::Wait),
        _ => None,
    };
    ToolCall::new(id.as_str(), tool, args.clone(), effect)
}

/// The count at this JSON pointer, or 0.
pub(super) fn number(record: &Value, pointer: &str) -> u64 {
    record.pointer(pointer).and_then(Value::as_u64).unwrap_or_default()
}
