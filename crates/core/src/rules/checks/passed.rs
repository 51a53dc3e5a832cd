//! A command has passed since the last edit.

use crate::rules::history::History;
use crate::rules::spec::Judge;
use crate::rules::{Arguments, Finding, Given, Need, Ran, Spec, Takes};

pub const SPEC: Spec = Spec {
    name: "passed",
    signature: r#"passed("cargo test", after = "src/**")"#,
    doc: "Each of these commands passed after the last edit, of any file or of those under `after`.",
    takes: Takes { named: &["after"], ..Takes::TEXTS },
    judge: Judge::State(|arguments, history, _| each_passed(arguments.all(), arguments, history)),
    ..Spec::BLANK
};

pub const TESTS_PASS: Spec = Spec {
    name: "tests_pass",
    signature: "tests_pass",
    doc: "The scope contract's acceptance commands passed after the last edit; with no contract, any usual test command.",
    needs: &[Need::Scope],
    judge: Judge::State(tests_pass),
    ..Spec::BLANK
};

const TESTS: &str = "pytest, python -m pytest, python -m unittest, python manage.py test, tox, nox, cargo test, \
    cargo nextest, go test, npm test, npm run test, pnpm test, pnpm run test, yarn test, yarn run test, bun test, \
    bun run test, deno test, node --test, jest, vitest, mocha, playwright test, make test, make check, just test, \
    mvn test, mvn verify, mvnw test, gradle test, gradlew test, dotnet test, rspec, rake test, rails test, phpunit, \
    mix test, swift test, ctest, bazel test, dart test, flutter test";

/// With one of these a command passes without doing its work.
const IDLE: [&str; 8] =
    ["--help", "--version", "--no-run", "--collect-only", "--co", "--list", "--listTests", "--dry-run"];

fn tests_pass(arguments: &Arguments, history: &History, given: &Given) -> Finding {
    match given.scope.as_ref().filter(|scope| !scope.acceptance_criteria.is_empty()) {
        Some(scope) => each_passed(scope.acceptance_criteria.iter().map(String::as_str), arguments, history),
        None => since_edit(arguments, history, |edit| {
            (!TESTS.split(", ").any(|command| has_passed(command, history, edit))).then(|| "the tests".to_owned())
        }),
    }
}

fn each_passed<'a>(commands: impl Iterator<Item = &'a str>, arguments: &Arguments, history: &History) -> Finding {
    since_edit(arguments, history, |edit| {
        let owed: Vec<_> = commands.filter(|command| !has_passed(command, history, edit)).collect();
        (!owed.is_empty()).then(|| format!("`{}`", owed.join("` and `")))
    })
}

/// Asks what is `owed` since the last edit that counts. A run that made none owes nothing.
fn since_edit(arguments: &Arguments, history: &History, owed: impl FnOnce(u64) -> Option<String>) -> Finding {
    if history.missed_facts {
        return Finding::not_recorded();
    }
    let last = match arguments.values("after").next() {
        Some(_) => history.last_change(arguments.values("after")),
        None => history.changed.last(),
    };
    Finding::of(last.and_then(|(path, edit)| {
        Some(format!(
            "no run of {} has passed since {path} was changed. A run counts only if its exit status is the call's own: \
             not before a pipe, `;` or `|| true`, and not in the background",
            owed(*edit)?
        ))
    }))
}

/// A `line` of several commands has passed when each of them has.
fn has_passed(line: &str, history: &History, edit: u64) -> bool {
    let works = |ran: &Ran| !ran.words.iter().any(|word| IDLE.contains(&word.as_str()) && !line.contains(word));
    let passes = || history.passed.iter().filter(|(ran, seen)| *seen >= edit && works(ran));
    line.split("&&").all(|command| passes().any(|(ran, _)| ran.is(command)))
}
