//! Claude Code's transcripts: where they are, and their lines.

use std::path::{Path, PathBuf};

use checkrein::MAIN;
use checkrein::models::anthropic::Usage;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::meter::{Reader, Reading, Spent};
use crate::{json, prompts};

const SIDE_MODEL: &str = "side model";

/// One line of a transcript.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Line {
    pub r#type: String,
    pub message: Option<Message>,
    /// Whether the host wrote it for the model, in the user's name.
    pub is_meta: bool,
    pub is_compact_summary: bool,
    pub prompt_source: Option<String>,
    pub attachment: Option<SideCall>,
}

/// A message, or one block of a response: each block has a line of its own, with the same id.
#[derive(Deserialize)]
pub(crate) struct Message {
    pub id: Option<String>,
    pub model: Option<String>,
    pub usage: Option<Usage>,
    pub content: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Block {
    pub r#type: String,
    pub text: String,
}

/// Half of a request that is no agent's turn, such as that for a summary.
#[derive(Deserialize)]
pub(crate) struct SideCall {
    /// Has the model.
    pub sent: Option<Message>,
    /// Has the usage.
    pub came: Option<Message>,
}

impl Line {
    /// Whether a person, or a subagent's parent, asks for something here.
    pub fn is_prompt(&self) -> bool {
        let is_hosts = self.is_meta || self.is_compact_summary || self.prompt_source.as_deref() == Some("system");
        let Some(message) = self.message.as_ref().filter(|_| self.r#type == "user" && !is_hosts) else { return false };
        !message.blocks().iter().any(|block| block.r#type == "tool_result" || prompts::is_machine_made(&block.text))
    }
}

impl Message {
    pub fn blocks(&self) -> Vec<Block> {
        let content = self.content.as_deref().map_or("[]", RawValue::get);
        let plain = |text| vec![Block { r#type: "text".to_owned(), text }];
        serde_json::from_str(content).or_else(|_| serde_json::from_str(content).map(plain)).unwrap_or_default()
    }
}

/// Reads usage and words.
pub(super) struct Lines {
    /// The model to assume where a line names none.
    model: String,
}

impl Lines {
    pub fn new(model: Option<&str>) -> Self {
        Self { model: model.unwrap_or("unknown").to_owned() }
    }

    fn count(&self, message: &Message, model: Option<&str>, reading: &mut Reading) {
        if let Some(usage) = &message.usage {
            let model = usage.billed_as(model.unwrap_or(&self.model));
            reading.used(Spent { id: message.id.clone(), model, tokens: usage.tokens() });
        }
    }
}

impl Reader for Lines {
    fn is_prompt(line: &str) -> bool {
        let may_be = line.contains("\"user\"") && !line.contains("\"tool_result\"");
        may_be && json::line::<Line>(line).is_some_and(|line| line.is_prompt())
    }

    fn read(&mut self, line: &str, reading: &mut Reading) {
        if !line.contains("\"assistant\"") && !line.contains("\"model_call\"") {
            return;
        }
        match json::line(line) {
            Some(Line { r#type, message: Some(message), .. }) if r#type == "assistant" => {
                // The host writes its own notices as responses of this model.
                if message.model.as_deref() == Some("<synthetic>") {
                    return;
                }
                self.count(&message, message.model.as_deref(), reading);
                if let Some(said) = message.blocks().into_iter().rfind(|block| !block.text.trim().is_empty()) {
                    reading.words = said.text;
                }
            }
            Some(Line { attachment: Some(SideCall { sent: Some(sent), .. }), .. }) => {
                reading.session.remember(SIDE_MODEL, sent.model.as_deref().unwrap_or_default());
            }
            Some(Line { attachment: Some(SideCall { came: Some(came), .. }), .. }) => {
                let model = reading.session.recall(SIDE_MODEL).map(str::to_owned);
                self.count(&came, model.as_deref(), reading);
            }
            _ => {}
        }
    }
}

/// The transcript of a subagent, given that of the top agent.
pub(crate) fn of_subagent(main: &Path, agent: &str) -> PathBuf {
    main.with_extension("").join(format!("subagents/agent-{agent}.jsonl"))
}

/// The record of a conversation's [side calls](SideCall), given its top agent's transcript.
pub(crate) fn of_side_calls(main: &Path) -> PathBuf {
    main.with_extension("").join("subagents/model-calls/calls.jsonl.record")
}

/// The id of the agent that started the subagent with this transcript.
pub(crate) fn parent(transcript: &Path) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Meta {
        parent_agent_id: Option<String>,
    }
    let meta: Meta = json::line(&std::fs::read_to_string(transcript.with_extension("meta.json")).ok()?)?;
    Some(meta.parent_agent_id.unwrap_or_else(|| MAIN.to_owned()))
}
