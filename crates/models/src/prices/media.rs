//! What images, sound and reranking cost.
#![expect(clippy::indexing_slicing, reason = "a unit is a place in the list, and a JSON value gives null")]

use std::collections::BTreeMap;
use std::sync::LazyLock;

use checkrein_core::{Money, Rates, Tokens};
use serde_json::Value;

use super::name;
use crate::message::items;

/// What is counted. The first four are tokens that are also counted as text, and cost so much more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    AudioInput,
    AudioOutput,
    ImageInput,
    ImageOutput,
    Images,
    Seconds,
    Characters,
    Searches,
    RankedTokens,
}

/// Each unit's name in the table, and the dollars for a million where a model has no row. `docs/reference/prices.md` states
/// these, which are above the makers' list prices.
const UNITS: [(&str, f64); 9] = [
    ("audio_input", 0.0),
    ("audio_output", 0.0),
    ("image_input", 0.0),
    ("image_output", 0.0),
    ("images", 250_000.0),
    ("seconds", 300.0),
    ("characters", 50.0),
    ("searches", 5_000.0),
    ("ranked_tokens", 0.2),
];

/// By unit, the price of a million.
type Listed = [Option<Money>; UNITS.len()];

fn listed(model: &str) -> Listed {
    static TABLE: LazyLock<BTreeMap<&str, Listed>> = LazyLock::new(|| {
        let mut table = BTreeMap::<_, Listed>::new();
        for line in include_str!("media.txt").lines() {
            if let [key, unit, dollars] = line.split(' ').collect::<Vec<_>>()[..]
                && let Some(at) = UNITS.iter().position(|(name, _)| *name == unit)
            {
                table.entry(key).or_default()[at] = dollars.parse().ok().map(Money::from_usd);
            }
        }
        table
    });
    name::keys(model.trim_end_matches(name::FAST))
        .iter()
        .find_map(|key| TABLE.get(key.as_str()))
        .copied()
        .unwrap_or_default()
}

/// A model's `rates`, raised to those of its dearest kind of token. Only a request that `has_media` has dearer input.
pub fn with_media(rates: Rates, model: &str, has_media: bool) -> Rates {
    let listed = listed(model);
    let raised = |rate: Money, units: [Unit; 2]| {
        Money(rate.0.saturating_add(units.iter().filter_map(|unit| listed[*unit as usize]).max().unwrap_or_default().0))
    };
    Rates {
        input: if has_media { raised(rates.input, [Unit::AudioInput, Unit::ImageInput]) } else { rates.input },
        output: raised(rates.output, [Unit::AudioOutput, Unit::ImageOutput]),
        ..rates
    }
}

/// What a request uses that the rates of text do not price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MediaUse([u64; UNITS.len()]);

impl MediaUse {
    pub(crate) fn of(counts: impl IntoIterator<Item = (Unit, u64)>) -> Self {
        let mut all = Self::default();
        counts.into_iter().for_each(|(unit, count)| all.0[unit as usize] = count);
        all
    }

    /// From Google's lists of tokens by `modality`, for the input and the output.
    pub(crate) fn by_modality([input, output]: [&Value; 2], count: fn(&Value) -> &Value) -> Self {
        let tokens = |list, wanted: &str| {
            let is_it = |entry: &&Value| entry["modality"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
            items(list).iter().find(is_it).and_then(|entry| count(entry).as_u64()).unwrap_or(0)
        };
        Self::of([
            (Unit::AudioInput, tokens(input, "audio")),
            (Unit::AudioOutput, tokens(output, "audio")),
            (Unit::ImageInput, tokens(input, "image")),
            (Unit::ImageOutput, tokens(output, "image")),
        ])
    }

    /// Whether it counts nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Its cost on `model`, and whether that is known. Of two measures of one thing, the one with a price counts.
    pub fn cost(&self, model: &str) -> (Money, bool) {
        if self.is_empty() {
            return (Money(0), true);
        }
        let (listed, used) = (listed(model), || (0..UNITS.len()).filter(|&at| self.0[at] > 0));
        let cost = |at: usize, rate: Money| (u128::from(self.0[at]) * u128::from(rate.0)).div_ceil(1_000_000);
        let known = used().filter_map(|at| Some(cost(at, listed[at]?))).reduce(u128::saturating_add);
        let guess = used().map(|at| cost(at, Money::from_usd(UNITS[at].1))).max().unwrap_or(0);
        (Money(known.unwrap_or(guess).try_into().unwrap_or(u64::MAX)), known.is_some() || guess == 0)
    }
}

/// The most that a request can use, where that follows from the request and no cap can lower it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quote {
    /// Its tokens, if it is priced by them.
    pub tokens: Tokens,
    /// The rest.
    pub media: MediaUse,
}

impl From<MediaUse> for Quote {
    fn from(media: MediaUse) -> Self {
        Self { tokens: Tokens::default(), media }
    }
}
