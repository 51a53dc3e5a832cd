//! One module an API, with all that is particular to it.
#![expect(clippy::indexing_slicing, reason = "a JSON value gives null for what it lacks")]

pub mod anthropic;
pub mod gemini;
pub mod openai_chat;
pub mod openai_responses;
mod partial_args;

use crate::api::{Api, Endpoint};

/// Every API. A path or a value goes to the first that knows it.
pub const APIS: &[&dyn Api] = &[openai_chat::API, openai_responses::API, anthropic::API, gemini::API];

/// What a POST to `path` does; none if that is not known, so that it could spend anything.
pub fn endpoint(path: &str) -> Option<Endpoint> {
    // The messages of OpenAI's threads are not Anthropic's.
    let path = Some(path.trim_end_matches('/')).filter(|path| !path.contains("/threads/"))?;
    APIS.iter().find_map(|api| api.endpoint(path))
}
