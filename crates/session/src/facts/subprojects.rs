//! The folders of a project that have a build file of their own.

use std::path::Path;

use serde_json::Value;

use super::text_of;

/// The files that make a folder a project of its own, each with the programs that run its tests.
const BUILD_FILES: [(&str, &[&str]); 13] = [
    ("Makefile", &["make"]),
    ("justfile", &["just"]),
    ("package.json", &["npm", "pnpm", "yarn", "bun"]),
    ("pyproject.toml", &[]),
    ("setup.py", &[]),
    ("Cargo.toml", &["cargo"]),
    ("go.mod", &["go"]),
    ("pom.xml", &["mvn", "mvnw"]),
    ("build.gradle", &["gradle", "gradlew"]),
    ("build.gradle.kts", &["gradle", "gradlew"]),
    ("Gemfile", &[]),
    ("composer.json", &[]),
    ("mix.exs", &["mix"]),
];

/// `folder` and those above it, short of the root.
fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    Path::new(folder).ancestors().filter_map(Path::to_str).filter(|folder| !folder.is_empty())
}

/// The nearest one that holds this `folder` of the project at `root`; empty if none does.
pub(crate) fn holding<'f>(root: &Path, folder: &'f str) -> &'f str {
    upwards(folder).find(|it| BUILD_FILES.iter().any(|(file, _)| root.join(it).join(file).exists())).unwrap_or_default()
}

/// Whether `folder` is under a build file of a kind that the root has too.
pub(super) fn is_apart(root: &Path, folder: &str) -> bool {
    let is_shared = |file| root.join(file).exists() && upwards(folder).any(|it| root.join(it).join(file).exists());
    BUILD_FILES.iter().any(|(file, _)| is_shared(file))
}

/// Whether the one at `folder` has tests of its own.
pub(crate) fn has_tests(folder: &Path) -> bool {
    BUILD_FILES.iter().filter_map(|(_, programs)| programs.first()).any(|program| declares_tests(folder, program))
        || ["tests", "test", "spec"].iter().any(|name| folder.join(name).is_dir())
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
    let mut files = BUILD_FILES.iter().filter(|(_, programs)| programs.contains(&program));
    files.any(|(file, _)| text_of(&folder.join(file)).is_some_and(|text| declares(file, text)))
}
