//! Making and editing images: OpenAI's Images API, and Google's Imagen.

use checkrein_core::Tokens;
use serde_json::Value;

use super::metered_only::MeteredOnly;
use super::{gemini, openai_chat, openai_responses};
use crate::api::{Api, Endpoint, RequestTerms};
use crate::json::{Object, Unreadable};
use crate::message::items;
use crate::prices::{MediaUse, Quote, Unit};
use crate::response::ModelResponse;

const SQUARE: u64 = 1024 * 1024;
/// The most tokens that a picture to edit takes.
const GIVEN: u64 = 8_000;
/// The tokens of the three partial images that a stream may have.
const PARTIAL: u64 = 300;

#[derive(Debug)]
pub struct Images;

impl MeteredOnly for Images {
    const KIN: &dyn Api = openai_chat::API;
    const ENDPOINTS: &[(&str, Endpoint)] = &[
        ("/images/generations", Endpoint::Metered(&Self)),
        ("/images/edits", Endpoint::Metered(&Self)),
        ("/images/variations", Endpoint::Metered(&Self)),
    ];

    fn terms(request: &Object, _: &str) -> Result<RequestTerms, Unreadable> {
        let (model, count) = (request.text("model").unwrap_or_default(), request.count("n")?.unwrap_or(1));
        let (quality, pixels) = (request.text("quality").unwrap_or_default(), pixels(request));
        if !model.contains("gpt-image") {
            // DALL·E 3 charges as much again for a wide image, and again for `hd`.
            let dearer = [pixels > Some(SQUARE), quality == "hd"].into_iter().filter(|_| model.contains("dall-e-3"));
            let images = count.saturating_mul(1 + dearer.map(u64::from).sum::<u64>());
            return Ok(RequestTerms::quoted(model, MediaUse::of([(Unit::Images, images)]).into()));
        }
        let a_square: u64 = match quality.as_str() {
            "low" => 300,
            "medium" => 1_800,
            "" | "auto" | "high" => 7_100,
            _ => 28_400,
        };
        let each = a_square.saturating_mul(pixels.unwrap_or(SQUARE * 3 / 2).max(SQUARE)) / SQUARE + PARTIAL;
        let pictures = |name| request.objects(name).map_or(0, |all| all.len()).max(request.has(name).into()) as u64;
        let (given, output) =
            (GIVEN * ["image", "images", "mask"].map(pictures).iter().sum::<u64>(), each.saturating_mul(count));
        let input = given + request.raw("prompt").unwrap_or_default().len() as u64;
        let media = MediaUse::of([(Unit::ImageInput, given), (Unit::ImageOutput, output)]);
        Ok(RequestTerms::quoted(model, Quote { tokens: Tokens { input, output, ..Tokens::default() }, media }))
    }

    fn read(response: &Value, answer: &mut ModelResponse) {
        let usage = &response["usage"];
        answer.count(usage, openai_responses::Usage::tokens);
        if let Some(output) = usage["output_tokens"].as_u64() {
            let drawn = usage["output_tokens_details"]["image_tokens"].as_u64().unwrap_or(output);
            let given = usage["input_tokens_details"]["image_tokens"].as_u64().unwrap_or(0);
            answer.media = MediaUse::of([(Unit::ImageInput, given), (Unit::ImageOutput, drawn)]);
        }
    }
}

fn pixels(request: &Object) -> Option<u64> {
    let size = request.text("size")?;
    let (width, height) = size.split_once('x')?;
    Some(width.parse::<u64>().ok()?.saturating_mul(height.parse().ok()?))
}

#[derive(Debug)]
pub struct Imagen;

impl MeteredOnly for Imagen {
    const KIN: &dyn Api = gemini::API;
    const ENDPOINTS: &[(&str, Endpoint)] = &[(":predict", Endpoint::Metered(&Self))];

    fn terms(request: &Object, path: &str) -> Result<RequestTerms, Unreadable> {
        /// How many it makes unless it is told.
        const USUAL: u64 = 4;
        let model = gemini::model_in(path);
        if !model.starts_with("imagen") {
            return Ok(RequestTerms::unmetered(None));
        }
        let each = request.object("parameters")?.map_or(Ok(None), |parameters| parameters.count("sampleCount"))?;
        let images = each.unwrap_or(USUAL).saturating_mul(request.objects("instances")?.len().max(1) as u64);
        Ok(RequestTerms::quoted(model, MediaUse::of([(Unit::Images, images)]).into()))
    }

    fn read(response: &Value, answer: &mut ModelResponse) {
        let is_image = |made: &&Value| made["bytesBase64Encoded"].is_string() || made["gcsUri"].is_string();
        answer.media =
            MediaUse::of([(Unit::Images, items(&response["predictions"]).iter().filter(is_image).count() as u64)]);
    }
}
