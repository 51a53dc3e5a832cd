//! Google's Gemini API.

use checkrein_core::Tokens;
use serde::Deserialize;
use serde_json::Value;

use crate::message::{Message, Role, ToolCall, ToolResult, items};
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

/// Reads one of a request's `contents`, or a candidate's `content`.
pub fn message(value: &Value) -> Option<Message> {
    let mut message = Message::new(Role::named(&value["role"])?, &value["parts"]);
    for part in items(&value["parts"]) {
        if let Some(call) = part.get("functionCall").or(part.get("function_call")) {
            message.calls.extend(ToolCall::new(&call["id"], &call["name"], &call["args"]));
        }
        if let Some(answer) = part.get("functionResponse").or(part.get("function_response")).filter(|it| it.is_object())
        {
            let response = &answer["response"];
            let result = ToolResult::new(&answer["id"], response);
            message.results.push(ToolResult { failed: !response["error"].is_null(), ..result });
        }
    }
    Some(message)
}
