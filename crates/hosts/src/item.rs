//! What happens in a conversation, in the same terms for every host, whether a hook or a log says so.

use checkrein_core::{CallKey, Effect, MAIN, Money, RunState, Status, Tokens, WindowUse};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::results::ToolResult;

/// One thing that happened to an agent.
#[derive(Debug)]
pub enum Item {
    /// A person asked for something, which begins a run. In a subagent's log, its parent did.
    Prompt {
        /// What names the run in a log. A copy of the conversation has the same.
        id: Option<String>,
        /// What was asked.
        text: String,
        /// The top agent's name, if it has one of its own.
        agent: Option<String>,
        /// Whether a person was watching.
        attended: bool,
    },
    /// The agent has started.
    Spawned {
        /// Its name.
        name: String,
        /// The agent that started it.
        parent: String,
    },
    /// It is about to ask its model.
    Turn,
    /// Its model answered.
    Used(ModelUsage),
    /// So much of its subscription is used.
    Plan(Vec<WindowUse>),
    /// It said this.
    Words(String),
    /// It makes a call.
    Call(ToolCall),
    /// It gives its final answer, which its host takes as a call.
    FinalCall(ToolCall),
    /// A call came back, which may never have been announced.
    Returned(ToolCall, ToolResult),
    /// A call that is known only by its key came back.
    Outcome(CallKey, ToolResult),
    /// It said the first in a turn with no call, was given the second, and goes on.
    Said(String, String),
    /// The top agent had ended, and its host has it take another turn. If a message started that, this is its hash.
    Continued(Option<u64>),
    /// Its host is replacing its history with a summary, unasked.
    Compacting,
    /// The host held a call back as a repeat.
    Withheld,
    /// Its host has put a question about this to a person.
    Asked(String),
    /// The person has answered it.
    Answered,
    /// It means to end, with these words.
    Finished(String),
    /// This weakens the guard or its figures.
    Caveat(String),
    /// A log shows this between the steps. A hook has no need to report it.
    Mark(Mark),
}

/// What a log shows of where an agent works and how its work ended.
#[derive(Debug)]
pub enum Mark {
    /// It works in this folder from now on.
    Entered(String),
    /// Its turn is over, so any words since its last call were its final answer.
    Idle,
    /// A person or a hook cut it short.
    Interrupted,
    /// A limit of the host's ended it.
    Limit,
    /// An error ended it.
    Failed,
}

impl From<Mark> for Item {
    fn from(mark: Mark) -> Self {
        Self::Mark(mark)
    }
}

impl Item {
    pub(crate) fn prompt(id: Option<&str>, text: &str, agent: Option<&str>, attended: bool) -> Self {
        Self::Prompt { id: id.map(str::to_owned), text: text.to_owned(), agent: agent.map(str::to_owned), attended }
    }

    pub(crate) fn spawned(name: Option<&str>, parent: &str) -> Self {
        Self::Spawned { name: name.unwrap_or("subagent").to_owned(), parent: parent.to_owned() }
    }

    /// A person is asked about a call of `tool`, of which these are the arguments or the details.
    pub(crate) fn asked(tool: &str, details: &Value) -> Self {
        let detail = |name| details.get(name).and_then(Value::as_str);
        let file = || ["file_path", "filePath", "url"].into_iter().find_map(detail).map(|it| format!("{tool} {it}"));
        Self::Asked(detail("command").map(str::to_owned).or_else(file).unwrap_or_else(|| tool.to_owned()))
    }

    pub(crate) fn outcome(call: &str, result: ToolResult) -> Self {
        Self::Outcome(CallKey::of_id(call), result)
    }

    /// The top agent is sent a message that no person typed.
    pub(crate) fn message(text: &str) -> Self {
        Self::Continued(Some(xxh3_64(text.as_bytes())))
    }

    /// An agent means to end. A host can keep the top one talking for ever, with no call to count, so then it has
    /// taken a turn.
    pub fn ending(run: Option<&RunState>, agent: &str, words: &str) -> Self {
        if let Some(run) = run.filter(|run| agent == MAIN && run.is_continued() && run.status() == Status::Finished) {
            let words = if words.is_empty() { &run.done().last_words } else { words };
            Self::Said(words.to_owned(), String::new())
        } else {
            Self::Finished(words.to_owned())
        }
    }
}

/// What one model response used.
#[derive(Debug)]
pub struct ModelUsage {
    /// The same in every copy of the response, and in no other response. A log's may go on where a hook's ends.
    pub id: Option<String>,
    /// The model's name.
    pub model: String,
    /// Its tokens.
    pub tokens: Tokens,
    /// What the host says that it cost.
    pub cost: Option<Money>,
}

impl ModelUsage {
    /// How the id begins of a conversation's total, which is all that some logs have. Those of its parts go on from it.
    pub const TOTAL: &str = "total of ";

    pub(crate) fn new(id: Option<&str>, model: Option<&str>, tokens: Tokens) -> Self {
        Self { id: id.map(str::to_owned), model: model.unwrap_or("unknown").to_owned(), tokens, cost: None }
    }
}

/// A tool call.
#[derive(Clone, Debug)]
pub struct ToolCall {
    /// The host's id for it.
    pub id: Option<String>,
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    pub args: Value,
    /// What it does, where the host knows better than its name tells.
    pub effect: Option<Effect>,
}

impl ToolCall {
    pub(crate) fn new(id: Option<&str>, tool: &str, args: Value, effect: Option<Effect>) -> Self {
        Self { id: id.map(str::to_owned), tool: tool.to_owned(), args, effect }
    }
}
