//! What a run has to show for itself.

use serde::{Deserialize, Serialize};

use crate::rules::{Changes, is_work};
use crate::stuck::Move;
use crate::units::counted;
use crate::{Effect, Outcome, one_line};

/// The work of a run so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Done {
    /// The files that it changed.
    pub files: Listed,
    /// Its sends, payments and creations, and its changes to anything but a file.
    pub actions: Listed,
    /// The commands that have passed since it last changed a file.
    pub passed: Listed,
    /// What its tools said that they changed.
    #[serde(default)]
    pub reported: Listed,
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

    /// The last few, after a count of the rest, each of which is a `noun`.
    fn last(&self, most: usize, noun: &str, quote: &str) -> Vec<String> {
        let hidden = self.items.len().saturating_sub(most);
        let rest = Some(self.earlier + hidden as u64).filter(|&rest| rest > 0);
        let shown = self.items.iter().skip(hidden).map(|item| format!("{quote}{item}{quote}"));
        rest.map(|rest| counted(rest, &format!("earlier {noun}"))).into_iter().chain(shown).collect()
    }
}

impl Done {
    pub(crate) fn add(&mut self, call: &Move, outcome: &Outcome) {
        if call.is_command {
            self.passed.remove(&call.label);
        }
        if outcome.failed {
            return;
        }
        self.change(&call.writes);
        match call.effect {
            Some(Effect::External) => self.actions.add(&call.label, 50),
            Some(Effect::Write) if call.writes.is_empty() => self.actions.add(&call.label, 50),
            Some(Effect::Unknown) if call.is_command && !outcome.is_unconfirmed => self.passed.add(&call.label, 20),
            _ => {}
        }
    }

    pub(crate) fn see(&mut self, changes: &Changes) {
        self.change(&changes.files);
        self.undo(&changes.undone);
    }

    pub(crate) fn undo(&mut self, files: &[String]) {
        files.iter().for_each(|file| self.files.remove(&one_line(file, 200)));
    }

    fn change(&mut self, files: &[String]) {
        if files.iter().any(|file| is_work(file)) {
            self.passed = Listed::default();
        }
        self.undo(files);
        files.iter().for_each(|file| self.files.add(&one_line(file, 200), 100));
    }

    pub(crate) fn report(&mut self, change: &str) {
        let change = one_line(change, 200);
        self.reported.remove(&change);
        self.reported.add(&change, 100);
    }

    pub(crate) fn hear(&mut self, words: &str) {
        if !words.trim().is_empty() && !crate::HandBack::is_in(words) {
            self.last_words = one_line(words, 600);
        }
    }

    /// A line for each kind of work.
    pub fn lines(&self) -> Vec<String> {
        let sentence = |verb, items: Vec<String>| (!items.is_empty()).then(|| format!("{verb} {}", items.join(", ")));
        let mut lines: Vec<_> = sentence("changed", self.files.last(12, "file", "")).into_iter().collect();
        lines.extend(self.actions.last(6, "call", "`").iter().map(|action| format!("ran {action}")));
        lines.extend(self.reported.last(12, "change", "\"").iter().map(|change| format!("reported {change}")));
        lines.extend(sentence("passed", self.passed.last(4, "command", "`")));
        if lines.is_empty() {
            lines.push("checkrein saw no changes".to_owned());
        }
        if !self.last_words.is_empty() {
            lines.push(format!("last words: \"{}\"", self.last_words));
        }
        lines
    }
}
