//! A command has passed on the files as they are now.

use crate::rules::history::{History, Trial};
use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Content, Finding, Given, Need, Ran, Spec, Takes, is_work, paths};

pub const SPEC: Spec = Spec {
    name: "passed",
    signature: r#"passed("cargo test", after = "src/**")"#,
    doc: "Each of these commands passed on the project's files, or those under `after`, as they are now. \
          With `before = \"git commit\"`, it holds that command back, and not the run's end.",
    takes: Takes { named: &["after", "before"], ..Takes::TEXTS },
    needs: &[Need::Content],
    scopes: |arguments| vec![scope(arguments)],
    judge: Judge::State(judge),
    ..Spec::BLANK
};

pub const TESTS_PASS: Spec = Spec {
    name: "tests_pass",
    signature: "tests_pass",
    doc: "The scope contract's acceptance commands passed on the files as they are now; with no contract, any usual \
          test command. It takes `after` and `before` as `passed` does.",
    takes: Takes { named: SPEC.takes.named, ..Takes::NOTHING },
    needs: &[Need::Scope, Need::Content],
    ..SPEC
};

const TESTS: &str = "pytest, python -m pytest, python -m unittest, python manage.py test, tox, nox, cargo test, \
    cargo nextest, go test, npm test, npm run test, pnpm test, pnpm run test, yarn test, yarn run test, bun test, \
    bun run test, deno test, node --test, jest, vitest, mocha, playwright test, make test, make check, just test, \
    mvn test, mvn verify, mvnw test, gradle test, gradlew test, dotnet test, rspec, rake test, rails test, phpunit, \
    mix test, swift test, ctest, bazel test, dart test, flutter test";

/// In these forms a command exits with 0 whatever it finds, and likewise with a word that begins as one of `SKIPS`.
const LENIENT: &str = "make -i, make -t, make --touch, mvn -fn, gradle -x test, gradlew -x test";
const SKIPS: [&str; 7] = [
    "--ignore-errors",
    "--exit-zero",
    "--fail-never",
    "--no-fail-on",
    "-DskipTests",
    "-Dmaven.test.skip",
    "-Dmaven.test.failure",
];

const WHAT_COUNTS: &str = "A run counts only if its exit status is the call's own: not before a pipe, `;` or `|| true`, \
    and not in the background";

/// Whether these are the words of a usual test command.
pub fn is_test(words: &[String]) -> bool {
    TESTS.split(", ").any(|test| checkrein_shell::is_instance(words, test))
}

fn scope(arguments: &Arguments) -> Vec<String> {
    arguments.values("after").map(str::to_owned).collect()
}

/// The files that a pass must be of.
struct Work<'h> {
    history: &'h History,
    scope: &'h [String],
    /// The package whose rule this is, if any.
    package: &'h str,
    /// What they hold, where that was seen.
    content: Option<&'h Content>,
    /// One of them that the agent changed.
    changed: Option<&'h str>,
}

/// How a command stands with some work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Untried,
    Failed,
    /// It ran, and nobody told how it exited.
    Unconfirmed,
    Passed,
}

fn judge(arguments: &Arguments, history: &History, given: &Given) -> Finding {
    of_changed(arguments, history, |work| work.owes(&lines(arguments, given)))
}

/// The lines that must pass: the rule's own, or else the scope contract's.
fn lines<'a>(arguments: &'a Arguments, given: &'a Given) -> Vec<&'a str> {
    let contract = given.scope.as_ref().filter(|_| arguments.listed.is_empty());
    contract.map_or(&arguments.listed, |scope| &scope.acceptance_criteria).iter().map(String::as_str).collect()
}

/// Asks what is `owed` in each work tree that the agent has changed. A run that changed none owes nothing.
fn of_changed(arguments: &Arguments, history: &History, owed: impl Fn(&Work) -> Option<Finding>) -> Finding {
    if history.missed_facts {
        return Finding::not_recorded();
    }
    let scope = scope(arguments);
    worst(Work::all(history, &scope, &arguments.package).iter().filter(|work| work.changed.is_some()).filter_map(owed))
}

