//! The commands of a shell line, and how far each one's exit status speaks for the project.

use std::path::{Path, PathBuf};

use checkrein_core::rules::{Need, Ran, Rule, is_test, is_work, paths};
use checkrein_shell::{Command, Members, Reading, is_formatter, is_idle, only_reports, spares_files};

use super::scripts::{self, MOST_DEPTH, Script, Step};
use super::{Disk, needs, subprojects, text_of, workspaces};
use crate::{Checkout, git};

/// Each with its wrappers. What only a check that must pass needs is worked out if `rules` ask for one.
pub(super) fn of(reading: &Reading, disk: &Disk, is_waited_for: bool, rules: &[Rule]) -> Vec<Ran> {
    let is_asked = needs(rules, Need::Content);
    let edits = reading.order.iter().filter(|(path, _)| is_work(&disk.name(Path::new(path))));
    let edits: Vec<_> = edits.map(|&(_, command)| command).collect();
    let is_held_back =
        |it: &Command| rules.iter().any(|rule| rule.holds_back(&Ran { words: it.words.clone(), ..Ran::default() }));
    // Only the first program finds the repository as it is now.
    let is_first = |index| reading.runs.iter().position(|command| command.opaque) == Some(index);
    let stays =
        |index, command| is_first(index) && reading.runs.iter().any(is_held_back) && switches_in_place(command, disk);
    let programs = reading.runs.iter().enumerate();
    let is_chain = reading.runs.len() > 1;
    let programs = programs.filter(|&(index, it)| is_asked && is_chain && may_change(it, disk) && !stays(index, it));
    let moves = |it: &Command| it.matches("git") && !it.matches("git commit") && may_write(it, disk.root());
    let last_move = reading.runs.iter().rposition(|it| is_asked && moves(it));
    let writers: Vec<_> = programs.map(|(index, _)| index).chain(edits.iter().copied()).collect();
    // A formatter may find nothing to change, which shows only afterwards: too late for a command that is held back.
    let formats = |it: &Command| is_asked && it.layers().any(is_formatter) && !reading.runs.iter().any(is_held_back);
    let last_edit = edits.iter().rfind(|&&index| !reading.runs.get(index).is_some_and(formats));
    let (first, last) = (writers.iter().min(), writers.iter().max());
    let has_pipes = reading.runs.iter().any(|command| command.fed_from.is_some());
    let ran = reading.runs.iter().enumerate().flat_map(|(index, command)| {
        let ran = Ran {
            place: if has_pipes || command.layers().nth(1).is_some() { index + 1 } else { 0 },
            fed_from: command.fed_from.map(|first| first + 1),
            proven: command.proven && is_waited_for && last_edit.is_none_or(|last| index >= *last),
            is_preceded: is_asked && first.is_some_and(|first| *first < index),
            is_followed: is_asked && last.is_some_and(|last| *last > index),
            is_reformatted: is_asked && edits.last().is_some_and(|last| *last > index),
            is_moved: last_move.is_some_and(|last| last > index),
            ..Ran::default()
        };
        described(command, ran, rules, disk, 0)
    });
    ran.collect()
}

/// A command that stands on its line as `ran` does, with its wrappers. After it come the checks that its recipe runs, as
/// if they were on the line too. Of a recipe's own commands, at a `depth` above zero, only those are given.
fn described(command: &Command, mut ran: Ran, rules: &[Rule], disk: &Disk, depth: usize) -> Vec<Ran> {
    let folder = command.folder.as_ref().map_or_else(|| "*".to_owned(), |folder| disk.name(Path::new(folder)));
    ran.folder = if folder == "." { String::new() } else { folder };
    (ran.environment, ran.input) = (command.environment.clone(), command.input.clone());
    let layers = |ran: &Ran| command.layers().map(|it| Ran { words: it.to_vec(), ..ran.clone() }).collect::<Vec<_>>();
    let may_check = ran.proven && needs(rules, Need::Content);
    let candidates = if may_check { layers(&ran) } else { Vec::new() };
    let is_named = candidates.iter().any(|ran| rules.iter().any(|rule| rule.asks_for(ran)));
    // A scope contract may ask for any command.
    let is_check = is_named || (may_check && needs(rules, Need::Scope));
    let has_generators = rules.iter().any(|rule| rule.generators().any(|command| command != "*"));
    let script = (may_check || has_generators).then(|| Script::of(command, disk)).flatten();
    let has_more = may_check && depth < MOST_DEPTH && !candidates.iter().any(Ran::is_lenient);
    let mut inner =
        script.iter().filter(|_| has_more).flat_map(|it| checks_in(it, &ran, rules, disk, depth)).collect::<Vec<_>>();
    if command.layers().any(is_test) {
        inner.retain(|it| !is_test(&it.words));
    }
    if depth > 0 && !is_named {
        return inner;
    }
    ran.runs = script.as_ref().filter(|_| is_check || has_generators).map(Script::words).unwrap_or_default();
    if is_check {
        aim(&mut ran, command, disk);
        script.iter().for_each(|script| hand_on(&mut ran, command, script, disk));
        script.iter().for_each(|script| weigh(&mut ran, command, script));
    }
    [layers(&ran), inner].concat()
}

