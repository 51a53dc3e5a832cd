//! Model APIs as checkrein reads them: usage and prices.
//!
//! One module an API turns its usage object into [`Tokens`](checkrein_core::Tokens); [`price`] says what they cost.

pub mod anthropic;
pub mod gemini;
pub mod openai_chat;
pub mod openai_responses;
mod prices;
mod usage;

pub use prices::{Price, price, price_with};
