//! What kind of thing a result says.

use serde::{Deserialize, Serialize};

use super::Step;
use super::words::{is_position, mix, word_hash, words};
use crate::Effect;
use crate::text::{hashes, lower_case};

/// Only a result this short is read for its meaning.
pub(super) const SHORT: usize = 300;
/// A tool says within this many letters what went wrong.
const OPENING: usize = 60;
/// A result of this many words or fewer says little but yes or no.
const BARE: usize = 3;

/// What a word says of a short result.
#[derive(Clone, Copy, PartialEq)]
enum Sense {
    Nothing,
    Failure,
    UnderWay,
    /// A fault that passes.
    Later,
    /// A server that does not answer.
    Down,
    Done,
}

#[rustfmt::skip]
fn sense(word: &str) -> Option<Sense> {
    Some(match lower_case(word.as_bytes(), &mut [0; 16]) {
        b"0" | b"no" | b"not" | b"none" | b"nothing" | b"without" | b"empty" | b"end" | b"beyond" | b"past"
        | b"shorter" | b"unknown" | b"404" => Sense::Nothing,
        b"error" | b"denied" | b"forbidden" | b"blocked" | b"unauthorized" | b"invalid" | b"failed" | b"cannot"
        | b"unable" | b"couldn" | b"unexpected" | b"exceeded" | b"required" | b"timed" | b"limited"
        | b"expired" | b"rejected" | b"declined" => Sense::Failure,
        b"refused" | b"econnrefused" | b"unreachable" => Sense::Down,
        b"running" | b"pending" | b"queued" | b"in_progress" | b"progress" | b"waiting" | b"building" | b"starting"
        | b"provisioning" | b"deploying" | b"processing" | b"still" | b"yet" => Sense::UnderWay,
        b"later" | b"temporarily" | b"busy" | b"429" | b"502" | b"503" => Sense::Later,
        b"ok" | b"done" | b"success" | b"successful" | b"successfully" | b"sent" | b"complete"
        | [_, _, _, .., b'e', b'd'] => Sense::Done,
        _ => return None,
    })
}

/// What a result comes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Says {
    /// It has something to tell.
    #[default]
    Something,
    /// That something was done, or next to nothing, which could be the answer to any request.
    Receipt,
    /// Not a word, or a failure with no reason.
    Silence,
    /// That there is nothing.
    Nothing,
    /// An empty list.
    NoItems,
    /// That something is under way.
    UnderWay,
    /// That it failed for now.
    Later,
    /// That nobody answers there, which may or may not pass.
    Down,
}

/// A result, read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Observation {
    pub exact: u64,
    /// The same for results that differ only in noise.
    pub steady: u64,
    /// For one that found nothing: the same whichever page's numbers it echoes.
    pub frame: Option<u64>,
    /// The same for long failures that begin the same way, and for short ones that differ only in what they echo.
    pub likeness: Option<u64>,
    pub says: Says,
    /// It is a failure, flagged as one or not.
    pub is_failure: bool,
    /// It has a word for something done, whatever else it says.
    pub tells_of_work: bool,
    /// It names something from the request.
    pub echoes: bool,
}

impl Observation {
    pub fn read(step: &Step) -> Self {
        let mut answer = Self { is_failure: step.failed, ..Self::default() };
        if step.text.len() <= SHORT {
            answer.read_words(step);
        } else if step.failed {
            let letters = step.text.bytes().filter(u8::is_ascii_alphabetic).take(OPENING);
            answer.likeness = Some(letters.map(u64::from).fold(1, mix));
        }
        // Each subagent has an id of its own.
        let has_loose_ids = answer.is_failure || step.made.effect == Some(Effect::Spawn);
        let (exact, steady) = hashes(step.text, has_loose_ids);
        Self { exact, steady: mix(steady, step.failed.into()), ..answer }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.says, Says::Silence | Says::Nothing | Says::NoItems)
    }

    fn read_words(&mut self, step: &Step) {
        let (text, asked) = (step.text, &step.made.asked);
        let (mut senses, mut length, mut frame, mut own_words) = (0u8, 0, 1, 1);
        for word in words(text) {
            let (hash, sense) = (word_hash(word), sense(word));
            let may_echo = asked.fingerprint.wording.has(hash);
            // Words that only echo the request say nothing of how it went.
            if may_echo && word.len() > 2 && words(&asked.terms).any(|term| term.eq_ignore_ascii_case(word)) {
                self.echoes |= !is_position(word);
            } else {
                senses |= sense.map_or(0, |sense| 1 << sense as u8);
                own_words = mix(own_words, hash);
            }
            if !(is_position(word) && (may_echo || !step.failed)) {
                frame = mix(frame, hash);
            }
            length += 1;
        }
        let has = |sense: Sense| senses & 1 << sense as u8 != 0;
        let gives_reason = (has(Sense::Failure) || has(Sense::Down)) && !denies_failure(text);
        self.is_failure |= gives_reason;
        self.tells_of_work = has(Sense::Done);
        self.says = match length {
            0 if text.contains(['[', '{']) => Says::NoItems,
            0 => Says::Silence,
            _ if has(Sense::Later) && (self.is_failure || length <= 2 * BARE) => Says::Later,
            _ if has(Sense::UnderWay) && !gives_reason => Says::UnderWay,
            _ if (text.contains("[]") || text.contains("{}")) && !self.tells_of_work => Says::NoItems,
            _ if has(Sense::Down) && gives_reason => Says::Down,
            _ if has(Sense::Nothing) => Says::Nothing,
            // So does a search fail that finds nothing.
            ..=BARE if step.failed && !gives_reason => Says::Silence,
            _ if !self.is_failure && (self.tells_of_work || length <= BARE) => Says::Receipt,
            _ => Says::Something,
        };
        self.frame = (self.is_empty() || self.is_failure).then_some(frame);
        self.likeness = (self.is_failure && self.echoes && !self.is_empty()).then_some(own_words);
    }
}

/// `0 failed`, `no error`, `"error": null`.
fn denies_failure(text: &str) -> bool {
    let is_failure = |word| matches!(sense(word), Some(Sense::Failure | Sense::Down));
    words(text).zip(words(text).skip(1)).any(|(first, second)| {
        matches!(first, "0" | "no" | "No" | "without") && is_failure(second)
            || is_failure(first) && matches!(second, "null" | "None" | "false" | "0")
    })
}
