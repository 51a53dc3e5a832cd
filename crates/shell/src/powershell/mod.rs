//! Follows a PowerShell script down every branch. Programs get their words as from Bash, and each cmdlet is read as
//! the Unix command that does the same, so that a rule holds in both.
//!
//! A loop goes round once, with its variable standing for all its values.

mod binding;
mod cmdlets;
mod dialect;
mod listing;
mod methods;
mod started;
mod syntax;
mod words;

pub use cmdlets::only_looks;
pub use dialect::Dialect;
pub use started::run_started;

use std::collections::BTreeMap;

use self::binding::Argument;
use self::syntax::{Joint, Piece, Script, Stage, Statement};
use crate::context::{Context, Output};
use crate::limits::{MAX_BYTES, Unreadable};
use crate::marks::{UNKNOWN, is_unknown};
use crate::shell::Shell;
use crate::target::Extent;

/// What an expression comes to, or a command hands on.
#[derive(Clone, Default)]
struct Items {
    texts: Vec<String>,
    /// They are files that were listed, rather than texts.
    are_files: bool,
}

impl Items {
    fn of(texts: Vec<String>) -> Self {
        Self { texts, are_files: false }
    }

    fn unknown() -> Self {
        Self::of(vec![UNKNOWN.into()])
    }

    fn printed(output: Output) -> Self {
        output.map_or_else(Self::unknown, |text| Self::of(text.lines().map(str::to_owned).collect()))
    }

    /// As the input of a program, if anything is known of it.
    fn text(&self) -> Output {
        let is_known = self.texts.iter().any(|text| !text.chars().all(is_unknown));
        is_known.then(|| self.texts.join("\n") + "\n")
    }
}

impl Shell {
    pub fn powershell(&mut self, text: &str, context: Context<'_>) -> Output {
        if text.len() > MAX_BYTES {
            self.give_up(Unreadable::TooLong);
            return None;
        }
        self.spend(text.len())?;
        let (script, flaw) = syntax::parse(text);
        flaw.into_iter().for_each(|why| self.give_up(why));
        self.statements(&script, context).text()
    }

    fn statements(&mut self, script: &Script, context: Context<'_>) -> Items {
        // The status is that of the last chain, and within it of what follows the last `||` and its fallback.
        let before_last = script.split_last().map_or(&[][..], |(_, before)| before);
        let cut = before_last.iter().enumerate().rfind(|(_, statement)| statement.joint != Joint::And);
        let first_proven = cut.map_or(0, |(at, statement)| at + 1 + usize::from(statement.joint == Joint::Or));
        let all = self.nested(|shell| {
            let mut all = Items::default();
            for (index, statement) in script.iter().enumerate() {
                let background = context.background || statement.joint == Joint::Background;
                shell.reading.lingers |= background;
                let context = Context { background, ..context.proven_if(index >= first_proven && !background) };
                let items = shell.statement(statement, context);
                shell.spend(items.texts.iter().map(|text| text.len() + 1).sum())?;
                all.are_files |= items.are_files;
                all.texts.extend(items.texts);
            }
            Some(all)
        });
        all.unwrap_or_else(Items::unknown)
    }

    fn statement(&mut self, statement: &Statement, context: Context<'_>) -> Items {
        let (first, mut input) = (self.reading.runs.len(), None::<Items>);
        for (stage, place) in statement.pipeline.iter().zip(1..) {
            let stdin = input.as_ref().and_then(Items::text);
            let mut context = context.proven_if(place == statement.pipeline.len());
            let outer = stage.has_block().then(|| self.variable("_"));
            if let Some(input) = &input {
                outer.iter().for_each(|_| self.set_variable("_", &input.texts));
                let fed_from = (first < self.reading.runs.len()).then_some(first);
                context = Context { stdin: stdin.as_deref(), input_file: None, piped: true, fed_from, ..context };
            }
            let items = self.stage(stage, input.as_ref(), context);
            outer.iter().for_each(|outer| self.set_variable("_", outer));
            input = Some(self.redirected(stage, items));
        }
        let items = input.unwrap_or_default();
        let Some((name, adds)) = &statement.assigns else { return items };
        let earlier = if *adds { self.variable(name) } else { Vec::new() };
        self.set_variable(name, &[earlier, items.texts].concat());
        Items::default()
    }

