//! Agents that act in text: which protocol a request teaches its model, and the calls and results in that text.
//!
//! Each protocol is one implementation of `Protocol`, with a line in `PROTOCOLS`. Start at [`TextAgent::of`].

mod code_blocks;
mod diffs;
mod fields;
mod json_blobs;
mod nested_call;
mod openers;
mod prompt;
mod protocol;
mod python;
mod quotation;
mod react;
mod results;
mod search_replace;
mod syntax;
mod text_agent;
mod unknown;
mod whole_files;
mod xml_calls;
mod xml_tools;

pub(crate) use openers::{Openers, Sign};
pub(crate) use prompt::Prompt;
pub use protocol::Actions;
pub use results::has_failed;
pub use syntax::literals::leading as leading_literal;
pub(crate) use text_agent::{Step, TextAgent, retold};
