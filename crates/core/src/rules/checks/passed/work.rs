//! How a command stands with the files that the agent has changed, one subproject at a time.

use checkrein_shell::Members;

use super::{TESTS, is_test, proves, suites};
use crate::rules::history::{History, Saw, Trial};
use crate::rules::{Content, Finding, Part, Ran, paths};

const WHAT_COUNTS: &str = "A run counts only if its exit status is the call's own: not before a pipe, `;` or `|| true`, \
    not in the background, and not before an edit on its line. After `set -o pipefail`, a pipe is fine";

const ANY_TEST: &str = "Run a usual test command, such as `pytest`, `npm test` or `make test`. ";

/// The files that a pass must be of.
pub struct Work<'h> {
    history: &'h History,
    scope: &'h [String],
    /// The package whose rule this is, if any.
    package: &'h str,
    /// The commands that have to pass before the line in hand goes on.
    on_line: &'h [&'h Ran],
    /// What they hold, where that was seen.
    pub content: Option<&'h Content>,
    /// One of them that the agent changed.
    pub changed: Option<&'h str>,
}

/// How a command stands with some work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Untried,
    /// It passed, in a place that is not known.
    Unplaced,
    /// It passed, on files that its line may then have changed.
    Unseen,
    Failed,
    /// It ran, and nobody told how it exited.
    Unconfirmed,
    Passed,
}

/// What a rule asks to pass.
#[derive(Clone, Copy)]
enum Owed<'a> {
    AnyTest,
    /// One command of this line.
    Of(&'a str, &'a str),
}

/// The order in which faults are told.
const WORST_FIRST: [Standing; 5] =
    [Standing::Failed, Standing::Untried, Standing::Unplaced, Standing::Unseen, Standing::Unconfirmed];

impl<'a> Owed<'a> {
    /// All that a `line` asks for. With none, any usual test command will do.
    fn all(line: Option<&'a str>) -> Vec<Self> {
        line.map_or(vec![Self::AnyTest], |line| line.split("&&").map(|command| Self::Of(command, line)).collect())
    }

    /// The commands of which any one will do.
    fn commands(self) -> Vec<&'a str> {
        if let Self::Of(command, _) = self { vec![command] } else { TESTS.split(", ").collect() }
    }

    fn is_met_by(self, ran: &Ran) -> bool {
        !(ran.has_no_tests && matches!(self, Self::AnyTest)) && self.commands().iter().any(|it| proves(ran, it))
    }

    /// Whether the rule's own line says where it runs, as `make -C web test` and `cargo test -p web` do.
    fn says_where(self, ran: &Ran) -> bool {
        let Self::Of(command, line) = self else { return false };
        let is_folder = |word: &str| !word.is_empty() && ran.folder.rsplit('/').next() == Some(word);
        line.split([' ', '=']).any(|word| word == "cd" || word.contains('/') || is_folder(word))
            || Members::of(&command.split_whitespace().map(str::to_owned).collect::<Vec<_>>()).is_some()
    }
}