fn worst(findings: impl Iterator<Item = Finding>) -> Finding {
    findings.min_by_key(|finding| !matches!(finding, Finding::Failed(_))).unwrap_or(Finding::Passed)
}

/// Judges a call that runs a command in `before`. A check that passes earlier on its line is as good as any.
pub fn judge_ahead(arguments: &Arguments, history: &History, given: &Given, action: &Action) -> Finding {
    let commands = &action.facts.commands;
    let Some(at) = commands.iter().position(|ran| is_held_back(arguments, ran)) else { return Finding::Passed };
    let (earlier, scope) = (commands.get(..at).unwrap_or_default(), scope(arguments));
    let is_on_line = |part: &str| earlier.iter().any(|ran| ran.proven && proves(ran, part));
    let lines = lines(arguments, given);
    let owed: Vec<_> = lines.iter().copied().filter(|line| !line.split("&&").all(is_on_line)).collect();
    if owed.is_empty() && (!lines.is_empty() || TESTS.split(", ").any(is_on_line)) {
        return Finding::Passed;
    }
    let is_in_scope = |path: &str| is_work(path) && paths::in_scope(&scope, path);
    let edits = action.facts.writes.iter().any(|file| is_in_scope(&file.path));
    let is_first = !commands.get(at).is_some_and(|ran| ran.is_preceded && (edits || scope.is_empty()));
    if !is_first {
        let check = owed.first().map_or("the tests and `&&`".to_owned(), |line| format!("`{line} &&`"));
        return Finding::Failed(format!("this line may change files first, so put {check} after that part"));
    }
    let is_due = |work: &&Work| match work.content {
        Some(content) => !content.is_elsewhere && (scope.is_empty() || content.was_changed),
        None => work.changed.is_some(),
    };
    worst(Work::all(history, &scope, &arguments.package).iter().filter(is_due).filter_map(|work| work.owes(&owed)))
}

/// Whether this command has to wait for the check.
pub fn is_held_back(arguments: &Arguments, ran: &Ran) -> bool {
    arguments.values("before").any(|command| does(ran, command))
}

/// Whether `ran` is this command, in a form that does its work.
pub fn does(ran: &Ran, command: &str) -> bool {
    let is_meant = || checkrein_shell::is_idle(&command.split_whitespace().map(str::to_owned).collect::<Vec<_>>());
    ran.is(command) && (!checkrein_shell::is_idle(&ran.words) || is_meant())
}

/// Whether `ran` is this command, in a form that can fail.
fn proves(ran: &Ran, command: &str) -> bool {
    let is_lenient = |form: &str| ran.is(form) && !form.rsplit(' ').next().is_some_and(|word| command.contains(word));
    let skips = |word: &String| SKIPS.iter().any(|skip| word.starts_with(skip) && !command.contains(skip));
    does(ran, command) && !LENIENT.split(", ").any(is_lenient) && !ran.words.iter().any(skips)
}

