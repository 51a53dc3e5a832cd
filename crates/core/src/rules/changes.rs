//! What a look at the work tree found. A call's text says what it should do; this says what it did.

use serde::{Deserialize, Serialize};

use super::Language;
use crate::CallKey;

/// What has really changed in the project since the last look.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    /// The call that has just ended, and whose outcome follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<CallKey>,
    /// How much was written during that call.
    #[serde(skip_serializing_if = "Stir::is_changed")]
    pub stir: Stir,
    /// The files that the agent's programs changed. Of a long list, the record keeps those that rules ask about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Those that are again as the agent found them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undone: Vec<String>,
    /// How the changes go against rules.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broke: Vec<Offence>,
    /// All that the run has yet to put right, if that has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standing: Option<Vec<Offence>>,
    /// The state of each work tree, if a rule is about to ask. It is empty where the agent's work is out of sight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contents: Option<Vec<Content>>,
    /// The rules whose files are watched from now on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watched: Option<Vec<String>>,
    /// Why some changes may have been missed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<String>,
    /// Whether a linked work tree that the agent worked in has been removed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_lost_a_tree: bool,
    /// What a person should know when the run ends, such as a change to a check itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
}

/// How much a call wrote, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stir {
    /// No file.
    Still,
    /// Some, but each ended as it began.
    Rewritten,
    /// Some are different now, or it is not known.
    #[default]
    Changed,
}

/// How changed files go against one rule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offence {
    /// The rule's id.
    pub rule: String,
    /// What is wrong.
    pub what: String,
    /// How to put it right, in a sentence.
    pub cure: String,
}

/// The state of those files of one work tree that a check asks about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    /// The patterns that name the files; none for the whole project.
    pub scope: Vec<String>,
    /// The same for the same names and bytes, in any work tree.
    pub digest: u64,
    /// One of them that the work in hand has changed.
    pub changed: Option<String>,
    /// Whether the agent has changed one at any time in the conversation.
    pub was_changed: bool,
    /// Whether the call in hand works in another work tree.
    pub is_elsewhere: bool,
    /// The work tree's folder, unless it is the project's.
    pub tree: Option<String>,
    /// The subprojects that the work in hand has changed, the latest first. It is empty if they are too many.
    pub parts: Vec<Part>,
}

/// The changed files that have the same nearest build file, and need tests in the same language.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Part {
    /// The folder of that build file; empty for the project's root.
    pub folder: String,
    /// One of the files.
    pub changed: String,
    /// Whether the folder is a subproject with tests of its own.
    pub has_tests: bool,
    /// As [`Content::digest`], for a subproject's files.
    pub digest: Option<u64>,
    /// The language of the tests that they need, where the project has such tests.
    pub language: Option<Language>,
}

impl Part {
    /// What its digest is kept under, as a part of `scope`.
    pub(super) fn key(&self, scope: &[String]) -> Vec<String> {
        scope.iter().cloned().chain([String::new(), self.folder.clone()]).collect()
    }
}

impl Stir {
    fn is_changed(&self) -> bool {
        *self == Self::Changed
    }
}

impl Changes {
    /// Whether there is nothing in it to record.
    pub fn is_empty(&self) -> bool {
        *self == Self { call: self.call, stir: self.stir, ..Self::default() }
    }
}
