//! Reranking, as Cohere, Jina and Voyage have it. Some models charge by the search, and some by the token.

use serde_json::Value;

use super::metered_only::MeteredOnly;
use super::openai_chat;
use crate::api::{Api, Endpoint, RequestTerms};
use crate::json::{Object, Unreadable};
use crate::message::{items, text_of};
use crate::prices::{MediaUse, Unit};
use crate::response::ModelResponse;

/// One search covers this many pieces of documents, of this many tokens with the query.
const PIECES: u64 = 100;
const PIECE: u64 = 500;

#[derive(Debug)]
pub struct Rerank;

impl MeteredOnly for Rerank {
    const KIN: &dyn Api = openai_chat::API;
    const ENDPOINTS: &[(&str, Endpoint)] =
        &[("/rerank", Endpoint::Metered(&Self)), ("/reranking", Endpoint::Metered(&Self))];

    fn terms(request: &Object, _: &str) -> Result<RequestTerms, Unreadable> {
        let (query, documents) = (request.raw("query").unwrap_or_default().len(), request.get("documents"));
        let sizes = || items(&documents).iter().map(|document| (query + text_of(document).len()) as u64);
        let searches = sizes().map(|tokens| tokens.div_ceil(PIECE)).sum::<u64>().div_ceil(PIECES).max(1);
        let quote = MediaUse::of([(Unit::Searches, searches), (Unit::RankedTokens, sizes().sum())]).into();
        Ok(RequestTerms::quoted(request.text("model").unwrap_or_default(), quote))
    }

    fn read(response: &Value, answer: &mut ModelResponse) {
        let (usage, billed) = (&response["usage"], &response["meta"]["billed_units"]);
        let count = |a: &Value, b: &Value| a.as_u64().or(b.as_u64()).unwrap_or(0);
        answer.media = MediaUse::of([
            (Unit::Searches, count(&billed["search_units"], &usage["search_units"])),
            (Unit::RankedTokens, count(&billed["input_tokens"], &usage["total_tokens"])),
        ]);
    }
}
