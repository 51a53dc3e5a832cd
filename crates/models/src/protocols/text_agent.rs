//! The protocol of one request, with the prompt that teaches it.

use checkrein_core::one_line;
use serde_json::Value;

use super::code_blocks::CodeBlocks;
use super::diffs::Diffs;
use super::json_blobs::{self, JsonBlobs};
use super::openers::Openers;
use super::prompt::Prompt;
use super::protocol::{Actions, Protocol};
use super::react::ReAct;
use super::results;
use super::search_replace::SearchReplace;
use super::syntax::literals;
use super::unknown::Unknown;
use super::whole_files::WholeFiles;
use super::xml_calls::XmlCalls;
use super::xml_tools::XmlTools;
use crate::message::{Message, Role, ToolCall, ToolResult};

/// A prompt may show one protocol inside another, so those that can hold others come first.
const PROTOCOLS: [&dyn Protocol; 8] =
    [&XmlCalls, &XmlTools, &ReAct, &JsonBlobs, &SearchReplace, &Diffs, &WholeFiles, &CodeBlocks];

/// How one agent acts in text.
pub struct TextAgent {
    protocol: &'static dyn Protocol,
    prompt: Prompt,
    /// Whether the agent has just run something in a turn where no action was found.
    has_missed: bool,
}

/// The model's last actions, and what came of each.
#[derive(Default)]
pub struct Step {
    pub calls: Vec<ToolCall>,
    pub results: Vec<ToolResult>,
}

impl TextAgent {
    /// An agent of the protocol that a prompt teaches; or else of the one in which the model `said` what was then executed, as the
    /// `reply` shows. None for a chat.
    pub fn of(mut prompt: Prompt, said: &str, reply: &str) -> Option<Self> {
        let taught = |prompt: &Prompt| PROTOCOLS.into_iter().find(|protocol| protocol.is_taught(prompt));
        let was_executed = !said.is_empty() && results::is_result(reply);
        let mut is_agent = was_executed;
        let protocol = taught(&prompt).or_else(|| {
            is_agent |= Unknown.is_taught(&prompt);
            prompt.widen();
            taught(&prompt)
        });
        let reads_it = |protocol: &&dyn Protocol| was_executed && !protocol.read(&prompt, said).calls.is_empty();
        let protocol = protocol.or_else(|| PROTOCOLS.into_iter().find(reads_it));
        let protocol = protocol.or_else(|| (is_agent || Unknown.is_taught(&prompt)).then_some(&Unknown))?;
        let has_missed = was_executed && results::status(reply).is_some() && protocol.read(&prompt, said).is_empty();
        Some(Self { protocol, prompt, has_missed })
    }

    /// The actions in a turn of the model.
    pub fn read(&self, words: &str) -> Actions {
        let mut actions = self.protocol.read(&self.prompt, words);
        if self.has_missed {
            actions.miss(Actions::GARBLED);
        }
        actions
    }

    /// The latest step in the last `messages` of a conversation.
    pub fn last_step(&self, messages: &[Message]) -> Option<Step> {
        let spoken: Vec<_> = messages.iter().filter(|message| message.role != Role::System).collect();
        let calls_in =
            |words: &str| Some(self.protocol.read(&self.prompt, words).calls).filter(|calls| !calls.is_empty());
        let in_transcript =
            |text: &str| results::steps(text).find_map(|(turn, result)| Some(Step::new(calls_in(turn)?, result)));
        for (at, message) in spoken.iter().enumerate().rev() {
            let (before, after) = spoken.split_at(at + 1);
            let replies: Vec<_> =
                after.iter().take_while(|next| next.role != Role::Assistant).map(|next| &*next.text).collect();
            let reply = replies.join("\n");
            let is_answered = message.role == Role::Assistant && results::is_result(&reply);
            let may_have_grown = message.role == Role::Assistant || at + 1 == spoken.len();
            if let Some(step) = (may_have_grown && !is_answered).then(|| in_transcript(&message.text)).flatten() {
                return Some(step);
            }
            if let Some(calls) = (message.role == Role::Assistant).then(|| calls_in(&message.text)).flatten() {
                // An agent that gives up on an action may be handed its task again, which is no result.
                let is_task = |place: usize| {
                    let earlier = place.checked_sub(1).and_then(|earlier| before.get(earlier));
                    earlier.is_none_or(|earlier| earlier.role != Role::Assistant || calls_in(&earlier.text).is_none())
                };
                let mut same = before.iter().enumerate().filter(|(_, earlier)| earlier.text == reply);
                let is_result = !replies.is_empty() && (is_answered || !same.any(|(place, _)| is_task(place)));
                return Some(if is_result {
                    Step::new(calls, results::bare(&reply))
                } else {
                    Step { calls, results: Vec::new() }
                });
            }
        }
        None
    }

    pub fn openers(&self) -> Openers {
        Openers::new(&self.protocol.openers(&self.prompt))
    }

    /// A turn that the agent will take for its end, with `text` in it. None if the agent wants JSON, and its prompt
    /// shows none for an end. The line breaks that set `text` apart from words already streamed stay in front.
    pub fn last_word(&self, text: &str) -> Option<String> {
        let (gap, text) = text.split_at(text.len() - text.trim_start().len());
        let turn = self.protocol.last_word(&self.prompt, &self.openers().defuse(text));
        (!self.prompt.is_typed || turn.starts_with('{')).then(|| format!("{gap}{turn}"))
    }
}

/// The step of an agent that takes native calls, and then tells of them and of their result in text.
pub fn retold(said: &str, reply: &str) -> Option<Step> {
    let told = |object: &Value| {
        let id = object.get("id")?.as_str()?.to_owned();
        Some(ToolCall { id: Some(id), ..json_blobs::calls_in(object).pop()? })
    };
    let calls: Vec<_> = literals::objects(said).iter().filter_map(told).collect();
    (!calls.is_empty()).then(|| Step::new(calls, results::bare(reply)))
}

impl Step {
    /// Calls that share one result. Each gets it with its own name, or all but the first would seem to bring no news.
    fn new(calls: Vec<ToolCall>, text: &str) -> Self {
        let failed = results::has_failed(text);
        let result = |call: &ToolCall| {
            let text = match calls.len() {
                1 => text.to_owned(),
                _ => format!("{text}\n(in one turn with {} {})", call.tool, one_line(&call.args.to_string(), 200)),
            };
            ToolResult { id: call.id.clone(), text, failed }
        };
        Self { results: calls.iter().map(result).collect(), calls }
    }
}
