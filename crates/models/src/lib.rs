//! Model APIs as checkrein reads them: messages, usage and prices.
//!
//! One module an API turns its messages into [`Message`]s and its usage object into [`Tokens`](checkrein_core::Tokens);
//! [`price`] says what those cost. [`wire`] has the same APIs as a proxy meets them: bytes to skim, edit and answer.

pub mod anthropic;
pub mod gemini;
mod message;
pub mod openai_chat;
pub mod openai_responses;
mod prices;
mod receipt;
mod usage;
pub mod wire;

pub use message::{Message, Role, ToolCall, ToolResult, items, text_of};
pub use prices::{Price, Tariff, fast, price, price_with, tariff};
pub use receipt::Receipt;
pub use wire::mend_surrogates;
