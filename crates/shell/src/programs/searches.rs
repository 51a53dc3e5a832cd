//! The files that `grep -l` and its kin would list.

use super::Call;
use crate::args::among;
use crate::marks::{self, UNKNOWN, is_unknown, is_wild};
use crate::search::Search;
use crate::shell::Shell;
use crate::target::has_extension;

/// A word for the files of each path that the search would list, if it is one that lists them.
pub fn listed(shell: &mut Shell, call: &Call<'_>) -> Option<Vec<String>> {
    let args = &call.args;
    let operands = match (call.program, args.operands.as_slice()) {
        ("grep" | "rg" | "ag", operands) | ("git", ["grep", operands @ ..]) => operands,
        _ => return None,
    };
    let (magic, operands): (Vec<_>, Vec<_>) =
        operands.iter().partition(|word| call.program == "git" && word.starts_with(':'));
    let (mut patterns, mut paths): (Vec<_>, _) = (args.values("e regexp").collect(), operands.as_slice());
    if patterns.is_empty() {
        (patterns, paths) = operands.split_first().map(|(pattern, paths)| (vec![*pattern], paths))?;
    }
    let is_recursive = call.program != "grep" || args.has("r R recursive");
    if paths.is_empty() && is_recursive && !call.context.piped {
        paths = &["."];
    }
    if !args.has("l files-with-matches") || paths.is_empty() {
        return None;
    }
    let search = search(call, &patterns).filter(|_| magic.is_empty());
    let word = |path: &&str| {
        let is_file = has_extension(path) || path.contains(is_wild);
        match search.clone().filter(|_| is_recursive || is_file) {
            Some(search) => format!("{}/{}", path.trim_end_matches('/'), shell.unknowns.search(search)),
            None if is_file || *path == "." => UNKNOWN.into(),
            None => some_under(path),
        }
    };
    Some(paths.iter().map(word).collect())
}

/// What a listed file is sure to be like. None if the options or the patterns are more than plain.
fn search(call: &Call<'_>, patterns: &[&str]) -> Option<Search> {
    let args = &call.args;
    let plain = "l r R i I E F e n s Z z 0 H files-with-matches recursive ignore-case extended-regexp fixed-strings regexp \
                 null include exclude exclude-dir g glob t type w word-regexp";
    args.options.iter().all(|option| among(option.name, plain)).then_some(())?;
    let is_extended = !matches!(call.program, "grep" | "git") || args.has("E extended-regexp");
    let (mut texts, mut whole_words) = (Vec::new(), args.has("w word-regexp"));
    for pattern in patterns.iter().map(|pattern| pattern.chars().map(marks::typed).collect::<String>()) {
        if args.has("F fixed-strings") {
            texts.push(pattern);
            continue;
        }
        // A file that has the text as a whole word is listed, whichever of its ends must be a word's.
        let unbounded = ["\\b", "\\<", "\\>"].iter().fold(pattern.clone(), |text, edge| text.replace(edge, ""));
        whole_words |= unbounded != pattern;
        let pattern = unbounded;
        // A `.` matches itself among others, so a file that has it is listed.
        let texts_of = pattern.split(if is_extended { "|" } else { "\\|" }).map(|text| text.replace("\\.", "."));
        let special: &[char] = if is_extended { &['(', '+', '?', '{'] } else { &[] };
        texts.extend(texts_of.filter(|text| !text.contains(['\\', '*', '[', '^', '$']) && !text.contains(special)));
        if is_extended && pattern.contains(['(', '[']) {
            return None;
        }
    }
    texts.retain(|text| !text.contains(is_unknown));
    let named = |names| args.values(names).map(|name| name.chars().map(marks::typed).collect::<String>());
    let (left_out, names): (Vec<_>, Vec<_>) = named("include g glob").partition(|name| name.starts_with('!'));
    let left_out = left_out.iter().map(|name| name.trim_start_matches('!').to_owned());
    Some(Search {
        texts,
        ignores_case: args.has("i ignore-case"),
        whole_words,
        names: names.into_iter().chain(named("t type").map(|kind| format!("*.{kind}"))).collect(),
        left_out: left_out.chain(named("exclude exclude-dir")).collect(),
        skips_ignored: call.program != "grep",
        skips_hidden: matches!(call.program, "rg" | "ag"),
    })
    .filter(|search| !search.texts.is_empty())
}

/// The file `path`, or some of those under it.
pub fn some_under(path: &str) -> String {
    match path.trim_end_matches('/') {
        "." => UNKNOWN.into(),
        file if has_extension(file) || file.contains(is_wild) => file.to_owned(),
        folder => format!("{folder}/{UNKNOWN}"),
    }
}
