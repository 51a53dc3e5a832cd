//! AGENTS.md, CLAUDE.md and GEMINI.md as a map: short, reaching every document, with every pointer alive.

pub(crate) mod dead_pointer;
pub(crate) mod long_router;
pub(crate) mod unreachable_document;
