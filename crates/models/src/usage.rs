//! What the APIs' usage objects have in common.

use checkrein_core::{Money, Tokens};
use serde::Deserialize;
use serde_json::Value;

/// The cost that a usage object states, as those of OpenRouter, Perplexity, DeepInfra and xAI do.
pub(crate) fn stated_cost(usage: &Value) -> Option<Money> {
    let figure = |path| usage.pointer(path)?.as_f64().filter(|figure| *figure >= 0.0);
    let in_ticks = || figure("/cost_in_usd_ticks").map(|ticks| ticks / 1e10);
    let fields = usage.as_object().filter(|fields| fields.keys().any(|name| name.contains("cost")))?;
    let own = ["/cost", "/cost/total_cost", "/estimated_cost"].into_iter().find_map(figure).or_else(in_ticks)?;
    // With the user's own key at the provider, OpenRouter's cost is only its fee.
    let has_own_key = fields.get("is_byok").is_some_and(|flag| flag == true);
    Some(Money::from_usd(own + if has_own_key { figure("/cost_details/upstream_inference_cost")? } else { 0.0 }))
}

/// A high estimate of the tokens in a text. Words take about four bytes a token, and digits and marks far fewer.
pub(crate) fn most_tokens(text: &str) -> f64 {
    let sixths = |byte: u8| match byte {
        b'a'..=b'z' | b' ' => 2_u64,
        b'A'..=b'Z' | 0x80.. => 3,
        _ => 6,
    };
    text.bytes().map(sixths).sum::<u64>() as f64 / 6.0
}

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
