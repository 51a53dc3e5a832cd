//! All that a host declares about itself.

use checkrein_core::{Moment, WindowUse};
use serde_json::Value;

use crate::driver::{Decoded, Reply};
use crate::log::Log;
use crate::parent::Parent;
use crate::resume::Resume;
use crate::schema::Files;
use crate::setup::Setup;

/// A coding agent that calls hooks. [`Host::new`] takes what every host needs, and gives the rest defaults.
pub struct Host {
    /// Its name on the command line.
    pub name: &'static str,
    /// Where its hooks go, and what they need.
    pub setup: &'static Setup,
    /// Reads a hook's payload.
    pub decode: fn(&str) -> Decoded<'_>,
    /// Whether it sent a payload to Claude Code's hooks, which it also runs, given which fields that has.
    pub is_borrowing: fn(HasField) -> bool,
    /// A reply that shows the person a warning and holds nothing up, whatever the event was.
    pub warn: fn(&str) -> Reply,
    /// The patterns of the files that can turn its hooks off, if those are not just the file that holds them.
    pub guarded: Option<&'static [&'static str]>,
    /// How it logs its conversations, if checkrein can read that.
    pub log: Option<&'static Log>,
    /// Its agents' files and its settings, if `checkrein lint` checks them.
    pub files: Option<&'static Files>,
    /// How it resumes a conversation with nobody watching, if it can.
    pub resume: Option<&'static Resume>,
    /// Reads the use of its subscription in the payload that its status line is sent at this moment.
    pub plan_in_status: fn(&Value, Moment) -> Vec<WindowUse>,
    /// How its model requests look to the proxy.
    pub client: Client,
}

/// Whether a payload has a field.
type HasField<'a> = &'a dyn Fn(&str) -> bool;

/// Looks up a header of a request or a response.
pub(crate) type Headers<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A host as a client of a model's API.
pub struct Client {
    /// Whether it sent the request with these headers.
    pub is_sender: fn(Headers) -> bool,
    /// The headers that name its conversation.
    pub session_headers: &'static [&'static str],
    /// The headers that name a subagent, and the agent that started it.
    pub agent_headers: Option<(&'static str, &'static str)>,
    /// Whether it answers a call of an unknown tool with an error, and goes on.
    pub survives_unknown_tools: bool,
    /// Reads the use of its subscription in the headers of a response that comes at this moment.
    pub plan_in_headers: fn(Headers, Moment) -> Vec<WindowUse>,
}

impl Client {
    /// One that the proxy cannot tell from any other program.
    pub const UNKNOWN: Self = Self {
        is_sender: |_| false,
        session_headers: &[],
        agent_headers: None,
        survives_unknown_tools: false,
        plan_in_headers: |_, _| Vec::new(),
    };
}

impl Host {
    /// A host that has hooks and nothing more. Its warnings go to stderr, where no host takes them for a refusal.
    pub const fn new(name: &'static str, setup: &'static Setup, decode: fn(&str) -> Decoded<'_>) -> Self {
        let warn = |warning: &str| Reply { stderr: warning.to_owned(), ..Reply::default() };
        Self {
            name,
            setup,
            decode,
            is_borrowing: |_| false,
            warn,
            guarded: None,
            log: None,
            files: None,
            resume: None,
            plan_in_status: |_, _| Vec::new(),
            client: Client::UNKNOWN,
        }
    }

    /// The id of its process, if that is certainly the one that runs this hook.
    pub fn process_id(&self) -> Option<u32> {
        let parent = Parent::find()?;
        parent.is_one_of(self.setup.programs).then_some(parent.pid)
    }

    pub(crate) fn guarded_files(&self) -> Vec<String> {
        match self.guarded {
            Some(files) => files.iter().copied().map(str::to_owned).collect(),
            None => ["", "~/"].map(|top| format!("{top}{}/{}", self.setup.folder, self.setup.file)).into(),
        }
    }
}
