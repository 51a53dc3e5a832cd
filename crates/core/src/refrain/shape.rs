//! Tells a phrase from a row, a record or a piece of code, which may well come hundreds of times unchanged.

/// A line of so many words is prose, though it ends in no stop.
const FEWEST_WORDS: usize = 4;

/// Whether `unit`, which is repeated after the text `before`, is language or a mere flood of one mark.
pub(super) fn is_phrase(unit: &str, before: &str) -> bool {
    if unit.trim().is_empty() {
        return true;
    }
    // Twice over, it has each of its lines and words whole, wherever it was cut.
    let twice = unit.repeat(2);
    let is_flood = unit.chars().all(|mark| "!?.…".contains(mark));
    let is_prose = || is_wordy(unit) && !has_fields(&twice) && reads_as_sentences(&twice);
    !is_in_fence(before) && (is_flood || is_prose())
}

fn is_in_fence(before: &str) -> bool {
    before.lines().filter(|line| ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))).count() % 2
        == 1
}

/// Whether it is mostly letters, in words. Some scripts set no spaces; a sequence or an encoding is ASCII and has none.
fn is_wordy(unit: &str) -> bool {
    let count = |is: fn(&char) -> bool| unit.chars().filter(is).count();
    let has_words = unit.contains(char::is_whitespace) || !unit.is_ascii();
    let is_list = unit.split_whitespace().all(|word| word.len() == 1 || word.ends_with(','));
    has_words && !is_list && 2 * count(|it| it.is_alphabetic()) > count(|it| !it.is_whitespace())
}

/// Whether it has the separators of a table, of JSON, of markup or of comma-separated values.
fn has_fields(text: &str) -> bool {
    let has_tight_comma = text.split(',').skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
    has_tight_comma || ["|", "\t", "\":", "':", "\",", "</", "/>", "\\\\"].iter().any(|mark| text.contains(mark))
}

/// Whether it runs on as one line, or else has a line that is a sentence and none that ends as code does.
fn reads_as_sentences(twice: &str) -> bool {
    let Some((_, rest)) = twice.split_once('\n') else { return true };
    let lines = || rest.rsplit_once('\n').unwrap_or_default().0.lines();
    let is_code = |line: &str| line.trim_end().ends_with([';', '{', '}', '[', ']', '(', ')']);
    let is_sentence = |line: &str| {
        let ends = line.trim_end().ends_with(['.', '!', '?', '…', '。', '！', '？', '।', '؟']);
        !line.starts_with("  ") && (ends || line.split_whitespace().count() >= FEWEST_WORDS)
    };
    lines().any(is_sentence) && !lines().any(is_code)
}
