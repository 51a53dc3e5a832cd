//! The turns that a host starts by itself, after the top agent has ended.
//!
//! Stuck detection takes them as one stretch of work, unless a turn answers news from outside.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{RunState, Status};
use crate::recent::Recent;
use crate::stuck::Watch;
use crate::{MAIN, Moment};

/// A message that comes this long after the last turn was waited for, so it is news whatever it says.
const A_WAIT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Continuation {
    /// Whether the host started the present turn.
    is_under_way: bool,
    last_end: Moment,
    messages: Recent<u64, 4>,
}

impl RunState {
    /// Whether the top agent is in a turn that its host started.
    pub fn is_continued(&self) -> bool {
        self.continuation.is_under_way
    }

    /// A message in the middle of a turn starts none.
    pub(super) fn starts_turn(&self, message: Option<u64>) -> bool {
        message.is_none() || self.status() == Status::Finished
    }

    pub(super) fn on_continued(&mut self, message: Option<u64>) {
        if !self.starts_turn(message) {
            return;
        }
        let Continuation { is_under_way, last_end, messages } = &mut self.continuation;
        *is_under_way = true;
        if let Some(message) = message.filter(|it| !messages.contains(it) || self.now.since(*last_end) >= A_WAIT) {
            messages.add(message);
            self.tree.get_mut(MAIN).watch = Watch::default();
        }
    }

    /// The agent's turn is over. Says whether its host had started it.
    pub(super) fn end_turn(&mut self, id: &str) -> bool {
        if id == MAIN {
            self.continuation.last_end = self.now;
        }
        id == MAIN && std::mem::take(&mut self.continuation.is_under_way)
    }
}
