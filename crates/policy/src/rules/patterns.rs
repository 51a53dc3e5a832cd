//! Reads the paths and names that a check is given, and finds those that could never match.

use checkrein_core::rules::{Arguments, Need, Spec, paths};

use crate::Invalid;
use crate::error::quoted;

/// What is wrong with a pattern, and the cure.
type Flaw = (&'static str, &'static str);

const SEVERAL: Flaw = ("is several in one", r#"give each its own quotes, as in `"a", "b"`"#);

/// Puts each pattern in its plain form, or refuses it. A message here follows the rule's name.
pub(super) fn read(spec: &Spec, Arguments { listed, named, .. }: &mut Arguments) -> Result<(), Invalid> {
    let invalid = |written: &str, (what, cure): Flaw| {
        Invalid::new(format!("gives `{}` the pattern {}, which {what}", spec.name, quoted(written)), cure)
    };
    let read_all = |patterns: Vec<&mut String>| {
        let mut has_some = false;
        for pattern in patterns {
            let plain = plain(pattern);
            has_some |= !plain.starts_with('!');
            let idle = ("is an exception to nothing", r#"put the patterns that it narrows first, as in `"**", "!a"`"#);
            flaw(&plain).or((!has_some).then_some(idle)).map_or(Ok(()), |flaw| Err(invalid(pattern, flaw)))?;
            *pattern = plain;
        }
        Ok(())
    };
    read_all(named.iter_mut().filter(|(name, _)| spec.names_paths(name)).map(|(_, pattern)| pattern).collect())?;
    if spec.needs(Need::Age) {
        let is_glob = |file: &&String| file.contains('*');
        let several = ("may name many files", "name one file");
        listed.iter().take(1).find(is_glob).map_or(Ok(()), |file| Err(invalid(file, several)))?;
        read_all(listed.iter_mut().take(1).collect())
    } else if spec.takes.paths {
        read_all(listed.iter_mut().collect())
    } else if spec.name == "calls" || spec.needs(Need::Dependencies) {
        listed.iter_mut().try_for_each(|name| {
            *name = name.trim().to_owned();
            let is_several = name.contains([',', '|']) || (spec.name != "calls" && name.contains(' '));
            let alone =
                ("is more than a name", "give the name alone; for a shell line use `runs`, for a file `writes`");
            let flaw = if name.contains('(') { Some(alone) } else { is_several.then_some(SEVERAL) };
            flaw.map_or(Ok(()), |flaw| Err(invalid(name, flaw)))
        })
    } else {
        Ok(())
    }
}

/// A path pattern without what changes nothing of its meaning.
fn plain(written: &str) -> String {
    let (sign, pattern) =
        written.trim().strip_prefix('!').map_or(("", written.trim()), |rest| ("!", rest.trim_start()));
    let at_home = ["$HOME", "${HOME}"].iter().find_map(|home| pattern.strip_prefix(home));
    let at_home = at_home.filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let mut pattern = at_home.map_or_else(|| pattern.to_owned(), |rest| format!("~{rest}"));
    while !pattern.contains("://") && (pattern.contains("//") || pattern.contains("/./")) {
        pattern = pattern.replace("//", "/").replace("/./", "/");
    }
    let mut depth = 0;
    let mut is_spare = |(at, c): (usize, char)| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth > 0 && c == ' ' && pattern.get(..at).is_some_and(|before| before.trim_end().ends_with([',', '{']))
    };
    sign.chars().chain(pattern.char_indices().filter(|&it| !is_spare(it)).map(|(_, c)| c)).collect()
}

fn flaw(pattern: &str) -> Option<Flaw> {
    let pattern = pattern.strip_prefix('!').unwrap_or(pattern);
    let unbracketed: String = pattern.split(['{', '}', '[', ']']).step_by(2).collect();
    let is_variable = |rest: &str| rest.trim_start_matches(['{', '(']).starts_with(|c: char| c.is_ascii_uppercase());
    let is_call = pattern.ends_with(')') && pattern.split_once('(').is_some_and(|(tool, _)| is_tool(tool));
    let is_hidden =
        |c: char| c.is_control() || ('\u{200b}'..='\u{200f}').contains(&c) || "\u{2060}\u{feff}".contains(c);
    Some(if pattern.starts_with('^') || pattern.ends_with('$') || pattern.starts_with(r".*\") {
        ("is a regular expression", "write it as in .gitignore, such as `src/**` or `*.pem`")
    } else if let Some(flaw) = paths::flaw(pattern) {
        (flaw, "write it as in .gitignore, such as `scripts/*.sh`, with backticks around the check")
    } else if unbracketed.contains([',', ';', '|']) || is_list(pattern) {
        (SEVERAL.0, r#"give each its own quotes, as in `"a", "b"`; in one name, write `?` for a space or a comma"#)
    } else if pattern.strip_prefix(['$', '%']).is_some_and(is_variable) {
        ("has a variable in it", "write the path from the project's root, or from `~`")
    } else if is_call || pattern.contains("://") || pattern.contains(['`', '"', '“', '”']) || pattern.starts_with('\'')
    {
        ("is more than a path", "give the path alone, in one pair of quotes")
    } else if pattern.contains(['<', '…']) || pattern.split('/').any(|part| part == "...") {
        ("has a placeholder in it", "write `*` for any name, and `**` for any folders")
    } else if pattern.is_empty() || pattern.contains(is_hidden) {
        ("is empty, or has a character that does not show", "type it again")
    } else {
        return None;
    })
}

/// Whether it is a tool's name, as in a host's `Edit(src/**)`.
fn is_tool(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.chars().all(char::is_alphabetic)
}

/// Whether a space in it parts two paths, rather than two words of one name.
fn is_list(pattern: &str) -> bool {
    let ends_path = |word: &str| {
        let is_extension = |end: &str| end.starts_with(char::is_alphabetic) && end.chars().all(char::is_alphanumeric);
        word.ends_with("**") || word.ends_with('/') || word.rsplit_once('.').is_some_and(|(_, end)| is_extension(end))
    };
    let words: Vec<_> = pattern.split_whitespace().collect();
    let parts = |pair: &[&str]| matches!(pair, [one, next] if ends_path(one) || next.starts_with(['.', '!', '/']));
    words.windows(2).any(parts) || (words.len() > 2 && words.iter().any(|word| ["or", "OR"].contains(word)))
}
