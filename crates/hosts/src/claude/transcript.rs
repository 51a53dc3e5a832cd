//! Claude Code's transcripts: where they are, and their lines.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use checkrein_core::MAIN;
use checkrein_models::anthropic::Usage;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::item::ModelUsage;
use crate::{json, prompts};

/// The host writes its own notices as responses of this model.
pub(super) const SYNTHETIC: &str = "<synthetic>";

/// One line of a transcript. What may be large stays JSON until it is needed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Record<'a> {
    pub r#type: &'a str,
    pub uuid: Option<&'a str>,
    pub request_id: Option<&'a str>,
    pub timestamp: Option<&'a str>,
    #[serde(borrow)]
    pub cwd: Option<Cow<'a, str>>,
    pub entrypoint: Option<&'a str>,
    pub message: Option<Message<'a>>,
    pub tool_use_result: Option<&'a RawValue>,
    /// Whether the host wrote it for the model, in the user's name.
    is_meta: bool,
    pub is_compact_summary: bool,
    pub is_api_error_message: bool,
    prompt_source: Option<&'a str>,
    pub attachment: Option<Attachment<'a>>,
    /// A [`Progress`], in a line of that type.
    pub data: Option<&'a RawValue>,
}

/// What some versions copy from a subagent's transcript into its parent's.
#[derive(Deserialize)]
pub(super) struct Progress<'a> {
    #[serde(borrow)]
    pub message: Record<'a>,
}

/// A message, or one block of a response: each block has a line of its own, with the same id.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message<'a> {
    id: Option<&'a str>,
    pub model: Option<&'a str>,
    usage: Option<Usage>,
    #[serde(deserialize_with = "blocks")]
    pub content: Vec<Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block<'a> {
    pub r#type: &'a str,
    #[serde(borrow)]
    pub text: Cow<'a, str>,
    #[serde(borrow)]
    pub id: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    pub input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub tool_use_id: Cow<'a, str>,
    pub content: Option<&'a RawValue>,
    pub is_error: Option<bool>,
}

/// A notice, or half of a side call: a request that is no agent's turn, such as that for a summary.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Attachment<'a> {
    pub r#type: &'a str,
    /// Has the side call's model.
    pub sent: Option<Message<'a>>,
    /// Has its usage.
    pub came: Option<Message<'a>>,
}

/// A list of blocks, or the text of one.
fn blocks<'de: 'a, 'a, D: Deserializer<'de>>(content: D) -> Result<Vec<Block<'a>>, D::Error> {
    struct Blocks;
    impl<'de> Visitor<'de> for Blocks {
        type Value = Vec<Block<'de>>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a text or a list of blocks")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
            Ok(vec![Block { r#type: "text", text: text.to_owned().into(), ..Block::default() }])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(blocks))
        }
    }
    content.deserialize_any(Blocks)
}

impl Record<'_> {
    /// Whether a person, or a subagent's parent, asks for something here.
    pub fn is_prompt(&self) -> bool {
        let is_hosts = self.is_meta || self.is_compact_summary || self.prompt_source == Some("system");
        let Some(message) = self.message.as_ref().filter(|_| self.r#type == "user" && !is_hosts) else { return false };
        !message.has_results() && !message.content.iter().any(|block| prompts::is_machine_made(&block.text))
    }
}

impl Message<'_> {
    pub fn has_results(&self) -> bool {
        self.content.iter().any(|block| block.r#type == "tool_result")
    }

    pub fn text(&self) -> String {
        let texts = self.content.iter().map(|block| &*block.text).filter(|text| !text.is_empty());
        texts.collect::<Vec<_>>().join("\n")
    }

    /// What it used, as a response of `model`.
    pub fn usage(&self, model: Option<&str>) -> Option<ModelUsage> {
        let usage = self.usage.as_ref()?;
        Some(ModelUsage::new(self.id, Some(&usage.billed_as(model.unwrap_or("unknown"))), usage.tokens()))
    }
}

/// The transcript of a subagent, given that of the top agent.
pub(crate) fn of_subagent(main: &Path, agent: &str) -> PathBuf {
    main.with_extension("").join(format!("subagents/agent-{agent}.jsonl"))
}

/// The record of a conversation's [side calls](Attachment), given its top agent's transcript.
pub(crate) fn of_side_calls(main: &Path) -> PathBuf {
    main.with_extension("").join("subagents/model-calls/calls.jsonl.record")
}

/// What the host keeps beside a subagent's transcript.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Meta {
    pub agent_type: Option<String>,
    pub parent_agent_id: Option<String>,
}

impl Meta {
    pub fn of(transcript: &Path) -> Option<Self> {
        json::line(&std::fs::read_to_string(transcript.with_extension("meta.json")).ok()?)
    }
}

/// The id of the agent that started the subagent with this transcript.
pub(crate) fn parent(transcript: &Path) -> Option<String> {
    Some(Meta::of(transcript)?.parent_agent_id.unwrap_or_else(|| MAIN.to_owned()))
}
