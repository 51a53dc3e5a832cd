//! Reads the shell lines that some tasks come to, out of a Makefile, a justfile or a `package.json`. It runs nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use super::{Disk, text_of};

/// How deep variables, includes and prerequisites are followed.
const DEEPEST: usize = 16;
const MOST_INCLUDED: usize = 32;
/// How many variables one line may have filled in.
const MOST_FILLED: usize = 256;
/// Stands for what only running the file would tell.
const UNKNOWN: &str = "$unknown";

/// A program that runs the recipes in a file.
pub(crate) struct Runner {
    pub programs: &'static [&'static str],
    pub files: &'static [&'static str],
    /// The lines that it runs, in order, given the file's text, its own arguments and the file's folder.
    pub read: fn(&str, &[String], &Path) -> Vec<Line>,
}

static RUNNERS: [Runner; 3] = [
    Runner {
        programs: &["make", "gmake"],
        files: &["GNUmakefile", "makefile", "Makefile"],
        read: |text, arguments, folder| Book::read("make", text, arguments, folder),
    },
    Runner {
        programs: &["just"],
        files: &["justfile", "Justfile", ".justfile"],
        read: |text, arguments, folder| Book::read("just", text, arguments, folder),
    },
    Runner {
        programs: &["npm", "pnpm", "yarn", "bun", "composer"],
        files: &["package.json", "composer.json"],
        read: scripts,
    },
];

impl Runner {
    pub fn named(program: &str) -> Option<&'static Self> {
        RUNNERS.iter().find(|runner| runner.programs.contains(&program))
    }

    /// The text of its file in `folder`.
    pub fn text_in(&self, folder: &Path) -> Option<String> {
        self.files.iter().find_map(|file| text_of(&folder.join(file)))
    }
}

/// What a runner hands to one shell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line {
    pub text: String,
    /// Whether it only marks that a target is done, in the words that would ask for that target.
    pub is_target: bool,
    /// Whether it is under no condition.
    pub is_sure: bool,
}

impl Line {
    fn new(text: String, is_sure: bool) -> Self {
        Self { text, is_target: false, is_sure }
    }
}

/// The scripts of these names in a `package.json`, with those that run before and after them.
fn scripts(text: &str, names: &[String], _: &Path) -> Vec<Line> {
    let file: Value = serde_json::from_str(text).unwrap_or_default();
    let names = names.iter().flat_map(|name| ["pre", "", "post"].map(|when| format!("{when}{name}")));
    names.filter_map(|name| Some(Line::new(file.get("scripts")?.get(name)?.as_str()?.to_owned(), true))).collect()
}

#[derive(Default)]
struct Target {
    names: Vec<String>,
    needs: String,
    lines: Vec<Line>,
    is_sure: bool,
}

/// A Makefile or a justfile, with the files that it includes.
#[derive(Default)]
struct Book {
    program: &'static str,
    variables: BTreeMap<String, String>,
    targets: Vec<Target>,
    /// What sets the shell's options as the file does.
    options: &'static str,
    included: usize,
}

