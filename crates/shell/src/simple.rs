//! One simple command: its assignments, words and redirects, expanded in Bash's order.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item};

use crate::context::{Context, Output};
use crate::marks::{BREAK, UNKNOWN, is_unknown};
use crate::redirects::Streams;
use crate::shell::Shell;

impl Shell {
    pub fn simple(&mut self, command: &ast::SimpleCommand, context: Context<'_>) -> Output {
        let first = self.reading.runs.len();
        let mut words = match &command.word_or_name {
            Some(name) if name.value.starts_with("((") => vec!["let".to_owned(), self.heredoc(&name.value)],
            Some(name) => self.arguments(&name.value),
            None => Vec::new(),
        };
        let declares = words.first().is_some_and(|name| crate::programs::declares(name));
        let mut streams = Streams::default();
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::AssignmentWord(assignment, _) if declares => words.push(self.assign(assignment)),
                Item::Word(word) | Item::AssignmentWord(_, word) => words.extend(self.arguments(&word.value)),
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut streams),
                Item::ProcessSubstitution(..) => {} // the lexer has made it a word
            }
        }
        let mut outer = None;
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, _) => {
                    outer = outer.or_else(|| (!words.is_empty()).then(|| self.scope.clone()));
                    let setting = self.assign(assignment);
                    if !words.is_empty() {
                        self.scope.export(&setting);
                    }
                }
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut streams),
                Item::Word(_) | Item::ProcessSubstitution(..) => {}
            }
        }
        // `sh -c "$(curl …)"` and `sh <(curl …)` are pipes by another spelling.
        let is_substituted = |word: &String| word.starts_with(is_unknown) || word.starts_with("/dev/fd/");
        let is_fed = self.reading.runs.len() > first
            && words.iter().skip(1).find(|word| !word.starts_with('-')).is_none_or(is_substituted);
        let context = Context { fed_from: context.fed_from.or(is_fed.then_some(first)), ..context };
        let output = self.with_streams(&streams, context, |shell, context| {
            if words.is_empty() && streams.input.is_none() { Some(String::new()) } else { shell.run(&words, context) }
        });
        if let Some(outer) = outer {
            self.scope.restore_variables(outer);
        }
        output
    }

    /// Sets a variable, and returns `name=value`.
    fn assign(&mut self, assignment: &ast::Assignment) -> String {
        let (name, mut value) = match (&assignment.name, &assignment.value) {
            (ast::AssignmentName::VariableName(name), ast::AssignmentValue::Scalar(word)) => {
                (name, self.value(&word.value))
            }
            (ast::AssignmentName::VariableName(name), ast::AssignmentValue::Array(items)) => {
                let items: Vec<_> = items.iter().flat_map(|(_, word)| self.arguments(&word.value)).collect();
                let gap = if assignment.append { BREAK.to_string() } else { String::new() };
                (name, gap + &items.join(&BREAK.to_string()))
            }
            (ast::AssignmentName::ArrayElementName(name, _), value) => {
                self.value(&value.to_string());
                (name, UNKNOWN.into())
            }
        };
        if assignment.append {
            value.insert_str(0, &self.scope.get(name).unwrap_or_else(|| UNKNOWN.into()));
            self.spend(value.len());
        }
        self.scope.set(name, &value);
        format!("{name}={value}")
    }
}
