//! Anthropic's Messages API.

use checkrein_core::Tokens;
use serde::Deserialize;
use serde_json::Value;

use crate::message::{Message, Role, ToolCall, ToolResult, items};

/// The `usage` of a message.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Usage {
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<Lifetimes>,
    output_tokens: Option<u64>,
    speed: Option<String>,
    /// The passes that the server made for this message, each a usage with a `type`.
    iterations: Option<Vec<Usage>>,
    r#type: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
struct Lifetimes {
    ephemeral_5m_input_tokens: Option<u64>,
    ephemeral_1h_input_tokens: Option<u64>,
}

impl Usage {
    /// The tokens billed. The input count excludes the cache. The top-level counts exclude compaction, advisors, and
    /// the attempts that declined before a fallback model answered.
    pub fn tokens(&self) -> Tokens {
        let all = || self.iterations.iter().flatten();
        let fell_back = all().any(|pass| pass.r#type.as_deref() == Some("fallback_message"));
        let is_extra = |pass: &&Self| matches!(pass.r#type.as_deref(), Some("compaction" | "advisor_message"));
        let passes = || all().filter(|pass| fell_back || is_extra(pass)).chain((!fell_back).then_some(self));
        let sum = |count: fn(&Self) -> Option<u64>| passes().filter_map(count).fold(0, u64::saturating_add);
        Tokens {
            input: sum(|pass| pass.input_tokens),
            cache_read: sum(|pass| pass.cache_read_input_tokens),
            cache_write: sum(Self::short_writes),
            cache_write_long: sum(Self::long_writes),
            output: sum(|pass| pass.output_tokens),
        }
    }

    /// The name to [`price`](crate::price) this usage under: `model`, marked if it ran in fast mode.
    pub fn billed_as(&self, model: &str) -> String {
        crate::fast(model, self.speed.as_deref() == Some("fast"))
    }

    fn long_writes(&self) -> Option<u64> {
        self.cache_creation?.ephemeral_1h_input_tokens
    }

    /// A stream gives the split only at its start, so the total may have outgrown it.
    fn short_writes(&self) -> Option<u64> {
        let rest = self.cache_creation_input_tokens.map(|all| all.saturating_sub(self.long_writes().unwrap_or(0)));
        rest.max(self.cache_creation.and_then(|split| split.ephemeral_5m_input_tokens))
    }
}

/// Reads one of a request's `messages`, or a response. The calls of tools that the server runs are left out.
pub fn message(value: &Value) -> Option<Message> {
    let mut message = Message::new(Role::named(&value["role"])?, &value["content"]);
    for block in items(&value["content"]) {
        match block["type"].as_str() {
            Some("tool_use") => message.calls.extend(ToolCall::new(&block["id"], &block["name"], &block["input"])),
            Some("tool_result") => {
                let result = ToolResult::new(&block["tool_use_id"], &block["content"]);
                message.results.push(ToolResult { failed: block["is_error"] == true, ..result });
            }
            _ => {}
        }
    }
    Some(message)
}
