//! Asks the owner for the categories that have no rule.

use std::io::{self, BufRead, Write};
use std::iter;

use checkrein_core::one_line;
use checkrein_core::rules::{Category, Rule};

use super::guess::{self, Call, Guess};
use super::instructions::Instruction;
use super::{Import, draft, names};

const HOW: &str = "Answer with paths or commands, with commas between; with a check; or in your own words, which get a \
                   stub in rule_checker.py. An empty line moves on.";
/// The answers that ask for no rule.
const PASSES: &str =
    "|no|n|nope|none|nothing|skip|next|done|n/a|na|no idea|not sure|don't know|i don't know|i do not know";

impl Import {
    /// Asks for rules in each category that has none yet, and drafts the answers.
    pub fn interview(&mut self, answers: impl BufRead, mut out: impl Write) -> io::Result<()> {
        let is_missing =
            |category: &Category| !self.book.rules.iter().chain(&self.drafts).any(|rule| rule.category == *category);
        let missing: Vec<_> = Category::ALL.into_iter().filter(is_missing).collect();
        if !missing.is_empty() {
            writeln!(out, "Some categories have no rule. {HOW}")?;
        }
        let mut answers = answers.lines();
        for category in missing {
            writeln!(out, "\n{}: {}", category.name(), question(category))?;
            for prompt in iter::once("> ").chain(iter::repeat("more, or Enter to move on> ")) {
                write!(out, "{prompt}")?;
                out.flush()?;
                let Some(answer) = answers.next().transpose()? else { return writeln!(out) };
                let answer = one_line(&answer, 400);
                let bare = answer.trim_matches(['.', '!', '?', '-']).to_lowercase();
                if PASSES.split('|').any(|pass| pass == bare) {
                    break;
                }
                for rule in self.understand(category, &answer) {
                    let is_known = self.twin_of(&rule).is_some();
                    let id = self.add(rule, format!("From the owner: {answer}"));
                    writeln!(out, "  {} {id}", if is_known { "already in" } else { "drafted" })?;
                }
            }
        }
        Ok(())
    }

    /// The rules that an answer stands for.
    fn understand(&self, category: Category, answer: &str) -> Vec<Rule> {
        if let Some(rule) = draft::of_check(category, answer) {
            return vec![rule];
        }
        let line = Instruction { text: answer.to_owned(), ..Instruction::default() };
        let in_words = || guess::guesses(&line, &[]).into_iter().flat_map(|(_, guesses)| guesses).collect();
        let guesses = listed(category, answer).unwrap_or_else(in_words);
        let rules: Vec<_> = guesses.into_iter().filter_map(|guess| draft::of_guess(guess, &self.book.root)).collect();
        if rules.is_empty() { vec![draft::of_stub(category, answer)] } else { rules }
    }
}

fn question(category: Category) -> &'static str {
    match category {
        Category::Startup => "Which files must an agent read before its first change?",
        Category::Forbidden => "Which files must it never change, or which commands never run?",
        Category::DefinitionOfDone => "Which commands must pass before it is done?",
        Category::Uncertainty => "In which file should it write its question when it is unsure?",
        Category::Approval => "Which commands, or changes to which files, need a person's approval?",
    }
}

/// The checks for an answer that is nothing but paths and commands.
fn listed(category: Category, answer: &str) -> Option<Vec<Guess>> {
    let guess = |item: &str| {
        let item = item.trim_matches([' ', '`']);
        let call = match category {
            Category::Startup => ("was_read", names::path(item)?),
            Category::Uncertainty => ("question_noted", names::path(item)?),
            Category::DefinitionOfDone => ("passed", names::chain(item)?),
            Category::Forbidden | Category::Approval => {
                names::path(item).map(|path| ("writes", path)).or_else(|| Some(("runs", names::command(item)?)))?
            }
        };
        Some(Call::new(call.0, [call.1]).under(category))
    };
    answer.split(',').flat_map(|part| part.split(" and ")).filter(|item| !item.is_empty()).map(guess).collect()
}
