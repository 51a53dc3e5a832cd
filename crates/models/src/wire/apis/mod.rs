//! One module an API, and the paths that lead to each.

mod anthropic;
mod chat;
mod gemini;
mod plain;
mod responses;

use super::Api;

/// Anthropic's Messages.
pub const ANTHROPIC: &dyn Api = &anthropic::Messages;
/// OpenAI's Chat Completions.
pub const CHAT: &dyn Api = &chat::Chat;
/// Google's Gemini.
pub const GEMINI: &dyn Api = &gemini::Gemini;
/// OpenAI's Responses.
pub const RESPONSES: &dyn Api = &responses::Responses;

/// What a POST to some path does.
#[derive(Clone, Copy, Debug)]
pub enum Endpoint {
    /// It is a turn of a conversation.
    Turn(&'static dyn Api),
    /// It spends tokens, and is no step.
    Metered(&'static dyn Api),
    /// It costs nothing.
    Free,
}

/// By how a path ends, since compatible servers begin theirs in many ways. The first that fits counts.
const ENDPOINTS: &[(&str, Endpoint)] = &[
    ("/chat/completions", Endpoint::Turn(CHAT)),
    ("/responses", Endpoint::Turn(RESPONSES)),
    ("/messages", Endpoint::Turn(ANTHROPIC)),
    (":generateContent", Endpoint::Turn(GEMINI)),
    (":streamGenerateContent", Endpoint::Turn(GEMINI)),
    ("/completions", Endpoint::Turn(&plain::Plain::Completion)),
    ("/responses/compact", Endpoint::Metered(&plain::Plain::Compaction)),
    ("/embeddings", Endpoint::Metered(&plain::Plain::Embedding)),
    (":embedContent", Endpoint::Metered(&plain::Plain::GeminiEmbedding)),
    (":batchEmbedContents", Endpoint::Metered(&plain::Plain::GeminiEmbedding)),
    ("/messages/count_tokens", Endpoint::Free),
    ("/responses/input_tokens", Endpoint::Free),
    (":countTokens", Endpoint::Free),
    ("/moderations", Endpoint::Free),
    ("/v1/files", Endpoint::Free),
    ("/v1beta/files", Endpoint::Free),
    ("/conversations", Endpoint::Free),
    ("/cancel", Endpoint::Free),
];

/// What a POST to `path` does; none if that is not known, so that it could spend anything.
pub fn endpoint(path: &str) -> Option<Endpoint> {
    // The messages of OpenAI's threads are not Anthropic's.
    let path = Some(path.trim_end_matches('/')).filter(|path| !path.contains("/threads/"))?;
    if path.contains("/conversations/") && path.ends_with("/items") {
        return Some(Endpoint::Free);
    }
    ENDPOINTS
        .iter()
        .find(|(ending, _)| path.ends_with(ending) || path == ending.trim_start_matches("/v1"))
        .map(|it| it.1)
}
