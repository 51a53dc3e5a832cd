//! A command as a rule names it, such as `git push --force`, and the commands that are instances of it.
//!
//! `spelling` reads a pattern, `arguments` compares options and operands, and `text` looks inside them.

mod arguments;
mod spelling;
mod text;

pub use spelling::Flaw;

use self::arguments::Comparison;
use crate::programs::options::family;
use crate::programs::{is_database, is_harmless, is_launcher, is_shell, launches};
use crate::scope::assignment;

/// A command as a rule names it.
///
/// Its subcommand must be the command's, its other operands must appear in order, and its options in any order and
/// spelling: `git push --force` matches `git -C app push -uf` and `git push origin +main`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern {
    /// The command whose output it must be given: `curl` in `curl | sh`.
    feeder: Option<Box<Self>>,
    /// The variables that must be set for it, each as `NAME=value`.
    settings: Vec<String>,
    program: Program,
    arguments: Vec<String>,
    /// If there are any, one must be inside its arguments or its input.
    texts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Program {
    Named(String),
    Any,
    AnyShell,
    AnyDatabase,
}

/// What a pattern is held against.
#[derive(Debug, Clone, Copy, Default)]
pub struct Invocation<'a> {
    /// The program, then its arguments.
    pub words: &'a [String],
    /// The variables that are set for it, each as `NAME=value`.
    pub environment: &'a [String],
    /// The text of its input.
    pub input: &'a str,
}

/// Whether a command with these `words` is an instance of a [`Pattern`].
pub fn is_instance(words: &[String], pattern: &str) -> bool {
    Invocation { words, ..Invocation::default() }.is(pattern)
}

impl Invocation<'_> {
    /// Whether it is an instance of a [`Pattern`].
    pub fn is(self, pattern: &str) -> bool {
        self.may_be(pattern) && Pattern::parse(pattern).is_ok_and(|pattern| pattern.matches(self))
    }

    /// False if a glance shows that `pattern` names another program, as most do. It then need not be read.
    pub fn may_be(self, pattern: &str) -> bool {
        let first = pattern.split(' ').next().unwrap_or_default();
        let is_name = first.len() > 1 && first.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_same = |name: &String| family(name).eq_ignore_ascii_case(family(first));
        !is_name || self.words.first().is_some_and(is_same) || pattern.contains('|') || text::is_statement(first)
    }
}

impl Pattern {
    /// Narrows it to the commands that hold one of `texts`, if there are any.
    #[must_use]
    pub fn containing<'a>(mut self, texts: impl Iterator<Item = &'a str>) -> Self {
        self.texts.extend(texts.map(spelling::starred));
        self
    }

    /// The command whose output it must be given. Only one who sees the whole line can tell whether it is.
    pub fn feeder(&self) -> Option<&Self> {
        self.feeder.as_deref()
    }

    /// Whether `command` is an instance of it.
    pub fn matches(&self, command: Invocation<'_>) -> bool {
        self.compare(command).is_some_and(|comparison| comparison.is_instance())
            && (self.texts.is_empty() || self.passages(command).next().is_some())
    }

    /// Whether a ban on it stops `command`. A harmless form is let through, and so is what an exception names in
    /// one of `layers`: the command itself, its wrappers, and what it wraps.
    pub fn bans(&self, command: Invocation<'_>, exceptions: &[Self], layers: &[Invocation<'_>]) -> bool {
        if !self.matches(command) || self.spares(command.words) {
            return false;
        }
        let (by_text, by_words): (Vec<_>, Vec<_>) = exceptions.iter().partition(|other| !other.texts.is_empty());
        let is_excepted = |layer: &Invocation<'_>| {
            arguments::cover(&by_words.iter().filter_map(|other| other.compare(*layer)).collect::<Vec<_>>())
        };
        let by_text: Vec<_> = by_text.into_iter().filter(|other| other.matches(command)).collect();
        // One harmless statement does not excuse the next.
        let is_excused = |passage: String| by_text.iter().any(|other| other.is_in(&passage));
        !layers.iter().any(is_excepted) && (by_text.is_empty() || !self.passages(command).all(is_excused))
    }

    /// Why `exception` would free nothing that one of `patterns` bans, or all that one does.
    pub fn misfit(exception: &Self, patterns: &[Self]) -> Option<Flaw> {
        let is_open = |pattern: &Self| !matches!(&pattern.program, Program::Named(name) if !is_launcher(name));
        let may_meet = |pattern: &Self| is_open(pattern) || exception.program.fits(&pattern.program.name());
        let is_undone = |pattern: &Self| {
            let words = pattern.words();
            let itself = Invocation { words: &words, environment: &pattern.settings, input: "" };
            exception.texts.is_empty() && exception.compare(itself).is_some_and(|it| arguments::cover(&[it]))
        };
        if exception.feeder.is_some() || !(is_open(exception) || patterns.iter().any(may_meet)) {
            return Some(Flaw::new("frees none of the commands", "write the whole command, as in `git stash list`"));
        }
        patterns.iter().any(is_undone).then(|| Flaw::new("frees all of a command", "name a narrower form of it"))
    }

    /// Its arguments beside those of `command`, if the program and the variables fit.
    fn compare<'a>(&'a self, command: Invocation<'a>) -> Option<Comparison<'a>> {
        let (name, given) = command.words.split_first()?;
        let is_set = |wanted: &String| {
            let mut given = command.environment.iter().filter_map(|setting| assignment(setting));
            assignment(wanted).is_some_and(|(name, wanted)| {
                given.rfind(|(given, _)| *given == name).is_some_and(|(_, value)| text::fits(wanted, value))
            })
        };
        (self.program.fits(name) && self.settings.iter().all(is_set))
            .then(|| Comparison::new(family(name), &self.arguments, given))
    }

    /// Whether `words` are a harmless form that it does not ask for by name.
    fn spares(&self, words: &[String]) -> bool {
        let own = self.words();
        // A ban on `sudo` is one on all that it runs.
        let bans_launcher = || launches(words) && !launches(&own);
        let names_subcommand = !self.arguments.is_empty();
        is_harmless(words, names_subcommand) && !is_harmless(&own, names_subcommand) && !bans_launcher()
    }

    fn words(&self) -> Vec<String> {
        [self.program.name()].into_iter().chain(self.arguments.iter().cloned()).collect()
    }

    /// The parts of `command` that hold one of its texts; all of them, if it has none.
    fn passages(&self, command: Invocation<'_>) -> impl Iterator<Item = String> {
        let is_sql = self.texts.iter().all(|text| text::is_statement(text));
        text::passages(command, is_sql).into_iter().filter(|passage| self.texts.is_empty() || self.is_in(passage))
    }

    fn is_in(&self, passage: &str) -> bool {
        self.texts.iter().any(|text| text::holds(passage, text))
    }
}

impl Program {
    fn fits(&self, name: &str) -> bool {
        match self {
            Self::Named(own) => {
                family(own).eq_ignore_ascii_case(family(name)) || (!own.is_ascii() && text::fits(own, name))
            }
            Self::Any => true,
            Self::AnyShell => is_shell(name),
            Self::AnyDatabase => is_database(family(name)),
        }
    }

    fn name(&self) -> String {
        if let Self::Named(name) = self { name.clone() } else { String::new() }
    }
}
