//! Finds the loop before the bill, and the guard that is not really on.
//!
//! Start at [`Tree::walk`] and [`Tree::lint`]. A kind of finding is one module with a [`Rule`], and one line in
//! [`RULES`].

mod finding;
mod kind;
mod parallel;
mod project;
mod rule;
mod tree;

pub use finding::{Finding, Fix, Severity};
pub use kind::{Host, Kind};
pub use parallel::map;
pub use project::Project;
pub use rule::{Rule, Sample};
pub use tree::{Error, File, Tree};

/// Every rule, in the order of the documentation.
pub const RULES: &[&Rule] = &[
    // Agent files and host settings.

    // Prompts.

    // The router.

    // Source loops.
];
