//! Small values that an entry leaves for its own next update, such as how far it has read a transcript.
//!
//! They outlast a run. Every update loads them all, so an entry forgets what it is done with.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Session;

impl Session<'_> {
    /// What was remembered under `key`, or else the default. A value that cannot be read is a fault.
    pub fn recall<T: DeserializeOwned + Default>(&self, key: &str) -> T {
        self.recall_shared(&self.own_key(key))
    }

    /// Remembers `value`, atomically with this update's events. `None`, and an empty text or list, forget the key.
    pub fn remember(&mut self, key: &str, value: &impl Serialize) {
        self.remember_shared(&self.own_key(key), value);
    }

    /// As [`remember`](Self::remember), for a key that all the entries in a run share.
    pub(super) fn remember_shared(&mut self, key: &str, value: &impl Serialize) {
        self.begin_if_needed();
        let json = serde_json::to_string(value).ok().filter(|json| !matches!(json.as_str(), "null" | "\"\"" | "[]"));
        self.stored.remember(key, &json.unwrap_or_default());
    }

    /// Forgets what was remembered under `key`.
    pub fn forget(&mut self, key: &str) {
        self.remember(key, &());
    }

    /// As [`recall`](Self::recall), for a key that all the entries in a run share.
    pub(super) fn recall_shared<T: DeserializeOwned + Default>(&self, key: &str) -> T {
        let read = self.stored.recall(key).map(serde_json::from_str).transpose();
        read.inspect_err(|_| self.unreadable.borrow_mut().push(key.to_owned())).ok().flatten().unwrap_or_default()
    }
}
