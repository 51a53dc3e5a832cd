//! The protocol of one request, with the prompt that teaches it.

use checkrein_core::one_line;
use serde_json::Value;

use super::code_blocks::CodeBlocks;
use super::diffs::Diffs;
use super::fields::Fields;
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
const PROTOCOLS: [&dyn Protocol; 9] =
    [&Fields, &XmlCalls, &XmlTools, &ReAct, &JsonBlobs, &SearchReplace, &Diffs, &WholeFiles, &CodeBlocks];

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

    /// Whether it shows that it goes on from one action to the next. A job may run one script a request, and no more.
    pub fn loops(&self) -> bool {
        self.prompt.promises_results() || !self.protocol.last_word(&self.prompt, "").is_empty()
    }

    /// Whether its final answer is a call of `submit`.
    pub fn ends_by_submit(&self) -> bool {
        Fields.is_taught(&self.prompt)
    }

    /// The latest step in the last `messages` of a conversation.
    pub fn last_step(&self, messages: &[Message]) -> Option<Step> {
        let spoken: Vec<_> = messages.iter().filter(|message| message.role != Role::System).collect();
        (0..spoken.len()).rev().find_map(|at| {
            let (before, [message, after @ ..]) = spoken.split_at(at) else { return None };
            let reply = after.first().map_or("", |next| next.text.as_str());
            let may_have_grown = after.is_empty() || (message.role == Role::Assistant && !results::is_result(reply));
            if let Some(step) = may_have_grown.then(|| self.step_within(&message.text)).flatten() {
                return Some(step);
            }
            let calls = self.calls_of(message)?;
            let is_last_turn = after.iter().all(|next| next.role != Role::Assistant);
            let failure = (!is_last_turn).then(|| self.late_failure(&calls, before, after)).flatten();
            Some(match after {
                [] => Step { calls, results: Vec::new() },
                _ => Step::new(calls, results::bare(failure.unwrap_or(reply))),
            })
        })
    }

    /// The last step of a transcript that grows in one message.
    fn step_within(&self, transcript: &str) -> Option<Step> {
        results::steps(transcript).find_map(|(turn, result)| {
            let calls = self.protocol.read(&self.prompt, turn).calls;
            (!calls.is_empty()).then(|| Step::new(calls, result))
        })
    }

    fn calls_of(&self, message: &Message) -> Option<Vec<ToolCall>> {
        let read = || self.protocol.read(&self.prompt, &message.text).calls;
        (message.role == Role::Assistant).then(read).filter(|calls| !calls.is_empty())
    }

    /// aider puts a receipt after every edit, and tells of a failure in its last message. When it gives up it tells of
    /// none, but an edit that has just failed fails again.
    fn late_failure<'m>(&self, calls: &[ToolCall], before: &[&'m Message], after: &[&'m Message]) -> Option<&'m str> {
        let failure = |messages: &[&'m Message]| {
            Some(messages.last()?.text.as_str()).filter(|text| results::has_failed(text) == Some(true))
        };
        let is_again =
            || before.iter().rev().find_map(|earlier| self.calls_of(earlier)).is_some_and(|last| last == calls);
        failure(after).or_else(|| failure(before).filter(|_| is_again()))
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
    (said.contains("'id'") || said.contains("\"id\"")).then_some(())?;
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
        let (failed, text) = (results::has_failed(text), results::without_ids(text));
        let result = |call: &ToolCall| {
            let text = match calls.len() {
                1 => text.clone(),
                _ => format!("{text}\n(in one turn with {} {})", call.tool, one_line(&call.args.to_string(), 200)),
            };
            ToolResult { id: call.id.clone(), text, failed }
        };
        Self { results: calls.iter().map(result).collect(), calls }
    }
}
