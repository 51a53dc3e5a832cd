//! Outside text as a person reads it: nothing in it is hidden, or obeyed by a terminal.

/// `text` with a sign, such as `<U+202E>`, for each control, direction or invisible character.
pub fn printable(text: &str) -> String {
    shown(text).collect()
}

/// The start of `text`, [`printable`], on one line of at most `width` characters.
pub fn one_line(text: &str, width: usize) -> String {
    if text.len() <= width && is_plain_line(text.as_bytes()) {
        return text.to_owned();
    }
    let words = text.lines().flat_map(|line| line.split([' ', '\t'])).filter(|word| !word.is_empty());
    let (mut line, mut length) = (String::with_capacity(text.len().min(width.saturating_add(16))), 0);
    for word in words {
        if length > 0 {
            line.push(' ');
            length += 1;
        }
        if word.len() <= width && word.bytes().all(|byte| byte.is_ascii_graphic()) {
            line.push_str(word);
            length += word.len();
        } else {
            line.extend(shown(word).take(width.saturating_add(1)).inspect(|_| length += 1));
        }
        if length > width {
            line.truncate(line.char_indices().nth(width.saturating_sub(1)).map_or(0, |(at, _)| at));
            return line + "…";
        }
    }
    line
}

/// `text` as one word of a shell line.
pub fn shell_word(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-+:@%,".contains(&byte));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

fn shown(text: &str) -> impl Iterator<Item = char> {
    let mut follows_ascii = true;
    text.chars().flat_map(move |character| {
        // Emoji and several scripts need their joiners. Latin letters do not.
        let is_joiner = matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}');
        let is_hidden = if is_joiner { follows_ascii } else { is_invisible(character) };
        follows_ascii = character.is_ascii() || is_hidden;
        let sign = is_hidden.then(|| format!("<U+{:04X}>", u32::from(character)).into_bytes());
        sign.into_iter().flatten().map(char::from).chain((!is_hidden).then_some(character))
    })
}

/// The controls, the separators of lines, and what Unicode calls default ignorable, which has the marks of direction.
#[rustfmt::skip]
fn is_invisible(character: char) -> bool {
    character.is_control() || matches!(
        character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180e}'
        | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}'
        | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}'
    )
}

/// Whether it is visible ASCII, with single spaces between. It has no early way out, so that it compiles to SIMD.
fn is_plain_line(text: &[u8]) -> bool {
    let pairs = text.iter().zip(text.get(1..).unwrap_or_default());
    [text.first(), text.last()].into_iter().flatten().all(u8::is_ascii_graphic)
        && pairs.fold(true, |is_plain, (&one, &next)| is_plain & (b' '..=b'~').contains(&next) & (one | next != b' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_short_and_inert() {
        assert_eq!(one_line("  red\x1b[31m\r\n\talert\rok ", 60), "red<U+001B>[31m alert<U+000D>ok");
        assert_eq!(one_line("ééé ééé", 5), "ééé …");
        assert_eq!(["abc de", "ab cd ", "abcde f"].map(|text| one_line(text, 5)), ["abc …", "ab cd", "abcd…"]);
    }

    #[test]
    fn what_hides_is_shown_and_letters_are_left() {
        assert_eq!(printable("a\u{202e}b\u{200d}c\n\u{e0041}"), "a<U+202E>b<U+200D>c<U+000A><U+E0041>");
        for text in ["é日 שלום", "👩\u{200d}💻 ⚠\u{fe0f}", "می\u{200c}خواهم"] {
            assert_eq!(printable(text), text);
        }
    }
}
