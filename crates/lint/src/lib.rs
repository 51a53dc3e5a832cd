//! Finds the loop before the bill, and the guard that is not really on.
//!
//! Start at [`Tree::walk`] and [`Tree::lint`]. A kind of finding is one module with a [`Rule`], and one line in
//! [`RULES`].

mod agents;
mod check;
mod definition;
mod document;
mod file;
mod finding;
mod fix;
mod kind;
mod notebook;
mod parallel;
mod permissions;
mod project;
mod prompts;
mod render;
mod router;
mod rule;
mod source;
mod suppression;
mod text;
mod tree;

pub use check::no_such_rule;
pub use checkrein_hosts::schema::Severity;
pub use file::File;
pub use finding::{Finding, Fix};
pub use kind::{Host, Kind};
pub use notebook::Cell;
pub use project::Project;
pub use rule::{Rule, Sample};
pub use tree::{Error, Tree};

/// Every rule, in the order of the documentation.
pub const RULES: &[&Rule] = &[
    // Agent files and host settings.
    &agents::broken_syntax::RULE,
    &agents::no_frontmatter::RULE,
    &agents::unread_file::RULE,
    &agents::missing_key::RULE,
    &agents::misplaced_key::RULE,
    &agents::misspelt_key::RULE,
    &agents::unknown_key::RULE,
    &agents::ignored_key::RULE,
    &agents::bad_value::RULE,
    &agents::bad_model::RULE,
    &agents::unknown_tool::RULE,
    &agents::shadowed_rule::RULE,
    &agents::dangerous_command::RULE,
    &agents::required_setting::RULE,
    &agents::no_limit::RULE,
    &permissions::permissions_off::RULE,
    // Prompts.
    &prompts::dangling_reference::RULE,
    &prompts::self_verification::RULE,
    &prompts::endless_retry::RULE,
    &prompts::spawn_circle::RULE,
    // The router.
    &router::dead_pointer::RULE,
    &router::unreachable_document::RULE,
    &router::long_router::RULE,
    // Source loops.
    &source::unbounded_loop::RULE,
    &source::limit_off::RULE,
    &source::unbounded_recursion::RULE,
    &source::skipped_source::RULE,
];

/// A text ten times over, for a sample that must be long.
macro_rules! tenfold {
    ($text:expr) => {
        concat!($text, $text, $text, $text, $text, $text, $text, $text, $text, $text)
    };
}
use tenfold;
