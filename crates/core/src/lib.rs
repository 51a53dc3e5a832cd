//! The engine of checkrein: events in, verdicts out.
//!
//! Start at [`RunState::decide`], which answers an [`Event`] with a [`Verdict`] under a [`Policy`]. The engine does no
//! I/O and reads no clock, and its state is bounded: a recorded run replays to the same verdicts, and a decision
//! costs the same at any step.

mod account;
mod budget;
mod cause;
mod done;
mod event;
mod hand_back;
mod period;
mod plan;
mod policy;
mod reason;
mod recent;
mod refrain;
pub mod rules;
mod run;
mod sighting;
mod stuck;
mod terms;
mod text;
pub mod trace;
pub mod units;
mod verdict;

pub use account::{Account, Bill, Fit, Held, Room};
pub use budget::{Amounts, Budget, Gauge, Overrun};
pub use cause::{Cause, Order};
pub use done::{Done, Listed};
pub use event::{
    COMMAND, Call, CallKey, Effect, Event, Happening, Hold, LIBRARY, MAIN, Outcome, PROXY, Process, Resent, Start,
    Usage,
};
pub use hand_back::{HandBack, Stop, section};
pub use period::{Allowance, Book, Page, Period, PeriodBudget, Pool, Standing};
pub use plan::{Percent, PlanLimits, PlanUse, Window, WindowUse};
pub use policy::{Mode, Policy, Sensitivity, Share, StuckPolicy, ToolPolicy, Unbounded, UserLimits};
pub use reason::Reason;
pub use refrain::{Prompting, Refrain, RefrainWatch};
pub use run::{Awaited, Branch, Message, RunState, Status, Wait, Warning};
pub use sighting::Sighting;
pub use stuck::Evidence;
pub use terms::{Limits, Role, Terms};
pub use text::{Args, Excerpt, one_line, printable, redacted, shell_word, steady_hash};
pub use units::{Moment, Money, Rates, Tokens};
pub use verdict::{Entry, Grounds, Verdict};

/// Differs between any two builds of the engine whose [`RunState`] may differ.
pub const BUILD: &str = env!("ENGINE_BUILD");
