//! The files that git's subcommands read and write in the work tree.

use super::{Call, copies, files};
use crate::args::{Args, among};
use crate::context::Context;
use crate::marks::{self, UNKNOWN};
use crate::shell::Shell;
use crate::target::{Extent, base_name, has_extension};

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    (call.program == "git").then(|| {
        shell.subshell(|shell| {
            let global = call.args.options.iter().filter(|option| option.place == 0 && option.name == "C");
            global.filter_map(|option| option.value).for_each(|folder| shell.change_folder(folder));
            change(shell, call);
            run_given(shell, call);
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
        "branch" | "tag" => args.has("l list contains merged") || (args.operands.len() == 1 && !args.has("d D m M u")),
        "remote" | "reflog" => among(args.operand(1), "show get-url") || args.operands.len() == 1,
        "stash" | "worktree" | "submodule" => among(args.operand(1), "list show status"),
        "config" => args.has("get get-all get-regexp l list") || (args.operands.len() == 2 && !args.has("unset")),
        verb => {
            let looking = "status rev-parse rev-list ls-files ls-tree ls-remote describe shortlog show-ref check-ignore \
                           merge-base for-each-ref name-rev diff-tree count-objects version help";
            verb.is_empty() || among(verb, looking)
        }
    }
}

fn change(shell: &mut Shell, call: &Call<'_>) {
    let args = &call.args;
    let changed: Vec<_> = match (args.operand(0), args.operands.get(1..).unwrap_or_default()) {
        ("rm" | "mv" | "clean", _) if args.has("n dry-run cached") => return,
        ("restore", _) if args.has("S staged") && !args.has("W worktree") => return,
        ("apply", _) if args.has("check stat numstat cached") => return,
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
        ("apply", patches) => {
            shell.reads_all(patches.iter().copied(), Extent::File);
            let text = patches.first().filter(|&&file| file != "-").and_then(|file| shell.recall(file));
            files::apply(shell, text.as_deref().or(call.context.stdin), args.value("p").and_then(|n| n.parse().ok()));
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
