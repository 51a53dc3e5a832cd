//! Google's Gemini API.

use checkrein_core::Tokens;
use serde::Deserialize;

use crate::usage::{CacheDetails, split_input};

/// The `usageMetadata` of a response, or of a stream's last chunk. Google's Python SDK saves it in snake case.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Usage {
    #[serde(alias = "promptTokenCount")]
    prompt_token_count: Option<u64>,
    #[serde(alias = "cachedContentTokenCount")]
    cached_content_token_count: Option<u64>,
    #[serde(alias = "toolUsePromptTokenCount")]
    tool_use_prompt_token_count: Option<u64>,
    #[serde(alias = "candidatesTokenCount")]
    candidates_token_count: Option<u64>,
    #[serde(alias = "thoughtsTokenCount")]
    thoughts_token_count: Option<u64>,
}

impl Usage {
    /// The tokens billed. The prompt includes the cache but not hosted tools' results; candidates exclude thoughts.
    pub fn tokens(&self) -> Tokens {
        let sum = |a: Option<u64>, b: Option<u64>| a.unwrap_or(0).saturating_add(b.unwrap_or(0));
        let input = sum(self.prompt_token_count, self.tool_use_prompt_token_count);
        let output = sum(self.candidates_token_count, self.thoughts_token_count);
        split_input(Some(input), Some(CacheDetails::read(self.cached_content_token_count)), output)
    }
}
