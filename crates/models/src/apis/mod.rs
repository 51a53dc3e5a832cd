//! One module an API, with all that is particular to it.
#![expect(clippy::indexing_slicing, reason = "a JSON value gives null for what it lacks")]

pub mod anthropic;
mod audio;
pub mod bedrock_converse;
pub mod bedrock_invoke;
pub mod gemini;
mod gemini_caches;
pub mod gemini_interactions;
mod images;
mod metered_only;
pub mod ollama;
pub mod openai_chat;
pub mod openai_responses;
mod partial_args;
mod rerank;
pub(crate) mod stored;
mod unmetered;

use crate::api::{Api, Endpoint};

/// Every API. A path or a value goes to the first that knows it.
pub const APIS: &[&dyn Api] = &[
    ollama::API,
    bedrock_converse::API,
    gemini_interactions::API,
    openai_chat::API,
    openai_responses::API,
    anthropic::API,
    gemini::API,
    bedrock_invoke::API,
    &gemini_caches::Caches,
    &images::Images,
    &images::Imagen,
    &audio::Speech,
    &audio::Transcription,
    &rerank::Rerank,
];

/// What a POST to `path` does, and the API that has this path, if one does.
pub fn endpoint(path: &str) -> (Endpoint, Option<&'static dyn Api>) {
    let path = path.trim_end_matches('/');
    // The messages of OpenAI's threads are not Anthropic's.
    let known = APIS.iter().find_map(|api| Some((api.endpoint(path)?, *api))).filter(|_| !path.contains("/threads/"));
    match known {
        Some((endpoint @ (Endpoint::Turn(api) | Endpoint::Metered(api)), _) | (endpoint, api)) => (endpoint, Some(api)),
        None => (unmetered::endpoint(path), None),
    }
}
