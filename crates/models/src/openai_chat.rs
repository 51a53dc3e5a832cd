//! OpenAI's Chat Completions API, and the many servers that speak it.

use checkrein_core::Tokens;
use serde::Deserialize;

use crate::usage::{CacheDetails, split_input};

/// The `usage` of a completion, or of a stream's last chunk.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Usage {
    prompt_tokens: Option<u64>,
    prompt_tokens_details: Option<CacheDetails>,
    /// DeepSeek's name for `cached_tokens`.
    prompt_cache_hit_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
}

impl Usage {
    /// The tokens billed. Some servers leave reasoning out of the completion but not the total: it is output too.
    pub fn tokens(&self) -> Tokens {
        let cache = self.prompt_tokens_details.unwrap_or(CacheDetails::read(self.prompt_cache_hit_tokens));
        let beyond_prompt = self.total_tokens.unwrap_or(0).saturating_sub(self.prompt_tokens.unwrap_or(0));
        split_input(self.prompt_tokens, Some(cache), self.completion_tokens.unwrap_or(0).max(beyond_prompt))
    }
}
