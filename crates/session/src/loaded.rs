//! A project's policy once it is read, and a cache of those for a process that lives on.

use crate::{Fault, Project};
use checkrein_core::Policy;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How long a warm governor goes by what it has read.
const FRESH_FOR: Duration = Duration::from_secs(1);
const MOST_FRESH: usize = 256;

/// A project's policy, ready to decide by.
#[derive(Clone, Debug)]
pub(crate) struct Loaded {
    pub project: Project,
    pub policy: Arc<Policy>,
    /// What is wrong with the settings or the rules.
    pub broken: Vec<Fault>,
    /// The rule files that are there.
    pub rule_files: Vec<String>,
}

/// The policies that were loaded lately, and when.
#[derive(Debug, Default)]
pub(crate) struct Fresh(Mutex<HashMap<u64, (Instant, Loaded)>>);

impl Fresh {
    pub fn get_or(&self, key: impl Hash, read: impl FnOnce() -> Loaded) -> Loaded {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let (key, all) = (hasher.finish(), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some((_, terms)) = all().get(&key).filter(|(then, _)| then.elapsed() < FRESH_FOR) {
            return terms.clone();
        }
        let terms = read();
        let mut all = all();
        if all.len() >= MOST_FRESH {
            all.clear();
        }
        all.insert(key, (Instant::now(), terms.clone()));
        terms
    }
}
