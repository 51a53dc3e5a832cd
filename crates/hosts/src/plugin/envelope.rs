//! What a plugin sends.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

/// One of a host's events, with what only the plugin knows.
#[derive(Deserialize)]
pub(crate) struct Envelope {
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
    /// The host's command line, if its process no longer shows that.
    #[serde(default)]
    pub started: Vec<String>,
}

/// A session, and the agent that works in it.
#[derive(Deserialize)]
pub(crate) struct Member {
    pub id: String,
    pub agent: Option<String>,
}

/// The session's last request to its model.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Turn {
    /// What tells its ending from any other.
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
}

/// The count at this JSON pointer, or 0.
pub(crate) fn number(record: &Value, pointer: &str) -> u64 {
    record.pointer(pointer).and_then(Value::as_u64).unwrap_or_default()
}
