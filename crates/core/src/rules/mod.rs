//! Written rules: what one is, and how a call or a run stands with it.
//!
//! Start at [`Rule`]. Its [`Check`] looks at the [`Facts`] of a call, or at the run so far, and gives a [`Finding`].
//! A [`Ruling`] holds all the findings on one event, and [`Conduct`] remembers them for the scorecard.
//! Each built-in check is a module in `checks`, and a line in [`CHECKS`].

mod account;
mod briefing;
mod changes;
mod check;
mod checks;
mod conduct;
mod facts;
mod finding;
mod history;
mod language;
mod package;
pub mod paths;
mod rule;
mod ruling;
mod score;
mod sight;
mod spec;
mod tally;
mod timing;
mod trim;

pub use account::{Account, Testimony};
pub use briefing::briefing;
pub use changes::{Changes, Content, Offence, Part, Stir};
pub use check::{BuiltIn, Check};
pub use checks::passed::is_test;
pub use checks::pointers_alive::ROUTERS;
pub use checks::{CHECKS, reference};
pub use conduct::Conduct;
pub use facts::{Added, Facts, Given, Pushed, Ran, Scope, Touched, Waiver};
pub use finding::Finding;
pub use history::{Earlier, is_work};
pub use language::Language;
pub use rule::{Binds, Category, Place, Rule, Severity};
pub use ruling::Ruling;
pub use score::{Breach, Fate, Score};
pub use spec::{Arguments, Need, Spec, Takes};
