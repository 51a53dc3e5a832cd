//! Replays recorded runs through the engine, and reports what they wasted.
//!
//! Start at [`Audit::of`]. It hands each file of some [`Sources`] to the format that recognises it. The format tells
//! what happened to a replay, which puts it to the engine and sums it up as a [`Run`]. [`spend`] reads
//! the same files for their usage alone.

mod audit;
mod calibrate;
pub mod cases;
mod conversation;
mod copies;
mod curve;
mod error;
mod formats;
mod html;
mod input;
mod logs;
mod measure;
mod mute;
mod period;
mod replay;
mod report;
mod run;
mod shortlist;
mod sources;
pub mod spend;
mod summary;
mod words;

pub use audit::Audit;
pub use calibrate::Calibration;
pub use checkrein_core::Overrun;
pub use curve::Curve;
pub use error::{Error, Fault};
pub use html::Page;
pub use mute::MuteTool;
pub use period::{Period, When};
pub use replay::Keep;
pub use run::{Ending, Run};
pub use sources::Sources;
pub use summary::Summary;
