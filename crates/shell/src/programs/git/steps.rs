//! The steps of a git command whose outcome depends on the state of the repository.

use crate::args::{Args, among};
use crate::git::{Changes, GitAction, GitStep, Push};
use crate::marks::{self, UNKNOWN, is_unknown};
use crate::shell::Shell;

/// The ways in which a line asks for the name of the present branch.
const PRESENT_BRANCH: [&str; 4] = [
    "git branch --show-current",
    "git rev-parse --abbrev-ref HEAD",
    "git symbolic-ref --short HEAD",
    "git symbolic-ref --short -q HEAD",
];

/// The ways in which it asks for the files that it has changed.
const CHANGED_FILES: [&str; 3] = ["git diff --name-only", "git diff --name-only HEAD", "git ls-files -m"];

/// A word for all that `git` with these arguments prints, if a later step can make sense of that.
pub fn printed(shell: &mut Shell, words: &[String]) -> Option<String> {
    let line = format!("git {}", words.join(" "));
    CHANGED_FILES.contains(&line.as_str()).then(|| shell.unknowns.mark(&format!("$({line})")).into())
}

pub fn record(shell: &mut Shell, args: &Args<'_>) {
    let words: Vec<_> = args.operands_from(1).map(|word| spelled(shell, word)).collect();
    let actions = match args.operand(0) {
        "push" => push(args, &words).map(GitAction::Push).into_iter().collect(),
        "checkout" | "switch" => {
            // Before the subcommand, `-c` and `-C` are git's own.
            let mut own = args.options.iter().filter(|option| option.place > 0);
            let new = own.find(|option| among(option.name, "b B c C orphan create force-create"));
            checkout(args, &words, new.and_then(|option| option.value).map(|name| spelled(shell, name)))
        }
        "worktree" if args.operand(1) == "remove" && args.has("f force") => {
            let (folder, name) = (shell.folder(), args.operand(2));
            shell.change_folder(name);
            if name.is_empty() || shell.folder().is_none() {
                return shell.reading.git.push(GitStep { folder, action: GitAction::RemoveWorktree(String::new()) });
            }
            // git takes the end of a worktree's path for the whole.
            if !name.starts_with(['.', '/', '~']) {
                shell.reading.git.push(GitStep {
                    folder,
                    action: GitAction::RemoveWorktree(name.chars().map(marks::typed).collect()),
                });
            }
            vec![GitAction::Discard(Changes { untracked: true, ..tracked(&[]) })]
        }
        "commit" if args.has("a all") || !words.is_empty() => {
            vec![GitAction::Stage(tracked(&words)), GitAction::Commit]
        }
        "clean" => other("clean", args, &words).into_iter().chain(sweep(args, &words)).collect(),
        verb => other(verb, args, &words).into_iter().collect(),
    };
    // The repository is then not the one that holds the folder.
    let is_elsewhere = args.has("git-dir work-tree") || shell.scope.get("GIT_DIR").is_some();
    let folder = shell.folder().filter(|_| !is_elsewhere);
    shell.reading.git.extend(actions.into_iter().map(|action| GitStep { folder: folder.clone(), action }));
}

/// A word as git would get it, with `HEAD` for the name of the present branch and `:/` for all changed files.
fn spelled(shell: &Shell, word: &str) -> String {
    let is_among = |c: char, questions: &[&str]| {
        questions.contains(&shell.unknowns.show(&String::from(c)).trim_matches(['$', '(', ')', '`']))
    };
    let spelled = word.chars().map(|c| match c {
        _ if !is_unknown(c) => marks::typed(c).to_string(),
        _ if is_among(c, &PRESENT_BRANCH) => "HEAD".to_owned(),
        _ if is_among(c, &CHANGED_FILES) => ":/".to_owned(),
        _ => UNKNOWN.to_string(),
    });
    spelled.collect()
}

/// All the changes to these tracked files.
fn tracked(paths: &[String]) -> Changes {
    Changes { paths: paths.to_vec(), staged: true, unstaged: true, ..Changes::default() }
}

fn push(args: &Args<'_>, words: &[String]) -> Option<Push> {
    let named = words.get(1..).unwrap_or_default();
    let named = named.split(|word| word == "tag").next().unwrap_or_default();
    let refspecs = if args.has("all branches mirror") {
        vec!["refs/heads/*".to_owned()]
    } else if named.is_empty() && (args.has("tags") || words.len() > 1) {
        return None;
    } else {
        named.iter().map(|name| if args.has("d delete") { format!(":{name}") } else { name.clone() }).collect()
    };
    Some(Push {
        remote: words.first().cloned().or(args.value("repo").map(str::to_owned)),
        refspecs,
        forced: args.has("f force force-with-lease mirror"),
        settings: args.values("c").map(str::to_owned).collect(),
    })
}

