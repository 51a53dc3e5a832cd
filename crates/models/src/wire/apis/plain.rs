//! Requests that spend tokens and hold no conversation to judge. They are metered, and refused with an error.

use serde_json::Value;

use super::{CHAT, GEMINI, RESPONSES, responses};
use crate::Message;
use crate::wire::ending::data;
use crate::wire::json::{Edits, Object, Unreadable};
use crate::wire::watch::{Part, Sent};
use crate::wire::{Answer, Api, Reply, Request, Terms};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Plain {
    /// OpenAI's Completions, from before Chat.
    Completion,
    /// The compaction of a Responses conversation.
    Compaction,
    Embedding,
    GeminiEmbedding,
}

impl Plain {
    fn kin(&self) -> &'static dyn Api {
        match self {
            Self::Completion | Self::Embedding => CHAT,
            Self::Compaction => RESPONSES,
            Self::GeminiEmbedding => GEMINI,
        }
    }
}

impl Api for Plain {
    fn provider(&self) -> &'static str {
        self.kin().provider()
    }

    fn error(&self, status: u16, message: &str) -> Value {
        self.kin().error(status, message)
    }

    fn history(&self) -> &'static str {
        if *self == Self::Compaction { "input" } else { "prompt" }
    }

    fn message(&self, _: &Value) -> Option<Message> {
        None
    }

    fn terms(&self, request: &Object, path: &str) -> Result<Terms, Unreadable> {
        let terms = Terms { takes_no_reply: true, ..self.kin().terms(request, path)? };
        Ok(match self {
            Self::Completion => {
                let prompts =
                    request.get("prompt").as_array().map_or(1, |all| all.iter().filter(|one| !one.is_number()).count());
                Terms { copies: terms.copies.saturating_mul(prompts.max(1) as u64), ..terms }
            }
            Self::Compaction => Terms { least_cap: None, ..terms },
            Self::Embedding | Self::GeminiEmbedding => Terms { cap: Some(0), ..terms },
        })
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        edits.set(request, "max_tokens", cap);
        Ok(())
    }

    fn prepare(&self, request: &Request, edits: &mut Edits) -> Result<(), Unreadable> {
        self.kin().prepare(request, edits)
    }

    fn annotate(&self, _: &Object, _: &str, _: &mut Edits) -> Result<(), Unreadable> {
        Ok(())
    }

    fn read(&self, response: &Value, answer: &mut Answer) {
        if *self == Self::Compaction {
            responses::read_head(response, answer)
        } else {
            self.kin().read(response, answer)
        }
    }

    fn watch(&self, event: &Value, answer: &mut Answer) -> Part {
        self.kin().watch(event, answer)
    }

    fn whole(&self, reply: &Reply) -> Value {
        self.error(402, &reply.ending.text())
    }

    fn close(&self, reply: &Reply, _: &Sent) -> String {
        data([self.whole(reply)])
    }
}
