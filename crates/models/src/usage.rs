//! What the APIs' usage objects have in common.

use checkrein_core::Tokens;
use serde::Deserialize;

/// Splits an input count that includes the cache. Parts larger than their whole are still counted.
pub(crate) fn split_input(input: Option<u64>, cache: Option<CacheDetails>, output: u64) -> Tokens {
    let cache = cache.unwrap_or_default();
    let cache_read = cache.cached_tokens.unwrap_or(0);
    let cache_write_long = cache.cache_write_tokens_details.and_then(|by_life| by_life.ttl_12h_tokens).unwrap_or(0);
    let cache_write = cache.cache_write_tokens.unwrap_or(0).saturating_sub(cache_write_long);
    let input = [cache_read, cache_write, cache_write_long].into_iter().fold(input.unwrap_or(0), u64::saturating_sub);
    Tokens { input, cache_read, cache_write, cache_write_long, output }
}

/// How much of the input met a cache, as both OpenAI APIs tell it.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(crate) struct CacheDetails {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    cache_write_tokens_details: Option<Lifetimes>,
}

impl CacheDetails {
    pub(crate) fn read(tokens: Option<u64>) -> Self {
        Self { cached_tokens: tokens, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
struct Lifetimes {
    ttl_12h_tokens: Option<u64>,
}
