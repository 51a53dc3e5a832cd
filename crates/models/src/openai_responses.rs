//! OpenAI's Responses API.

use checkrein_core::Tokens;
use serde::Deserialize;

use crate::usage::{CacheDetails, split_input};

/// The `usage` of a response that is completed, incomplete or failed.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Usage {
    input_tokens: Option<u64>,
    input_tokens_details: Option<CacheDetails>,
    output_tokens: Option<u64>,
}

impl Usage {
    /// The tokens billed. The input count includes the cache, and the output count includes reasoning.
    pub fn tokens(&self) -> Tokens {
        split_input(self.input_tokens, self.input_tokens_details, self.output_tokens.unwrap_or(0))
    }
}
