//! The engine of checkrein: events in, verdicts out.

mod event;
mod policy;
pub mod units;

pub use event::{Effect, MAIN};
pub use policy::{Budget, Mode, Policy, Share, StuckPolicy, ToolPolicy};
pub use units::{Moment, Money, Rates, Tokens};
