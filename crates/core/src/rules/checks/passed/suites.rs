//! Which tests a command runs, so that one suite does not stand for another.

use super::{TESTS, is_test};
use crate::rules::{Language, Ran};

/// Names for one way to run tests.
const ALIKE: [&str; 4] = ["npm pnpm yarn bun", "pytest tox nox", "mvn mvnw", "gradle gradlew"];
/// What these run is in their recipes.
const MAKERS: [&str; 3] = ["make", "gmake", "just"];
/// What these run may be in any language.
const LAUNCHERS: [&str; 5] = ["sh", "bash", "zsh", "docker", "nx"];

/// Whether it may run tests in this `language`.
pub fn speaks(ran: &Ran, language: Language) -> bool {
    is_open(ran) || commands(ran).any(|words| Language::of_program(program(words)) == Some(language))
}

/// Whether this `pass` ran the tests that `failed`, by whatever command.
pub fn repeats(pass: &Ran, failed: &Ran) -> bool {
    let runs = |wanted: &[String]| commands(pass).any(|words| is_test(words) && runner(words) == runner(wanted));
    let mut inner = failed.runs.iter().filter(|words| is_test(words)).peekable();
    let is_usual = |word: &String| TESTS.split([' ', ',']).any(|usual| usual == word);
    let is_new = |word: &String| !is_usual(word) && !commands(failed).flatten().any(|known| known == word);
    let is_narrower = !pass.is_apart && pass.words.iter().skip(1).filter(|word| selects(word)).any(is_new);
    !is_narrower && (is_open(pass) || runs(&failed.words) || (inner.peek().is_some() && inner.all(|words| runs(words))))
}

/// Whether a word may pick some of the tests.
pub fn selects(word: &str) -> bool {
    !word.starts_with('-') && word.parse::<f64>().is_err()
}

/// Whether some of what it runs is not known. A package's script runs that package's tools, whatever their names.
fn is_open(ran: &Ran) -> bool {
    let mut programs = ran.runs.iter().map(|words| program(words)).filter(|name| !MAKERS.contains(name)).peekable();
    match Language::of_program(program(&ran.words)) {
        Some(_) => programs.any(|name| LAUNCHERS.contains(&name) || name.ends_with(".sh")),
        None => programs.peek().is_none() || programs.any(|name| Language::of_program(name).is_none()),
    }
}

fn commands(ran: &Ran) -> impl Iterator<Item = &[String]> {
    std::iter::once(&ran.words).chain(&ran.runs).map(Vec::as_slice)
}

fn program(words: &[String]) -> &str {
    words.first().map_or("", |name| if name.starts_with("python") { "python" } else { name })
}

fn runner(words: &[String]) -> &str {
    let names_it = program(words) == "python" || MAKERS.contains(&program(words));
    let is_usual = |word: &&String| program(words) == "python" || matches!(word.as_str(), "test" | "check");
    let module = words.iter().skip(1).filter(|word| selects(word)).find(is_usual).filter(|_| names_it);
    let name = module.map_or(program(words), String::as_str);
    ALIKE.into_iter().find(|names| names.split(' ').any(|it| it == name)).unwrap_or(name)
}