impl Book {
    fn read(program: &'static str, text: &str, arguments: &[String], folder: &Path) -> Vec<Line> {
        let mut book = Self { program, ..Self::default() };
        book.variables.insert("MAKE".to_owned(), "make".to_owned());
        book.take_in(text, folder);
        let given = arguments.iter().filter_map(|word| word.split_once('='));
        book.variables.extend(given.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let (mut lines, mut done) = (Vec::new(), BTreeSet::new());
        arguments.iter().for_each(|name| book.make(name, true, 0, &mut done, &mut lines));
        lines
    }

    fn take_in(&mut self, text: &str, folder: &Path) {
        let text = text.replace("\r\n", "\n").replace("\\\n", " ");
        let (mut lines, mut conditions, mut current) = (text.lines(), 0_usize, None::<usize>);
        while let Some(line) = lines.next() {
            let is_indented = line.starts_with('\t') || (self.program == "just" && line.starts_with(' '));
            if let Some(target) = current.and_then(|at| self.targets.get_mut(at)).filter(|_| is_indented) {
                target.lines.push(Line::new(line.trim().to_owned(), conditions == 0));
                continue;
            }
            let (heading, first_line) = line.split('#').next().unwrap_or_default().split_once(';').unzip();
            let line = line.split('#').next().unwrap_or_default().trim();
            let (word, rest) = line.split_once([' ', '\t', '(']).unwrap_or((line, ""));
            if line.contains("pipefail") && first_line.is_none() {
                self.options = if line.contains("-e") { "set -eo pipefail; " } else { "set -o pipefail; " };
            }
            match word {
                "" | "else" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => conditions += 1,
                "endif" => conditions = conditions.saturating_sub(1),
                "define" => _ = lines.find(|line| line.trim() == "endef"),
                "include" | "-include" | "sinclude" | "import" => self.include(rest, folder),
                _ if self.assign(line, conditions > 0) => current = None,
                _ => {
                    let is_sure = conditions == 0;
                    current = self.add_target(heading.unwrap_or(line), first_line, is_sure);
                }
            }
        }
    }

    fn include(&mut self, names: &str, folder: &Path) {
        let names = self.filled(names, "", "");
        let patterns = names.split_whitespace().map(|name| folder.join(name.trim_matches(['"', '\''])));
        for file in patterns.flat_map(|pattern| Disk::new(folder).expand(&pattern)) {
            self.included += 1;
            if let Some(text) = (self.included <= MOST_INCLUDED).then(|| text_of(&file)).flatten() {
                self.take_in(&text, folder);
            }
        }
    }

    /// Says whether the line sets a variable. Of those under a condition, the first counts.
    fn assign(&mut self, line: &str, is_conditional: bool) -> bool {
        let Some((left, value)) = line.split_once('=') else { return false };
        let name = left.trim_end_matches([':', '?', '+', '!']).trim_start_matches("export ").trim();
        if name.contains([':', ' ']) {
            return left.ends_with(':');
        }
        let value = if self.program == "just" { value.trim().trim_matches(['"', '\'']) } else { value.trim() };
        let value = match (left.chars().next_back(), self.variables.get(name)) {
            (Some('+'), Some(old)) => format!("{old} {value}"),
            (sign, Some(_)) if sign == Some('?') || is_conditional => return true,
            (Some('!'), _) => UNKNOWN.to_owned(),
            (Some(':'), _) => self.filled(value, "$@", "$*").replace('$', "$$"),
            _ => value.to_owned(),
        };
        self.variables.insert(name.to_owned(), value);
        true
    }

    /// Its place, if `heading` begins a target.
    fn add_target(&mut self, heading: &str, first_line: Option<&str>, is_sure: bool) -> Option<usize> {
        let (names, needs) = heading.split_once(':')?;
        // In a justfile the other words are parameters.
        let most = if self.program == "just" { 1 } else { usize::MAX };
        let names = self.filled(names.trim_start_matches('@'), "", "");
        let names = names.split_whitespace().take(most).map(str::to_owned).collect();
        // In a Makefile, this sets a variable for the target.
        let needs = if needs.contains('=') && most > 1 { "" } else { needs.trim_start_matches(':') };
        let lines = first_line.map(|line| Line::new(line.trim().to_owned(), is_sure)).into_iter().collect();
        self.targets.push(Target { names, needs: needs.to_owned(), lines, is_sure });
        Some(self.targets.len() - 1)
    }

    /// The targets of this `name`; or, if those have no lines, a pattern that fits too. Each has what `%` stands for.
    fn find<'n>(&self, name: &'n str) -> Vec<(&Target, &'n str)> {
        let mut found: Vec<_> =
            self.targets.iter().filter(|it| it.names.iter().any(|own| own == name)).map(|it| (it, "")).collect();
        let stem = |pattern: &String| {
            let (start, end) = pattern.split_once('%').filter(|_| pattern != "%")?;
            name.strip_prefix(start)?.strip_suffix(end)
        };
        if found.iter().all(|(target, _)| target.lines.is_empty()) {
            found.extend(self.targets.iter().find_map(|it| Some((it, it.names.iter().find_map(stem)?))));
        }
        found
    }

    fn has(&self, name: &str) -> bool {
        self.targets.iter().any(|target| target.names.iter().any(|own| own == name))
    }

    /// Adds the lines of the target `name` after those of its prerequisites, unless it is `done`.
    fn make(&self, name: &str, is_sure: bool, depth: usize, done: &mut BTreeSet<String>, lines: &mut Vec<Line>) {
        let targets = if done.insert(name.to_owned()) { self.find(name) } else { Vec::new() };
        if name.contains('$') || depth > DEEPEST {
            return lines.push(Line::new(UNKNOWN.to_owned(), false));
        }
        for (target, stem) in &targets {
            for need in self.filled(&target.needs, name, stem).split_whitespace() {
                let need = need.trim_start_matches('(').trim_end_matches(')').replacen('%', stem, 1);
                self.make(&need, is_sure && target.is_sure, depth + 1, done, lines);
            }
        }
        for (target, stem) in &targets {
            let is_script = target.lines.first().is_some_and(|line| line.text.starts_with("#!"));
            let own = target.lines.iter().filter(|line| !line.text.is_empty() && !line.text.starts_with('#'));
            let own = own.map(|line| Line::new(self.command(&line.text, name, stem), is_sure && line.is_sure));
            let own: Vec<_> = own.collect();
            if is_script || self.has(".ONESHELL") {
                let texts: Vec<_> = own.iter().map(|line| line.text.as_str()).collect();
                lines.push(Line::new(texts.join("\n"), own.iter().all(|line| line.is_sure)));
            } else {
                lines.extend(own);
            }
        }
        if !targets.is_empty() {
            lines.push(Line { text: format!("{} {name}", self.program), is_target: true, is_sure });
        }
    }

