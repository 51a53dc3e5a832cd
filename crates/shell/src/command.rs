//! One simple command, and whether it is an instance of a pattern such as `git push --force`.

use std::sync::Arc;

use crate::args::Args;
use crate::programs::options::{family, long_name, subcommand, subcommand_depth};
use crate::target::base_name;

/// One simple command that a line would run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    /// The program's base name, then its arguments: quotes removed, known variables expanded, unknown ones as typed.
    pub words: Vec<String>,
    /// If the line exits with 0, this command ran and passed. Not so in `pytest | tail` or `pytest || true`.
    pub proven: bool,
    /// The folder that it works in, spelt as a [path](crate::Target::path). None if that is not known.
    pub folder: Option<String>,
    pub(crate) wrappers: Vec<Arc<[String]>>,
}

impl Command {
    /// Whether this command, or a wrapper that runs it, is an instance of `pattern`.
    ///
    /// The pattern's subcommand must be the command's, its other operands must appear in order, and its options in
    /// any order and spelling: `git push --force` matches `git -C app push -uf` and `git push origin +main`.
    pub fn matches(&self, pattern: &str) -> bool {
        self.layers().any(|words| is_instance(words, pattern))
    }

    /// The words of each wrapper that runs it, then its own.
    pub fn layers(&self) -> impl Iterator<Item = &[String]> {
        self.wrappers.iter().map(Arc::as_ref).chain([self.words.as_slice()])
    }
}

/// As [`Command::matches`], for the words of one of its [layers](Command::layers).
pub fn is_instance(words: &[String], pattern: &str) -> bool {
    let mut wanted = pattern.split_whitespace();
    let Some(program) = wanted.next().map(|program| family(base_name(program))) else { return false };
    words.split_first().filter(|(name, _)| family(name) == program).is_some_and(|(_, given)| {
        let wanted: Vec<_> = wanted.map(|word| word.trim_matches(['\'', '"']).to_owned()).collect();
        let (given, wanted) = (Args::parse(program, given), Args::parse(program, &wanted));
        has_operands(program, &given, &wanted) && has_options(program, &given, &wanted)
    })
}

fn has_operands(program: &str, given: &Args<'_>, wanted: &Args<'_>) -> bool {
    let mut given = subcommand(program, &given.operands).into_iter();
    let mut wanted = subcommand(program, &wanted.operands).into_iter();
    wanted.by_ref().take(subcommand_depth(program)).all(|word| given.next() == Some(word))
        && wanted.all(|word| given.any(|operand| operand == word))
}

fn has_options(program: &str, given: &Args<'_>, wanted: &Args<'_>) -> bool {
    let verb = given.operand(0);
    wanted.options.iter().all(|wanted| {
        let name = long_name(program, verb, wanted.name);
        let same_value = |value| wanted.value.is_none_or(|wanted| wanted.is_empty() || Some(wanted) == value);
        given.options.iter().any(|option| long_name(program, verb, option.name) == name && same_value(option.value))
            || (program == "git" && git_implies(given, name))
    })
}

/// Git has ways to say some options without an option.
fn git_implies(args: &Args<'_>, option: &str) -> bool {
    match (args.operand(0), option) {
        ("push", "force") => args.has("mirror") || args.operands.iter().any(|refspec| refspec.starts_with('+')),
        ("push", "delete") => args.operands.iter().any(|refspec| refspec.len() > 1 && refspec.starts_with(':')),
        ("branch", "delete" | "force") => args.has("D"),
        ("branch", "D") => args.has("d delete") && args.has("f force"),
        (_, "no-verify") => args.values("c").any(|setting| setting.eq_ignore_ascii_case("core.hooksPath=/dev/null")),
        _ => false,
    }
}
