//! Reads the instructions that name the one way to do something, as bans on the other ways.

use checkrein_core::rules::Category;

use super::call::{Call, Guess};
use super::grammar::{BREAKS, CONDITIONS, is_over};
use crate::import::names;
use crate::import::words::Words;

/// The package managers that stand in for each other, and how each adds to a project.
const RIVALS: [&[(&str, &[&str])]; 2] = [
    &[
        ("npm", &["npm install"]),
        ("pnpm", &["pnpm install", "pnpm add"]),
        ("yarn", &["yarn install", "yarn add"]),
        ("bun", &["bun install", "bun add"]),
    ],
    &[("uv", &["uv add"]), ("poetry", &["poetry add", "poetry install"]), ("pip", &["pip install"])],
];

/// The ban in a `clause`, which `is_firm` if it says "always" or "must". Its file `offers` these commands for use.
pub fn read(clause: Words, is_firm: bool, offers: &[String]) -> Option<Guess> {
    (of_manager(clause, offers).or_else(|| of_launcher(clause, is_firm, offers)))
        .or_else(|| of_option(clause, is_firm))
        .or_else(|| of_pair(clause))
        .or_else(|| of_branch(clause))
        .or_else(|| of_drafts(clause))
        .or_else(|| of_wrapper(clause))
        .or_else(|| of_sign_off(clause))
}

/// "This project uses `pnpm`": its rivals must add nothing. One that the file itself `offers` is no rival.
fn of_manager(mut words: Words, offers: &[String]) -> Option<Guess> {
    let is_labelled = words.eat("package manager|package management") && words.eat(":|is");
    let is_added = words.skip("add|install|manage|all|new|python").eat("dependencies|packages|deps")
        && words.skip("are|managed|only").eat("with|via|using|by");
    let is_used = is_added || words.skip("this|the|repo|repository|project|monorepo|only").eat("use|uses");
    let is_for_packages = words.has("dependency|dependencies|packages");
    // "`uv add`" and "`pnpm@9`" name their manager too.
    let name = |code: &str| {
        let (name, rest) = code.split_once([' ', '@']).unwrap_or((code, ""));
        (rest.is_empty() || rest.starts_with("add") && (is_added || is_for_packages) || code.contains('@'))
            .then(|| name.to_owned())
    };
    let manager = words.skip("the|only").list("", name).filter(|_| is_labelled || is_used)?.pop()?;
    let family = RIVALS.iter().find(|family| family.iter().any(|(name, _)| *name == manager))?;
    let role = words.until(BREAKS);
    let general = "for|only|exclusively|all|everything|python|commands|operations|tasks|workspaces";
    let is_role = role.has("package|dependency|dependencies|packages") || { role }.skip(general).is_empty();
    if !is_role || role.has("in|if|when|or|global|globally") || role.codes().next().is_some() {
        return None;
    }
    let rivals = family.iter().filter(|(name, _)| *name != manager && !is_offered(name, offers));
    let commands: Vec<_> = rivals.flat_map(|(_, commands)| commands.iter().copied()).collect();
    let global = commands.contains(&"npm install").then_some("npm install --global");
    (!commands.is_empty()).then(|| Call::new("runs", commands).with("except", global).under(Category::Forbidden))
}

/// "`a` — use `-y`", "always run `a` with `--locked`": the command without its option.
fn of_option(mut words: Words, is_firm: bool) -> Option<Guess> {
    let option =
        |words: &mut Words| words.skip("the").list("", |code| code.starts_with('-').then(|| code.to_owned()))?.pop();
    let (command, option) = if let Some(mut commands) = words.list("", names::program) {
        (words.eat("—|:") && words.skip("always").eat("use|pass")).then_some(())?;
        (commands.pop()?, option(&mut words)?)
    } else {
        (is_firm && words.eat("run|use|pass")).then_some(())?;
        let turned = words.attempt(|words| {
            let option = option(words)?;
            Some((
                words.skip("flag").eat("with|to|for|when running").then(|| words.list("", names::command))??.pop()?,
                option,
            ))
        });
        turned.or_else(|| {
            Some((words.list("", names::command)?.pop()?, words.eat("with").then(|| option(&mut words))??))
        })?
    };
    let call = Call::new("runs", [&command]).with("except", [format!("{command} {option}")]);
    // No agent can answer a prompt, so an option against one is always due.
    let is_unattended = words.starts("to|for") && words.has("non-interactive|prompt|prompts|prompting");
    (is_over(words) || is_unattended).then(|| call.under(Category::Forbidden))
}

