//! The targets of a Makefile or a justfile, and the lines that they come to.

use std::collections::BTreeSet;
use std::path::Path;

use super::variables::Variables;
use super::{Line, UNKNOWN};
use crate::facts::{Disk, text_of};

/// How deep prerequisites are followed.
const DEEPEST: usize = 16;
const MOST_INCLUDED: usize = 32;

struct Target {
    names: Vec<String>,
    needs: String,
    lines: Vec<Line>,
    is_sure: bool,
}

impl Target {
    fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }
}

/// An open `ifeq` or the like. What only running the file would tell is `None`.
struct Condition {
    /// Whether its present branch is taken, and whether that or an earlier one is.
    holds: Option<bool>,
    has_held: Option<bool>,
}

impl Condition {
    /// Goes on to the next branch, whose own condition is `next`.
    fn go_on(&mut self, next: Option<bool>) {
        (self.holds, self.has_held) = match (self.has_held, next) {
            (Some(true), _) | (_, Some(false)) => (Some(false), self.has_held),
            (Some(false), next) => (next, next),
            (None, _) => (None, None),
        };
    }
}

/// A Makefile or a justfile, with the files that it includes.
pub struct Book {
    program: &'static str,
    variables: Variables,
    targets: Vec<Target>,
    /// What sets the shell's options as the file does.
    options: &'static str,
    included: usize,
}

impl Book {
    pub fn read(program: &'static str, text: &str, arguments: &[String], folder: &Path) -> Vec<Line> {
        let variables = Variables::new(program == "just", arguments, folder);
        let mut book = Self { program, variables, targets: Vec::new(), options: "", included: 0 };
        book.take_in(text, folder);
        let (mut lines, mut done) = (Vec::new(), BTreeSet::new());
        arguments.iter().filter(|it| !it.contains('=')).for_each(|it| book.make(it, true, 0, &mut done, &mut lines));
        lines
    }

    fn take_in(&mut self, text: &str, folder: &Path) {
        let text = text.replace("\\\n", " ");
        let (mut lines, mut conditions, mut current) = (text.lines(), Vec::<Condition>::new(), None::<usize>);
        while let Some(line) = lines.next() {
            let is_dead = conditions.iter().any(|it| it.holds == Some(false));
            let is_sure = conditions.iter().all(|it| it.holds == Some(true));
            let is_indented = line.starts_with('\t') || (self.program == "just" && line.starts_with(' '));
            if let Some(target) = current.and_then(|at| self.targets.get_mut(at)).filter(|_| is_indented) {
                target.lines.extend((!is_dead).then(|| Line::new(line.trim().to_owned(), is_sure)));
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let (word, rest) = line.split_once([' ', '\t', '(']).unwrap_or((line, ""));
            match word {
                "" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                    let holds = self.variables.holds(line);
                    conditions.push(Condition { holds, has_held: holds });
                }
                "else" => conditions.last_mut().into_iter().for_each(|it| it.go_on(self.variables.holds(rest))),
                "endif" => _ = conditions.pop(),
                "define" => {
                    let body: Vec<_> = lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                    let name = rest.trim_end_matches([' ', ':', '=']);
                    _ = !is_dead && self.variables.assign(&format!("{name}={}", body.join("\n")), is_sure);
                }
                _ if is_dead => {}
                "include" | "-include" | "sinclude" | "import" => self.include(rest, folder),
                _ if self.variables.assign(line, is_sure) => {
                    current = None;
                    if line.contains("pipefail") {
                        self.options = if line.contains("-e") { "set -eo pipefail; " } else { "set -o pipefail; " };
                    }
                }
                _ => current = self.add_target(line, is_sure),
            }
        }
    }

    fn include(&mut self, names: &str, folder: &Path) {
        let names = self.variables.filled(names, &[]);
        let patterns = names.split_whitespace().map(|name| folder.join(name.trim_matches(['"', '\''])));
        for file in patterns.flat_map(|pattern| Disk::new(folder).expand(&pattern)) {
            self.included += 1;
            if let Some(text) = (self.included <= MOST_INCLUDED).then(|| text_of(&file)).flatten() {
                self.take_in(&text, folder);
            }
        }
    }

    /// Its place, if `line` begins a target.
    fn add_target(&mut self, line: &str, is_sure: bool) -> Option<usize> {
        let (heading, first_line) = line.split_once(';').map_or((line, None), |(heading, rest)| (heading, Some(rest)));
        let (names, needs) = heading.split_once(':')?;
        // In a justfile the other words are parameters.
        let most = if self.program == "just" { 1 } else { usize::MAX };
        let names = self.variables.filled(names.trim_start_matches('@'), &[]);
        let names = names.split_whitespace().take(most).map(str::to_owned).collect();
        // In a Makefile, this sets a variable for the target.
        let needs = if needs.contains('=') && most > 1 { "" } else { needs.trim_start_matches(':') };
        let lines = first_line.map(|line| Line::new(line.trim().to_owned(), is_sure)).into_iter().collect();
        self.targets.push(Target { names, needs: needs.to_owned(), lines, is_sure });
        Some(self.targets.len() - 1)
    }

