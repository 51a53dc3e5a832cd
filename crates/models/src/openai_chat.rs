//! OpenAI's Chat Completions API, and the many servers that speak it.

use checkrein_core::Tokens;
use serde::Deserialize;
use serde_json::Value;

use crate::message::{Message, Role, ToolCall, ToolResult, items};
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

/// Reads one of a request's `messages`, or a choice's `message`.
pub fn message(value: &Value) -> Option<Message> {
    let role = Role::named(&value["role"])?;
    if role == Role::Tool {
        return Some(ToolResult::new(&value["tool_call_id"], &value["content"]).into());
    }
    let function = |id: &Value, function: &Value| ToolCall::new(id, &function["name"], &function["arguments"]);
    let call = |call: &Value| match call.get("custom").filter(|custom| custom.is_object()) {
        Some(custom) => ToolCall::new(&call["id"], &custom["name"], &custom["input"]),
        None => function(&call["id"], &call["function"]),
    };
    let legacy = function(&Value::Null, &value["function_call"]);
    let calls = items(&value["tool_calls"]).iter().filter_map(call).chain(legacy).collect();
    Some(Message { calls, ..Message::new(role, &value["content"]) })
}
