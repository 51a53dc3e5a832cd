//! The instruction files point to nothing that is missing.

use crate::rules::history::History;
use crate::rules::spec::Judge;
use crate::rules::{Arguments, Finding, Given, Need, Spec};

/// The files that hosts read at the start of a session.
pub const ROUTERS: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];

pub const SPEC: Spec = Spec {
    name: "pointers_alive",
    signature: "pointers_alive()",
    doc: "Every path that the top AGENTS.md, CLAUDE.md or GEMINI.md points to exists.",
    needs: &[Need::Pointers],
    implied: &ROUTERS,
    judge: Judge::State(judge),
    ..Spec::BLANK
};

fn judge(_: &Arguments, _: &History, given: &Given) -> Finding {
    let Some(dead) = &given.dead_pointers else { return Finding::not_recorded() };
    Finding::of((!dead.is_empty()).then(|| format!("these pointers lead nowhere: {}", dead.join(", "))))
}