    fn stage(&mut self, stage: &Stage, input: Option<&Items>, context: Context<'_>) -> Items {
        let head = stage.head();
        if stage.has_keyword() && input.is_none() {
            return self.control(stage, context);
        }
        let is_operand = head.starts_with(['[', '-', '+', '!']) || head.starts_with(|c: char| c.is_ascii_digit());
        let is_command = stage.is_invoked || !(head.is_empty() || (is_operand && !head.starts_with("7z")));
        let first = self.reading.runs.len();
        if let Some([Piece::Block(body)]) = stage.arguments.first().and_then(|list| Some(list.first()?.as_slice())) {
            return self.statements(body, context.proven_if(stage.is_invoked));
        }
        let arguments = self.arguments_of(stage, is_command);
        if !is_command {
            // A range, or a sum of numbers.
            let is_worked_out = head.contains("..") || (is_operand && !head.starts_with('[') && arguments.len() > 1);
            return if is_worked_out { Items::unknown() } else { value_of(arguments) };
        }
        // `iex (irm …)` is a pipe by another spelling.
        let fed_from = context.fed_from.or((self.reading.runs.len() > first).then_some(first));
        self.invoke(&arguments, input, Context { fed_from, ..context })
    }

    /// `if`, a loop and the like, whose conditions and blocks may all run.
    fn control(&mut self, stage: &Stage, context: Context<'_>) -> Items {
        let (slept, keyword) = (self.reading.sleeps, stage.head().to_ascii_lowercase());
        let mut all = Items::default();
        for piece in stage.arguments.iter().flatten().flatten() {
            match piece {
                Piece::Group(script) => drop(self.statements(script, context.proven_if(false))),
                Piece::Block(script) => all.texts.extend(self.branch(script, context.proven_if(false)).texts),
                _ => {}
            }
        }
        self.reading.blocks |= self.reading.sleeps > slept && matches!(keyword.as_str(), "while" | "do" | "for");
        all
    }

    /// A block that may not run. After it, a variable that it sets may have its earlier values still.
    fn branch(&mut self, script: &Script, context: Context<'_>) -> Items {
        let names = script.iter().filter_map(|statement| statement.assigns.as_ref()).filter(|(_, adds)| !adds);
        let earlier: BTreeMap<_, _> = names.filter_map(|(name, _)| Some((name, self.assigned(name)?))).collect();
        let items = self.statements(script, context);
        for (name, mut values) in earlier {
            values.extend(self.variable(name));
            self.set_variable(name, &values);
        }
        items
    }

    /// Sends a stage's output to its files, and returns what is left of it.
    fn redirected(&mut self, stage: &Stage, mut items: Items) -> Items {
        for (operator, word) in &stage.redirects {
            let is_output = operator.starts_with(['>', '1', '*']);
            for path in binding::paths(&self.word(word).texts, false) {
                self.writes(&path, Extent::File);
                if is_output {
                    self.remember(&path, items.text().as_deref(), operator.ends_with(">>"));
                }
            }
            items.texts.retain(|_| !is_output);
        }
        items
    }
}

/// What it costs to join each of `starts` to each of `ends`.
fn work_of_joining(starts: &[String], ends: &[String]) -> usize {
    let size = |texts: &[String]| texts.iter().map(|text| text.len() + 16).sum::<usize>();
    size(starts).saturating_mul(ends.len()).saturating_add(size(ends).saturating_mul(starts.len()))
}

/// An expression is known if it is one value, or texts that are joined with `+`.
fn value_of(mut arguments: Vec<Argument>) -> Items {
    if arguments.len() <= 1 {
        return arguments.pop().map(|only| only.items).unwrap_or_default();
    }
    let is_sum = arguments.iter().skip(1).step_by(2).all(|operator| operator.items.texts == ["+"]);
    let terms = || arguments.iter().step_by(2).map(|term| term.items.texts.as_slice());
    if is_sum && terms().all(|term| term.len() == 1) {
        Items::of(vec![terms().flatten().map(String::as_str).collect()])
    } else {
        Items::unknown()
    }
}
