//! The forms in which a command does nothing: it prints its help, its version, or what it would do.

use super::options::{family, takes_files};
use super::{git, wrappers};
use crate::args::{Args, among};
use crate::limits::MAX_NESTING;
use crate::target::base_name;

/// Options that mean a rehearsal to every program that has them.
const REHEARSALS: &str = "dry-run dryrun dry_run dryRun just-print pretend simulate noop what-if whatif \
                          collect-only collectonly no-run listTests list-tests";
/// To these `-h` is a switch of their own, such as "human-readable" or "halt".
const OWN_H: &str = "ls du df free sort tree grep rsync tar zip cp ln chmod chown chgrp touch file test [ set echo printf \
                     shutdown halt poweroff reboot sh bash zsh";
/// To these `-h` asks for help even before an operand. To others it may take a host, as in `psql -h db`.
const HELP_H: &str = "git gh make just pytest tox nox cargo go npm pnpm yarn bun uv pip poetry ruff mypy jest vitest \
                      eslint prettier tsc terraform tofu kubectl helm mvn mvnw gradle gradlew dotnet rspec rake";

/// Whether a command, given as its program and arguments, would do none of its work.
///
/// ```
/// let is_idle = |line: &str| checkrein_shell::is_idle(&line.split(' ').map(String::from).collect::<Vec<_>>());
/// assert!(is_idle("make -n test") && is_idle("uv run pytest --collect-only"));
/// assert!(!is_idle("pytest -n 4") && !is_idle("psql -h db"));
/// ```
pub fn is_idle(words: &[String]) -> bool {
    within(words, MAX_NESTING)
}

/// Whether it is idle, or only lists or unstages. A ban that `names_subcommand`, as `git stash` does, means neither.
pub fn is_harmless(words: &[String], names_subcommand: bool) -> bool {
    let spares_files = |(program, words): (&String, &[String])| {
        let args = Args::parse("git", words);
        // A bare `git tag` lists too, but is the very thing that a ban on `git tag` names.
        program == "git" && words.len() > 1 && (git::only_lists(&args) || git::only_unstages(&args))
    };
    is_idle(words) || (names_subcommand && words.split_first().is_some_and(spares_files))
}

fn within(words: &[String], depth: usize) -> bool {
    let Some((path, words)) = words.split_first() else { return false };
    let program = family(base_name(path));
    match wrappers::peel(program, words) {
        Some(wrapped) => depth > 0 && within(&wrapped.words(), depth - 1),
        None => does_nothing(program, words, &Args::parse(program, words)),
    }
}

/// As [`is_idle`], for a program that is no wrapper.
pub fn does_nothing(program: &str, words: &[String], args: &Args<'_>) -> bool {
    if args.options.is_empty() && args.dashes.is_none() && !among(program, "aws cargo vitest") {
        return false;
    }
    let mut parts = words.splitn(2, |word| word == "--");
    let (own, passed_on) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let runs_script = program == "npm" && among(args.operand(0), "run run-script test t start");
    // npm keeps a `--dry-run` that stands before the `--` to itself, and runs the script for real.
    // The `rm` of macOS takes one for a file's name.
    let is_rehearsed = !runs_script && !takes_files(program, "") && is_rehearsal(program, args);
    let passes_on = runs_script || (among(program, "pnpm yarn bun cargo composer") && args.operand(0) != "publish");
    describes_itself(program, own, args)
        || is_rehearsed
        || (passes_on && !passed_on.is_empty() && does_nothing("", passed_on, &Args::parse("", passed_on)))
}

/// Whether it asks for help or for the version.
fn describes_itself(program: &str, words: &[String], args: &Args<'_>) -> bool {
    // One that a value follows is another option, as in `helm install --version 2`.
    let is_bare = |option: &str| {
        let mut rest = words.iter().skip_while(|word| *word != option);
        rest.next().is_some() && rest.next().is_none_or(|next| next.starts_with('-'))
    };
    let asks_by_h = || is_bare("-h") || (among(program, HELP_H) && words.iter().any(|word| word == "-h"));
    args.has("help")
        || (args.has("h") && words.iter().any(|word| word == "-help"))
        || (args.has("h") && !among(program, OWN_H) && asks_by_h())
        || (args.has("version") && (is_bare("--version") || is_bare("-version") || among(program, "make pytest")))
        || (program == "aws" && args.operands.last() == Some(&"help"))
}

fn is_rehearsal(program: &str, args: &Args<'_>) -> bool {
    let own = match (program, args.operand(0)) {
        ("make", _) => "n q t v recon question touch",
        ("just" | "task", _) => "n l dry list summary show",
        ("rails", _) => "T tasks",
        ("rake", _) => "n T P tasks prereqs",
        ("gradle" | "gradlew", _) => "m",
        ("ninja" | "rsync", _) | ("cargo", "publish" | "clean") => "n",
        ("git", "push" | "clean" | "add" | "rm" | "mv" | "prune" | "worktree" | "remote" | "reflog") => "n",
        ("git", "apply") if !args.has("apply") => "check stat numstat summary",
        ("go", "test") => "n c list",
        ("go", _) => "n",
        ("cargo", "nextest") if args.operand(1) == "list" => return true,
        ("pytest", _) => "co V fixtures markers setup-plan setup-only",
        ("tox" | "nox", _) => "l list listenvs notest showconfig",
        ("jest", _) => "showConfig clearCache",
        ("vitest", "list") => return true,
        ("ctest", _) => "N show-only",
        ("dotnet", "test") => "t",
        ("bazel", _) => "nobuild",
        ("ansible" | "ansible-playbook", _) => "C check syntax-check list-tasks list-hosts list-tags",
        ("apt" | "apt-get", _) => "s",
        ("alembic", _) => "sql",
        ("manage.py" | "django-admin", "migrate") | ("python", "manage.py") => "plan",
        ("pulumi", _) => "preview-only",
        ("" | "playwright" | "phpunit" | "npm" | "pnpm" | "yarn" | "bun", _) => "list",
        _ => "",
    };
    // The last one counts, and a value may switch it off.
    let last = args.options.iter().rfind(|option| {
        let name = option.name.strip_prefix("no-").filter(|name| among(name, REHEARSALS)).unwrap_or(option.name);
        among(name, REHEARSALS) || among(name, own)
    });
    last.is_some_and(|option| {
        let is_negated = option.name.strip_prefix("no-").is_some_and(|name| among(name, REHEARSALS));
        let value = option.value.or(args.operands.get(option.place).copied().filter(|next| *next == "false"));
        !is_negated && !value.is_some_and(|value| among(&value.to_ascii_lowercase(), "false none no off 0"))
    })
}
