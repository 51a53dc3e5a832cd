//! What a file is, told from its path.

use std::path::Path;

/// A coding agent whose files are checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Host {
    /// opencode.
    Opencode,
    /// Claude Code.
    Claude,
    /// Gemini CLI.
    Gemini,
    /// Codex.
    Codex,
}

/// What a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It defines one agent of a host.
    Agent(Host),
    /// A host's settings.
    Settings(Host),
    /// AGENTS.md, CLAUDE.md or GEMINI.md.
    Instructions,
    /// Python, TypeScript or JavaScript.
    Source,
}

impl Kind {
    /// The kind of the file at an absolute path, unless no rule reads it.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match (path.file_name()?.to_str()?, path.extension()?.to_str()?) {
            ("AGENTS.md" | "CLAUDE.md" | "GEMINI.md", _) => Some(Self::Instructions),
            (_, "py" | "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs") => Some(Self::Source),
            _ => None,
        }
    }
}
