//! Model APIs as checkrein reads them: messages, usage and prices.
//!
//! Each API is one implementation of [`Api`], listed in [`APIS`]. It reads [`Message`]s and [`ModelResponse`]s for
//! everyone: for the proxy through [`wire`], and for the libraries and the audit through [`by_shape`]. [`price`] says
//! what a response costs.

mod api;
mod apis;
pub mod by_shape;
mod ending;
mod framing;
mod json;
pub mod local;
mod message;
mod prices;
mod protocols;
mod response;
mod usage;
pub mod wire;

pub use api::{Api, Endpoint, Pricing, Provider, RequestTerms};
pub use apis::{
    APIS, anthropic, bedrock_converse, bedrock_invoke, endpoint, gemini, gemini_interactions, ollama, openai_chat,
    openai_responses,
};
pub use ending::{Ending, Reply};
pub use framing::Framing;
pub use json::{Unreadable, mend_surrogates};
pub use message::{Message, Role, ToolCall, ToolResult, items, text_of};
pub use prices::{
    MediaUse, Price, Quote, Tariff, Tariffs, fast, free, may_be_one_model, price, price_with, tariff, with_media,
};
pub use protocols::{Actions, has_failed, leading_literal};
pub use response::ModelResponse;
