//! The languages whose tests do not stand for one another.

use serde::{Deserialize, Serialize};

/// A language, with those that share its tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is its name")]
pub enum Language {
    JavaScript,
    Python,
    Rust,
    Go,
    Java,
    Ruby,
    Php,
    Elixir,
}

/// Each with the programs that run it, and how its files' names end.
const ALL: [(Language, &str, &str); 8] = [
    (
        Language::JavaScript,
        "npm pnpm yarn bun npx node deno jest vitest mocha playwright tsc eslint prettier turbo lerna",
        "js jsx mjs cjs ts tsx mts cts vue svelte",
    ),
    (Language::Python, "python python3 pytest unittest manage.py tox nox uv poetry ruff mypy", "py pyi"),
    (Language::Rust, "cargo", "rs"),
    (Language::Go, "go", "go"),
    (Language::Java, "mvn mvnw gradle gradlew", "java kt scala"),
    (Language::Ruby, "ruby bundle rspec rake rails", "rb"),
    (Language::Php, "php composer phpunit", "php"),
    (Language::Elixir, "mix", "ex exs"),
];

impl Language {
    /// That of the file at `path`.
    pub fn of_file(path: &str) -> Option<Self> {
        let (_, end) = path.rsplit_once('.')?;
        ALL.iter().find(|(.., ends)| ends.split(' ').any(|it| it == end)).map(|(language, ..)| *language)
    }

    /// That which the program of this `name` runs.
    pub fn of_program(name: &str) -> Option<Self> {
        ALL.iter().find(|(_, programs, _)| programs.split(' ').any(|it| it == name)).map(|(language, ..)| *language)
    }
}
