//! What kind of thing a result says.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Step;
use super::gist::{mix, word_hash, words};
use crate::text::steady_hash;

/// Only a result this short is read for its meaning.
const SHORT: usize = 300;
/// A result of this many words or fewer says little but yes.
const BARE: usize = 3;

/// What a word says of a short result.
#[derive(Clone, Copy, PartialEq)]
enum Sense {
    Nothing,
    Failure,
    NotYet,
    Done,
}

fn sense(word: &str) -> Option<Sense> {
    let mut lower = [0; 16];
    let lower = lower.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    Some(match &*lower {
        b"no" | b"not" | b"none" | b"nothing" | b"empty" | b"beyond" | b"past" | b"shorter" => Sense::Nothing,
        b"error" | b"denied" | b"forbidden" | b"blocked" | b"unauthorized" | b"invalid" | b"failed" | b"cannot"
        | b"unable" | b"couldn" | b"refused" | b"unexpected" | b"exceeded" | b"required" => Sense::Failure,
        b"running" | b"pending" | b"queued" | b"in_progress" | b"progress" | b"waiting" | b"building" | b"starting"
        | b"provisioning" | b"deploying" | b"still" | b"yet" | b"later" => Sense::NotYet,
        b"ok"
        | b"done"
        | b"success"
        | b"successful"
        | b"successfully"
        | b"sent"
        | b"complete"
        | [_, _, _, .., b'e', b'd'] => Sense::Done,
        _ => return None,
    })
}

/// A result, read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Answer {
    pub exact: u64,
    /// The same for results that differ only in noise.
    pub steady: u64,
    /// For one that found nothing: the same whichever page's number it echoes.
    pub frame: Option<u64>,
    /// It is a failure, flagged as one or not.
    pub is_failure: bool,
    /// It says that there is nothing.
    pub is_empty: bool,
    /// It succeeded without a word.
    pub is_silent: bool,
    /// It says that something is under way.
    pub is_pending: bool,
    /// It says that something was done.
    pub says_done: bool,
    /// It says that, or next to nothing, and so could be the answer to any request.
    pub is_receipt: bool,
}

impl Answer {
    pub fn read(step: &Step) -> Self {
        let (text, request) = (step.text, &step.made.asked.gist.wording);
        let mut answer = Self { exact: xxh3_64(text.as_bytes()), is_failure: step.failed, ..Self::default() };
        if text.len() <= SHORT {
            // Words that only echo the request say nothing of how it went.
            let own = words(text).filter(|word| !request.has(word_hash(word)));
            let senses = own.filter_map(sense).fold(0u8, |senses, sense| senses | 1 << sense as u8);
            let says = |sense: Sense| senses & 1 << sense as u8 != 0;
            let length = words(text).count();
            answer.is_failure |= says(Sense::Failure) && !denies_failure(text);
            answer.is_pending = says(Sense::NotYet);
            answer.is_silent = !answer.is_failure
                && (text.trim().is_empty() || text.contains("no output") || text.contains("any output"));
            answer.is_empty = length == 0
                || says(Sense::Nothing)
                || text.contains("[]")
                || text.starts_with("0 ")
                || text.contains(" 0 ");
            answer.says_done = says(Sense::Done) && !says(Sense::Nothing);
            answer.is_receipt =
                !answer.is_failure && !answer.is_pending && (answer.says_done || (length <= BARE && !answer.is_empty));
            let is_echo = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit()) && request.has(word_hash(word));
            let frame = || words(text).filter(|word| !is_echo(word)).map(word_hash).fold(1, mix);
            answer.frame = (answer.is_empty || answer.is_failure).then(frame);
        }
        answer.steady = mix(steady_hash(text, answer.is_failure), step.failed.into());
        answer
    }
}

/// `0 failed`, `no error`, `"error": null`.
fn denies_failure(text: &str) -> bool {
    let pairs = words(text).zip(words(text).skip(1));
    let is_failure = |word| sense(word) == Some(Sense::Failure);
    pairs.into_iter().any(|(first, second)| {
        matches!(first, "0" | "no" | "No" | "without") && is_failure(second)
            || is_failure(first) && matches!(second, "null" | "None" | "false" | "0")
    })
}
