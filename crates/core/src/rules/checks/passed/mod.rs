//! A command has passed on the files as they are now.

mod suites;
mod work;

use self::work::Work;
use crate::rules::history::History;
use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Given, Need, Ran, Spec, Takes, is_work, paths};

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
    turbo test, turbo run test, lerna run test, nx test, nx run-many -t test, nx affected -t test, mvn package, \
    mvn install, mvnw verify, mvnw package, mvnw install, gradle check, gradlew check, gradle build, gradlew build, \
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

/// Whether these are the words of a usual test command.
pub fn is_test(words: &[String]) -> bool {
    TESTS.split(", ").any(|test| checkrein_shell::is_instance(words, test))
}

fn scope(arguments: &Arguments) -> Vec<String> {
    arguments.values("after").map(str::to_owned).collect()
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
    let mut works = Work::all(history, &scope, &arguments.package, &[]);
    works.retain(|work| work.changed.is_some());
    let gone = Work::of_removed_trees(history, &scope, &arguments.package).filter(|work| owed(work).is_some());
    let gone = gone.map(|_| Finding::not_judged("a worktree was removed before the work in it had passed"));
    worst(works.iter().filter_map(owed).chain(gone))
}

fn worst(findings: impl Iterator<Item = Finding>) -> Finding {
    findings.min_by_key(|finding| !matches!(finding, Finding::Failed(_))).unwrap_or(Finding::Passed)
}

/// Judges a call that runs a command in `before`. A check that passes earlier on its line is as good as any.
pub fn judge_ahead(arguments: &Arguments, history: &History, given: &Given, action: &Action) -> Finding {
    let commands = &action.facts.commands;
    let Some(at) = commands.iter().position(|ran| is_held_back(arguments, ran)) else { return Finding::Passed };
    let (earlier, scope) = (commands.get(..at).unwrap_or_default(), scope(arguments));
    let (lines, earlier): (_, Vec<_>) = (lines(arguments, given), earlier.iter().filter(|ran| ran.proven).collect());
    let works = Work::all(history, &scope, &arguments.package, &earlier);
    let is_on_line = |line: Option<&str>| works.iter().all(|work| work.is_on_line(line));
    let owed: Vec<_> = lines.iter().copied().filter(|line| !is_on_line(Some(line))).collect();
    if owed.is_empty() && (!lines.is_empty() || is_on_line(None)) {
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
    worst(works.iter().filter(is_due).filter_map(|work| work.owes(&owed)))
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
    does(ran, command) && !ran.is_laxer_than(command)
}

impl Ran {
    /// Whether it exits with 0 whatever it finds.
    pub fn is_lenient(&self) -> bool {
        self.is_laxer_than("")
    }

    /// Whether it is lenient in a way that `command` is not.
    fn is_laxer_than(&self, command: &str) -> bool {
        let has_form = |form: &str| self.is(form) && !form.rsplit(' ').next().is_some_and(|it| command.contains(it));
        let skips = |word: &String| SKIPS.iter().any(|skip| word.starts_with(skip) && !command.contains(skip));
        LENIENT.split(", ").any(has_form) || self.words.iter().any(skips)
    }
}
