//! The files that git's subcommands read and write in the work tree.

mod steps;

pub use steps::printed;

use super::{Call, copies, files, folders, idle};
use crate::args::{Args, among};
use crate::context::Context;
use crate::git::{GitAction, GitStep};
use crate::marks::{self, UNKNOWN};
use crate::shell::Shell;
use crate::target::{Extent, base_name, has_extension};

/// The subcommands that only look.
const LOOKING: &str = "status rev-parse rev-list ls-files ls-tree ls-remote describe shortlog show-ref check-ignore \
                       merge-base for-each-ref name-rev diff-tree count-objects version help";
/// The other usual ones. No alias can take their place.
const OWN: &str = "add am apply archive bisect blame branch cat-file checkout cherry cherry-pick clean clone commit config \
                   diff fetch format-patch gc grep init log merge mv notes pull push rebase reflog remote reset restore \
                   revert rm show stash submodule switch symbolic-ref tag update-index update-ref worktree";
/// Those that write only to the repository itself, or to a remote.
const RECORDING: &str = "add commit push fetch tag branch config remote notes gc prune reflog update-index update-ref \
                         symbolic-ref cherry fsck range-diff verify-commit write-tree commit-tree";

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    (call.program == "git").then(|| {
        shell.subshell(|shell| {
            folders::enter(shell, call);
            if !idle::does_nothing("git", call.words, &call.args) {
                let (writes, steps) = (shell.reading.writes.len(), shell.reading.git.len());
                change(shell, call);
                shell.subshell(|shell| steps::record(shell, &call.args));
                let undoes = |step: &GitStep| {
                    matches!(step.action, GitAction::Discard(_) | GitAction::Sweep(_) | GitAction::Stash(_))
                };
                let by_git = call.args.operand(0) != "rm" && shell.reading.git.iter().skip(steps).any(undoes);
                shell.reading.writes.iter_mut().skip(writes).for_each(|target| target.by_git = by_git);
                run_given(shell, call);
            }
            look(shell, &call.args)
        })
    })
}

/// Reads the commands that git is given to run.
fn run_given(shell: &mut Shell, call: &Call<'_>) {
    let after = |verb: &str| {
        let words = call.words.iter().skip_while(|word| *word != verb).skip(1);
        words.skip_while(|word| word.starts_with('-')).cloned().collect::<Vec<_>>()
    };
    let scripts = match call.args.operands.as_slice() {
        ["rebase", ..] => call.args.values("x exec").map(str::to_owned).collect(),
        ["bisect", "run", ..] => return drop(shell.nested(|shell| shell.run(&after("run"), Context::ASIDE))),
        ["submodule", "foreach", ..] => {
            shell.change_folder(&String::from(UNKNOWN));
            vec![after("foreach").join(" ")]
        }
        [verb, ..] if !among(verb, OWN) && !among(verb, LOOKING) => {
            let Some(alias) = shell.git_alias(verb) else { return };
            let command = alias.strip_prefix('!').map_or_else(|| format!("git {alias}"), str::to_owned);
            let arguments: Vec<_> = call.words.iter().skip_while(|word| word != verb).skip(1).cloned().collect();
            return drop(shell.child_script(
                &format!("{command} \"$@\""),
                &Args::default(),
                &arguments,
                Context::ASIDE,
            ));
        }
        _ => return,
    };
    for script in scripts {
        shell.script(&script, Context::ASIDE);
    }
}

/// True if the subcommand only looks.
fn look(shell: &mut Shell, args: &Args<'_>) -> bool {
    match args.operand(0) {
        "show" | "cat-file" | "diff" | "blame" | "log" | "grep" => {
            let shows_content = args.operand(0) != "log" || args.has("p patch");
            if shows_content && !args.has("stat name-only name-status quiet") {
                let skipped = usize::from(args.operand(0) == "grep" && !args.has("e"));
                let blobs = args.operands_from(1 + skipped).filter_map(|object| Some(object.split_once(':')?.1));
                shell.reads_all(blobs, Extent::File);
                shell.reads_all(paths(args, 1 + skipped).filter(|path| !path.contains(':')), Extent::Tree);
            }
            shell.writes_all(args.values("output"), Extent::File);
            true
        }
        verb => verb.is_empty() || among(verb, LOOKING) || only_lists(args),
    }
}

