//! What the engine answers.

use serde::{Deserialize, Serialize};

use crate::rules::Breach;
use crate::{Cause, Event, HandBack};

/// The engine's answer to one event. It has no "allow": checkrein only tightens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[must_use]
pub enum Verdict<Why = Cause> {
    /// Go on.
    #[default]
    Proceed,
    /// Go on, and tell the model this. Only a step that has ended gets a note, since every host can add to a result.
    Note(Why),
    /// A person decides whether this call runs. Show them this.
    Ask(Why),
    /// This call does not run, or this agent does not end yet. Tell the model why.
    Refuse(Why),
    /// The run ends, for every agent in it.
    Stop(Box<HandBack>),
}

/// What a verdict can carry: a [`Cause`], or the words for one.
pub trait Grounds {
    /// This, and then `other`.
    #[must_use]
    fn and(self, other: Self) -> Self;
}

impl Grounds for Cause {
    fn and(self, other: Self) -> Self {
        Self::Both(self.into(), other.into())
    }
}

impl Grounds for String {
    fn and(self, other: Self) -> Self {
        self + "\n" + &other
    }
}

impl<Why: Grounds> Verdict<Why> {
    /// Keeps the stricter of two. Two notes are both given; on any other tie the earlier stands.
    pub fn tighten(self, other: Self) -> Self {
        match (self, other) {
            (Self::Note(first), Self::Note(second)) => Self::Note(first.and(second)),
            (mild, strict) if strict.strictness() > mild.strictness() => strict,
            (first, _) => first,
        }
    }

    /// Whether there is nothing to say or do.
    pub fn is_proceed(&self) -> bool {
        matches!(self, Self::Proceed)
    }

    fn strictness(&self) -> u8 {
        match self {
            Self::Proceed => 0,
            Self::Note(_) => 1,
            Self::Ask(_) => 2,
            Self::Refuse(_) => 3,
            Self::Stop(_) => 4,
        }
    }
}

impl Verdict {
    /// The same verdict with its cause in words, for an edge or the record.
    pub fn worded(self) -> Verdict<String> {
        match self {
            Self::Proceed => Verdict::Proceed,
            Self::Note(cause) => Verdict::Note(cause.to_string()),
            Self::Ask(cause) => Verdict::Ask(cause.to_string()),
            Self::Refuse(cause) => Verdict::Refuse(cause.to_string()),
            Self::Stop(hand_back) => Verdict::Stop(hand_back),
        }
    }
}

/// An event and its verdict, as a run's record holds them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The run's count of steps once the event was decided.
    pub steps: u64,
    /// What happened.
    pub event: Event,
    /// What was answered, in the words that were used.
    #[serde(default, skip_serializing_if = "Verdict::is_proceed")]
    pub verdict: Verdict<String>,
    /// What the engine itself added to the run's caveats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    /// The rules that the event ran into.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaches: Vec<Breach>,
}