impl<'h> Work<'h> {
    /// That of each work tree; or, where none was seen, what the calls' text tells.
    fn all(history: &'h History, scope: &'h [String], package: &'h str) -> Vec<Self> {
        let seen = |content: &'h Content| Self {
            history,
            scope,
            package,
            content: Some(content),
            changed: content.changed.as_deref(),
        };
        let all: Vec<_> = history.contents_of(scope).map(seen).collect();
        let told = || Self { history, scope, package, content: None, changed: history.changed_in(scope) };
        if all.is_empty() { vec![told()] } else { all }
    }

    /// Why these `lines` have not all passed. With none, any usual test command will do.
    fn owes(&self, lines: &[&str]) -> Option<Finding> {
        if lines.is_empty() {
            return self.fault("the tests", TESTS.split(", ").map(|test| self.standing(test)).max()?);
        }
        let standings: Vec<_> = lines.iter().map(|line| (*line, self.standing(line))).collect();
        let worst = [Standing::Failed, Standing::Untried, Standing::Unconfirmed]
            .into_iter()
            .find(|it| standings.iter().any(|(_, own)| own == it))?;
        let owed: Vec<_> = standings.iter().filter(|(_, own)| *own == worst).map(|(line, _)| *line).collect();
        self.fault(&format!("`{}`", owed.join("` and `")), worst)
    }

    fn fault(&self, owed: &str, standing: Standing) -> Option<Finding> {
        let place = self.content.and_then(|content| content.tree.as_ref()).map(|tree| format!(" in {tree}"));
        let place = place.unwrap_or_default();
        Some(Finding::Failed(match (standing, self.changed) {
            (Standing::Passed, _) => return None,
            (Standing::Unconfirmed, _) => {
                let cure = "Have its shell tool end each result with a line such as `exit code: 0`";
                return Some(Finding::NotJudged(format!("the agent did not say how {owed}{place} exited. {cure}")));
            }
            (Standing::Failed, _) => format!("the last run of {owed}{place} failed, on the files as they are now"),
            (Standing::Untried, Some(path)) => {
                format!("no run of {owed} has passed{place} since {path} was changed. {WHAT_COUNTS}")
            }
            (Standing::Untried, None) => {
                format!("no run of {owed} has passed{place} on the files as they are now. {WHAT_COUNTS}")
            }
        }))
    }

    /// A `line` of several commands has passed when each of them has.
    fn standing(&self, line: &str) -> Standing {
        let names_its_folder = line.split_whitespace().any(|word| word == "cd" || word.contains('/'));
        let of_part = |command| {
            let counts = |trial: &&Trial| {
                proves(&trial.ran, command)
                    && self.is_what(trial)
                    && (names_its_folder || self.is_in_reach(&trial.ran) || says_its_folder(&trial.ran, line))
            };
            last_word(self.history.trials.iter().filter(counts))
        };
        let parts: Vec<_> = line.split("&&").map(of_part).collect();
        parts
            .iter()
            .find(|part| **part == Standing::Failed)
            .or(parts.iter().min())
            .copied()
            .unwrap_or(Standing::Untried)
    }

    /// Whether this work is what `trial` ran on.
    fn is_what(&self, trial: &Trial) -> bool {
        let then = trial.digests.iter().find(|(scope, _)| scope == self.scope).map(|(_, digest)| *digest);
        match self.content.zip(then) {
            Some((now, then)) => now.digest == then,
            None => self.history.last_change(self.scope).is_none_or(|(_, edit)| trial.edits >= *edit),
        }
    }

    /// A command in a folder with its own build file checks only that folder.
    fn is_in_reach(&self, ran: &Ran) -> bool {
        let is_inside = |path: &str| path.strip_prefix(&ran.folder).is_some_and(|rest| rest.starts_with('/'));
        let mut changed = self.history.changed.iter().filter(|(path, _)| paths::in_scope(self.scope, path));
        let is_at_home = self.package.is_empty() || paths::holds(self.package, &ran.folder);
        is_at_home && !paths::is_outside(&ran.folder) && (!ran.is_apart || changed.all(|(path, _)| is_inside(path)))
    }
}

/// Whether the rule's own `line` names the folder, as `make -C web test` does.
fn says_its_folder(ran: &Ran, line: &str) -> bool {
    line.split([' ', '=']).any(|word| !word.is_empty() && ran.folder.rsplit('/').next() == Some(word))
}

/// A failure stands until a run passes that is no narrower: `pytest test_a.py` does not make up for `pytest`.
fn last_word<'h>(trials: impl Iterator<Item = &'h Trial>) -> Standing {
    let selects = |word: &&String| !word.starts_with('-') && word.parse::<f64>().is_err();
    let (mut failure, mut standing) = (None::<&Ran>, Standing::Untried);
    for Trial { ran, has_passed, .. } in trials {
        let is_narrower = |failed: &Ran| {
            let operands = |ran: &Ran| ran.words.iter().filter(selects).count();
            operands(ran) > operands(failed) && failed.words.iter().filter(selects).all(|word| ran.words.contains(word))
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