/// Whether a subcommand that can also change things is given the form that lists them.
pub fn only_lists(args: &Args<'_>) -> bool {
    let is_bare = args.operands.len() == 1;
    match args.operand(0) {
        "branch" | "tag" if args.has("d D m M u delete move set-upstream-to unset-upstream") => false,
        "branch" | "tag" => is_bare || args.has("l list contains merged no-merged points-at"),
        "remote" | "reflog" => is_bare || among(args.operand(1), "show get-url"),
        "stash" | "worktree" | "submodule" | "notes" => among(args.operand(1), "list show status"),
        "config" if args.has("unset unset-all remove-section e edit") => false,
        "config" => args.operands.len() == 2 || args.has("get get-all get-regexp l list") || args.operand(1) == "get",
        _ => false,
    }
}

/// Whether it is a `git restore` that leaves the files alone.
pub fn only_unstages(args: &Args<'_>) -> bool {
    args.operand(0) == "restore" && args.has("S staged") && !args.has("W worktree")
}

/// Whether it leaves the work tree's files as they are, whatever it does to branches, the index or a remote.
pub fn spares_files(args: &Args<'_>) -> bool {
    let starts_here = args.operands_from(1).all(|start| among(start, "HEAD @")) && args.dashes.is_none();
    let has_own = |names: &str| args.options.iter().any(|option| option.place > 0 && among(option.name, names));
    match args.operand(0) {
        "checkout" | "switch" => {
            starts_here && has_own("b B c C create force-create d detach") && !has_own("f force discard-changes")
        }
        "reset" => !args.has("hard merge keep"),
        "rm" | "apply" => args.has("cached"),
        "stash" => among(args.operand(1), "drop clear create store"),
        "worktree" => among(args.operand(1), "prune lock unlock"),
        verb => among(verb, RECORDING) || only_unstages(args),
    }
}

fn change(shell: &mut Shell, call: &Call<'_>) {
    let args = &call.args;
    let changed: Vec<_> = match (args.operand(0), args.operands.get(1..).unwrap_or_default()) {
        ("rm" | "apply", _) if args.has("cached") => return,
        ("restore", _) if only_unstages(args) => return,
        ("rm" | "restore" | "checkout" | "clean", specs)
            if specs.contains(&".") || (specs.is_empty() && args.operand(0) == "clean") =>
        {
            shell.writes(&format!("./{UNKNOWN}"), Extent::Tree); // only what differs from the commit
            return;
        }
        ("rm" | "restore" | "clean", specs) => specs.to_vec(),
        ("checkout", [_, specs @ ..]) if args.dashes.is_none() && !specs.is_empty() => {
            paths(args, 1).chain(specs.iter().copied()).collect()
        }
        ("checkout", _) if !args.has("b B orphan") => paths(args, 1).collect(),
        ("stash", _) if args.dashes.is_some() || args.operand(1) == "push" => paths(args, 2).collect(),
        ("mv", [sources @ .., destination]) => {
            copies::place(shell, sources, destination, Extent::Tree, |_| false);
            sources.to_vec()
        }
        ("clone", [_, folder]) => vec![folder],
        ("clone", [url]) => vec![base_name(url).trim_end_matches(".git")],
        ("apply" | "am", patches) => {
            shell.reads_all(patches.iter().copied(), Extent::File);
            let mut texts: Vec<_> = patches.iter().filter_map(|file| shell.load(file)).collect();
            texts.extend(matches!(patches, [] | ["-"]).then(|| shell.input(call.context)).flatten());
            args.values("directory").for_each(|folder| shell.change_folder(folder));
            // Which of its files it would then change is a guess.
            for text in texts.iter().filter(|_| !args.has("include exclude")) {
                files::apply(shell, Some(text), args);
            }
            return;
        }
        ("commit" | "tag", _) => return shell.reads_all(args.values("F file"), Extent::File),
        _ => return,
    };
    for spec in changed {
        // Git matches a quoted pattern itself, at any depth.
        let path = if spec.starts_with('*') { marks::anywhere(".", spec) } else { marks::pattern(spec) };
        shell.writes(&path, Extent::Tree);
    }
}

/// The operands from `first` on that are paths: those after `--`, or else those that do not look like revisions.
fn paths<'a>(args: &Args<'a>, first: usize) -> impl Iterator<Item = &'a str> {
    let looks_like_path = |word: &str| {
        (has_extension(word) && !word.contains("..")) || word.starts_with(['.', '/']) || word.ends_with('/')
    };
    args.operands_from(args.dashes.unwrap_or(first)).filter(move |word| args.dashes.is_some() || looks_like_path(word))
}
