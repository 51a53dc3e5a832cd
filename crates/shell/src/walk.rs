//! Follows the syntax tree as Bash would, down every branch.

use brush_parser::ast::{self, AndOr, CommandPrefixOrSuffixItem as Item, CompoundCommand};

use crate::context::{Context, Output};
use crate::limits::{MAX_BYTES, Unreadable};
use crate::marks::UNKNOWN;
use crate::redirects::Streams;
use crate::shell::Shell;
use crate::syntax;

impl Shell {
    pub fn script(&mut self, script: &str, context: Context<'_>) -> Output {
        if script.len() > MAX_BYTES {
            self.give_up(Unreadable::TooLong);
            return None;
        }
        self.spend(script.len())?;
        self.nested(|shell| {
            if let Some(words) = syntax::plain_words(script) {
                return shell.run(&words, context);
            }
            let (lists, unreadable) = syntax::parse(script);
            unreadable.into_iter().for_each(|why| shell.give_up(why));
            shell.sequence(lists.iter().flat_map(|list| &list.0), context)
        })
    }

    fn list(&mut self, list: &ast::CompoundList, context: Context<'_>) -> Output {
        self.sequence(list.0.iter(), context)
    }

    fn sequence<'t>(&mut self, items: impl Iterator<Item = &'t ast::CompoundListItem>, context: Context<'_>) -> Output {
        let mut output = Some(String::new());
        let mut items = items.peekable();
        while let Some(ast::CompoundListItem(chain, separator)) = items.next() {
            self.spend(0)?;
            let printed = if matches!(separator, ast::SeparatorOperator::Async) {
                self.reading.lingers = true;
                self.subshell(|shell| shell.chain(chain, Context { proven: false, background: true, ..context }))
            } else {
                let errexit = self.scope.errexit && !context.tested && chain.additional.is_empty();
                let must_pass = items.peek().is_none() || errexit || ends_in_bail_out(chain);
                self.chain(chain, context.proven_if(must_pass))
            };
            output = output.zip(printed).map(|(before, printed)| before + &printed);
        }
        output
    }

    /// `a && b || c`
    fn chain(&mut self, chain: &ast::AndOrList, context: Context<'_>) -> Output {
        let links = &chain.additional;
        let deciding = links.iter().take(links.len() - usize::from(ends_in_bail_out(chain)));
        // Whatever stands before the last `||`, or just after it, may have failed or been skipped.
        let first_proven = deciding.clone().rposition(|link| matches!(link, AndOr::Or(_))).map_or(0, |or| or + 2);
        let proven = first_proven..=deciding.len();
        let context_at = |index: usize| Context {
            tested: context.tested || index < links.len(),
            ..context.proven_if(proven.contains(&index))
        };
        let mut output = self.pipeline(&chain.first, context_at(0));
        for (link, index) in links.iter().zip(1..) {
            match link {
                AndOr::And(next) => {
                    let printed = self.pipeline(next, context_at(index));
                    output = output.zip(printed).map(|(before, printed)| before + &printed);
                }
                AndOr::Or(fallback) if bails_out(fallback, true) => {
                    self.subshell(|shell| shell.pipeline(fallback, context_at(index)));
                }
                AndOr::Or(fallback) => self.unlikely(|shell| shell.pipeline(fallback, context_at(index))),
            }
        }
        output
    }

    /// Reads a branch whose changes of folder and variables are taken not to last.
    fn unlikely(&mut self, branch: impl FnOnce(&mut Self) -> Output) {
        let after = self.subshell(|shell| {
            branch(shell);
            shell.scope.clone()
        });
        self.scope.may_have_left = after.may_have_left;
        self.reading.opaque |= !after.expands_like(&self.scope);
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, context: Context<'_>) -> Output {
        let context = context.proven_if(!pipeline.bang);
        if let [only] = pipeline.seq.as_slice() {
            return self.command(only, context);
        }
        let (mut output, mut file): (Output, Option<String>) = (None, None);
        let first = self.reading.runs.len();
        for (command, place) in pipeline.seq.iter().zip(1..) {
            let mut context = context.proven_if(self.scope.pipefail || place == pipeline.seq.len());
            if place > 1 {
                let (stdin, input_file) = (output.as_deref(), file.as_deref());
                context = Context { stdin, input_file, piped: true, fed_from: Some(first), ..context };
            }
            output = self.subshell(|shell| shell.command(command, context));
            file = match self.reading.runs.last().map(|last| last.words.as_slice()) {
                Some([cat, file]) if cat == "cat" && matches!(command, ast::Command::Simple(_)) => {
                    Some(self.absolute(file))
                }
                _ => None,
            };
        }
        output
    }

    fn command(&mut self, command: &ast::Command, context: Context<'_>) -> Output {
        self.spend(0)?;
        match command {
            ast::Command::Simple(simple) => self.simple(simple, context),
            ast::Command::Compound(compound, redirects) => self.block(compound, redirects.as_ref(), context),
            ast::Command::Function(function) => {
                self.spend(function.to_string().len())?;
                self.scope.define(&function.fname.value, function.body.clone().into());
                Some(String::new())
            }
            ast::Command::ExtendedTest(..) => None, // the lexer has made it a simple command
        }
    }

    pub fn block(
        &mut self,
        body: &CompoundCommand,
        redirects: Option<&ast::RedirectList>,
        context: Context<'_>,
    ) -> Output {
        let mut streams = Streams::default();
        redirects.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect, &mut streams));
        self.with_streams(&streams, context, |shell, context| shell.nested(|shell| shell.compound(body, context)))
    }

    fn compound(&mut self, compound: &CompoundCommand, context: Context<'_>) -> Output {
        let branch = context.proven_if(false);
        match compound {
            CompoundCommand::BraceGroup(group) => return self.list(&group.list, context),
            CompoundCommand::Subshell(group) => return self.subshell(|shell| shell.list(&group.list, context)),
            CompoundCommand::ForClause(clause) => self.for_loop(clause, branch),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.while_loop(clause, branch)
            }
            CompoundCommand::IfClause(clause) => {
                self.list(&clause.condition, branch);
                for other in clause.elses.iter().flatten() {
                    let lists = other.condition.iter().chain([&other.body]);
                    self.unlikely(|shell| shell.sequence(lists.flat_map(|list| &list.0), branch));
                }
                self.list(&clause.then, branch);
            }
            CompoundCommand::CaseClause(clause) => {
                self.value(&clause.value.value);
                for body in clause.cases.iter().filter_map(|case| case.cmd.as_ref()) {
                    self.unlikely(|shell| shell.list(body, branch));
                }
            }
            // The lexer has rewritten these.
            CompoundCommand::Arithmetic(_)
            | CompoundCommand::ArithmeticForClause(_)
            | CompoundCommand::Coprocess(_) => {}
        }
        None
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand, context: Context<'_>) {
        let mut values: Vec<_> = clause.values.iter().flatten().flat_map(|word| self.arguments(&word.value)).collect();
        if values.is_empty() {
            values = vec![UNKNOWN.into()];
        }
        for value in values {
            self.scope.set(&clause.variable_name, &value);
            self.list(&clause.body.list, context);
        }
    }

    /// Goes round once, or once for each line of a known input.
    fn while_loop(&mut self, clause: &ast::WhileOrUntilClauseCommand, context: Context<'_>) {
        let slept = self.reading.sleeps;
        self.spend(context.stdin.map_or(0, str::len));
        let lines: Vec<_> = context.stdin.iter().flat_map(|text| text.lines()).map(Some).collect();
        for &stdin in if lines.is_empty() { &[None] } else { lines.as_slice() } {
            self.list(&clause.0, Context { stdin, ..context });
            self.list(&clause.1.list, Context { stdin: None, input_file: None, ..context });
        }
        self.reading.blocks |= self.reading.sleeps > slept;
    }
}

/// Whether the chain ends in `|| exit 1` or `|| { …; exit 1; }`, so that the line fails if the rest of it does.
fn ends_in_bail_out(chain: &ast::AndOrList) -> bool {
    matches!(chain.additional.last(), Some(AndOr::Or(fallback)) if bails_out(fallback, true))
}

/// A bare `exit` passes on the last status, which is a failure only `directly` after the `||`.
fn bails_out(pipeline: &ast::Pipeline, directly: bool) -> bool {
    match pipeline.seq.as_slice() {
        [ast::Command::Simple(simple)] if simple.word_or_name.as_ref().is_some_and(|name| name.value == "exit") => {
            match simple.suffix.as_ref().and_then(|suffix| suffix.0.first()) {
                Some(Item::Word(status)) if status.value != "$?" => status.value.parse::<u8>().is_ok_and(|n| n != 0),
                _ => directly,
            }
        }
        [ast::Command::Compound(CompoundCommand::BraceGroup(group), _)] => {
            group.list.0.last().is_some_and(|last| bails_out(&last.0.first, false))
        }
        _ => false,
    }
}
