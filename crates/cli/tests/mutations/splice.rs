//! Damage to a text, and the same damage at every run of the tests.

use proptest::prelude::ProptestConfig;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

/// `text` after each splice, which is a place, how many bytes go from there, and what comes in.
pub fn splice(text: &str, splices: &[(Index, usize, impl AsRef<str>)]) -> String {
    splices.iter().fold(text.to_owned(), |mut text, (at, length, filling)| {
        let start = text.floor_char_boundary(at.index(text.len() + 1));
        text.replace_range(start..text.floor_char_boundary(start + length), filling.as_ref());
        text
    })
}

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}
