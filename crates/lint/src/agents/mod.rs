//! Findings in agent files and host settings.

pub(crate) mod bad_model;
pub(crate) mod bad_value;
pub(crate) mod broken_syntax;
pub(crate) mod dangerous_command;
pub(crate) mod ignored_key;
pub(crate) mod misplaced_key;
pub(crate) mod missing_key;
pub(crate) mod misspelt_key;
pub(crate) mod no_frontmatter;
pub(crate) mod no_limit;
pub(crate) mod permissions;
pub(crate) mod required_setting;
pub(crate) mod shadowed_rule;
mod strays;
pub(crate) mod unknown_key;
pub(crate) mod unknown_tool;
pub(crate) mod unread_file;
