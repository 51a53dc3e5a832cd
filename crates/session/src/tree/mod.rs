//! Watches what really changes in a project's work trees, whatever a call's text says.
//!
//! Start at [`Watch`]. It compares a `snapshot` of the files before and after each call that runs a program. `windows`
//! says whose a change is, `commits` what git only brought, and `review` puts the rest to the rules. All of it is
//! kept in a private `store`, with the copies that [`restore`] puts back.

mod commits;
mod definitions;
mod journal;
mod moves;
mod offences;
mod restore;
mod review;
mod selection;
mod sieve;
mod snapshot;
mod store;
mod version;
mod watch;
mod whole;
mod windows;
mod work_tree;

pub use restore::{Error as RestoreError, Restored, RestoredFile, restore};
pub(crate) use review::Report;
pub(crate) use selection::{Depth, Selection};
pub(crate) use watch::{Owner, Watch};
pub(crate) use windows::Reach;
