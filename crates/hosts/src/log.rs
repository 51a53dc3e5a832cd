//! The logs that hosts keep, read after the fact into the same items that their hooks give.

use std::path::{Path, PathBuf};

use checkrein_core::Moment;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::item::{Item, ToolCall};
use crate::json;
use crate::results::ToolResult;

/// How many of a file's lines are looked at to know it by. The first may be torn, or of a kind that is new.
const OPENING_LINES: usize = 32;

/// How one host logs its conversations.
pub struct Log {
    /// The files and folders that hold them, given the user's home and the host's folder of user settings.
    pub places: fn(home: &Path, settings: &Path) -> Vec<PathBuf>,
    /// Whether a file is one that it keeps among them, and that holds no run.
    pub is_companion: fn(&Path) -> bool,
    /// What a file is, if it is one of them, by the text that it begins with.
    pub recognise: fn(&Path, head: &str) -> Option<Transcript>,
    /// A call that another program has copied out of them, as a hook would have been given it.
    pub call: fn(id: &str, tool: &str, args: Value) -> ToolCall,
    /// The same for the text of a tool's result.
    pub result: fn(tool: &str, text: &str) -> ToolResult,
}

/// One file of a host's.
pub struct Transcript {
    /// What its subagents' files may know it by.
    pub keys: Vec<String>,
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
    /// One of the [`Transcript::keys`] of the file that it belongs to.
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
pub type DatabaseError = Box<dyn std::error::Error>;

/// Which items are wanted of a log. A reader may give others too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Every one.
    All,
    /// [`Item::Used`], and the folder that the agent works in.
    Usage,
}

/// The kinds of file.
pub enum Form {
    /// One agent's work, a line of JSON at a time.
    Lines(Box<dyn LineReader>),
    /// The same as one document.
    Document(Box<dyn LineReader>),
    /// Many conversations, which this reads.
    Database(fn(&Path, Wanted, Listener) -> Result<(), DatabaseError>),
}

/// Reads one agent's transcript, a line at a time.
pub trait LineReader {
    /// Adds the items in this line.
    fn read(&mut self, line: &str, timeline: &mut Timeline) -> serde_json::Result<()>;

    /// Only [usage](Wanted::Usage) is wanted from now on. Returns some texts: a line that has none of them adds
    /// nothing to that, and need not be read.
    fn keep_to_usage(&mut self) -> &'static [&'static str];
}

/// What has been read from a transcript.
#[derive(Debug, Default)]
pub struct Timeline {
    /// The time of the last line that had one.
    pub now: Moment,
    /// The events that have not been taken yet.
    pub events: std::collections::VecDeque<Logged>,
}

impl Timeline {
    /// Has `reader` read one line, as JavaScript may have written it.
    pub fn read(&mut self, reader: &mut dyn LineReader, line: &str) -> serde_json::Result<()> {
        reader.read(&json::mend(line), self)
    }

    /// Adds an event at the present time.
    pub fn push(&mut self, item: impl Into<Item>) {
        self.events.push_back(Logged { at: self.now, item: item.into() });
    }

    /// The items in one line of a transcript that is still being written. A line that cannot be read has none.
    pub(crate) fn of_line(reader: &mut dyn LineReader, line: &str) -> impl Iterator<Item = Item> + use<> {
        let mut timeline = Self::default();
        let _ = timeline.read(reader, line);
        timeline.events.into_iter().map(|logged| logged.item)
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

pub(crate) fn moment(timestamp: &str) -> Option<Moment> {
    timestamp.parse::<Timestamp>().ok()?.as_millisecond().try_into().ok().map(Moment)
}

/// The moment so many `seconds` after the start of 1970.
pub(crate) fn moment_at(seconds: f64) -> Moment {
    Moment((seconds * 1000.0) as u64)
}

pub(crate) fn first_line(head: &str) -> &str {
    head.trim_start().lines().next().unwrap_or_default()
}

/// Those of a file's first lines that have `mark` in them and the shape of `T`. Only they are parsed.
pub(crate) fn opening_lines<T: DeserializeOwned>(head: &str, mark: &str) -> impl Iterator<Item = T> {
    head.trim_start().lines().take(OPENING_LINES).filter(move |line| line.contains(mark)).filter_map(json::line)
}

pub(crate) fn key_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
