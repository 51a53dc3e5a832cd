//! What a host accepts in its agents' files and its settings, and what it does with the rest. Start at [`Files`].

#![allow(missing_docs, reason = "the names of values and shapes say all that there is to say")]

mod node;
mod shape;

pub use node::{Entry, Node, Value};
pub(crate) use shape::{ANY_LIST, ANY_MAP, TEXTS};
pub use shape::{Files, Schema, Severity, Shape, Table, listed};
