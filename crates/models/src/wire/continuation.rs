//! What a request shows of the exchanges before it, by which its conversation is known.

use super::history::Bookmark;
use super::request::{Request, fingerprint};
use crate::apis::stored::real_parent;
use crate::message::{Message, Role};

/// How many items at an end of a conversation are looked at.
const MOST_ITEMS: usize = 32;

/// One of the model's turns, as a request has it.
#[derive(Clone, Debug)]
pub struct PastTurn {
    /// What the model said and called.
    pub message: Message,
    /// The fingerprint of the item that it answered, as in [`LastExchange::end`](super::LastExchange::end).
    pub input: u64,
    /// How many items came before it.
    pub place: usize,
}

/// How much of an earlier request's conversation a request begins with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeated {
    /// Not even its beginning.
    Nothing,
    /// All but its last exchange.
    Beginning,
    /// All of it.
    Whole,
}

impl Request<'_> {
    /// How many items its conversation has.
    pub fn length(&self) -> usize {
        self.history.skipped() + self.history.items.len()
    }

    /// The provider's id for what it goes on from, even by way of a reply that checkrein made up.
    pub fn stored_past(&self) -> Option<&str> {
        let parent = self.terms.parent.as_deref().map(|id| real_parent(id).map_or(id, |(real, _)| real));
        self.terms.conversation.as_deref().or(parent)
    }

    /// How much it repeats of the request that had `mark`.
    pub fn repeats(&self, mark: &Bookmark) -> Repeated {
        let list = self.top.bytes.get(self.history.span.clone()).unwrap_or_default();
        match mark.begins(list, self.goes_on_from() == Some(*mark)) {
            None => Repeated::Nothing,
            Some(false) => Repeated::Beginning,
            Some(true) => Repeated::Whole,
        }
    }

    /// The model's last turns, at `most` so many, the latest first. Each is parsed only when it is asked for.
    pub fn past_turns(&self, most: usize) -> impl Iterator<Item = PastTurn> {
        let items = self.history.backwards(self.top.bytes).zip((0..self.length()).rev()).take(MOST_ITEMS);
        let mut messages = items.filter_map(|(item, at)| Some((self.message(&item)?, at))).peekable();
        let is_models = |(message, _): &(Message, usize)| message.role == Role::Assistant;
        // Some APIs make several items of one turn.
        let turns = std::iter::from_fn(move || {
            let mut turn = vec![messages.find(is_models)?];
            turn.extend(std::iter::from_fn(|| messages.next_if(is_models)));
            let (input, place) = messages.peek().map_or((0, 0), |(input, at)| (fingerprint(input), at + 1));
            // Google's SDK keeps each piece of a stream as an item.
            if let [(last, at), _, ..] = turn.as_slice() {
                let text = turn.iter().rev().map(|(piece, _)| piece.text.as_str()).collect();
                turn.insert(0, (Message { text, ..last.clone() }, *at));
            }
            Some(turn.into_iter().map(move |(message, _)| PastTurn { message, input, place }))
        });
        turns.take(most).flatten()
    }

    /// Its messages up to the model's first turn, and that turn. A history that is one text is one message.
    pub fn opening(&self) -> Vec<Message> {
        let items = self.history.forwards(self.top.bytes).take(MOST_ITEMS);
        let text = self.top.text(self.history_field).map(|text| Message::new(Role::User, &text.into()));
        let mut opening = Vec::from_iter(text);
        for message in items.filter_map(|item| self.message(&item)) {
            if opening.push_mut(message).role == Role::Assistant {
                break;
            }
        }
        opening
    }
}
