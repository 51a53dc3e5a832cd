//! What only a person can grant: an [`Approval`] of one call, or an [`Override`] of a rule.
//!
//! Both reach the engine as waivers. Nothing is verified until a `block` rule stands in a call's way.

mod approvals;
mod chain;
mod overrides;
mod signers;
mod store;

pub use approvals::{Approval, Approvals};
pub use chain::{Chain, Link, Standing};
pub use overrides::{Occasion, Override, Scope};
pub use store::{OVERRIDES_FILES, Overrides, SIGNERS_FILES};

/// A reason that nothing was granted.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The ledger cannot be written.
    #[error(transparent)]
    Ledger(#[from] checkrein_ledger::Error),
    /// Anything else, with its cure.
    #[error("{0}")]
    Refused(String),
}