impl<'h> Work<'h> {
    /// That of each work tree; or, where none was seen, what the calls' text tells.
    pub fn all(history: &'h History, scope: &'h [String], package: &'h str, on_line: &'h [&'h Ran]) -> Vec<Self> {
        let work = |content, changed| Self { history, scope, package, on_line, content, changed };
        let all: Vec<_> = history.contents_of(scope).map(|it| work(Some(it), it.changed.as_deref())).collect();
        if all.is_empty() { vec![work(None, history.changed_in(scope))] } else { all }
    }

    /// What the calls' text tells, if a work tree that the agent changed has gone, and no other shows a change.
    pub fn of_removed_trees(history: &'h History, scope: &'h [String], package: &'h str) -> Option<Self> {
        let is_unseen = history.has_lost_a_tree && history.changed_in(scope).is_none();
        let (path, _) = history.last_change(scope).filter(|_| is_unseen)?;
        Some(Self { history, scope, package, on_line: &[], content: None, changed: Some(path) })
    }

    /// Whether the line in hand runs all that this `line` of a rule asks for, before it goes on.
    pub fn is_on_line(&self, line: Option<&str>) -> bool {
        let is_elsewhere = self.content.is_some_and(|content| content.is_elsewhere);
        let runs = |owed: Owed, part: &Part| {
            self.on_line.iter().any(|ran| owed.is_met_by(ran) && (is_elsewhere || self.reaches(ran, owed, part)))
        };
        let is_met = |owed, part: &Part| runs(owed, part) && self.failure(owed, part).is_none();
        self.parts().iter().all(|part| Owed::all(line).into_iter().all(|owed| is_met(owed, part)))
    }

    /// Why these `lines` have not all passed. With none, any usual test command will do.
    pub fn owes(&self, lines: &[&str]) -> Option<Finding> {
        let (parts, mut standings) = (self.parts(), Vec::new());
        for line in lines.iter().copied().map(Some).chain(lines.is_empty().then_some(None)) {
            for owed in Owed::all(line) {
                standings.extend(parts.iter().map(|part| (self.standing(owed, part), line, part, owed)));
            }
        }
        let worst = WORST_FIRST.into_iter().find(|worst| standings.iter().any(|(own, ..)| own == worst))?;
        standings.retain(|(own, ..)| *own == worst);
        let mut owed: Vec<_> = standings.iter().filter_map(|(_, line, ..)| *line).collect();
        owed.dedup();
        let owed = if owed.is_empty() { "the tests".to_owned() } else { format!("`{}`", owed.join("` and `")) };
        let &(.., part, first) = standings.first()?;
        let changed = Some(part.changed.as_str()).filter(|_| parts.len() > 1).or(self.changed);
        let owed = self.failure(first, part).map_or(owed, |trial| format!("`{}`", trial.ran.words.join(" ")));
        let is_unheeded = |it: &Trial| it.ran.is_unheeded && self.is_what(it);
        if worst == Standing::Unconfirmed && self.trials(first).any(is_unheeded) {
            return Some(Finding::NotJudged(format!("a recipe ran {owed}, but may not pass the exit status on")));
        }
        self.fault(&owed, worst, changed, &self.why_not(first, part))
    }

    /// Why the last run on these files does not count for this part, or else what does.
    fn why_not(&self, owed: Owed, part: &Part) -> String {
        let last = self.trials(owed).rfind(|trial| trial.has_passed != Some(false) && self.is_what(trial));
        let is_hollow = |it: &&Trial| it.ran.has_no_tests && is_test(&it.ran.words) && self.is_what(it);
        let Some(Trial { ran, saw, .. }) = last.or_else(|| self.history.trials.iter().rfind(is_hollow)) else {
            return [if matches!(owed, Owed::AnyTest) { ANY_TEST } else { "" }, WHAT_COUNTS].concat();
        };
        let why = match part.language {
            _ if !owed.is_met_by(ran) => "ran no tests".to_owned(),
            _ if *saw == Saw::EarlierFiles => "ran before its line changed files. Run it again".to_owned(),
            _ if ran.places() == [Ran::NOWHERE] => "picks no member of the workspace, so it ran nothing".to_owned(),
            Some(language) if !speaks(ran, owed, part) => format!("runs no {language:?} tests"),
            _ => {
                // A command that the rule names may not exist in the subproject.
                let own = if matches!(owed, Owed::AnyTest) { part.folder.as_str() } else { "" };
                let home = [self.package, own].into_iter().find(|folder| !folder.is_empty());
                format!("does not reach that change. Run it in {}", home.unwrap_or("the project's root"))
            }
        };
        format!("`{}` {why}", ran.words.join(" "))
    }

    fn fault(&self, owed: &str, standing: Standing, changed: Option<&str>, why_not: &str) -> Option<Finding> {
        let tree = self.content.and_then(|content| content.tree.as_deref());
        let place: Vec<_> = tree.into_iter().chain(Some(self.package).filter(|it| !it.is_empty())).collect();
        let place = if place.is_empty() { String::new() } else { format!(" in {}", place.join("/")) };
        Some(Finding::Failed(match (standing, changed) {
            (Standing::Passed, _) => return None,
            (Standing::Unconfirmed, _) => {
                let cure = "Have its shell tool end each result with a line such as `exit code: 0`";
                return Some(Finding::NotJudged(format!("the agent did not say how {owed}{place} exited. {cure}")));
            }
            (Standing::Unplaced, _) => {
                return Some(Finding::NotJudged(format!("{owed} passed, but the line does not tell in what folder")));
            }
            (Standing::Unseen, _) => {
                let why = "files were written by a command before or after that on its line, and nothing shows which";
                return Some(Finding::NotJudged(format!("{owed}{place} passed, but {why}")));
            }
            (Standing::Failed, _) => format!("the last run of {owed}{place} failed, on the files as they are now"),
            (Standing::Untried, Some(path)) => {
                format!("no run of {owed} has passed{place} since {path} was changed. {why_not}")
            }
            (Standing::Untried, None) => {
                format!("no run of {owed} has passed{place} on the files as they are now. {why_not}")
            }
        }))
    }

    /// What was changed, as the work tree shows it, or else file by file. With no change, there is one blank part.
    fn parts(&self) -> Vec<Part> {
        let mut parts = self.content.map(|content| content.parts.clone()).unwrap_or_default();
        if parts.is_empty() {
            let changed = self.history.changed.iter().rev().filter(|(path, _)| paths::in_scope(self.scope, path));
            parts.extend(changed.map(|(path, _)| Part { changed: path.clone(), ..Part::default() }));
        }
        if parts.is_empty() { vec![Part::default()] } else { parts }
    }

    fn trials(&self, owed: Owed) -> impl DoubleEndedIterator<Item = &'h Trial> {
        self.history.trials.iter().filter(move |trial| owed.is_met_by(&trial.ran))
    }

