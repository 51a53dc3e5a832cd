//! Harbor's Agent Trajectory Interchange Format. A trajectory is one run, with its subagents and its continuations.

mod telling;
mod trajectory;
mod trial;

pub(crate) use trial::is_beside_a_trajectory;

use super::format::{Format, has_key};
use super::json::each_document;
use crate::error::Unreadable;
use crate::input::Input;
use crate::replay::Sink;

pub(super) const FORMAT: Format = Format { name: "atif", recognises, read };

fn recognises(head: &str) -> bool {
    let is_named = has_key(head, "schema_version") && head.contains("\"ATIF-v");
    // The version may come after the steps.
    let has_steps = ["steps", "step_id", "source", "message"].iter().all(|key| has_key(head, key));
    head.starts_with('{') && (is_named || (has_steps && !has_key(head, "tool")))
}

fn read(input: &mut Input, sink: &mut Sink) -> Result<(), Unreadable> {
    let trial = trial::Trial::of(input.path()).unwrap_or_default();
    each_document(input, |trajectory| telling::replay(trajectory, &trial, sink))
}
