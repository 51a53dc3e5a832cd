//! OpenAI's Responses API.

use checkrein_core::Tokens;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::message::{Message, Role, ToolCall, ToolResult, text_of};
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

/// Reads one item of a request's `input` or a response's `output`. Reasoning, and the calls of tools that the server
/// runs, give none.
pub fn message(item: &Value) -> Option<Message> {
    let call = |name: &Value, args: &Value| ToolCall::new(&item["call_id"], name, args).map(Message::from);
    let (action, is_clients) = (&item["action"], item["execution"] == "client");
    match item["type"].as_str().unwrap_or("message") {
        "message" => Some(Message::new(Role::named(&item["role"])?, &item["content"])),
        "function_call" => call(&item["name"], &item["arguments"]),
        "custom_tool_call" => call(&item["name"], &item["input"]),
        "shell_call" if action["commands"].is_array() => {
            call(&"shell".into(), &json!({"command": text_of(&action["commands"])}))
        }
        "shell_call" | "local_shell_call" => call(&"shell".into(), action),
        "computer_call" if action.is_null() => call(&"computer".into(), &json!({"actions": item["actions"]})),
        "computer_call" => call(&"computer".into(), action),
        "tool_search_call" if is_clients => call(&"tool_search".into(), &item["arguments"]),
        "tool_search_output" if is_clients => Some(ToolResult::new(&item["call_id"], &item["tools"]).into()),
        "apply_patch_call" => call(&"apply_patch".into(), &item["operation"]),
        kind if kind.ends_with("_call_output") => Some(ToolResult::new(&item["call_id"], &item["output"]).into()),
        _ => None,
    }
}
