//! Model APIs on the wire: what a proxy reads in their bytes, and the few edits that it makes.
//!
//! Start at [`Request::read`]. A streamed response then passes a [`StreamGate`].
#![expect(clippy::indexing_slicing, reason = "a JSON value gives null for what it lacks")]

mod continuation;
mod dialect;
mod form;
mod history;
mod instructions;
mod media;
mod request;
mod stream;

pub use continuation::{PastTurn, Repeated};
pub use dialect::Dialect;
pub use form::form_as_json;
pub use history::Bookmark;
pub use request::{InputSize, LastExchange, Request};
pub use stream::StreamGate;
