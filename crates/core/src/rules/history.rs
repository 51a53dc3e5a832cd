//! What a run has read, changed and proved, as far as checks on its state need to know. Its size is bounded.

use serde::{Deserialize, Serialize};

use super::{Ran, paths};
use crate::{Call, Effect};

const MOST_FILES: usize = 256;
const MOST_PASSES: usize = 32;
/// An agent that says one of these of its own work is unsure.
const DOUBTS: [&str; 10] = [
    "i'm not sure",
    "i am not sure",
    "i'm unsure",
    "i am unsure",
    "i'm not certain",
    "i am not certain",
    "i'm guessing",
    "i am guessing",
    "i'll just guess",
    "my best guess",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    /// Counts the calls that have changed the project.
    pub edits: u64,
    pub read: Vec<String>,
    /// Whether some call's reads were not gathered.
    pub missed_reads: bool,
    /// Whether nothing was gathered of some call.
    pub missed_facts: bool,
    /// Each changed file, with the count of edits at its last change.
    pub changed: Vec<(String, u64)>,
    /// Each command that passed when it last ran, with the count of edits that it had seen.
    pub passed: Vec<(Ran, u64)>,
    /// Why the agent counts as unsure.
    pub doubt: Option<String>,
    /// Whether it has put a question to a person.
    pub has_asked: bool,
}

/// What a call adds to the history, once it has come back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Deed {
    reads: Vec<String>,
    writes: Vec<String>,
    proves: Vec<Ran>,
    is_command: bool,
    is_question: bool,
    /// The count of edits when it began.
    edits: u64,
}

impl Deed {
    pub fn changes(&self) -> bool {
        !self.writes.is_empty()
    }
}

/// Whether a change to this path is a change to the project's work.
pub fn is_work(path: &str) -> bool {
    !paths::is_outside(path) && !path.starts_with(".git/") && !path.ends_with(".log")
}

/// Whether a call changes something, as far as is known.
pub(super) fn is_change(call: &Call) -> bool {
    match call.facts.as_deref().filter(|facts| !facts.writes.is_empty()) {
        Some(facts) => call.effect == Effect::External || facts.writes.iter().any(|file| is_work(&file.path)),
        None => matches!(call.effect, Effect::Write | Effect::External),
    }
}

/// Whether a tool of this name puts a question to a person.
fn is_question(tool: &str) -> bool {
    const NAMES: [&str; 5] = ["askuser", "askhuman", "askfollowup", "askquestion", "requestuserinput"];
    // Each has one of two rare letters.
    tool.bytes().any(|letter| matches!(letter | 0x20, b'k' | b'q')) && {
        let tool = tool.to_ascii_lowercase().replace(['_', '-'], "");
        tool == "question" || NAMES.iter().any(|name| tool.contains(name))
    }
}

impl History {
    pub fn begin(&mut self, rules: &(impl Watched + ?Sized), call: &Call) -> Deed {
        let mut deed = Deed {
            is_command: call.command.is_some(),
            is_question: is_question(&call.tool),
            edits: self.edits,
            ..Deed::default()
        };
        self.missed_facts |= call.facts.is_none();
        self.missed_reads |= call.facts.as_ref().is_none_or(|facts| facts.reads.is_none());
        let Some(facts) = &call.facts else { return deed };
        for path in facts.reads.iter().flatten() {
            add(&mut deed.reads, crate::redacted(path), MOST_FILES, |path| rules.names(path));
        }
        for file in facts.writes.iter().filter(|file| is_work(&file.path)) {
            add(&mut deed.writes, crate::redacted(&file.path), MOST_FILES, |path| rules.names(path));
        }
        deed.proves = facts.commands.iter().filter(|ran| ran.proven).take(MOST_PASSES).map(Ran::redacted).collect();
        deed
    }

    pub fn end(&mut self, rules: &(impl Watched + ?Sized), deed: Deed, failed: bool) {
        self.passed.retain(|(ran, _)| !deed.proves.contains(ran));
        // A shell line that fails may have done a part of its work.
        if failed && !deed.is_command {
            return;
        }
        self.has_asked |= deed.is_question;
        // What ran beside another call's edit has not seen that edit.
        let seen = deed.edits + u64::from(deed.changes() && deed.edits == self.edits);
        self.edits += u64::from(deed.changes());
        self.add_reads(rules, deed.reads);
        for path in deed.writes {
            self.changed.retain(|(known, _)| *known != path);
            add(&mut self.changed, (path, self.edits), MOST_FILES, |(path, _)| rules.names(path));
        }
        for ran in deed.proves.into_iter().filter(|_| !failed) {
            add(&mut self.passed, (ran, seen), MOST_PASSES, |(ran, _)| rules.lists(ran));
        }
    }

    pub fn add_reads(&mut self, rules: &(impl Watched + ?Sized), reads: Vec<String>) {
        for path in reads {
            self.read.retain(|known| *known != path);
            add(&mut self.read, path, MOST_FILES, |path| rules.names(path));
        }
    }

    pub fn hear(&mut self, words: &str) {
        let words = words.to_lowercase().replace('’', "'");
        if let Some(doubt) = DOUBTS.iter().find(|doubt| words.contains(*doubt)) {
            self.doubt.get_or_insert_with(|| {
                format!("you said \"{}\"", doubt.replacen("i'", "I'", 1).replacen("i am", "I am", 1))
            });
        }
    }

    pub fn has_read<'a>(&self, patterns: impl Iterator<Item = &'a str> + Clone) -> bool {
        self.read.iter().any(|path| paths::cover(patterns.clone(), path, false))
    }

    /// The last changed file among `patterns`, with the count of edits at its change.
    pub fn last_change<'a>(&self, patterns: impl Iterator<Item = &'a str> + Clone) -> Option<&(String, u64)> {
        self.changed.iter().rfind(|(path, _)| paths::cover(patterns.clone(), path, true))
    }
}

/// The files and commands that rules ask about. They are the last to be forgotten.
pub(super) trait Watched {
    /// Whether a rule on the run's state names this file.
    fn names(&self, path: &str) -> bool;
    /// Whether a rule lists this command.
    fn lists(&self, command: &Ran) -> bool;
}

/// Adds to a list of at most `most`. The oldest item that does not matter makes room, or else the oldest.
fn add<T>(items: &mut Vec<T>, item: T, most: usize, matters: impl Fn(&T) -> bool) {
    if items.len() >= most {
        items.remove(items.iter().position(|item| !matters(item)).unwrap_or(0));
    }
    items.push(item);
}