    /// A recipe's line as a shell line that exits as the runner takes it to.
    fn command(&self, line: &str, target: &str, stem: &str) -> String {
        let line = self.filled(line, target, stem);
        let command = line.trim_start_matches(['@', '-', '+', ' ']);
        let is_ignored = line.strip_suffix(command).is_some_and(|marks| marks.contains('-')) || self.has(".IGNORE");
        [self.options, command, if is_ignored { " || true" } else { "" }].concat()
    }

    /// `text` with the values of its variables. One that is not known stays as it is.
    fn filled(&self, text: &str, target: &str, stem: &str) -> String {
        let marks: &[_] = if self.program == "just" { &[("{{", "}}")] } else { &[("$(", ")"), ("${", "}")] };
        let (mut filled, mut rest, mut count) = (String::new(), text.to_owned(), 0);
        while let Some((before, from_mark)) = rest.find(['$', '{']).map(|at| rest.split_at(at)) {
            filled.push_str(before);
            let named = marks.iter().find_map(|(open, close)| from_mark.strip_prefix(open)?.split_once(close));
            let known = named.and_then(|(name, after)| Some((self.variables.get(name.trim())?, after)));
            count += 1;
            if let Some((value, after)) = known.filter(|_| count <= MOST_FILLED) {
                rest = [value, after].concat();
                continue;
            }
            let own = [("$$", "$"), ("$@", target), ("$*", stem)].into_iter().filter(|_| self.program == "make");
            let own = own.into_iter().find_map(|(mark, value)| Some((value, from_mark.strip_prefix(mark)?)));
            let (value, after) = own.unwrap_or_else(|| from_mark.split_at(1));
            filled.push_str(value);
            rest = after.to_owned();
            if count > MOST_FILLED {
                break;
            }
        }
        filled + &rest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(program: &str, text: &str, arguments: &str) -> Vec<String> {
        let arguments: Vec<_> = arguments.split(' ').map(str::to_owned).collect();
        let lines = (Runner::named(program).unwrap().read)(text, &arguments, Path::new("/nowhere"));
        let shown = |line: Line| if line.is_sure { line.text } else { format!("perhaps {}", line.text) };
        lines.into_iter().filter(|line| !line.is_target).map(shown).collect()
    }

    #[test]
    fn a_makefile_is_read_as_make_would() {
        let text = "GO ?= go\r\nFLAGS := -v\r\nFLAGS += -race\r\nSVCS = a b\r\nSELF = $(SELF)\r\n\
            define HELP\r\nci: rm\r\nendef\r\n\
            ci: gen test-svc ## Not lint; no\r\n\t@echo $$HOME $@\r\nifdef CI\r\n\tupload\r\nendif\r\n\
            ci: X = 1\r\n\
            gen lint: ; -$(GO) run \\\r\n./$@\r\n\
            test-%:\r\n\tcd $* && ${GO} test $(FLAGS) $(MORE)\r\n\
            odd: $(wildcard *.x) odd\r\n\t$(SELF)\r\n";
        let ci = ["go run  ./gen || true", "cd svc && go test -v -race $(MORE)", "echo $HOME ci", "perhaps upload"];
        assert_eq!(lines("make", text, "ci"), ci);
        assert_eq!(lines("make", text, "GO=tinygo lint"), ["tinygo run  ./lint || true"]);
        assert_eq!(lines("make", text, "odd"), ["perhaps $unknown", "$(SELF)"]);
    }

    #[test]
    fn a_justfile_is_read_as_just_would() {
        let text = "set shell := [\"bash\", \"-o\", \"pipefail\", \"-c\"]\ntool := \"cargo\"\n\
            [group('a')]\n@qa mode=\"fast\": (unit \"x\")\n    #!/bin/sh\n    one\n    two\n\
            unit name:\n    {{ tool }} test {{name}}\n";
        let with_options = |line| format!("set -o pipefail; {line}");
        let script = ["one", "two"].map(with_options).join("\n");
        assert_eq!(lines("just", text, "qa"), [with_options("cargo test {{name}}"), script]);
    }
}
