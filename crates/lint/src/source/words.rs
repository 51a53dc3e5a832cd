//! The words in names, however they are joined: `max_turns`, `maxTurns` and `MAX_TURNS` are alike.

/// The words of some code, as they are written.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.as_bytes()
        .chunk_by(|a, b| {
            a.is_ascii_alphanumeric()
                && b.is_ascii_alphanumeric()
                && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
        })
        .filter(|word| word.first().is_some_and(u8::is_ascii_alphanumeric))
        .filter_map(|word| str::from_utf8(word).ok())
}

/// Whether a word is in a list with spaces between, in any letter case.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether some code has a word of the list.
pub fn has_word(code: &str, list: &str) -> bool {
    words(code).any(|word| is_among(word, list))
}

/// The names in some code, each with its dots: `self.steps`.
pub fn names(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it: char| !it.is_alphanumeric() && !"_.$#".contains(it)).filter(|name| !name.is_empty())
}

/// Some code without the words in its strings. What a string has in braces is code.
pub fn unquoted(code: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut braces) = (None, 0usize);
    code.split(move |it: char| {
        match it {
            '"' | '\'' | '`' if quote.is_none() => quote = Some(it),
            '{' if quote.is_some() => braces += 1,
            '}' => braces = braces.saturating_sub(1),
            _ if it == '\n' || braces == 0 && quote == Some(it) => (quote, braces) = (None, 0),
            _ => {}
        }
        quote.is_some() && braces == 0
    })
}

/// Whether a condition asks for a flag to be down.
pub fn is_negated(condition: &str, flag: &str) -> bool {
    ["!", "not "].iter().any(|not| condition.contains(&format!("{not}{flag}")))
}

/// What follows the last dot.
pub fn last(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// Some code in lower case and without underscores, to compare across languages.
pub fn folded(code: &str) -> String {
    code.to_ascii_lowercase().replace('_', "")
}
