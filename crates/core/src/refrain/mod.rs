//! A model's text that has become one phrase over and over.
//!
//! The proof is exact: the text ends in one phrase, byte for byte, many times. Rows, records and blocks of code that
//! differ at all are never that. Where they do not differ, their [`shape`] spares them, and so does a [`Prompting`]
//! that calls for the repeats.

mod prompting;
mod shape;

use std::fmt;

use memchr::memmem;

pub use self::prompting::Prompting;
use crate::one_line;
use crate::units::grouped;

/// The repeats must be so many, and so long together.
const FEWEST_TIMES: usize = 24;
const SHORTEST_RUN: usize = 4096;
const LONGEST_PHRASE: usize = 2048;
/// How many bytes arrive between two looks at a text.
const STRIDE: usize = 512;
/// How many of its last bytes are searched for, further back.
const PROBE: usize = 256;

/// A phrase that a text ends in, again and again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refrain {
    phrase: String,
    times: usize,
}

impl fmt::Display for Refrain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{}\" {} times in a row", one_line(&self.phrase, 60), grouped(self.times as u64))
    }
}

/// Follows one text as it grows.
#[derive(Debug, Default)]
pub struct RefrainWatch {
    /// The text is not looked at again until it is a stride longer than this.
    seen: usize,
}

impl RefrainWatch {
    /// The refrain that all the `text` so far ends in, if it is a runaway. `prompting` is worked out only if there is one.
    pub fn look(&mut self, text: &str, prompting: impl FnOnce() -> Prompting) -> Option<Refrain> {
        if text.len() < SHORTEST_RUN.max(self.seen + STRIDE) {
            return None;
        }
        self.seen = text.len();
        let (bytes, period) = (text.as_bytes(), period(text.as_bytes())?);
        let run = period + bytes.iter().rev().zip(bytes.iter().rev().skip(period)).take_while(|(a, b)| a == b).count();
        let (before, repeats) = text.split_at_checked(text.ceil_char_boundary(text.len() - run))?;
        let refrain = Refrain { phrase: repeats.get(..period)?.to_owned(), times: repeats.len() / period };
        if shape::is_phrase(&refrain.phrase, before) && refrain.times > prompting().calls_for(&refrain.phrase) {
            return Some(refrain);
        }
        // A run that is spared is measured again ever more seldom.
        self.seen += run / 4;
        None
    }
}

/// The length of the shortest piece that `text` ends in often enough.
fn period(text: &[u8]) -> Option<usize> {
    let (earlier, probe) = (text.len().checked_sub(PROBE + LONGEST_PHRASE)?, text.last_chunk::<PROBE>()?);
    let finder = memmem::FinderRev::new(probe);
    let mut window = text.get(earlier..text.len() - 1)?;
    while let Some(at) = finder.rfind(window) {
        let period = LONGEST_PHRASE - at;
        let run = text.get(text.len().checked_sub(SHORTEST_RUN.max(period * FEWEST_TIMES))?..)?;
        if run.get(period..) == run.get(..run.len() - period) {
            return Some(period);
        }
        window = window.get(..at + PROBE - 1)?;
    }
    None
}