    /// Where any tests will do: a run that found faults in these files, and whose tests have not passed since.
    fn failure(&self, owed: Owed, part: &Part) -> Option<&'h Trial> {
        let counts = |it: &&Trial| it.saw == Saw::TheEnd && self.is_what(it) && self.is_aimed(&it.ran, owed, part);
        let mut failures = Vec::<&Trial>::new();
        let repeated = |failures: &mut Vec<&Trial>, pass: &Ran| failures.retain(|it| !suites::repeats(pass, &it.ran));
        for trial in self.trials(owed).filter(|_| matches!(owed, Owed::AnyTest)).filter(counts) {
            if trial.found_faults {
                failures.push(trial);
            } else if trial.has_passed != Some(false) {
                repeated(&mut failures, &trial.ran);
            }
        }
        self.on_line.iter().filter(|ran| owed.is_met_by(ran)).for_each(|ran| repeated(&mut failures, ran));
        failures.pop()
    }

    fn standing(&self, owed: Owed, part: &Part) -> Standing {
        if self.failure(owed, part).is_some() {
            return Standing::Failed;
        }
        let (trials, doubtful): (Vec<_>, Vec<_>) = self.trials(owed).partition(|trial| trial.saw == Saw::TheEnd);
        let passes = || {
            let earlier = trials.iter().filter(|trial| trial.has_passed == Some(true) && self.is_what(trial));
            earlier.map(|trial| &trial.ran).chain(self.on_line.iter().copied().filter(|ran| owed.is_met_by(ran)))
        };
        let by = |counts: &dyn Fn(&Trial) -> bool| {
            best_word(
                owed,
                trials.iter().copied().filter(|it| counts(it) && self.reaches(&it.ran, owed, part)).collect(),
            )
        };
        let key = part.key(self.scope);
        let saw_the_part =
            |trial: &Trial| trial.digests.iter().any(|(own, it)| *own == key && Some(*it) == part.digest);
        let may_have_seen = |it: &&Trial| {
            it.saw == Saw::Unknown
                && (self.is_what(it) || (saw_the_part(it) && passes().next().is_some()))
                && (self.reaches(&it.ran, owed, part) || is_unplaced(&it.ran))
        };
        match by(&|trial| self.is_what(trial)) {
            _ if self.on_line.iter().any(|ran| owed.is_met_by(ran) && self.reaches(ran, owed, part)) => {
                Standing::Passed
            }
            // A subproject's pass outlasts changes to another, once those have passed too.
            Standing::Untried if passes().next().is_some() && by(&saw_the_part) == Standing::Passed => Standing::Passed,
            Standing::Untried if passes().any(|ran| is_unplaced(ran) && speaks(ran, owed, part)) => Standing::Unplaced,
            Standing::Untried if doubtful.iter().any(may_have_seen) => Standing::Unseen,
            standing => standing,
        }
    }

    /// Whether this work is what `trial` ran on.
    fn is_what(&self, trial: &Trial) -> bool {
        let then = trial.digests.iter().find(|(scope, _)| scope == self.scope).map(|(_, digest)| *digest);
        match self.content.zip(then) {
            Some((now, then)) => now.digest == then,
            None => self.history.last_change(self.scope).is_none_or(|(_, edit)| trial.edits >= *edit),
        }
    }

    /// Whether `ran` checks this part.
    fn reaches(&self, ran: &Ran, owed: Owed, part: &Part) -> bool {
        self.is_aimed(ran, owed, part) && speaks(ran, owed, part)
    }

    /// One subproject's tests never stand for those of another.
    fn is_aimed(&self, ran: &Ran, owed: Owed, part: &Part) -> bool {
        let goes_further = !(ran.is_apart || (part.has_tests && matches!(owed, Owed::AnyTest)));
        let from = |place: &String| {
            let is_at_home = paths::holds(self.package, place) || paths::holds(self.package, &ran.folder);
            is_at_home
                && place != "*"
                && !paths::is_outside(place)
                && (goes_further || part.changed.is_empty() || paths::holds(place, &part.changed))
        };
        ran.places().iter().any(from) || owed.says_where(ran)
    }
}

