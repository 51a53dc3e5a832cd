//! Reads an order that names its checks in words, as "lint and test" does, and finds their commands in the same file.

use super::call::Call;
use super::checks::{MUST_PASS, PURPOSES, demands, passed};
use super::grammar::{OPENERS, is_over};
use super::timing::{CODE, Timing, language};
use crate::import::names;
use crate::import::words::Words;

const TESTS: &str = "test|tests|test suite|unit tests|full suite";
/// The words for each chore, and the words with which its command ends.
const CHORES: [(&str, &[&str]); 6] = [
    (TESTS, &["test", "pytest", "nextest run", "rspec"]),
    ("lint|lints|linter|linters|linting|clippy", &["lint", "clippy", "ruff check", "golangci-lint run", "oxlint"]),
    ("format|formatter|formatters|formatting|formatted|fmt", &["fmt", "format", "gofmt", "gofumpt", "black", "oxfmt"]),
    (
        "typecheck|typechecks|typechecking|type-check|type check|type checks|type checking|type checker",
        &["typecheck", "type-check", "check-types", "mypy", "pyright"],
    ),
    ("pre-commit|prek", &["pre-commit run", "prek run"]),
    ("build|builds", &["build"]),
];
/// The words that may stand around those.
const FILLERS: &str = "run|ensure|make sure|verify|confirm|that|they|the|all|any|your|both|full|existing|and|,|/|+|&|:|\
    checks|hooks|code|changed files|you write|pass|passes|passing|succeeds|is|are|clean|green|locally|still|first|new|commands|successfully";
/// With one of these, the agent chooses what to run.
const SOME: &str = "relevant|related|affected|appropriate|targeted";

/// The check for an order, with the commands that its file `offers` for those chores.
pub fn read(mut words: Words, timing: Option<&Timing>, offers: &[String]) -> Option<Call> {
    let mut timing = timing.cloned().or_else(|| demands(words).then(Timing::default))?;
    // These only lead up to their commands.
    words.tails().last().filter(|last| !last.starts(":"))?;
    let is_chosen = words.has(SOME);
    let (fillers, mut chores) = ([FILLERS, OPENERS, MUST_PASS, SOME].join("|"), Vec::new());
    while !words.skip(&fillers).is_empty() {
        if let Some(chore) = CHORES.iter().find(|(phrases, _)| words.eat(phrases)) {
            chores.push(chore);
        } else if let Some(files) = language(&mut words) {
            timing.after.extend(files);
        } else {
            (words.starts(PURPOSES) || is_over(words) && words.codes().next().is_none()).then_some(())?;
            break;
        }
    }
    let mut commands: Vec<_> = chores.iter().filter_map(|(_, endings)| command(endings, offers)).collect();
    commands.dedup();
    if is_chosen && timing.after.is_empty() {
        timing.after = CODE.map(str::to_owned).into();
    }
    if commands.is_empty() || is_chosen {
        let call = Call::bare("tests_pass").with("after", timing.after).with("before", timing.before);
        return chores.iter().any(|(phrases, _)| *phrases == TESTS).then_some(call);
    }
    Some(passed(commands, timing))
}

/// The command among the `offers` that has one of these `endings`, up to there. It must be the only one.
fn command(endings: &[&str], offers: &[String]) -> Option<String> {
    let parts = offers.iter().flat_map(|chain| chain.split(" && ").map(move |part| (part, chain.starts_with("cd "))));
    let found = parts.filter(|(part, _)| names::checks(part)).filter_map(|(part, is_elsewhere)| {
        let spaced = format!(" {part} ");
        let end = endings.iter().find_map(|ending| Some(spaced.find(&format!(" {ending} "))? + ending.len()))?;
        Some((part.get(..end)?, is_elsewhere))
    });
    let (plainest, is_elsewhere) =
        found.clone().min_by_key(|(command, is_elsewhere)| (*is_elsewhere, command.len()))?;
    let is_same = |other: &str| other.replace(" run ", " ") == plainest.replace(" run ", " ");
    (!is_elsewhere && found.clone().all(|(other, _)| is_same(other))).then(|| plainest.to_owned())
}
