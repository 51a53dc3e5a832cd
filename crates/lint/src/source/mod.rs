//! Loops in Python, TypeScript and JavaScript that only a model can end.
//!
//! A file is parsed into an [`outline`], which is the same for every [`language`]. [`Program`] follows calls between
//! outlines, and the rules read both.

mod attendance;
mod bounds;
mod calls;
mod effect;
mod language;
pub(crate) mod limit_off;
mod offspring;
mod outline;
mod program;
mod retry;
mod search;
pub(crate) mod skipped_source;
mod steering;
mod turn;
pub(crate) mod unbounded_loop;
pub(crate) mod unbounded_recursion;
mod words;

pub(crate) use effect::in_effect;
pub(crate) use program::Program;