fn checkout(args: &Args<'_>, words: &[String], new: Option<String>) -> Vec<GitAction> {
    let (named, paths) = words.split_at(args.dashes.map_or(words.len(), |at| at.saturating_sub(1).min(words.len())));
    if args.has("ours theirs conflict") {
        return Vec::new(); // both sides of a conflict are in commits
    }
    let is_checkout = args.operand(0) == "checkout" && new.is_none() && !args.has("detach t track");
    if is_checkout && !paths.is_empty() {
        return vec![GitAction::Discard(Changes {
            staged: !named.is_empty(),
            source: named.first().cloned(),
            ..tracked(paths)
        })];
    }
    let maybe_paths = Changes { staged: false, may_be_revision: true, ..tracked(named) };
    let is_surely_paths = is_checkout && (named.len() > 1 || named.first().is_some_and(|name| among(name, ". :/")));
    if is_surely_paths {
        return vec![GitAction::Discard(maybe_paths)];
    }
    let is_file = |name: &String| crate::target::has_extension(name);
    let discard = if args.has("f force discard-changes") && !named.iter().any(is_file) {
        Some(tracked(&[]))
    } else {
        // A word that is not known is far more often a branch than a file.
        Some(maybe_paths).filter(|_| is_checkout && named.iter().any(|name| !name.contains(UNKNOWN)))
    };
    let start = named.first().cloned();
    let switch = match (new, start) {
        (Some(name), start) => Some(GitAction::Branch(name, start)),
        _ if args.has("d detach") => Some(GitAction::Switch(UNKNOWN.into())),
        (_, Some(start)) if args.has("t track") => {
            start.split_once('/').map(|(_, name)| GitAction::Branch(name.to_owned(), Some(start.clone())))
        }
        (_, start) => start.filter(|name| name != "HEAD").map(GitAction::Switch),
    };
    discard.map(GitAction::Discard).into_iter().chain(switch).collect()
}

fn sweep(args: &Args<'_>, paths: &[String]) -> Option<GitAction> {
    let forces = args.options.iter().filter(|option| among(option.name, "f force")).count();
    let switches = ["d", "x", "X"].into_iter().filter(|name| args.has(name)).chain((forces > 1).then_some("ff"));
    let patterns = args.values("e exclude").map(|pattern| format!("--exclude={pattern}"));
    let words = switches.map(|name| format!("-{name}")).chain(patterns).chain(["--".to_owned()]).chain(paths.to_vec());
    (forces > usize::from(!args.has("x X"))).then(|| GitAction::Sweep(words.collect()))
}

fn other(verb: &str, args: &Args<'_>, words: &[String]) -> Option<GitAction> {
    let is_forced = args.has("f force");
    Some(match (verb, words) {
        ("reset", _) if args.has("hard") => GitAction::Discard(tracked(&[])),
        ("read-tree", _) if args.has("reset") && args.has("u") => GitAction::Discard(tracked(&[])),
        ("checkout-index", _) if is_forced && !args.has("prefix") => {
            GitAction::Discard(Changes { staged: false, ..tracked(words) })
        }
        ("restore", [_, ..]) if !super::only_unstages(args) => {
            let source = args.value("s source").map(|name| name.replace(is_unknown, &String::from(UNKNOWN)));
            GitAction::Discard(Changes { staged: args.has("S staged"), source, ..tracked(words) })
        }
        ("rm", [_, ..]) if is_forced && !args.has("cached") => GitAction::Discard(tracked(words)),
        ("clean", _) if is_forced && !args.has("X") => GitAction::Discard(Changes {
            paths: if words.is_empty() { vec![".".to_owned()] } else { words.to_vec() },
            untracked: true,
            spares_folders: words.is_empty() && !args.has("d"),
            ignored: args.values("e exclude").map(str::to_owned).collect(),
            ..Changes::default()
        }),
        ("add", _) => GitAction::Stage(Changes { untracked: !args.has("u update"), ..tracked(words) }),
        ("commit", _) => GitAction::Commit,
        ("stash", [verb, ..]) if verb == "apply" => GitAction::ApplyStash,
        ("stash", [verb]) if verb == "clear" => GitAction::DropStash(None),
        ("stash", [verb, entry @ ..]) if verb == "drop" => {
            GitAction::DropStash(Some(entry.first().cloned().unwrap_or_else(|| "0".to_owned())))
        }
        ("stash", [verb, ..]) if args.dashes != Some(1) && !among(verb, "push save") => return None,
        ("stash", _) => {
            let paths = match words {
                [verb, paths @ ..] if verb == "push" => paths,
                paths if args.dashes == Some(1) => paths,
                _ => &[],
            };
            GitAction::Stash(Changes { untracked: args.has("u a include-untracked all"), ..tracked(paths) })
        }
        ("branch", [name]) if args.has("m M move") => GitAction::Branch(name.clone(), None),
        ("rebase", [_, branch]) => GitAction::Switch(branch.clone()),
        _ => return None,
    })
}
