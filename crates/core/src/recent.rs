//! A memory of bounded size.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

/// The last `N` things added, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recent<T, const N: usize>(VecDeque<T>);

impl<T, const N: usize> Recent<T, N> {
    pub fn add(&mut self, item: T) {
        if self.0.len() >= N {
            self.0.pop_front();
        }
        self.0.push_back(item);
    }

    /// Forgets all but the last `most`.
    pub fn keep(&mut self, most: usize) {
        self.0.drain(..self.0.len().saturating_sub(most));
    }

    /// Takes out the oldest item that fits.
    pub fn take(&mut self, fits: impl FnMut(&T) -> bool) -> Option<T> {
        let at = self.0.iter().position(fits)?;
        self.0.remove(at)
    }
}

impl<T, const N: usize> Default for Recent<T, N> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T, const N: usize> Deref for Recent<T, N> {
    type Target = VecDeque<T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for Recent<T, N> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