/// "`cp -f a b` — not: cp a b": the same command without its option.
fn of_pair(mut words: Words) -> Option<Guess> {
    let command = words.list("", names::command)?.pop()?;
    let (options, bare): (Vec<_>, Vec<_>) = command.split(' ').partition(|word| word.starts_with('-'));
    let ([option], [program, ..]) = (options.as_slice(), bare.as_slice()) else { return None };
    let right = format!("{program} {option}");
    let is_refused = words.eat("— not") && words.skip(":").eat(&bare.join(" ")) && words.is_empty();
    (is_refused && command.starts_with(&right))
        .then(|| Call::new("runs", [*program]).with("except", [right]).under(Category::Forbidden))
}

/// "Use `uv run` for all Python commands". What the file itself `offers` without it is let through.
fn of_launcher(mut words: Words, is_firm: bool, offers: &[String]) -> Option<Guess> {
    let start = words;
    let is_used = words.eat("use")
        || words.eat("run|prefix|execute")
            && words.skip("all|every|python|commands|command|scripts").eat("with|via|through|using");
    let is_launcher = |code: &str| {
        names::program(code.trim_end_matches(" ...")).filter(|it| ["uv run", "poetry run"].contains(&&**it))
    };
    let launcher = is_used.then(|| words.list("", is_launcher))??.pop()?;
    words.skip("prefix|for|to run|to execute|running|all|any|every|python|commands|command|scripts|everything");
    let is_general = is_firm || start.before(words).has("all|any|every|everything|python");
    let programs: Vec<_> = ["python", "python3"].into_iter().filter(|name| !is_offered(name, offers)).collect();
    (is_general && is_over(words) && !programs.is_empty()).then(|| {
        let launched: Vec<_> = programs.iter().map(|program| format!("{launcher} {program}")).collect();
        Call::new("runs", programs).with("except", launched).under(Category::Forbidden)
    })
}

/// "Work on a feature branch", "all changes go through pull requests".
fn of_branch(mut words: Words) -> Option<Guess> {
    let is_branched = words.attempt(|words| {
        (words.eat("work on|work in|work from|use|develop on") && words.skip("a").eat("feature|topic")).then_some(())?;
        words.eat("branch|branches").then_some(())
    });
    let is_reviewed = || {
        let mut words = words;
        words.eat("all changes|every change")
            && words.skip("must|should").eat("go through|goes through|go via|land via|land through")
            && words.skip("a").eat("pr|prs|pull request|pull requests")
            && is_over(words)
    };
    (is_branched.is_some() && is_over(words) || is_reviewed())
        .then(|| Call::new("pushes_to", ["main", "master"]).under(Category::Forbidden))
}

/// "Open pull requests as drafts".
fn of_drafts(mut words: Words) -> Option<Guess> {
    let is_opened = words.eat("open|create") && words.skip("all|new|every").eat("pr|prs|pull request|pull requests");
    let is_draft = words.eat("as|in") && words.skip("a").eat("draft|drafts|draft mode");
    let call = Call::new("runs", ["gh pr create"]).with("except", ["gh pr create --draft", "gh pr create -d"]);
    (is_opened && is_draft && is_over(words)).then(|| call.under(Category::Forbidden))
}

/// "Commit via `scripts/commit`".
fn of_wrapper(mut words: Words) -> Option<Guess> {
    let verb = ["commit", "push"].into_iter().find(|verb| words.eat(verb))?;
    let is_wrapper = |code: &str| {
        let command = code.split(['<', '"']).next()?;
        (command.contains(verb) && !command.starts_with("git ")).then(|| names::command(command))?
    };
    words.skip("only|changes").eat("via|with|using|through").then(|| words.list("", is_wrapper))??;
    is_over(words).then(|| Call::new("runs", [format!("git {verb}")]).under(Category::Forbidden))
}

/// "Sign off every commit with `git commit -s`".
fn of_sign_off(mut words: Words) -> Option<Guess> {
    let is_signed = words.eat("sign off|sign-off") && words.skip("on|all|every|each|your").eat("commit|commits")
        || words.skip("all|every|each").eat("commit|commits")
            && words.eat("must|require|requires|need|needs")
            && words.has("signed off|signed-off|sign-off|signoff|signed-off-by|dco");
    let forms = ["git commit -s", "git commit --signoff", "git commit --amend"];
    let is_shown =
        words.codes().any(|code| forms.iter().take(2).any(|form| form.ends_with(code) || code.starts_with(form)));
    (is_signed && is_shown && !words.has(CONDITIONS))
        .then(|| Call::new("runs", ["git commit"]).with("except", forms).under(Category::Forbidden))
}

fn is_offered(program: &str, offers: &[String]) -> bool {
    offers.iter().flat_map(|chain| chain.split(" && ")).any(|command| command.split(' ').next() == Some(program))
}
