//! From a model's name as a host writes it to the keys that its price may be under.
//!
//! Only parts known to leave the price alone are dropped, so `gpt-5-ultra` is never taken for `gpt-5`.

use std::iter::successors;

/// Ends the name of a model that was run in its dearer, fast mode.
pub(super) const FAST: &str = "[fast]";

/// Ends the name of a model that its server does not bill for.
const FREE: &str = "[free]";

/// Endings that name a release or a context size of the same model. `#` is any digit.
const ENDINGS: &[&str] = &[
    "[#m]",
    "-########",
    "-####-##-##",
    "-preview-##-##",
    "-preview-##-####",
    "-preview",
    "-latest",
    "-customtools",
    "-00#",
    ":0",
    "-v1",
    "-v2",
];

/// Longer names are no model's.
const MAX_BYTES: usize = 512;

/// The name that `model` is priced under: marked, if it `is_fast`.
pub fn fast(model: &str, is_fast: bool) -> String {
    [model, if is_fast { FAST } else { "" }].concat()
}

/// The name that `model` is priced under where its server does not bill for it.
pub fn free(model: &str) -> String {
    [model, FREE].concat()
}

/// Whether a name is marked so, or is that of a free variant at OpenRouter.
pub(super) fn is_free(model: &str) -> bool {
    model.ends_with(FREE) || (model.contains('/') && model.trim_end_matches(FAST).ends_with(":free"))
}

/// A name without the differences of letter case and punctuation that hosts bring in.
pub(super) fn fold(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace(['.', '_', '@', ' '], "-")
}

/// The keys to try for `model`, the most exact first.
pub(super) fn keys(model: &str) -> Vec<String> {
    if model.len() > MAX_BYTES {
        return Vec::new();
    }
    let model = model.strip_suffix(FREE).unwrap_or(model);
    let (model, speed) = model.strip_suffix(FAST).map_or((model, ""), |model| (model, FAST));
    let mut keys = Vec::new();
    for name in successors(Some(model), |name| without_provider(name)).map(fold) {
        keys.extend(successors(Some(name.as_str()), |name| without_ending(name)).map(|name| [name, speed].concat()));
    }
    keys
}

/// Drops the first of `anthropic/`, Bedrock's `us.` and `anthropic.`, or `openai:`. A fine-tune's `ft:` stays.
fn without_provider(name: &str) -> Option<&str> {
    let is_provider = |word: &str| word != "ft" && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
    let (_, rest) =
        name.split_once('/').or_else(|| name.split_once(['.', ':']).filter(|(word, _)| is_provider(word)))?;
    Some(rest)
}

fn without_ending(name: &str) -> Option<&str> {
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'#' { byte.is_ascii_digit() } else { byte == wanted };
    ENDINGS.iter().find_map(|ending| {
        let (rest, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
        end.bytes().zip(ending.bytes()).all(fits).then_some(rest)
    })
}
