//! Cuts in a text that cannot fail.

/// What follows a place.
pub fn from(text: &str, at: usize) -> &str {
    text.split_at(text.floor_char_boundary(at)).1
}

/// What comes before a place.
pub fn up_to(text: &str, at: usize) -> &str {
    text.split_at(text.floor_char_boundary(at)).0
}

/// What comes before the first of any of `marks`; or all of it.
pub fn until<'t>(text: &'t str, marks: &[&str]) -> &'t str {
    marks.iter().fold(text, |text, mark| text.split_once(mark).map_or(text, |(before, _)| before))
}

/// The first line, and the rest.
pub fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split(". "))
}

pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The path that stands alone on a line, perhaps dressed in Markdown.
pub fn path_on(line: &str) -> Option<&str> {
    let path = line.trim().trim_end_matches(':').trim_start_matches('#').trim().trim_matches(['`', '*']);
    let is_prose = path.contains(' ') && (path.ends_with(['.', '!', '?']) || !path.contains(['.', '/']));
    (path.contains(char::is_alphanumeric) && path.len() <= 250 && !is_prose).then_some(path)
}
