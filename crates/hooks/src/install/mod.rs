//! Puts a host's hooks in, proves that they work, and takes them out.
//!
//! Start at [`Site`]. The machinery here knows no host: each describes itself in a [`Setup`](checkrein_hosts::setup::Setup).

mod command;
mod doctor;
mod edit;
mod finding;
mod in_force;
mod link;
mod probe;
mod settings;
mod site;
mod starter;
mod status_line;
mod undo;

pub use doctor::{Check, doctor};
pub use edit::{Action, Change};
pub use finding::Grade;
pub use site::Site;