    /// The targets of this `name`; or, if those have no lines, a pattern that fits too. Each has what `%` stands for.
    fn find<'n>(&self, name: &'n str) -> Vec<(&Target, &'n str)> {
        let mut found: Vec<_> = self.targets.iter().filter(|it| it.is_named(name)).map(|it| (it, "")).collect();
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
        self.targets.iter().any(|target| target.is_named(name))
    }

    /// Adds the lines of the target `name` after those of its prerequisites, unless it is `done`.
    fn make(&self, name: &str, is_sure: bool, depth: usize, done: &mut BTreeSet<String>, lines: &mut Vec<Line>) {
        let targets = if done.insert(name.to_owned()) { self.find(name) } else { Vec::new() };
        if name.contains('$') || depth > DEEPEST {
            return lines.push(Line::new(UNKNOWN.to_owned(), false));
        }
        for (target, stem) in &targets {
            for need in self.variables.filled(&target.needs, &[]).split_whitespace() {
                let need = need.trim_start_matches('(').trim_end_matches(')').replacen('%', stem, 1);
                self.make(&need, is_sure && target.is_sure, depth + 1, done, lines);
            }
        }
        for (target, stem) in &targets {
            let is_script = target.lines.first().is_some_and(|line| line.text.starts_with("#!"));
            let own = target.lines.iter().filter(|line| !line.text.is_empty() && !line.text.starts_with('#'));
            let commands = |line: &Line| {
                let filled = self.variables.filled(&line.text, &[("@", name), ("*", stem)]);
                let commands = filled.lines().map(|it| Line::new(self.command(it), is_sure && line.is_sure));
                commands.collect::<Vec<_>>()
            };
            let own: Vec<_> = own.flat_map(commands).collect();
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
    fn command(&self, line: &str) -> String {
        let command = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
        let is_ignored = line.strip_suffix(command).is_some_and(|marks| marks.contains('-')) || self.has(".IGNORE");
        [self.options, command, if is_ignored { " || true" } else { "" }].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::super::Runner;
    use super::*;

    fn lines(program: &str, text: &str, arguments: &str) -> Vec<String> {
        let arguments: Vec<_> = arguments.split(' ').map(str::to_owned).collect();
        let lines = (Runner::named(program).unwrap().read)(text, &arguments, Path::new("/nowhere"));
        let shown = |line: Line| if line.is_sure { line.text } else { format!("perhaps {}", line.text) };
        lines.into_iter().filter(|line| !line.is_target).map(shown).collect()
    }

    #[test]
    fn a_makefile_is_read_as_make_would() {
        let text = "GO ?= go\nFLAGS := -v\nFLAGS += -race\nPARTS = a b\nSELF = $(SELF)\nUV := $(shell command -v uv)\n\
            define inside\n@cd $(1) && $(UV) sync\n-ls\nendef\n\
            ci: gen test-svc ## Not lint; no\n\t@echo $$HOME $@\n\
            ci: X = 1\n\
            gen lint: ; -$(GO) run \\\n./$@\n\
            test-%:\n\tcd $* && ${GO} test $(FLAGS) $(MORE)\n\
            all: $(addprefix test-,$(PARTS))\n\t$(foreach p,$(PARTS),$(MAKE) -C $(p);)\n\t$(call inside,py)\n\
            odd: $(wildcard *.x) odd\n\t$(SELF)\n";
        let ci = ["go run  ./gen || true", "cd svc && go test -v -race ${MORE}", "echo $HOME ci"];
        assert_eq!(lines("make", text, "ci"), ci);
        assert_eq!(lines("make", text, "GO=tinygo lint"), ["tinygo run  ./lint || true"]);
        let all = ["cd b && go test -v -race ${MORE}", "make -C b;", "cd py && $(command -v uv) sync", "ls || true"];
        assert_eq!(lines("make", text, "all PARTS=b"), all);
        assert_eq!(lines("make", text, "odd"), ["perhaps $unknown", "$unknown"]);
    }

    #[test]
    fn only_the_branches_that_may_be_taken_are_read() {
        let text = "all:\nifdef NO_SUCH_VARIABLE\n\tone\nelse ifneq ($(SKIP),1)\n\ttwo\nelse\n\tthree\nendif\n\
            ifeq ($(shell uname),Linux)\n\tfour\nelse\n\tfive\nendif\n";
        assert_eq!(lines("make", text, "all"), ["two", "perhaps four", "perhaps five"]);
        assert_eq!(lines("make", text, "all SKIP=1")[0], "three");
        assert_eq!(lines("make", text, "all NO_SUCH_VARIABLE=x")[0], "one");
    }

    #[test]
    fn a_justfile_is_read_as_just_would() {
        let text = "set shell := [\"bash\", \"-o\", \"pipefail\", \"-c\"]\ntool := \"cargo\"\n\
            [group('a')]\n@qa mode=\"fast\": (unit \"x\")\n    #!/bin/sh\n    one\n    two\n\
            unit name:\n    {{ tool }} test {{name}}\n";
        let with_options = |line| format!("set -o pipefail; {line}");
        let script = ["one", "two"].map(with_options).join("\n");
        assert_eq!(lines("just", text, "qa"), [with_options("cargo test $unknown"), script]);
    }
}
