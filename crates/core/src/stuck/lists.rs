//! Knows a request for the next item of something that the agent was shown.

use serde::{Deserialize, Serialize};

use super::Step;
use super::words::words;
use crate::recent::Recent;

/// An agent that has taken this many items from a list is working through it.
const WORKING_THROUGH: u32 = 10;
const MOST_SHOWN: usize = 3;

/// Late answers that the agent may be working through, item by item.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Lists {
    /// Each with the shape of the request that got it.
    shown: Recent<(u64, String), MOST_SHOWN>,
    /// How many items the agent has taken from them.
    ticked: u32,
    /// Whether they were dropped to save room, so that anything may be on them.
    is_lost: bool,
}

impl Lists {
    pub fn show(&mut self, step: &Step) {
        if words(step.text).nth(5).is_some() {
            let oldest = (self.shown.len() == MOST_SHOWN).then(|| self.shown.pop_front()).flatten();
            let mut list = oldest.unwrap_or_default().1;
            step.text.clone_into(&mut list);
            self.shown.add((step.made.asked.fingerprint.shape, list));
        }
    }

    pub fn forget(&mut self) {
        self.is_lost |= !self.shown.is_empty();
        self.shown.clear();
    }

    /// Whether `least` of a request's `fresh` words are on a list or in the task. Its own earlier pages are no list.
    pub fn tick(&mut self, fresh: &[&str], least: usize, shape: u64, task: &str) -> bool {
        let names_one = |list: &str| {
            let mut named = fresh.iter().filter(|&&term| list.contains(term) && words(list).any(|word| word == term));
            named.nth(least.saturating_sub(1)).is_some()
        };
        let list = self.shown.take(|(source, list)| *source != shape && names_one(list));
        let is_listed = list.is_some() || names_one(task);
        self.shown.extend(list);
        self.ticked = self.ticked.saturating_add(is_listed.into());
        // The middle of a long list is not kept, but an agent that began at its top is still in it.
        let is_cut =
            || self.shown.iter().map(|(_, list)| list.as_str()).chain([task]).any(|list| list.contains("…]\n"));
        is_listed || self.is_lost || (self.ticked >= WORKING_THROUGH && is_cut())
    }
}
