//! Path patterns, which work much as in `.gitignore`. Nothing is compiled.

/// The systems' folders for temporary files.
pub const TEMPORARY: [&str; 5] = ["/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders"];

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// Whether `patterns` name `path`. The last one that fits decides, and one that starts with `!` takes a path out.
/// A `tree` is a folder with all that is in it.
pub fn cover<'a>(patterns: impl Iterator<Item = &'a str>, path: &str, tree: bool) -> bool {
    patterns.fold(false, |covered, pattern| match pattern.strip_prefix('!') {
        Some(exception) => covered && !fits(exception, path, tree),
        None => covered || fits(pattern, path, tree),
    })
}

/// Whether `path`, a file or a folder, is among these patterns. With none, every path is.
pub fn in_scope(scope: &[String], path: &str) -> bool {
    scope.is_empty() || cover(scope.iter().map(String::as_str), path, true)
}

/// Whether a path lies outside the project.
pub fn is_outside(path: &str) -> bool {
    path.starts_with('/') || path == "~" || path.starts_with("~/") || path.get(1..3) == Some(":/")
}

/// Whether `path` is this folder of the project, or lies in it. The root, which is empty, holds every path.
pub fn holds(folder: &str, path: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A pattern that starts at this folder of the project, as one that starts at the root.
pub fn moved(folder: &str, pattern: &str) -> String {
    if let Some(exception) = pattern.strip_prefix('!') {
        return format!("!{}", moved(folder, exception.trim_start_matches('!')));
    }
    if folder.is_empty() || (is_outside(pattern) && !pattern.starts_with('/')) {
        return pattern.to_owned();
    }
    let escaped = |c: char| (WILDCARDS.contains(&c) || c == '!').then_some('\\').into_iter().chain([c]);
    let folder: String = folder.chars().flat_map(escaped).collect();
    match anchored(pattern) {
        ("." | "", _) => format!("./{folder}"),
        (pattern, true) => format!("{folder}/{}", pattern.trim_start_matches('/')),
        (pattern, false) => format!("{folder}/**/{pattern}"),
    }
}

/// The deepest folder or file that holds all that `pattern` names. It is empty for the project's root.
pub fn stem(pattern: &str) -> &str {
    let (pattern, is_anchored) = anchored(pattern);
    match pattern.split_once(WILDCARDS) {
        _ if !is_anchored => "",
        Some((plain, _)) => plain.rsplit_once('/').map_or("", |(folder, _)| folder),
        None => pattern,
    }
}

/// Whether only a search of every folder can find all that `pattern` names.
pub fn goes_deep(pattern: &str) -> bool {
    let (pattern, is_anchored) = anchored(pattern);
    !is_anchored || pattern.starts_with("**/")
}

/// What is wrong with a pattern that could never name a file, if anything is.
pub fn flaw(pattern: &str) -> Option<&'static str> {
    let is_unclosed = |(open, close)| pattern.matches(open).count() > pattern.matches(close).count();
    if pattern.split('/').any(|part| part == "..") {
        Some("has `..` in it")
    } else if pattern.split('\\').skip(1).any(|after| !after.starts_with(['[', ']', '{', '}', '?', '!'])) {
        Some("has `\\` for `/`")
    } else if [('[', ']'), ('{', '}')].into_iter().any(is_unclosed) {
        Some("leaves a bracket open")
    } else {
        (pattern.matches('{').count() > 4).then_some("has more than four `{…}`")
    }
}

/// The pattern without `./` and a last `/`, and whether it starts at the root rather than at any depth.
fn anchored(pattern: &str) -> (&str, bool) {
    let pattern = pattern.trim_end_matches('/');
    (pattern.strip_prefix("./").unwrap_or(pattern), pattern.contains('/'))
}

fn fits(written: &str, path: &str, tree: bool) -> bool {
    // Most patterns part from most paths at their first letter.
    let own = written.strip_prefix("./").unwrap_or(written).as_bytes();
    if let [first @ (b'a'..=b'z' | b'~'), .., last] | [first @ b'.', b'a'..=b'z', .., last] = own
        && path.as_bytes().first() != Some(first)
        && *last != b'/'
        && written.bytes().any(|byte| byte == b'/')
    {
        return false;
    }
    let (pattern, is_anchored) = anchored(written);
    if pattern == "." {
        return !is_outside(path);
    }
    let pattern = match (is_outside(path), is_outside(pattern)) {
        (true, false) => return false,
        (false, true) => pattern.trim_start_matches('/'),
        _ => pattern,
    };
    let same = |pattern: &str, path: &str| {
        if pattern.contains(WILDCARDS) {
            pattern == path || fast_glob::glob_match(pattern, path)
        } else {
            pattern == path
        }
    };
    if !is_anchored {
        // A folder named `.env` is a Python environment, and holds none of the secrets that the file does.
        let depth = if written == ".env" { 1 } else { usize::MAX };
        return path.rsplit('/').take(depth).any(|name| same(pattern, name));
    }
    if !pattern.starts_with(WILDCARDS) && pattern.as_bytes().first() != path.as_bytes().first() {
        return false;
    }
    let folders = path.match_indices('/').filter_map(|(at, _)| path.get(..at));
    let folders = folders.filter(|_| !pattern.ends_with("/**/.env"));
    let whole = pattern.strip_suffix("/**").or_else(|| pattern.strip_suffix("/*")).filter(|_| tree);
    folders.chain([path]).any(|path| same(pattern, path)) || whole.is_some_and(|folder| same(folder, path))
}

