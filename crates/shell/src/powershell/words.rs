//! The values of words and variables.

use super::binding::Argument;
use super::syntax::{Piece, Stage};
use super::{Items, work_of_joining};
use crate::args::among;
use crate::context::Context;
use crate::marks::{self, BREAK, HOME, UNKNOWN};
use crate::shell::Shell;

/// The members that leave a path as it is.
const SAME_PATH: &str = ".fullname .path .providerpath .pspath .tostring .trim";

impl Shell {
    pub(super) fn arguments_of(&mut self, stage: &Stage, is_command: bool) -> Vec<Argument> {
        let mut arguments = Vec::new();
        for list in &stage.arguments {
            let mut argument = Argument::default();
            for mut word in list.iter().map(Vec::as_slice) {
                if let [name @ Piece::Bare(_), rest @ ..] = word
                    && let [Piece::Group(_), ..] = rest
                    && is_command
                    && arguments.is_empty()
                {
                    // `Get-Content(".env")`
                    arguments.push(Argument { items: self.word(std::slice::from_ref(name)), ..Argument::default() });
                    word = rest;
                }
                let items = self.word(word);
                argument.items.are_files |= items.are_files;
                argument.items.texts.extend(items.texts);
            }
            let first = list.first().and_then(|word| word.first());
            argument.is_bare = matches!(first, Some(Piece::Bare(_)));
            argument.is_block = matches!(first, Some(Piece::Block(_)));
            argument.has_commas = list.len() > 1;
            arguments.push(argument);
        }
        arguments
    }

    /// A piece with several values gives the word one for each.
    pub(super) fn word(&mut self, word: &[Piece]) -> Items {
        let mut whole = Items::of(vec![String::new()]);
        let mut pieces = word.iter().enumerate().peekable();
        while let Some((index, piece)) = pieces.next() {
            let items = match piece {
                Piece::Bare(name) if (name.contains("::") && name.starts_with('[')) || is_member(name, word, index) => {
                    let call = pieces.next_if(|(_, next)| matches!(next, Piece::Group(_)));
                    let given = call.map(|(_, group)| self.word(std::slice::from_ref(group)).texts);
                    let name = name.to_ascii_lowercase();
                    if !among(&name, SAME_PATH) {
                        whole = self.member(&whole, &name, given.as_deref());
                    }
                    continue;
                }
                Piece::Bare(plus) if plus == "+" && !matches!(word.first(), Some(Piece::Bare(_))) => continue,
                // A cast changes no text.
                Piece::Bare(cast) if cast.starts_with('[') && cast.ends_with(']') && word.len() > 1 && index == 0 => {
                    continue;
                }
                Piece::Bare(text) => Items::of(vec![bare(text, index == 0)]),
                Piece::Quoted(text) => Items::of(vec![text.clone()]),
                Piece::Variable(name) => Items::of(self.variable(name)),
                Piece::Group(script) | Piece::Block(script) => self.statements(script, Context::ASIDE),
            };
            if self.spend(work_of_joining(&whole.texts, &items.texts)).is_none() {
                return Items::unknown();
            }
            if !items.texts.is_empty() || word.len() == 1 {
                let joined =
                    whole.texts.iter().flat_map(|start| items.texts.iter().map(move |end| format!("{start}{end}")));
                whole = Items { texts: joined.collect(), are_files: items.are_files };
            }
        }
        whole
    }

    /// The values that the line gave one of the script's own variables.
    pub(super) fn assigned(&mut self, name: &str) -> Option<Vec<String>> {
        let value = self.scope.get(&Some(key(name)).filter(|key| key.starts_with('$'))?)?;
        self.spend(value.len()).map(|()| value.split(BREAK).map(str::to_owned).collect())
    }

    pub(super) fn variable(&mut self, name: &str) -> Vec<String> {
        let key = key(name);
        let value = self.scope.get(&key).unwrap_or_else(|| match key.as_str() {
            "$home" | "USERPROFILE" => HOME.into(),
            "APPDATA" => format!("{HOME}/AppData/Roaming"),
            "LOCALAPPDATA" => format!("{HOME}/AppData/Local"),
            "TEMP" | "TMP" => "/tmp".to_owned(),
            "$pwd" | "CD" => self.scope.cwd.to_string(),
            "$null" => "/dev/null".to_owned(),
            "$false" => "False".to_owned(),
            _ => self.unknowns.mark(&format!("${name}")).into(),
        });
        self.spend(value.len()).map_or_else(Vec::new, |()| value.split(BREAK).map(str::to_owned).collect())
    }

    pub(super) fn set_variable(&mut self, name: &str, values: &[String]) {
        let (key, value) =
            (key(name), if values.is_empty() { UNKNOWN.into() } else { values.join(&BREAK.to_string()) });
        if self.spend(value.len()).is_none() || key == "$null" {
        } else if key.starts_with('$') {
            self.scope.set(&key, &value);
        } else {
            self.scope.export(&format!("{key}={value}"));
        }
    }
}

/// Whether `text` is a member or an index of the value before it, as in `$file.Name`.
fn is_member(text: &str, word: &[Piece], index: usize) -> bool {
    let starts_with_value = !matches!(word.first(), Some(Piece::Bare(start)) if !start.starts_with('['));
    let names_one = text.strip_prefix('.').is_some_and(|name| name.starts_with(char::is_alphabetic));
    index > 0 && starts_with_value && (names_one || text.starts_with('['))
}

/// A variable's name in the scope. Those of the environment are shared with Bash, and the others start with `$`.
fn key(name: &str) -> String {
    match name.to_ascii_lowercase().rsplit_once(':') {
        Some(("env", name)) => name.to_ascii_uppercase(),
        Some((_, name)) => format!("${name}"),
        None if name.eq_ignore_ascii_case("PSItem") => "$_".to_owned(),
        None => format!("${}", name.to_ascii_lowercase()),
    }
}

fn bare(text: &str, is_first: bool) -> String {
    let text: String = text
        .chars()
        .map(|c| {
            if c == '\\' {
                '/'
            } else if c == '[' {
                c
            } else {
                marks::wild(c)
            }
        })
        .collect();
    if is_first { super::binding::at_home(&text) } else { text }
}