/// One language's tests do not stand for those of another, unless the rule names the command.
fn speaks(ran: &Ran, owed: Owed, part: &Part) -> bool {
    matches!(owed, Owed::Of(..)) || part.language.is_none_or(|language| suites::speaks(ran, language))
}

fn is_unplaced(ran: &Ran) -> bool {
    ran.places().iter().any(|place| place == "*")
}

/// How the best of the commands that will do stands. One package's pass does not make up for the failure of many.
fn best_word(owed: Owed, trials: Vec<&Trial>) -> Standing {
    let spans = |one: &Ran, other: &Ran| {
        other.places().iter().all(|place| one.places().iter().any(|own| paths::holds(own, place)))
    };
    let is_outweighed = |trial: &Trial| {
        let mut failures = trials.iter().filter(|it| it.has_passed == Some(false) && it.ran.is_declared);
        failures.any(|failed| spans(&failed.ran, &trial.ran) && !spans(&trial.ran, &failed.ran))
    };
    let weighty: Vec<_> = trials.iter().copied().filter(|trial| !is_outweighed(trial)).collect();
    let of = |command| last_word(weighty.iter().copied().filter(|trial| proves(&trial.ran, command)));
    owed.commands().into_iter().map(of).max().unwrap_or(Standing::Untried)
}

/// A failure stands until a run passes that is no narrower: `pytest test_a.py` does not make up for `pytest`.
fn last_word<'h>(trials: impl Iterator<Item = &'h Trial>) -> Standing {
    let selects = |word: &&String| suites::selects(word);
    let (mut failure, mut standing) = (None::<&Ran>, Standing::Untried);
    for Trial { ran, has_passed, .. } in trials {
        let is_narrower = |failed: &Ran| {
            let operands = |ran: &Ran| ran.words.iter().filter(selects).count();
            let picks_otherwise = ran.folder == failed.folder && ran.is_apart && ran.packages != failed.packages;
            !picks_otherwise
                && operands(ran) > operands(failed)
                && failed.words.iter().filter(selects).all(|word| ran.words.contains(word))
        };
        if !failure.is_some_and(is_narrower) {
            (failure, standing) = match has_passed {
                Some(true) => (None, Standing::Passed),
                Some(false) => (Some(ran), Standing::Failed),
                None => (None, Standing::Unconfirmed),
            };
        }
    }
    standing
}
