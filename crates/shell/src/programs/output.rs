//! What a command prints, where the line alone tells. It feeds `$(…)`, `xargs` and `| sh`.

use super::searches::{self, some_under};
use super::{Call, builtins, find, folders, git};
use crate::braces::numbers;
use crate::context::Output;
use crate::expand::unescape;
use crate::marks::{self, UNKNOWN, is_unknown, is_wild};
use crate::shell::Shell;
use crate::target::{base_name, has_extension};

pub fn printed(shell: &mut Shell, call: &Call<'_>) -> Output {
    let stdin = || call.context.stdin.map(str::to_owned);
    let line = match (call.program, call.args.operands.as_slice()) {
        ("echo", _) => {
            let is_flag = |word: &&String| matches!(word.as_str(), "-n" | "-e" | "-E" | "-ne" | "-en");
            let text = call.words.iter().skip_while(is_flag).map(String::as_str).collect::<Vec<_>>().join(" ");
            if call.args.has("e") { unescape(&text) } else { text }
        }
        ("printf", [format, values @ ..]) => return printf(shell, format, values),
        ("cat" | "sort" | "uniq", [] | ["-"]) | ("tee", _) => return stdin(),
        ("cat", [file]) => return shell.recall(file),
        ("pwd", _) => shell.scope.cwd.to_string(),
        ("git", ["rev-parse"]) | ("npm", ["prefix"]) => folders::printed(shell, call)?,
        ("realpath" | "readlink", [path]) => shell.absolute(path),
        ("basename", [path]) if !path.contains(is_unknown) => base_name(path).to_owned(),
        ("dirname", [path]) if !path.ends_with(is_unknown) => {
            path.rsplit_once('/').map_or(".", |(up, _)| up).to_owned()
        }
        ("which", [name]) | ("command", [name]) => (*name).to_owned(),
        ("seq", [last]) => numbers("1", last, "1")?.join("\n"),
        ("seq", [first, last]) => numbers(first, last, "1")?.join("\n"),
        ("seq", [first, step, last]) => numbers(first, last, step)?.join("\n"),
        ("find", _) => find::Search::read(call.words).found(shell).join("\n"),
        ("ls", paths @ [_, ..]) if paths.iter().all(|path| path.contains(is_wild) || has_extension(path)) => {
            paths.join("\n")
        }
        ("git", ["ls-files", paths @ ..]) if !paths.is_empty() && !paths.iter().any(|path| path.starts_with(':')) => {
            let lists_all = call.args.options.iter().all(|option| option.name == "z");
            let listed = |path: &&str| match some_under(path) {
                _ if path.contains('*') => marks::anywhere(".", path),
                some if lists_all && *path != "." && some.ends_with(UNKNOWN) => marks::anywhere(path, "*"),
                some => some,
            };
            paths.iter().map(listed).collect::<Vec<_>>().join("\n")
        }
        ("grep" | "rg" | "ag", _) | ("git", ["grep", ..]) => searches::listed(shell, call)?.join("\n"),
        ("git", _) => git::printed(shell, call.words)?,
        (program, _) if matches!(program, "cd" | "set" | "true" | "test" | "[") || builtins::declares(program) => {
            return Some(String::new());
        }
        _ => return None,
    };
    Some(line + "\n")
}

/// Only `%s` is understood.
fn printf(shell: &mut Shell, format: &str, values: &[&str]) -> Output {
    let format = unescape(format);
    let parts: Vec<_> = format.split("%s").collect();
    if parts.iter().any(|part| part.contains('%')) {
        return None;
    }
    let mut text = String::new();
    let mut values = values.iter().peekable();
    loop {
        shell.spend(format.len())?;
        for (index, part) in parts.iter().enumerate() {
            text.extend((index > 0).then(|| values.next()).flatten().copied());
            text.push_str(part);
        }
        if parts.len() == 1 || values.peek().is_none() {
            return Some(text);
        }
    }
}
