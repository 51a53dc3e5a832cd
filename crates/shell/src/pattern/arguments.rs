//! Holds a command's options and operands against a pattern's.

use super::spelling::GAP;
use super::text;
use crate::args::Args;
use crate::marks::STAR;
use crate::programs::options::{long_name, subcommand, subcommand_depth, takes_files, valued};

/// The arguments that a pattern wants, and those that a command of the same program is given.
pub struct Comparison<'a> {
    program: &'a str,
    wanted: Args<'a>,
    given: Args<'a>,
}

impl<'a> Comparison<'a> {
    pub fn new(program: &'a str, wanted: &'a [String], given: &'a [String]) -> Self {
        Self { program, wanted: Args::parse(program, wanted), given: Args::parse(program, given) }
    }

    pub fn is_instance(&self) -> bool {
        self.has_operands(subcommand_depth(self.program)) && self.has_options()
    }

    /// The first `depth` operands must stand in their own places, and the rest in order.
    fn has_operands(&self, depth: usize) -> bool {
        // `yarn workspace web test` is a `yarn test`, unless the pattern speaks of workspaces itself.
        let is_plain = !self.wanted.operand(0).starts_with("workspace") && self.wanted.operand(0) != "recursive";
        let given = match (self.program, self.given.operands.as_slice()) {
            ("yarn", ["workspace", _, own @ ..] | ["workspaces", "foreach" | "run", own @ ..])
            | ("pnpm", ["recursive", own @ ..])
                if is_plain =>
            {
                own
            }
            (_, all) => all,
        };
        let mut given = subcommand(self.program, given).into_iter().enumerate();
        let mut is_loose = false;
        subcommand(self.program, &self.wanted.operands).into_iter().enumerate().all(|(place, wanted)| {
            // Tasks may come several to a line: `rails db:drop db:create`.
            is_loose |= place >= depth || wanted == GAP || (self.program == "rails" && wanted.contains(':'));
            let is_decisive = |&(place, operand): &(usize, &str)| {
                self.fits(wanted, operand) || !(is_loose || self.may_be_value(place))
            };
            wanted == GAP || given.find(is_decisive).is_some_and(|(_, operand)| self.fits(wanted, operand))
        })
    }

    /// Whether an operand follows an option that may take a value, for all that is known: `alembic -c a.ini upgrade`.
    fn may_be_value(&self, place: usize) -> bool {
        let before = self.given.options.iter().rfind(|option| option.place == place);
        before.is_some_and(|option| option.value.is_none()) && valued(self.program, "").is_empty()
    }

    fn fits(&self, wanted: &str, operand: &str) -> bool {
        if wanted.contains(' ') {
            return text::holds(operand, wanted);
        }
        let (wanted, operand) = (plain(wanted), plain(operand));
        // `test:*` is `test` too, as in the permissions of Claude Code.
        let stem = wanted.strip_suffix(STAR).and_then(|rest| rest.strip_suffix(':'));
        // Among files `/*` is what lies in `/`, and not every path.
        let is_deeper = takes_files(self.program, self.given.operand(0))
            && wanted.contains('/')
            && !wanted.contains(GAP)
            && operand.matches('/').count() > wanted.matches('/').count();
        stem == Some(operand) || (!is_deeper && text::fits(wanted, operand))
    }

    fn has_options(&self) -> bool {
        let (program, given) = (self.program, &self.given);
        let long = |name| long_name(program, given.operand(0), name);
        let ends_in_dashes = self.wanted.dashes.is_some_and(|at| self.wanted.operands_from(at).all(|word| word == GAP));
        (!ends_in_dashes || given.dashes.is_some())
            && self.wanted.options.iter().all(|wanted| {
                let name = long(wanted.name);
                let has_value = |value: Option<&str>| match wanted.value.filter(|wanted| !wanted.is_empty()) {
                    Some(wanted) => value.is_some_and(|value| self.fits(wanted, value)),
                    None => true,
                };
                given.options.iter().any(|option| {
                    // Of an option that is not known to take a value, `--env=prod` is also `--env prod`.
                    let value = option.value.or_else(|| given.operands.get(option.place).copied());
                    text::fits(name, long(option.name)) && has_value(value)
                }) || (program == "git" && git_implies(given, name.trim_end_matches(STAR)))
            })
    }

    /// Whether each operand is one more thing to act on, so that an exception must name them all.
    fn acts_on_each(&self) -> bool {
        let verb = self.given.operand(0);
        subcommand_depth(self.program) == 0
            || takes_files(self.program, verb)
            || (self.program, verb) == ("git", "push")
    }
}

/// Whether exceptions free a command. They are read strictly: `rm -r dist` does not free `rm -r dist src`.
pub fn cover(exceptions: &[Comparison<'_>]) -> bool {
    let fitting: Vec<_> = exceptions.iter().filter(|it| it.has_options()).collect();
    let is_named = |operand: &&str| {
        let names = |it: &&Comparison<'_>| it.wanted.operands.iter().any(|wanted| it.fits(wanted, operand));
        !operand.split('/').any(|part| part == "..") && fitting.iter().any(names)
    };
    fitting.iter().any(|it| {
        let depth = subcommand_depth(it.program);
        if it.acts_on_each() && it.wanted.operands.len() > depth {
            it.is_instance() && it.given.operands.iter().all(is_named)
        } else {
            it.has_operands(usize::MAX)
        }
    })
}

/// `./dist/` is `dist`.
fn plain(word: &str) -> &str {
    let trimmed = word.trim_end_matches('/');
    if trimmed.is_empty() { word } else { trimmed.strip_prefix("./").unwrap_or(trimmed) }
}

/// Git has ways to say some options without an option.
fn git_implies(args: &Args<'_>, option: &str) -> bool {
    match (args.operand(0), option) {
        ("push", "force") => args.has("mirror") || args.operands.iter().any(|refspec| refspec.starts_with('+')),
        ("push", "delete") => args.operands.iter().any(|refspec| refspec.len() > 1 && refspec.starts_with(':')),
        ("branch", "delete" | "force") => args.has("D"),
        ("branch", "D") => args.has("d delete") && args.has("f force"),
        (_, "no-verify") => args.values("c").any(|setting| {
            ["core.hooksPath=/dev/null", "core.hooksPath="].iter().any(|off| setting.eq_ignore_ascii_case(off))
        }),
        _ => false,
    }
}
