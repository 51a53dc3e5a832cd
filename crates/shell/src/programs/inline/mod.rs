//! The files and commands that an inline script names in calls such as `open(…)` and `os.system(…)`.
//!
//! This finds the plain cases, not all of them, so a line with such a script is always opaque.

pub mod tokens;

use std::collections::BTreeMap;

use tokens::Token::{self, Name, Sign, Text};

use super::copies;
use crate::args::among;
use crate::context::Context;
use crate::marks::{HOME, UNKNOWN};
use crate::shell::Shell;
use crate::target::{self, Extent};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    /// Perl, Ruby and PHP.
    Perlish,
}

/// How deep the calls that build one path may nest.
const MAX_DEPTH: usize = 4;

pub fn scan(shell: &mut Shell, code: &str, language: Language, arguments: &[String]) {
    let tokens = tokens::tokens(code, language);
    shell.subshell(|shell| {
        let mut script = Script { shell, language, arguments, variables: BTreeMap::new() };
        let mut rest = tokens.as_slice();
        let mut previous = None;
        while let [first, after @ ..] = rest {
            script.step(previous, rest);
            (previous, rest) = (Some(first), after);
        }
    });
}

type Tokens<'a> = &'a [Token<'a>];

struct Script<'a> {
    shell: &'a mut Shell,
    language: Language,
    arguments: &'a [String],
    /// The variables that hold a known string or path.
    variables: BTreeMap<&'a str, String>,
}

impl<'a> Script<'a> {
    /// Looks at the statement or call that starts at the first of `tokens`.
    fn step(&mut self, previous: Option<&Token<'_>>, tokens: Tokens<'a>) {
        let is_member = previous == Some(&Sign('.'));
        match tokens {
            [Name(_), Sign('='), Sign('='), ..] => {}
            [Name(name), Sign('='), rest @ ..] if !is_member && !matches!(previous, Some(Sign('(' | ','))) => {
                match self.expression(rest, 0) {
                    Some((value, [] | [Sign('\n' | ';' | ','), ..])) => self.variables.insert(name, value),
                    _ => self.variables.remove(name),
                };
            }
            [Name("for" | "as"), Name(name), ..] => drop(self.variables.remove(name)),
            [Name(owner), Sign('.'), Name(function), Sign('('), rest @ ..] => self.member(owner, function, rest),
            // `require("fs").unlink(…)`
            [Text(owner), Sign(')'), Sign('.'), Name(function), Sign('('), rest @ ..] => {
                self.member(owner, function, rest)
            }
            [Name(_), ..] if matches!(previous, Some(Name("def" | "function"))) => {}
            [Name(function), Sign('('), rest @ ..] if !is_member || is_distinctive(function) => {
                self.call(function, function.ends_with("Sync"), rest)
            }
            [Name(function @ ("open" | "unlink" | "system")), rest @ ..] if self.language == Language::Perlish => {
                self.call(function, false, rest);
            }
            _ => {}
        }
        if matches!(tokens, [Name(_), ..] | [Sign('('), Name(_), ..]) && !is_member {
            self.path_method(tokens);
        }
    }

    /// `Path("a").write_text(…)`
    fn path_method(&mut self, tokens: Tokens<'a>) {
        let Some((path, [Sign('.'), Name(method), Sign('('), rest @ ..])) = self.term(tokens, 0) else { return };
        match *method {
            "read_text" | "read_bytes" => self.shell.reads(&path, Extent::File),
            "write_text" | "write_bytes" | "unlink" | "touch" | "chmod" | "mkdir" | "rmdir" => {
                self.shell.writes(&path, Extent::File);
            }
            "open" => {
                let mode = self.values(rest, 0).0.into_iter().next().unwrap_or_default();
                self.open(&path, &mode);
            }
            "rename" => {
                let destination = self.values(rest, 0).0.into_iter().next().unwrap_or_default();
                self.shell.writes_all([path.as_str(), &destination], Extent::Tree);
            }
            _ => {}
        }
    }

    fn member(&mut self, owner: &str, function: &str, tokens: Tokens<'a>) {
        if is_module(owner) && !is_distinctive(function) {
            self.call(function, true, tokens);
        }
    }

