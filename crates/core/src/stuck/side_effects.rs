//! Keeps a send, payment or creation that succeeded from running again while nothing has changed.

use serde::{Deserialize, Serialize};

use super::task::times_asked;
use super::words::{Hint, hint, words};
use super::{Move, Step};
use crate::recent::Recent;
use crate::{Cause, Effect, one_line};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Receipt {
    request: u64,
    times: u64,
    step: u64,
    result: String,
}

/// What any agent of a run has done outside since the last change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SideEffects {
    receipts: Recent<Receipt, 64>,
    /// The tool that they are all from.
    tool: u64,
}

impl SideEffects {
    /// The refusal for a call that has already succeeded as often as `task` asks, with the result that it had.
    pub fn refusal(&self, call: &Move, task: &str) -> Option<Cause> {
        let receipt = self.receipts.iter().find(|receipt| receipt.request == call.asked.exact)?;
        (receipt.times >= times_asked(task, &call.label))
            .then(|| Cause::AlreadyDone(receipt.step, receipt.result.clone()))
    }

    pub fn observe(&mut self, step: &Step) {
        let made = step.made;
        match made.effect {
            Some(Effect::Read | Effect::Spawn) => {}
            None if step.text.is_empty() => {}
            Some(Effect::Write | Effect::External) if step.failed => {}
            Some(Effect::External) if !is_sent(step) => {}
            Some(Effect::External) => {
                let earlier = self.receipts.take(|receipt| receipt.request == made.asked.exact);
                // One more payment does not undo the last. Another tool might, and so might any other command.
                if made.is_command || std::mem::replace(&mut self.tool, made.asked.tool) != made.asked.tool {
                    self.receipts.clear();
                }
                self.receipts.add(Receipt {
                    request: made.asked.exact,
                    times: earlier.map_or(1, |earlier| earlier.times + 1),
                    step: made.step,
                    result: one_line(step.text, 400),
                });
            }
            // A change, a program, a wait, or a reply from whoever the agent talks to.
            _ => self.receipts.clear(),
        }
    }
}

/// Whether a step is a send that is known to have gone through.
pub(super) fn is_sent(step: &Step) -> bool {
    step.made.effect == Some(Effect::External)
        && !step.failed
        && !may_have_failed(step.text)
        && (!step.is_unconfirmed || tells_of_success(step))
}

/// Whether a result is a record, or has an "ok", an id or a word of its request. An exception's message seldom does.
fn tells_of_success(Step { text, made, .. }: &Step) -> bool {
    let label = made.label.to_lowercase();
    let is_echo = |word: &str| word.get(..4).is_some_and(|stem| label.contains(&stem.to_lowercase()));
    let is_done =
        |word: &str| hint(word) == Some(Hint::Done) && !word.ends_with("ed") || word.eq_ignore_ascii_case("true");
    let is_sign = |word: &str| is_done(word) || is_echo(word) || word.matches(char::is_numeric).count() > 3;
    let is_doubt =
        |word: &str| word == "not" || matches!(hint(word), Some(Hint::Pending | Hint::Setback)) && word != "queued";
    text.starts_with(['{', '[']) && text.ends_with(['}', ']']) || words(text).any(is_sign) && !words(text).any(is_doubt)
}

/// Whether a result begins like a failure that its tool did not flag, so that the call may be tried again.
fn may_have_failed(text: &str) -> bool {
    let start = text.split_at(text.floor_char_boundary(300)).0;
    let words: Vec<_> = [""].into_iter().chain(words(start)).chain([""]).collect();
    words.windows(3).any(|around| match *around {
        ["0" | "no" | "No" | "without", _, _] | [_, _, "null" | "None" | "false" | "0"] => false,
        // An HTTP status and its phrase.
        ["" | "HTTP", status, next]
            if matches!(status.parse(), Ok(400..600_u16)) && next.starts_with(char::is_uppercase) =>
        {
            true
        }
        [_, word, _] => matches!(hint(word), Some(Hint::Failure | Hint::Setback)),
        _ => false,
    })
}
