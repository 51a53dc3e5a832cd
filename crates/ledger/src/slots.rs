//! Values by name, each with a lock of its own, of which only the latest used are kept.

use std::sync::Arc;

use lru::LruCache;
use parking_lot::{ArcMutexGuard, Mutex, RawMutex};

use crate::id::Name;

pub(crate) type Slot<T> = Arc<Mutex<T>>;
pub(crate) type Held<T> = ArcMutexGuard<RawMutex, T>;

pub(crate) struct Slots<T> {
    all: Mutex<LruCache<Name, Slot<T>>>,
    room: usize,
}

impl<T: Default> Slots<T> {
    /// Room for so many. One that is in use stays even when there is none.
    pub fn new(room: usize) -> Self {
        Self { all: Mutex::new(LruCache::unbounded()), room }
    }

    /// Waits for the value called `name`, which is the default if it is not known.
    pub fn lock(&self, name: Name) -> Held<T> {
        self.slot(name).lock_arc()
    }

    pub fn slot(&self, name: Name) -> Slot<T> {
        let (mut all, mut evicted) = (self.all.lock(), Vec::new());
        let slot = all.get_or_insert(name, Slot::default).clone();
        for _ in 0..all.len().saturating_sub(self.room).min(2) {
            match all.pop_lru() {
                Some((name, oldest)) if Arc::strong_count(&oldest) > 1 => drop(all.put(name, oldest)),
                oldest => evicted.push(oldest),
            }
        }
        // Dropping a value may write a file, which the other names should not wait for.
        drop(all);
        slot
    }

    pub fn all(&self) -> Vec<(Name, Slot<T>)> {
        self.all.lock().iter().map(|(name, slot)| (*name, slot.clone())).collect()
    }
}
