//! Tells a person who is not watching: of a stop, a call that waits for them, or a period's budget that runs low.
//!
//! A session gathers [`Notice`]s, and once it has committed hands each to every [`Notifier`] of its project. A
//! [`Courier`] then delivers it from a process of its own, and leaves any failure for [`take_failures`].

mod courier;
mod failures;
mod notice;
mod notifier;
mod outbox;
mod webhook;

pub use courier::{COURIER, Courier, TO_DELIVER, finish};
pub use failures::{last_failure, take_failures};
pub use notice::Notice;
pub use notifier::Notifier;
pub(crate) use outbox::{Notifying, Outbox};
