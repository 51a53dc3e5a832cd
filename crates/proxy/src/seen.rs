//! The last request of each conversation that this process has seen. Losing one only makes the next slower to read,
//! and its hold larger.

use std::collections::HashMap;
use std::sync::Mutex;

use checkrein_models::wire::Bookmark;
use xxhash_rust::xxh3::xxh3_64;

use crate::accounts::lock;

const MOST_IN_A_RUN: usize = 64;
/// When this many conversations have been added, those not heard of since the last such time are forgotten.
const GENERATION: usize = 4096;

/// A request, and what its response told.
#[derive(Clone, Copy, Debug, Default)]
pub struct Earlier {
    pub mark: Bookmark,
    /// For whom it was made.
    pub party: u64,
    /// The hashes of its model's name and of its response's id.
    pub model: u64,
    pub response: u64,
    pub input: u64,
    pub output: u64,
    /// How often in a row this very request has been answered.
    pub times: u64,
}

#[derive(Default)]
pub struct Seen(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: HashMap<u64, Vec<Earlier>>,
    old: HashMap<u64, Vec<Earlier>>,
    added: usize,
}

pub fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

impl Seen {
    /// The conversations of a session, the latest first.
    pub fn of(&self, session: &str) -> Vec<Earlier> {
        let (all, key) = (lock(&self.0), hash(session));
        all.young.get(&key).or_else(|| all.old.get(&key)).cloned().unwrap_or_default()
    }

    /// Adds a request, in place of the one that it went on from.
    pub fn add(&self, session: &str, request: Earlier, before: Option<Bookmark>) {
        let (Generations { young, old, added }, key) = (&mut *lock(&self.0), hash(session));
        if *added >= GENERATION {
            (*old, *added) = (std::mem::take(young), 0);
        }
        let had = young.get(&key).map_or(0, Vec::len);
        let known = young.entry(key).or_insert_with(|| old.remove(&key).unwrap_or_else(|| Vec::with_capacity(1)));
        if let Some(at) = known.iter().position(|earlier| Some(earlier.mark) == before) {
            known.remove(at);
        }
        known.truncate(MOST_IN_A_RUN - 1);
        known.insert(0, request);
        *added += known.len().saturating_sub(had);
    }
}
