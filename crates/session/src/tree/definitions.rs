//! Whether the agent has changed what a check runs, such as the Makefile's target. A pass then proves less.

use std::path::Path;

use super::store::Store;
use super::version::Version;
use crate::facts::recipes::Runner;
use crate::facts::scripts::MOST_DEPTH;
use crate::facts::text_of;

const INTERPRETERS: [&str; 9] = ["sh", "bash", "zsh", "python", "python3", "node", "ruby", "perl", "php"];

pub struct Definitions<'a> {
    pub root: &'a Path,
    pub store: &'a Store,
    /// The files that the agent has changed, each as it was found.
    pub changed: Vec<(&'a str, Option<&'a Version>)>,
}

impl Definitions<'_> {
    /// What to tell a person, if the check with these words is not what it was.
    pub fn remark(&self, words: &[String]) -> Option<String> {
        let file = self.altered(words, 0)?;
        Some(format!(
            "The agent changed {file}, which decides what the check `{}` does. Review that change.",
            words.join(" ")
        ))
    }

    fn altered(&self, words: &[String], depth: usize) -> Option<&str> {
        let (program, arguments) = words.split_first().filter(|_| depth < MOST_DEPTH && !self.changed.is_empty())?;
        let runner = Runner::named(program);
        let lines = |runner: &Runner, text: &str| {
            let lines = (runner.read)(text, arguments, self.root).into_iter();
            lines.filter(|line| !line.is_target).map(|line| line.text).collect::<Vec<_>>()
        };
        let is_run = INTERPRETERS.contains(&program.as_str()) && arguments.first().is_none_or(|it| it != "--check");
        let script = arguments.iter().find(|word| !word.starts_with('-')).filter(|_| is_run);
        let defines = |(path, before): &&(&str, Option<&Version>)| {
            let name = path.rsplit('/').next().unwrap_or(path);
            let differs = |part: &dyn Fn(&str) -> Vec<String>| {
                let then = self.store.text(*before, self.root, path).map(|text| part(&text));
                then.is_some_and(|then| then != part(&text_of(&self.root.join(path)).unwrap_or_default()))
            };
            match runner {
                Some(runner) => runner.files.contains(&name) && differs(&|text| lines(runner, text)),
                None if name == "pyproject.toml" => differs(&|text| tool_table(text, program)),
                None => {
                    name == program
                        || script.is_some_and(|it| it.trim_start_matches("./") == *path)
                        || is_settings(name, program)
                }
            }
        };
        self.changed.iter().find(defines).map(|(path, _)| *path).or_else(|| {
            lines(runner?, &runner?.text_in(self.root)?)
                .iter()
                .flat_map(|line| checkrein_shell::read(line, self.root).runs)
                .find_map(|command| command.layers().find_map(|words| self.altered(words, depth + 1)))
        })
    }
}

/// Whether a file is named as a program's settings are: `pytest.ini`, `jest.config.js`, `.mocharc.json`.
fn is_settings(name: &str, program: &str) -> bool {
    let rest = name.trim_start_matches('.').strip_prefix(program).filter(|rest| rest.starts_with(['.', 'r']));
    rest.is_some_and(|rest| {
        rest.starts_with("rc") || [".ini", ".config.", ".toml", ".xml"].iter().any(|kind| rest.starts_with(kind))
    })
}

fn tool_table(text: &str, program: &str) -> Vec<String> {
    let file = text.parse::<toml::Table>().unwrap_or_default();
    file.get("tool").and_then(|tools| tools.get(program)).map(ToString::to_string).into_iter().collect()
}
