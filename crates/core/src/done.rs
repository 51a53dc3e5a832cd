//! What a run has to show for itself.

use serde::{Deserialize, Serialize};

use crate::run::OpenCall;
use crate::units::grouped;
use crate::{Effect, one_line};

/// The work of a run so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Done {
    /// The files that it changed.
    pub files: Listed,
    /// Its sends, payments and creations, and its changes to anything but a file.
    pub actions: Listed,
    /// The commands that passed when they last ran.
    pub passed: Listed,
    /// The last thing that an agent said.
    pub last_words: String,
}

/// The latest items of a list that may be long.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    /// Oldest first.
    pub items: Vec<String>,
    /// How many earlier ones are only in the record.
    pub earlier: u64,
}

impl Listed {
    fn add(&mut self, item: &str, room: usize) {
        if self.items.len() >= room {
            self.items.remove(0);
            self.earlier += 1;
        }
        self.items.push(item.to_owned());
    }

    fn remove(&mut self, item: &str) {
        self.items.retain(|listed| listed != item);
    }

    /// The last few in a sentence, each between `quotes`.
    fn describe(&self, most: usize, quote: &str) -> Option<String> {
        let hidden = self.items.len().saturating_sub(most);
        let shown: Vec<_> = self.items.iter().skip(hidden).map(|item| format!("{quote}{item}{quote}")).collect();
        match self.earlier + hidden as u64 {
            _ if shown.is_empty() => None,
            0 => Some(shown.join(", ")),
            more => Some(format!("{} and {} before them", shown.join(", "), grouped(more))),
        }
    }
}

impl Done {
    pub(crate) fn add(&mut self, call: &OpenCall, failed: bool) {
        if call.is_command {
            self.passed.remove(&call.label);
        }
        if failed {
            return;
        }
        for file in &call.writes {
            self.files.remove(file);
            self.files.add(file, 100);
        }
        match call.effect {
            _ if call.finishes => self.actions.add(&call.label, 50),
            Effect::External => self.actions.add(&call.label, 50),
            Effect::Write if call.writes.is_empty() => self.actions.add(&call.label, 50),
            Effect::Unknown if call.is_command => self.passed.add(&call.label, 20),
            _ => {}
        }
    }

    pub(crate) fn hear(&mut self, words: &str) {
        if !words.trim().is_empty() {
            self.last_words = one_line(words, 600);
        }
    }

    /// A line for each kind of work.
    pub fn lines(&self) -> Vec<String> {
        let work = [
            self.files.describe(12, "").map(|files| format!("changed {files}")),
            self.actions.describe(6, "`").map(|actions| format!("did {actions}")),
            self.passed.describe(4, "`").map(|commands| format!("passed {commands}")),
        ];
        let mut lines: Vec<_> = work.into_iter().flatten().collect();
        if lines.is_empty() {
            lines.push("no change that checkrein saw".to_owned());
        }
        if !self.last_words.is_empty() {
            lines.push(format!("last words: \"{}\"", self.last_words));
        }
        lines
    }
}
