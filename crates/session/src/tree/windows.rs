//! The spans of time in which the agent's calls ran, which say whose a change is.

use std::path::{Path, PathBuf};

use checkrein_core::CallKey;
use serde::{Deserialize, Serialize};

use super::version::{Micros, TICK};

/// With more calls than this since the whole tree was compared, that is due.
pub const MOST_WINDOWS: usize = 256;

/// Where a call works, by absolute paths.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    pub cwd: PathBuf,
    /// The words of each of its commands, and the folder that it runs in.
    pub commands: Vec<(Vec<String>, PathBuf)>,
    /// The files that it says it will write.
    pub files: Vec<PathBuf>,
    /// Whether it may write others.
    pub runs_a_program: bool,
    /// Whether that program may go on after the call has come back.
    pub lingers: bool,
    /// Whether it runs `git stash`.
    pub stashes: bool,
}

/// One call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Window {
    pub call: CallKey,
    pub from: Micros,
    pub to: Option<Micros>,
    pub runs_a_program: bool,
    /// The files that it said it would write, with their stamps at the time.
    pub files: Vec<(PathBuf, u64)>,
    /// The rules that its changes are not put to: it was approved, or has been counted against them already.
    pub excused: Vec<String>,
    /// Until it has come back: its shell line, and those of its folders that are not there yet.
    pub line: Option<String>,
    pub unmade: Vec<PathBuf>,
    /// Whether it runs `git stash`.
    pub stashes: bool,
    /// The places in the journal of the work trees that it works in. The first is that of its checks.
    pub trees: Vec<usize>,
    /// Whether it runs a command that a rule asks to pass.
    pub is_check: bool,
}

/// Who made a change.
pub enum Author<'w> {
    /// An edit tool of the agent's, which the rules have judged by its text.
    Tool,
    /// This call.
    Program(&'w Window),
    /// Perhaps a call that has not come back.
    Unsure,
    /// Somebody else, between the agent's calls.
    Other,
}

impl Window {
    /// Whether it said that it would write the file at `place`, whose time is `at`.
    pub fn announces(&self, place: &Path, at: Micros) -> bool {
        self.from <= at + TICK && self.to.is_none_or(|to| at <= to) && self.files.iter().any(|(file, _)| file == place)
    }
}

/// Who changed the file at `place`, whose time is `at`. It was as before at `looked`, and `ending` has just come back.
pub fn author<'w>(
    windows: &'w [Window],
    ending: Option<&'w Window>,
    place: &Path,
    at: Micros,
    looked: Micros,
) -> Author<'w> {
    let since = || windows.iter().rev().filter(|window| window.to.is_none_or(|to| to > looked && at <= to));
    let edits = |window: &Window| !window.runs_a_program && window.files.iter().any(|(file, _)| file == place);
    let programs = || since().filter(|window| window.runs_a_program && window.from <= at + TICK);
    if since().any(edits) {
        Author::Tool
    } else if let Some(window) = ending.filter(|window| window.from <= looked) {
        Author::Program(window)
    } else if let Some(window) = programs().find(|window| window.to.is_some()) {
        Author::Program(window)
    } else if programs().next().is_some() {
        Author::Unsure
    } else {
        Author::Other
    }
}
