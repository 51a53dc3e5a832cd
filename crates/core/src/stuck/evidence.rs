//! The kinds of evidence that an agent is stuck, and what each weighs.

use serde::{Deserialize, Serialize};

/// A way in which a step learned and changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Evidence {
    /// The same request got the same answer, to the letter.
    Repeat,
    /// The same but for clocks and ids, or from an action whose answer may not show all that it did.
    NearRepeat,
    /// The same action led to the same page, with other steps in between.
    SamePage,
    /// The same action got a bare `ok` or a timing again, or a command that has also failed passed again.
    Receipt,
    /// The same request, at once, for something that is under way.
    Polling,
    /// The same request, after a pause that nothing explains.
    Slow,
    /// The same request, after a wait. It is counted in minutes.
    Waiting,
    /// A request came again among others that failed too, or got its answer too.
    Circling,
    /// One more way of doing one thing failed.
    Flailing,
    /// One more action on a page failed.
    Blocked,
    /// A request with no new word in it, or the last one with more added, got the same answer.
    Restated,
    /// The same request, or another page of it, showed nothing that it had not shown before.
    Stale,
    /// The agent printed its own words, or took a turn with no call and no new word.
    Talk,
    /// Another request, on no list that the agent was shown, got the same answer.
    SameAnswer,
    /// The same action got the same answer, but for numbers that go nowhere.
    Churn,
    /// One failure has outlasted many changes.
    Unmoved,
}

impl Evidence {
    /// At which time it earns a note by itself, and at which a stop. What healthy work shows too earns no stop.
    pub(super) fn weight(self) -> (f32, f32) {
        const NEVER: f32 = f32::INFINITY;
        match self {
            Self::Repeat => (3.0, 4.0),
            Self::NearRepeat => (3.0, 6.0),
            Self::SamePage => (6.0, 20.0),
            Self::Receipt => (10.0, 100.0),
            Self::Polling => (5.0, 18.0),
            Self::Slow => (8.0, 70.0),
            Self::Waiting => (60.0, 120.0),
            Self::Circling => (3.0, 5.0),
            Self::Flailing => (4.0, 8.0),
            Self::Blocked => (7.0, 12.0),
            Self::Restated => (4.0, 7.0),
            Self::Stale => (5.0, 10.0),
            Self::Talk => (8.0, 14.0),
            Self::SameAnswer | Self::Churn => (7.0, NEVER),
            Self::Unmoved => (3.0, NEVER),
        }
    }
}