    /// An everyday name such as `copy` counts only if it `is_qualified` as the standard library's.
    fn call(&mut self, function: &str, is_qualified: bool, tokens: Tokens<'a>) {
        let name = function.strip_suffix("Sync").unwrap_or(function);

        let action: fn(&mut Self, &[String]) = match name {
            "open" | "fopen" => |script, values| match values {
                // Perl: `open(F, ">", "file")` and `open(F, ">file")`.
                [_, mode, path, ..] if mode.starts_with(['<', '>']) => script.open(path, mode),
                [_, both] if both.starts_with(['<', '>']) => {
                    script.open(both.trim_start_matches(['<', '>', ' ']), both.get(..1).unwrap_or_default())
                }
                [path, rest @ ..] => script.open(path, rest.first().map_or("", String::as_str)),
                [] => {}
            },
            "readFile" | "createReadStream" | "file_get_contents" | "read_csv" | "dotenv_values" | "load_dotenv" => {
                Self::read
            }
            "read" | "readlines" | "foreach" | "binread" if is_qualified => Self::read,
            "writeFile" | "appendFile" | "createWriteStream" | "file_put_contents" | "unlink" | "to_csv" => Self::write,
            "write" | "remove" | "delete" | "truncate" | "chmod" | "mkdir" | "makedirs" | "rmdir" if is_qualified => {
                Self::write
            }
            "rmtree" | "rm_rf" | "rm_r" | "rm_f" | "rm" => {
                |script, values| script.shell.removes_all(values.first().map(String::as_str), Extent::Tree)
            }
            "rename" | "replace" | "move" | "mv" if is_qualified || name == "rename" => |script, values| {
                script.shell.removes_all(values.first().map(String::as_str), Extent::Tree);
                script.land(values);
            },
            "copy" | "copy2" | "copyfile" | "copytree" | "copyFile" | "cp" if is_qualified => |script, values| {
                script.read(values);
                script.land(values);
            },
            "chdir" => |script, values| values.iter().take(1).for_each(|folder| script.shell.change_folder(folder)),
            "system" => Self::run,
            "spawn" | "execFile" => {
                if let [Text(program), Sign(','), Sign('['), rest @ ..] = tokens {
                    self.run_list(vec![program.clone()], rest);
                }
                return;
            }
            "exec" | "popen" | "run" | "call" | "check_call" | "check_output" | "Popen" | "getoutput"
                if is_qualified =>
            {
                if let [Sign('['), rest @ ..] = tokens {
                    return self.run_list(Vec::new(), rest);
                }
                Self::run
            }
            _ => return,
        };
        let values = self.values(tokens, 0).0;
        action(self, &values);
    }

    fn open(&mut self, path: &str, mode: &str) {
        let is_mode = mode.len() <= 3;
        if is_mode && mode.contains(['w', 'a', 'x', '+', '>']) {
            self.shell.writes(path, Extent::File);
        }
        if !is_mode || !mode.contains(['w', 'a', 'x', '>']) {
            self.shell.reads(path, Extent::File);
        }
    }

    fn read(&mut self, values: &[String]) {
        self.shell.reads_all(values.first().map(String::as_str), Extent::File);
    }

    fn write(&mut self, values: &[String]) {
        self.shell.writes_all(values.first().map(String::as_str), Extent::File);
    }

    fn land(&mut self, values: &[String]) {
        if let [source, destination, ..] = values {
            copies::place(self.shell, &[source], destination, Extent::Tree, |_| false);
        }
    }

    fn run(&mut self, values: &[String]) {
        if let Some(script) = values.first() {
            self.shell.subshell(|shell| shell.script(script, Context::ASIDE));
        }
    }

    fn run_list(&mut self, mut command: Vec<String>, list: Tokens<'a>) {
        command.extend(self.values(list, 0).0);
        self.shell.nested(|shell| shell.subshell(|shell| shell.run(&command, Context::ASIDE)));
    }

