//! Model APIs as checkrein reads them: messages, usage and prices.
//!
//! One module an API turns its messages into [`Message`]s and its usage object into [`Tokens`](checkrein_core::Tokens);
//! [`price`] says what those cost.

pub mod anthropic;
pub mod gemini;
mod message;
pub mod openai_chat;
pub mod openai_responses;
mod prices;
mod receipt;
mod usage;

pub use message::{Message, Role, ToolCall, ToolResult, items, text_of};
pub use prices::{Price, price, price_with};
pub use receipt::Receipt;
