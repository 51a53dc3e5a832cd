//! Small values that one hook process leaves for the next.

use checkrein_session::Session;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What was remembered under `key`, or else the default.
pub(crate) fn recall<T: DeserializeOwned + Default>(session: &Session, key: &str) -> T {
    session.recall(key).and_then(|kept| serde_json::from_str(kept).ok()).unwrap_or_default()
}

pub(crate) fn remember(session: &mut Session, key: &str, value: &impl Serialize) {
    session.remember(key, &serde_json::to_string(value).unwrap_or_default());
}

/// Adds `item` to the list under `key`, which keeps its last few.
pub(crate) fn add<T: Serialize + DeserializeOwned>(session: &mut Session, key: &str, item: T) {
    const MOST: usize = 16;
    let mut list: Vec<T> = recall(session, key);
    list.push(item);
    remember(session, key, &list.split_off(list.len().saturating_sub(MOST)));
}