    /// The values of a list of arguments, and what follows its closing bracket.
    fn values(&mut self, mut tokens: Tokens<'a>, depth: usize) -> (Vec<String>, Tokens<'a>) {
        let mut values = Vec::new();
        loop {
            tokens = match tokens {
                [Sign(')' | ']'), rest @ ..] => return (values, rest),
                [] | [Sign(';'), ..] => return (values, &[]),
                [Sign(',' | '\n'), rest @ ..] | [Name("mode" | "file"), Sign('='), rest @ ..] => rest,
                _ => {
                    let (value, rest) = self.expression(tokens, depth).unwrap_or((UNKNOWN.into(), tokens));
                    let after = self.skip_argument(rest);
                    let is_whole = after.len() == rest.len() || matches!(rest, [Sign('\n') | Name("or"), ..]);
                    values.push(if is_whole { value } else { UNKNOWN.into() });
                    after
                }
            };
        }
    }

    fn skip_argument(&mut self, mut tokens: Tokens<'a>) -> Tokens<'a> {
        let mut open = 0_usize;
        while let [first, rest @ ..] = tokens {
            match first {
                Sign(',' | ')' | ']' | ';') if open == 0 => break,
                Sign('(' | '[' | '{') => open += 1,
                Sign(')' | ']' | '}') => open = open.saturating_sub(1),
                _ => {}
            }
            tokens = if self.shell.spend(0).is_some() { rest } else { &[] };
        }
        tokens
    }

    /// Terms joined by `+` or `/`.
    fn expression(&mut self, tokens: Tokens<'a>, depth: usize) -> Option<(String, Tokens<'a>)> {
        let (mut value, mut rest) = self.term(tokens, depth)?;
        while let [Sign(sign @ ('+' | '/')), after @ ..] = rest {
            let (next, after) = self.term(after, depth).or_else(|| Some((UNKNOWN.into(), after.get(1..)?)))?;
            self.shell.spend(value.len())?;
            value = if *sign == '/' { target::join(&value, &next) } else { value + &next };
            rest = after;
        }
        Some((value, rest))
    }

    fn term(&mut self, tokens: Tokens<'a>, depth: usize) -> Option<(String, Tokens<'a>)> {
        let (value, rest) = match tokens {
            _ if depth > MAX_DEPTH => return None,
            [Text(text), rest @ ..] => (text.clone(), rest),
            [Name("sys"), Sign('.'), Name("argv"), Sign('['), Name(index), Sign(']'), rest @ ..] => {
                (self.arguments.get(index.parse::<usize>().ok()?.checked_sub(1)?)?.clone(), rest)
            }
            [Name("os" | "process" | "Path"), Sign('.'), Name("cwd" | "getcwd"), Sign('('), Sign(')'), rest @ ..] => {
                (self.shell.scope.cwd.to_string(), rest)
            }
            [Name("Path"), Sign('.'), Name("home"), Sign('('), Sign(')'), rest @ ..] => (HOME.into(), rest),
            [Name("os" | "path" | "pathlib" | "File"), Sign('.'), rest @ ..] if !self.is_variable(tokens) => {
                return self.term(rest, depth + 1);
            }
            [Name("expanduser"), Sign('('), Text(path), Sign(')'), rest @ ..] => {
                (path.replacen('~', &HOME.to_string(), 1), rest)
            }
            [Name("Path" | "join" | "resolve" | "abspath" | "str"), Sign('('), rest @ ..] | [Sign('('), rest @ ..] => {
                let (parts, rest) = self.values(rest, depth + 1);
                (parts.into_iter().reduce(|folder, name| folder + "/" + &name)?, rest)
            }
            [Name(name), rest @ ..] => (self.variables.get(name)?.clone(), rest),
            _ => return None,
        };
        self.shell.spend(value.len()).map(|()| (value, rest))
    }

    fn is_variable(&self, tokens: Tokens<'a>) -> bool {
        matches!(tokens, [Name(name), ..] if self.variables.contains_key(name))
    }
}

fn is_module(name: &str) -> bool {
    among(name, "os io codecs gzip shutil subprocess pd dotenv fs promises child_process File FileUtils IO Dir Bun")
}

/// Whether a method's name tells what it does, whatever object it is called on.
fn is_distinctive(method: &str) -> bool {
    method.ends_with("Sync") || among(method, "writeFile readFile appendFile to_csv")
}
