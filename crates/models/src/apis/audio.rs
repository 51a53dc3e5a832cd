//! Speech and transcription, as OpenAI and the servers like it have them.

use serde_json::Value;

use super::metered_only::MeteredOnly;
use super::{openai_chat, openai_responses};
use crate::api::{Api, Endpoint, RequestTerms};
use crate::json::{Object, Unreadable};
use crate::prices::{MediaUse, Unit};
use crate::response::ModelResponse;

/// Sound of unknown length is taken to have this many bytes a second, as speech at 16 kbit/s does.
const THINNEST: u64 = 2_000;
/// The seconds allowed for sound that the request only names.
const ELSEWHERE: u64 = 3_600;

#[derive(Debug)]
pub struct Speech;

impl MeteredOnly for Speech {
    const KIN: &dyn Api = openai_chat::API;
    const ENDPOINTS: &[(&str, Endpoint)] = &[("/audio/speech", Endpoint::Metered(&Self))];

    fn terms(request: &Object, _: &str) -> Result<RequestTerms, Unreadable> {
        let characters = request.text("input").unwrap_or_default().chars().count() as u64;
        let quote = MediaUse::of([(Unit::Characters, characters)]).into();
        Ok(RequestTerms::quoted(request.text("model").unwrap_or_default(), quote))
    }

    fn read(response: &Value, answer: &mut ModelResponse) {
        answer.count(&response["usage"], openai_responses::Usage::tokens);
    }
}

#[derive(Debug)]
pub struct Transcription;

impl MeteredOnly for Transcription {
    const KIN: &dyn Api = openai_chat::API;
    const ENDPOINTS: &[(&str, Endpoint)] =
        &[("/audio/transcriptions", Endpoint::Metered(&Self)), ("/audio/translations", Endpoint::Metered(&Self))];

    fn terms(request: &Object, _: &str) -> Result<RequestTerms, Unreadable> {
        let file = &request.get("file")[0];
        let seconds = match file["bytes"].as_u64() {
            Some(bytes) => bytes.div_ceil(file["bytes_a_second"].as_u64().filter(|&rate| rate > 0).unwrap_or(THINNEST)),
            None => (request.bytes.len() as u64 / THINNEST).max(ELSEWHERE),
        };
        let quote = MediaUse::of([(Unit::Seconds, seconds)]).into();
        Ok(RequestTerms::quoted(request.text("model").unwrap_or_default(), quote))
    }

    fn read(response: &Value, answer: &mut ModelResponse) {
        let usage = &response["usage"];
        let lengths = [&usage["seconds"], &usage["prompt_audio_seconds"], &response["duration"]];
        if let Some(input) = usage["input_tokens"].as_u64() {
            answer.count(usage, openai_responses::Usage::tokens);
            let heard = usage["input_token_details"]["audio_tokens"].as_u64().unwrap_or(input);
            answer.media = MediaUse::of([(Unit::AudioInput, heard)]);
        } else if let Some(seconds) = lengths.into_iter().find_map(Value::as_f64) {
            answer.media = MediaUse::of([(Unit::Seconds, seconds.ceil() as u64)]);
        }
    }
}
