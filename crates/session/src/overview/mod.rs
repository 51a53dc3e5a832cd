//! What a person sees of the runs: the [`State`] of each, one at a [`Glance`], and all the live ones on a [`Board`].
//!
//! Nothing here locks or changes a run.

mod board;
mod glance;
mod search;
mod state;

pub use board::Board;
pub use glance::Glance;
pub(crate) use search::is_whole_id;
pub use search::{Filter, NotFound, find};
pub use state::State;
