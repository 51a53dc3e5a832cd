//! What an agent has been shown lately.

use serde::{Deserialize, Serialize};

use super::words::{mix, word_hash, words};
use crate::recent::Recent;

/// The size of the set of lines, in words of 64 bits.
const SIZE: usize = 1024;
/// With more lines than this in it, the set would take new ones for old.
const MOST_LINES: u32 = 6000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Shown {
    /// A Bloom filter of lines that were read and words that were said. Empty until it is needed.
    pub known: Vec<u64>,
    count: u32,
    /// Late results, which the agent may be working through item by item.
    lists: Recent<String, 3>,
}

impl Shown {
    /// Takes in the hashes of some lines or words, and tells whether any of them is new.
    pub fn learn(&mut self, hashes: impl Iterator<Item = u64>) -> bool {
        if self.known.is_empty() || self.count > MOST_LINES {
            (self.known, self.count) = (vec![0; SIZE], 0);
        }
        let before = self.count;
        for hash in hashes.map(|hash| mix(0, hash)) {
            let bits = [30, 36, 42, 48].into_iter().fold(0, |bits, at| bits | 1 << (hash >> at & 63));
            if let Some(word) = self.known.get_mut((hash >> 54) as usize).filter(|word| **word & bits != bits) {
                *word |= bits;
                self.count += 1;
            }
        }
        self.count > before
    }

    pub fn add_list(&mut self, text: &str) {
        if words(text).nth(3).is_some() {
            self.lists.add(text.to_owned());
        }
    }

    /// Whether one of `terms` is in the task or on a list.
    pub fn lists_one_of(&mut self, terms: &[u32], task: &str) -> bool {
        let names_one = |list: &str| words(list).any(|word| terms.contains(&word_hash(word)));
        // The list in use is the last to be forgotten.
        let list = self.lists.take(|list| names_one(list));
        list.map(|list| self.lists.add(list)).is_some() || names_one(task)
    }
}
