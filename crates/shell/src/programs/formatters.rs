//! Formatters, and linters that fix, when they are given paths.

use super::Call;
use crate::args::{Args, among};
use crate::marks::is_wild;
use crate::shell::Shell;
use crate::target::{Extent, has_extension};

/// The options with which any of them only reports.
const REPORTS: &str = "check check-only diff dry-run verify-no-changes stdout stdin stdin-filepath stdin-filename";
/// The long options that take a value in any of them.
const VALUED: &str = "config config-path config-file settings-path settings-file ignore-path ignore-pattern exclude \
                      extend-exclude include skip plugin parser ext rule rulesdir output-file format \
                      cache-location cache-dir select ignore extend-select line-length target-version profile src style \
                      edition manifest-path package dialect rules only except require log-level max-warnings";

/// These change no source file, short of an option in `MENDS`.
const CHECKERS: &str = "mypy pyright basedpyright flake8 pylint pycodestyle bandit shellcheck hadolint yamllint actionlint \
                        staticcheck phpstan svelte-check";
const MENDS: &str = "fix write createstub generate-baseline";

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    let (writes, verbs, args) = read(call.program, call.words, &call.args)?;
    // With an exclusion, which of its paths it would change is a guess.
    if writes && !args.has("exclude extend-exclude ignore-pattern skip") {
        args.operands_from(verbs).for_each(|path| rewrite(shell, path));
    }
    Some(false)
}

/// Whether these are the words of a formatter, or of a linter that can fix.
pub fn is_formatter(words: &[String]) -> bool {
    words.split_first().is_some_and(|(program, words)| read(program, words, &Args::parse(program, words)).is_some())
}

/// Whether these are the words of a linter, a type checker or a formatter, in a form that only reports.
pub fn only_reports(words: &[String]) -> bool {
    let Some((program, words)) = words.split_first() else { return false };
    let args = Args::parse(program, words);
    match (program.as_str(), args.operand(0)) {
        ("tsc" | "vue-tsc", _) => args.has("noEmit"),
        ("cargo", "clippy" | "check") | ("go", "vet") => !args.has(MENDS),
        _ if among(program, CHECKERS) => !args.has(MENDS),
        _ => read(program, words, &args).is_some_and(|(writes, ..)| !writes),
    }
}

/// Whether it writes, how many words choose its subcommand, and its arguments.
fn read<'a>(program: &str, words: &'a [String], args: &Args<'_>) -> Option<(bool, usize, Args<'a>)> {
    let has = |names| args.has(names);
    // The last are its short options that take a value.
    let (writes, verbs, valued) = match (program, args.operand(0)) {
        ("prettier" | "gofmt" | "gofumpt" | "goimports" | "shfmt" | "buildifier", _) => (has("w write"), 0, "i r"),
        ("clang-format" | "autopep8" | "yapf" | "autoflake" | "docformatter", _) => (has("i in-place"), 0, "e"),
        ("eslint" | "stylelint" | "oxlint" | "standard" | "markdownlint" | "markdownlint-cli2" | "clang-tidy", _) => {
            (has("fix"), 0, "c f o i p")
        }
        ("rubocop" | "standardrb", _) => (has("a A x fix autocorrect autocorrect-all auto-correct"), 0, "c f o r"),
        ("ktlint", _) => (has("F format"), 0, ""),
        ("codespell" | "typos", _) => (has("w write-changes"), 0, "I S L c"),
        ("isort", _) => (!has("c d"), 0, "l s p"),
        (
            "black" | "rustfmt" | "stylua" | "mdformat" | "yamlfmt" | "swiftformat" | "phpcbf" | "pint" | "pyupgrade",
            _,
        ) => (!has("lint test"), 0, "l t c"),
        ("ruff", "format") | ("deno" | "dprint" | "taplo" | "zig", "fmt") | ("mix" | "dart", "format") => {
            (!has("check-formatted o output"), 1, "c")
        }
        ("cargo" | "go", "fmt") => (true, 1, "p"),
        ("terraform" | "tofu", "fmt") => (args.value("write") != Some("false"), 1, "-"),
        ("sqlfluff" | "php-cs-fixer", "fix" | "format") => (true, 1, "d r e"),
        ("ruff", "check") | ("biome", "check" | "lint" | "format") | ("golangci-lint", "run") => {
            (has("fix fix-only write apply"), 1, "c o")
        }
        _ => return None,
    };
    let args = Args::with(words, &format!("{valued} {VALUED}"));
    // `prettier --check --write` writes.
    let reports = args.has(REPORTS) && program != "prettier";
    Some((writes && !reports, verbs, args))
}

/// Which files of a folder it would change is not known, so only a rule on all of them refuses the call.
fn rewrite(shell: &mut Shell, path: &str) {
    let path = path.trim_end_matches("...");
    let is_whole = among(path, ". ./ -") || shell.absolute(path) == *shell.start;
    if !is_whole
        && !path.starts_with('!')
        && (has_extension(path) || path.contains(is_wild) || shell.exists(path))
        && let Some(target) = shell.writes(path, Extent::File)
    {
        target.entry = Some("*".to_owned());
    }
}
