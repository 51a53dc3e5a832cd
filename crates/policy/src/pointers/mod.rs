//! The paths that an instruction file points to, and which of them lead nowhere.
//!
//! [`find`] reads the Markdown, and [`Files`] looks for what it names.

mod files;
mod markdown;

pub use files::{Files, walker};
pub use markdown::{Pointer, find, is_path};

/// The files that hosts read at the start of a session.
pub const ROUTERS: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];
