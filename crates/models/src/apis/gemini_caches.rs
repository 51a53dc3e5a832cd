//! Making one of Gemini's context caches, which is billed as input.

use checkrein_core::Tokens;
use serde_json::Value;

use super::gemini;
use super::metered_only::MeteredOnly;
use crate::api::{Api, Endpoint, RequestTerms};
use crate::json::{Object, Unreadable};
use crate::response::ModelResponse;

#[derive(Debug)]
pub struct Caches;

impl MeteredOnly for Caches {
    const KIN: &dyn Api = gemini::API;
    const ENDPOINTS: &[(&str, Endpoint)] = &[("/cachedContents", Endpoint::Metered(&Self))];

    fn terms(request: &Object, _: &str) -> Result<RequestTerms, Unreadable> {
        let model = gemini::model_in(&request.text("model").unwrap_or_default());
        Ok(RequestTerms { model, ..RequestTerms::default() })
    }

    fn read(response: &Value, answer: &mut ModelResponse) {
        let input = response["usageMetadata"]["totalTokenCount"].as_u64();
        answer.tokens = input.map(|input| Tokens { input, ..Tokens::default() });
    }
}
