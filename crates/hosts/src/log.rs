//! The logs that hosts keep, read after the fact into the same events that their hooks give.

use std::path::{Path, PathBuf};

use checkrein_core::{CallKey, Effect, Moment, Money, Tokens};
use checkrein_session::{Request, Response};
use jiff::Timestamp;
use serde_json::Value;

use crate::meter::Spent;
use crate::results::ToolResult;
use crate::{HOSTS, Host, json};

/// How one host logs its conversations.
pub struct Log {
    /// Is given the user's home, and the host's folder of user settings.
    pub(crate) places: fn(home: &Path, settings: &Path) -> Vec<PathBuf>,
    pub(crate) is_companion: fn(&Path) -> bool,
    pub(crate) recognise: fn(&Path, head: &str) -> Option<Transcript>,
}

/// The files and folders on this machine that hold the hosts' logs, for the user whose folder is `home`.
pub fn places(home: &Path) -> Vec<PathBuf> {
    let of_host = |host: &&dyn Host| Some((host.log()?.places)(home, &(host.setup().user_folder)(home)));
    HOSTS.iter().filter_map(of_host).flatten().collect()
}

/// Whether a file is one that a host keeps among its logs, and that holds no run.
pub fn is_companion(path: &Path) -> bool {
    HOSTS.iter().filter_map(|host| host.log()).any(|log| (log.is_companion)(path))
}

/// The host whose file this is, and what it is, by the text that it begins with.
pub fn recognise(path: &Path, head: &str) -> Option<(&'static str, Transcript)> {
    HOSTS.iter().find_map(|host| Some((host.name(), (host.log()?.recognise)(path, head)?)))
}

/// One file of a host's.
pub struct Transcript {
    /// What its subagents' files know it by.
    pub key: String,
    /// The folder that those files are in.
    pub family: PathBuf,
    /// Whose it is, if not a top agent's.
    pub subagent: Option<Subagent>,
    /// How to read it.
    pub form: Form,
}

/// An agent whose work belongs to another's conversation.
#[derive(Clone, Debug)]
pub struct Subagent {
    /// The [`Transcript::key`] of the file that it belongs to.
    pub belongs_to: String,
    /// Its id.
    pub id: String,
    /// Its name.
    pub name: String,
    /// The agent that started it, if not the one in that file.
    pub parent: Option<String>,
    /// A time no later than its first event.
    pub started: Moment,
}

/// Takes all that happened in one conversation, in order, each with its agent's id.
pub type Listener<'a> = &'a mut dyn FnMut(Vec<(String, Logged)>);

/// Why a database cannot be read.
pub type Fault = Box<dyn std::error::Error>;

/// The kinds of file.
pub enum Form {
    /// One agent's work, a line of JSON at a time.
    Lines(Box<dyn LineReader>),
    /// The same as one document.
    Document(Box<dyn LineReader>),
    /// Many conversations, which this reads.
    Database(fn(&Path, Listener) -> Result<(), Fault>),
}

/// Reads one agent's transcript from its start.
pub trait LineReader {
    /// Adds what this line tells.
    fn read(&mut self, line: &str, told: &mut Told) -> serde_json::Result<()>;
}

/// What a transcript has told so far.
#[derive(Debug, Default)]
pub struct Told {
    /// The time of the last line that had one.
    pub now: Moment,
    /// The events that have not been taken yet.
    pub events: std::collections::VecDeque<Logged>,
}

impl Told {
    /// Has `reader` read one line, as JavaScript may have written it.
    pub fn read(&mut self, reader: &mut dyn LineReader, line: &str) -> serde_json::Result<()> {
        reader.read(&json::mend(line), self)
    }

    /// Adds an event at the present time.
    pub fn tell(&mut self, item: Item) {
        self.events.push_back(Logged { at: self.now, item });
    }

    pub(crate) fn advance_to(&mut self, timestamp: Option<&str>) {
        self.now = timestamp.and_then(moment).unwrap_or(self.now);
    }
}

/// One event in a log.
#[derive(Debug)]
pub struct Logged {
    /// When.
    pub at: Moment,
    /// What.
    pub item: Item,
}

/// The kinds of event in a log.
#[derive(Debug)]
pub enum Item {
    /// A person asked for something. For a subagent, its parent did.
    Prompt {
        /// What names the run. A copy of the conversation has the same.
        id: Option<String>,
        /// What was asked.
        text: String,
        /// Whether a person was watching.
        attended: bool,
    },
    /// The agent works in this folder from now on.
    Entered(String),
    /// The agent has started.
    Spawned {
        /// Its name.
        name: String,
        /// The agent that started it.
        parent: String,
    },
    /// Its model answered.
    Used(Bill),
    /// It said this.
    Words(String),
    /// It made a call.
    Call(LoggedCall),
    /// A call came back.
    Outcome {
        /// Which call.
        call: CallKey,
        /// Its result or its error.
        result: Result<String, String>,
    },
    /// The host held a call back as a repeat.
    Withheld,
    /// Its turn is over, so any words since its last call were its final answer.
    Idle,
    /// A hook sent it back to work.
    SentBack,
    /// A person or a hook cut it short.
    Interrupted,
    /// A limit of the host's ended it.
    Limit,
    /// An error ended it.
    Failed,
}

impl Item {
    pub(crate) fn outcome(call: &str, ToolResult { text, failed }: ToolResult) -> Self {
        Self::Outcome { call: CallKey::of_id(call), result: if failed { Err(text) } else { Ok(text) } }
    }
}

/// What one model response used.
#[derive(Debug)]
pub struct Bill {
    /// The same in every copy of the response, and in no other response.
    pub(crate) id: Option<String>,
    pub(crate) model: String,
    pub(crate) tokens: Tokens,
    pub(crate) cost: Option<Money>,
}

impl Bill {
    /// The response as the library takes it.
    pub fn response(&self) -> Response<'_> {
        Response { id: self.id.as_deref(), model: &self.model, tokens: self.tokens, cost: self.cost }
    }
}

impl From<Spent> for Item {
    fn from(Spent { id, model, tokens }: Spent) -> Self {
        Self::Used(Bill { id, model, tokens, cost: None })
    }
}

/// A tool call.
#[derive(Debug)]
pub struct LoggedCall {
    pub(crate) id: String,
    pub(crate) tool: String,
    pub(crate) args: Value,
    pub(crate) effect: Option<Effect>,
}

impl LoggedCall {
    /// The call as the library takes it.
    pub fn request(&self) -> Request<'_> {
        Request { id: Some(&self.id), tool: &self.tool, args: &self.args, effect: self.effect }
    }
}

pub(crate) fn moment(timestamp: &str) -> Option<Moment> {
    timestamp.parse::<Timestamp>().ok()?.as_millisecond().try_into().ok().map(Moment)
}

pub(crate) fn first_line(head: &str) -> &str {
    head.trim_start().lines().next().unwrap_or_default()
}

pub(crate) fn key_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