/// Whether `text` fits `pattern`, in which `*` stands for any text, slashes included.
pub(super) fn fnmatch(pattern: &str, text: &str) -> bool {
    if !text.starts_with(pattern.split(WILDCARDS).next().unwrap_or_default()) {
        return false;
    }
    let flat = |text: &str| text.replace('/', "\u{1}");
    let pattern = flat(pattern).replace('\\', r"\\").replace('{', r"\{").replace('}', r"\}");
    let guard = if pattern.starts_with('!') { "\\" } else { "" };
    fast_glob::glob_match(format!("{guard}{pattern}"), flat(text))
}

/// Whether `line` has in it the plain part of one of `patterns`.
pub(super) fn mentioned<'a>(mut patterns: impl Iterator<Item = &'a str>, line: &str) -> Option<&'a str> {
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
    patterns.find(|pattern| {
        let plain = anchored(pattern).0.split(WILDCARDS).max_by_key(|part| part.len()).unwrap_or_default();
        let is_whole = !pattern.contains(WILDCARDS);
        let plain = plain.trim_matches('/');
        !plain.is_empty()
            && line.match_indices(plain).any(|(at, _)| {
                let (before, after) =
                    (line.get(..at).unwrap_or_default(), line.get(at + plain.len()..).unwrap_or_default());
                !is_whole || !(before.ends_with(is_name) || after.starts_with(is_name))
            })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_name_what_they_would_in_gitignore() {
        for (patterns, named, others) in [
            (".env", ".env web/.env", ".env.example .env/bin/activate /tmp/.env"),
            ("*.pem", "a.pem keys/.b.pem", "a.pem.md ~/a.pem"),
            ("secrets", "secrets secrets/a web/secrets/b/c", "secrets-docs/a docs/secrets.md"),
            ("secrets/**", "secrets/a secrets/.b/c secrets/*", "secrets web/secrets/a"),
            ("./Makefile /LICENSE", "Makefile LICENSE", "web/Makefile web/LICENSE"),
            ("src/*.{rs,toml}", "src/a.rs src/b.toml", "src/deep/a.rs a.rs"),
            ("**/gen/", "gen/a web/gen/b", "general/a /tmp/gen/a"),
            (".env* !.env.example", ".env .env.local", ".env.example"),
            ("~/.ssh /etc/**", "~/.ssh/id /etc/hosts", ".ssh/id ~/etc/hosts"),
            ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/x/page.tsx"),
        ] {
            named.split(' ').for_each(|path| assert!(cover(patterns.split(' '), path, false), "{patterns} {path}"));
            others.split(' ').for_each(|path| assert!(!cover(patterns.split(' '), path, false), "{patterns} {path}"));
        }
        assert!(cover(["secrets/**"].into_iter(), "secrets", true));
    }

    #[test]
    fn a_moved_pattern_names_in_its_folder_what_it_named_at_the_root() {
        let patterns = [".env", "*.pem", "dist/", "dist/**", "./Makefile", "/LICENSE", "**/gen", "src/*.rs", "."];
        let files = ".env a/.env .env/bin/x k/a.pem dist/a a/dist/b Makefile a/Makefile LICENSE gen/a a/gen/b src/a.rs";
        for folder in ["web", "apps/[id]"] {
            for (pattern, file) in patterns.iter().flat_map(|it| files.split(' ').map(move |file| (*it, file))) {
                let names = |pattern: &str, path: &str| cover([pattern].into_iter(), path, false);
                let moved = moved(folder, pattern);
                assert_eq!(names(&moved, &format!("{folder}/{file}")), names(pattern, file), "{moved} {file}");
                assert!(!names(&moved, file) && !names(&moved, &format!("api/{file}")), "{moved} {file}");
            }
        }
    }

    #[test]
    fn in_fnmatch_a_star_crosses_folders() {
        assert!(
            fnmatch("src/*.py", "src/a/b.py") && fnmatch("**/*.md", "docs/a/b.md") && fnmatch("docs/**", "docs/a/b")
        );
        assert!(!fnmatch("**/*.md", "README.md") && !fnmatch("app.py", "src/app.py"));
    }
}
