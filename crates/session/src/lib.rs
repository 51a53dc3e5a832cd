//! Joins the engine to the world: a project's settings, facts from its disk, a person's grants, and the ledger.
//!
//! Start at [`Governor::session`]. The hooks, the proxy, the commands and the `checkrein` crate all go through it.

mod calendar;
mod checkout;
pub mod checks;
mod clock;
mod describe;
mod effect;
mod enclosing;
mod facts;
mod fault;
pub mod git;
mod governor;
pub mod grants;
mod labels;
mod loaded;
pub mod notify;
mod outcome;
pub mod overview;
mod packages;
mod pools;
mod process;
mod project;
mod reins;
mod request;
mod rules;
mod session;
mod settings;
mod terms;
mod tree;
mod trust;

pub use checkout::Checkout;
pub use clock::{now, pretend_now};
pub use enclosing::Enclosing;
pub use facts::plain as plain_path;
pub use facts::revision::Revision;
pub use facts::scope::{contract as scope_contract, of as scope_of};
pub use fault::Fault;
pub use governor::Governor;
pub use labels::{LABELS, MOST_LABELS, labels_in};
pub use outcome::Outcome;
pub use packages::{folders_under, is_package_file, sources_under};
pub use project::Project;
pub use reins::{Extended, ReinError};
pub use request::Request;
pub use session::{LAPSED, LIBRARY, Patience, Prompt, Response, Session};
pub use tree::{RestoreError, Restored, RestoredFile, restore};

/// A hash that nobody can find a second text for.
fn digest(bytes: impl AsRef<[u8]>) -> String {
    base16ct::lower::encode_string(&<sha2::Sha256 as sha2::Digest>::digest(bytes))
}
