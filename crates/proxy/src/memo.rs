//! What the proxy keeps with a run in the ledger, so that it outlasts a restart and is the same for a whole fleet.

use std::time::Duration;

use checkrein_core::Moment;
use checkrein_session::Session;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::caller::Caller;

const MOST_NOTES: usize = 64;
const LONGEST_NOTE: usize = 8_000;
/// Only a note this old may make way for another: a conversation that loses one of its notes can become invalid.
const NOTE_LIFE: Duration = Duration::from_hours(24);
const MOST_AGENTS: usize = 64;

/// A value that is kept under a key of its own.
pub trait Kept: Default + PartialEq + Serialize + DeserializeOwned {
    const KEY: &str;

    fn load(session: &Session) -> Self {
        session.recall(Self::KEY)
    }

    fn save(&self, session: &mut Session) {
        session.remember(Self::KEY, &Some(self).filter(|kept| **kept != Self::default()));
    }

    fn change<T>(session: &mut Session, change: impl FnOnce(&mut Self) -> T) -> T {
        let mut kept = Self::load(session);
        let answer = change(&mut kept);
        kept.save(session);
        answer
    }
}

/// What models have been told. A signature on a model's thinking covers all that came before it, so each note goes
/// into every later request of its conversation, with the same text and in the same place.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Notes(Vec<Note>);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Note {
    place: (usize, u64),
    text: String,
    at: Moment,
}

impl Kept for Notes {
    const KEY: &str = "proxy notes";
}

impl Notes {
    /// Adds a note at the end of a conversation, and says whether there was room.
    pub fn add(session: &mut Session, place: (usize, u64), text: &str) -> bool {
        let at = session.now();
        let is_added = Self::change(session, |Self(notes)| {
            if let Some(note) = notes.iter_mut().find(|note| note.place == place) {
                if !note.text.contains(text) && note.text.len() < LONGEST_NOTE {
                    note.text = format!("{}\n{text}", note.text);
                }
                return true;
            }
            if notes.len() >= MOST_NOTES {
                notes.retain(|note| at.since(note.at) < NOTE_LIFE);
            }
            (notes.len() < MOST_NOTES).then(|| notes.push(Note { place, text: text.to_owned(), at })).is_some()
        });
        if !is_added {
            session.caveat(&format!(
                "The model was given {MOST_NOTES} notes, which is all that a proxy keeps, and no more."
            ));
        }
        is_added
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = ((usize, u64), &str)> {
        self.0.iter().map(|note| (note.place, note.text.as_str()))
    }

    /// The most tokens that they add to a request.
    pub fn tokens(&self) -> u64 {
        self.0.iter().map(|note| note.text.len() as u64 + 16).sum()
    }
}

/// What each agent is owed or has had.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Agents {
    waiting: Vec<Waiting>,
    /// Those that have had a final message. If they come back, they get an error.
    ended: Vec<String>,
}

/// A note that waits for the next request of a conversation.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Waiting {
    /// In hexadecimal.
    conversation: String,
    note: String,
    /// Whether that request has to bring a result.
    #[serde(default)]
    needs_result: bool,
}

impl Kept for Agents {
    const KEY: &str = "proxy agents";
}

impl Agents {
    /// Leaves a note for the conversation's next request; or, if it `can_wait`, for the next that brings a result.
    pub fn leave_note(session: &mut Session, caller: &Caller, note: String, can_wait: bool) {
        let new = Waiting { conversation: address(caller), note, needs_result: can_wait };
        Self::change(session, |Self { waiting, .. }| {
            waiting.retain(|old| (&old.conversation, old.needs_result) != (&new.conversation, new.needs_result));
            waiting.truncate(MOST_AGENTS - 1);
            waiting.insert(0, new);
        });
    }

    pub fn take_note(session: &mut Session, caller: &Caller, has_results: bool) -> Option<String> {
        let is_its = |it: &mut Waiting| it.conversation == address(caller) && (has_results || !it.needs_result);
        let notes: Vec<_> = Self::change(session, |it| it.waiting.extract_if(.., is_its).map(|it| it.note).collect());
        (!notes.is_empty()).then(|| notes.join("\n"))
    }

    /// Marks an agent as ended, and says whether that is news to it.
    pub fn end(session: &mut Session, agent: &str) -> bool {
        Self::change(session, |Self { ended, .. }| {
            let is_news = ended.len() < MOST_AGENTS && !ended.iter().any(|known| known == agent);
            is_news.then(|| ended.push(agent.to_owned())).is_some()
        })
    }
}

fn address(caller: &Caller) -> String {
    format!("{:x}", caller.conversation())
}