/// The checks that the `script` of `outer` runs.
fn checks_in(script: &Script, outer: &Ran, rules: &[Rule], disk: &Disk, depth: usize) -> Vec<Ran> {
    let writes = |step: &Step| !step.is_read && changes(&step.command, disk);
    let (first, last) = (script.steps.iter().position(writes), script.steps.iter().rposition(writes));
    let steps = script.steps.iter().enumerate().filter(|(_, step)| step.is_direct && (step.is_binding || step.is_sure));
    let checks = steps.flat_map(|(at, step)| {
        let is_preceded = outer.is_preceded || script.may_write || first.is_some_and(|first| first < at);
        let is_followed = outer.is_followed || script.may_write || last.is_some_and(|last| last > at);
        let is_unheeded = outer.is_unheeded || !step.is_binding;
        let ran = Ran { is_preceded, is_followed, is_unheeded, place: 0, fed_from: None, ..outer.clone() };
        // What a target runs is among the steps already.
        described(&step.command, ran, rules, disk, if step.is_target { MOST_DEPTH } else { depth + 1 })
    });
    checks.collect()
}

/// Fills in what a check's recipe shows of its tests.
fn weigh(ran: &mut Ran, command: &Command, script: &Script) {
    let programs = || script.steps.iter().filter(|step| !step.is_read);
    let is_style = |words: &[String]| only_reports(words) || is_formatter(words);
    let may_test = |it: &Command| it.layers().any(is_test) || it.words.first().is_some_and(|it| it.starts_with('$'));
    ran.is_lax = script.steps.iter().any(|step| !step.is_binding && may_test(&step.command));
    // Some projects call their tests `check`, and others their linters.
    ran.has_no_tests =
        !command.words.iter().any(|word| word == "test") && programs().all(|step| step.command.layers().any(is_style));
}

/// Whether it may change files that its words do not name.
pub(crate) fn may_write(command: &Command, root: &Path) -> bool {
    let runs_a_hook =
        || command.matches("git commit") && Checkout::holding(root).is_some_and(|it| has_commit_hook(&it));
    command.opaque
        && (!(spares_files(&command.words) || command.matches("checkrein check")) || runs_a_hook())
        && !command.layers().any(|words| is_test(words) || is_idle(words))
}

/// As [`may_write`], but a linter does not, nor does a recipe that runs only such programs.
fn may_change(command: &Command, disk: &Disk) -> bool {
    let writes = |it: &Command| changes(it, disk);
    let is_harmless = |it: Script| !it.may_write && it.steps.iter().all(|step| step.is_read || !writes(&step.command));
    writes(command) && !Script::of(command, disk).is_some_and(is_harmless)
}

fn changes(command: &Command, disk: &Disk) -> bool {
    may_write(command, disk.root()) && (!command.layers().any(only_reports) || is_set_to_fix(command, disk))
}

/// Ruff's settings can have it fix what it finds.
fn is_set_to_fix(command: &Command, disk: &Disk) -> bool {
    let fixes = |file: PathBuf| {
        text_of(&file).is_some_and(|text| text.lines().any(|it| it.replace(' ', "").starts_with("fix=true")))
    };
    let folder = disk.absolute(Path::new(command.folder.as_deref().unwrap_or_default()));
    let has_setting =
        |top: &Path| ["ruff.toml", ".ruff.toml", "pyproject.toml"].map(|name| top.join(name)).into_iter().any(fixes);
    let is_under_it =
        |word: &String| folder.join(word).ancestors().take_while(|top| top.starts_with(disk.root())).any(has_setting);
    command.matches("ruff check") && command.words.iter().any(is_under_it)
}

