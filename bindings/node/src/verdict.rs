//! A verdict as plain data. To proceed is `null`.

use checkrein::{Stopped, Verdict};
use napi_derive::napi;

#[napi(object, object_from_js = false)]
pub struct JsVerdict {
    pub kind: &'static str,
    pub words: String,
    /// A stop's hand-back, in JSON.
    pub hand_back: Option<String>,
}

pub(crate) fn verdict(verdict: Verdict) -> Option<JsVerdict> {
    let (kind, words, hand_back) = match verdict {
        Verdict::Proceed => return None,
        Verdict::Note(words) => ("note", words, None),
        Verdict::Ask(words) => ("ask", words, None),
        Verdict::Refuse(words) => ("refuse", words, None),
        Verdict::Stop(hand_back) => ("stop", hand_back.to_string(), serde_json::to_string(&hand_back).ok()),
    };
    Some(JsVerdict { kind, words, hand_back })
}

pub(crate) fn note(answer: Result<Option<String>, Stopped>) -> Option<JsVerdict> {
    verdict(answer.map_or_else(Verdict::Stop, |note| note.map_or(Verdict::Proceed, Verdict::Note)))
}
