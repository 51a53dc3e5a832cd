//! The folders of a project that have a build file of their own.

use std::path::Path;

use checkrein_core::rules::Language::{self, Elixir, Go, Java, JavaScript, Php, Python, Ruby, Rust};
use serde_json::Value;

use super::text_of;

/// The files that make a folder a project of its own, each with the programs that run its tests, and its language.
const BUILD_FILES: [(&str, &[&str], Option<Language>); 13] = [
    ("Makefile", &["make"], None),
    ("justfile", &["just"], None),
    ("package.json", &["npm", "pnpm", "yarn", "bun"], Some(JavaScript)),
    ("pyproject.toml", &[], Some(Python)),
    ("setup.py", &[], Some(Python)),
    ("Cargo.toml", &["cargo"], Some(Rust)),
    ("go.mod", &["go"], Some(Go)),
    ("pom.xml", &["mvn", "mvnw"], Some(Java)),
    ("build.gradle", &["gradle", "gradlew"], Some(Java)),
    ("build.gradle.kts", &["gradle", "gradlew"], Some(Java)),
    ("Gemfile", &[], Some(Ruby)),
    ("composer.json", &[], Some(Php)),
    ("mix.exs", &["mix"], Some(Elixir)),
];

const TEST_FOLDERS: [&str; 3] = ["tests", "test", "spec"];

/// `folder` and those above it, short of the root.
fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    Path::new(folder).ancestors().filter_map(Path::to_str).filter(|folder| !folder.is_empty())
}

/// The nearest one that holds this `folder` of the project at `root`; empty if none does.
pub(crate) fn holding<'f>(root: &Path, folder: &'f str) -> &'f str {
    upwards(folder)
        .find(|it| BUILD_FILES.iter().any(|(file, ..)| root.join(it).join(file).exists()))
        .unwrap_or_default()
}

/// Whether `folder` is under a build file of a kind that the root has too.
pub(super) fn is_apart(root: &Path, folder: &str) -> bool {
    let is_shared = |file| root.join(file).exists() && upwards(folder).any(|it| root.join(it).join(file).exists());
    BUILD_FILES.iter().any(|(file, ..)| is_shared(file))
}

/// Whether the one at `folder` has tests of its own.
pub(crate) fn has_tests(folder: &Path) -> bool {
    BUILD_FILES.iter().filter_map(|(_, programs, _)| programs.first()).any(|program| declares_tests(folder, program))
        || TEST_FOLDERS.iter().any(|name| folder.join(name).is_dir())
}

/// The language of the tests that a file at `path` in this `folder` needs: its subproject's, or else its own.
pub(crate) fn language(root: &Path, folder: &str, path: &str) -> Option<Language> {
    let own = Language::of_file(path);
    match tested_languages(&root.join(folder)).as_slice() {
        [only] if !folder.is_empty() => Some(*only),
        // A binding to another language is often tested from there.
        [_, ..] if !folder.is_empty() => None,
        _ => own.filter(|own| upwards(folder).chain([""]).any(|it| tested_languages(&root.join(it)).contains(own))),
    }
}

fn tested_languages(folder: &Path) -> Vec<Language> {
    let has_files = |language| {
        let entries = TEST_FOLDERS.iter().filter_map(|name| folder.join(name).read_dir().ok()).flatten().flatten();
        let beside = folder.read_dir().into_iter().flatten().flatten().take(256);
        let beside = beside.filter(|entry| entry.file_name().to_string_lossy().starts_with("test_"));
        let mut names = entries.take(64).chain(beside).map(|entry| entry.file_name());
        names.any(|name| name.to_str().and_then(Language::of_file) == Some(language))
    };
    let is_tested = |file: &str, programs: &[&str], language| match programs.first() {
        Some(program) => declares_tests(folder, program),
        None => text_of(&folder.join(file)).is_some_and(|text| text.contains("pytest") || has_files(language)),
    };
    let all = BUILD_FILES
        .iter()
        .filter_map(|(file, programs, language)| language.filter(|it| is_tested(file, programs, *it)));
    let mut all: Vec<_> = all.collect();
    all.dedup();
    all
}

/// Whether a build file in `folder` tells `program` how to test.
pub(super) fn declares_tests(folder: &Path, program: &str) -> bool {
    let declares = |file: &str, text: String| match file {
        "Makefile" | "justfile" => {
            let mut targets =
                text.lines().filter(|line| !line.starts_with(['\t', '#'])).filter_map(|it| it.split_once(':'));
            targets.any(|(names, _)| names.split(' ').any(|name| name == "test"))
        }
        "package.json" => {
            let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
            manifest
                .pointer("/scripts/test")
                .and_then(Value::as_str)
                .is_some_and(|it| !it.contains("no test specified"))
        }
        _ => true,
    };
    let mut files = BUILD_FILES.iter().filter(|(_, programs, _)| programs.contains(&program));
    files.any(|(file, ..)| text_of(&folder.join(file)).is_some_and(|text| declares(file, text)))
}