/// Whether it only goes to a branch that has the same files as the present one.
fn switches_in_place(command: &Command, disk: &Disk) -> bool {
    let switches = |verb: &str| command.matches(verb) && !command.matches(&format!("{verb} --force"));
    let is_same = |(folder, start): (&String, &String)| {
        let args = ["diff-tree", "--quiet", "--end-of-options", "HEAD", start, "--"];
        git::ask(&disk.absolute(Path::new(folder)), &args).is_some()
    };
    ["git checkout", "git switch"].into_iter().any(switches)
        && !command.words.iter().any(|word| word == "--" || word == "--discard-changes")
        && command.folder.as_ref().zip(command.words.last()).is_some_and(is_same)
}

/// Such a hook often formats the files.
fn has_commit_hook(checkout: &Checkout) -> bool {
    let settings = text_of(&checkout.common_dir.join("config")).unwrap_or_default();
    checkout.common_dir.join("hooks/pre-commit").exists() || settings.to_lowercase().contains("hookspath")
}

/// Fills in what subprojects a command is aimed at: by its options, by the paths of its tests, or by its folder.
fn aim(ran: &mut Ran, command: &Command, disk: &Disk) {
    let Some(folder) = command.folder.as_deref().filter(|_| !paths::is_outside(&ran.folder)) else { return };
    let folder = disk.absolute(Path::new(folder));
    let tree = disk.at(&folder);
    let (root, test) = (tree.root(), command.layers().find(|words| is_test(words)));
    let home = subprojects::holding(root, &ran.folder);
    ran.is_apart = subprojects::is_apart(root, &ran.folder);
    ran.is_declared = test.and_then(<[_]>::first).is_some_and(|it| subprojects::declares_tests(&root.join(home), it));
    if let Some(members) = command.layers().find_map(Members::of) {
        ran.packages = workspaces::picked(&members, &folder, disk);
        ran.is_apart |= !members.picked.is_empty() || !members.left_out.is_empty();
        ran.is_declared |= !ran.packages.is_empty();
        return;
    }
    // `make test` names a target, whatever folders there are.
    let operands = test.into_iter().flatten().skip(1).filter(|word| word.contains('/') && !word.starts_with('-'));
    let named = operands.filter_map(|word| word.trim_end_matches("...").split("::").next()).map(|it| folder.join(it));
    let named: Vec<_> = named.filter(|path| path.exists()).map(|path| disk.name(&path)).collect();
    let homes = named.iter().filter(|it| !paths::is_outside(it)).map(|name| subprojects::holding(root, name));
    ran.packages = homes.map(str::to_owned).collect();
    if ran.packages.is_empty() || ran.packages.iter().any(|package| package == home || package == ".") {
        ran.packages = Vec::from_iter((!home.is_empty() && home != ran.folder).then(|| home.to_owned()));
    }
}

/// Aims a command at the subprojects that its recipe hands the same task on to, as `"test": "pnpm -r test"` does.
fn hand_on(ran: &mut Ran, command: &Command, script: &Script, disk: &Disk) {
    if command.layers().any(|words| Members::of(words).is_some()) {
        return;
    }
    let is_task =
        |word: &String| word != "run" && !word.starts_with('-') && command.words.iter().skip(1).any(|it| it == word);
    let places = |inner: &Command| {
        let has_task = inner.proven && inner.words.iter().skip(1).any(is_task);
        let folder = disk.absolute(Path::new(inner.folder.as_deref().filter(|_| has_task)?));
        let elsewhere = || Vec::from_iter(Some(disk.name(&folder)).filter(|name| name != "." && *name != ran.folder));
        Some(scripts::members(inner).map_or_else(elsewhere, |members| workspaces::picked(&members, &folder, disk)))
    };
    let steps = script.steps.iter().filter(|step| step.is_direct && !step.is_target);
    let all: Vec<_> = steps.map(|step| places(&step.command).unwrap_or_default()).collect();
    let mut packages = all.concat();
    if packages.is_empty() {
        return;
    }
    if all.iter().any(Vec::is_empty) || packages.iter().any(|package| package == "*") {
        packages.extend(if ran.packages.is_empty() { vec![ran.folder.clone()] } else { ran.packages.clone() });
    }
    ran.packages = packages;
}
