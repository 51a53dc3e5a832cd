//! Hand-made payloads and transcripts through each host's hook.

#![expect(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

mod chat;
mod claude;
mod codex;
mod cursor;
mod gemini;
mod opencode;
mod rules;
mod runaways;
