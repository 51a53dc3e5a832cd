//! How many repeats of a phrase a request calls for. It can only spare a response, never cut one.

/// Only this much of what was asked is read.
const LONGEST_ASKED: usize = 64 << 10;
/// A phrase with fewer letters is in many a request by chance, unless it is quoted there.
const FEWEST_LETTERS: usize = 12;
/// A larger number is no count.
const MOST_TIMES: usize = 1_000_000;
/// Numbers that are written out, each with the most that it may be part of.
const MAGNITUDES: [(&str, usize); 6] = [
    ("hundred", 1_000),
    ("百", 1_000),
    ("thousand", 100_000),
    ("千", 10_000),
    ("万", MOST_TIMES),
    ("million", MOST_TIMES),
];

/// What a model was asked, and what it was given to work on.
#[derive(Debug, Default)]
pub struct Prompting {
    /// A person's latest words, and any short instructions.
    pub asked: String,
    /// The results and the words that it is answering.
    pub given: String,
}

impl Prompting {
    /// The most times that `phrase` may have been asked for, with room for a model that miscounts.
    pub(super) fn calls_for(&self, phrase: &str) -> usize {
        let asked = self.asked.split_at(self.asked.floor_char_boundary(LONGEST_ASKED)).0.to_lowercase();
        let own = letters(phrase);
        if is_dictated(&own, &asked) {
            return usize::MAX;
        }
        let copies = if own.is_empty() { 0 } else { letters(&self.given).matches(&own).count() };
        // It may be an answer for each line, or a translation of each.
        let lines = if phrase.contains('\n') { self.given.lines().count() } else { 0 };
        largest_count(&asked).max(copies).max(lines).saturating_mul(5) / 4
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `asked` has the phrase with these letters, from whichever of them it begins.
fn is_dictated(own: &str, asked: &str) -> bool {
    let twice = own.repeat(2);
    let mut turns = own.char_indices().filter_map(|(at, _)| twice.get(at..at + own.len()));
    if own.len() >= FEWEST_LETTERS {
        let asked = letters(asked);
        return turns.any(|turn| asked.contains(turn));
    }
    let pieces: Vec<_> = asked.split(|mark| "\"'`“”„«»「」:\n".contains(mark)).map(letters).collect();
    turns.any(|turn| pieces.iter().any(|piece| piece == turn))
}

/// The largest number in `asked` that may be a count: one that is no year, and no part of a name, a date or an address.
fn largest_count(asked: &str) -> usize {
    let words = asked.split(|it: char| !it.is_ascii() || it.is_whitespace() || "()\"'*".contains(it));
    let numbers = words.filter_map(|word| {
        let word = word.trim_end_matches(['.', ',', '!', '?', ':']).trim_matches('x');
        let (digits, unit) = word.strip_suffix('k').map_or((word, 1), |digits| (digits, 1000));
        let is_year = word.len() == 4 && (word.starts_with("19") || word.starts_with("20")) && !word.ends_with("00");
        digits.replace([',', '.', '_'], "").parse::<usize>().ok().filter(|_| !is_year)?.checked_mul(unit)
    });
    let written = MAGNITUDES.iter().filter(|(word, _)| asked.contains(word)).map(|(_, most)| *most);
    numbers.filter(|number| *number <= MOST_TIMES).chain(written).max().unwrap_or(0)
}
