//! Reads the instructions that say how work gets into git, as bans on the other ways.

use checkrein_core::rules::Category;

use super::actions::{self, SECRETS};
use super::call::{Call, Guess};
use super::git::branch;
use super::grammar::{CONDITIONS, is_over};
use crate::import::names;
use crate::import::words::Words;

/// The ban in a `clause`.
pub fn read(clause: Words) -> Option<Guess> {
    [of_branch, of_base, of_staging, of_drafts, of_wrapper, of_sign_off].into_iter().find_map(|read| read(clause))
}

/// "Work on a feature branch", "all changes go through pull requests".
fn of_branch(mut words: Words) -> Option<Guess> {
    let is_branched = words.attempt(|words| {
        let is_made = words.eat("create");
        (is_made || words.eat("work on|work in|work from|use|develop on")).then_some(())?;
        let is_feature = words.skip("a").starts("feature|topic|new feature");
        let is_own = words.eat("feature|topic|new|separate|dedicated|new feature");
        (is_own && words.eat("branch|branches")).then_some(())?;
        // To make a branch may be one step of some task.
        let always = "for all changes|for every change|for each change|for all work|for your work|for each task|\
            before making changes|before making any changes|before starting work|before committing";
        words.attempt(|words| words.eat("from|off|off of").then(|| branch(words))?);
        (words.eat(always) || !is_made || is_feature).then_some(())
    });
    let is_reviewed = || {
        let mut words = words;
        let ways = "go through|goes through|go via|land via|land through|require|requires|be made|be done|be submitted";
        words.eat("all changes|every change|all work")
            && words.skip("must|should").eat(ways)
            && words
                .skip("in|on|via|through|a|separate|feature")
                .eat("pr|prs|pull request|pull requests|branch|branches")
            && (is_over(words) || words.starts("and") && !words.has(CONDITIONS))
    };
    (is_branched.is_some() && is_over(words) || is_reviewed())
        .then(|| Call::new("pushes_to", ["main", "master"]).under(Category::Forbidden))
}

/// "Pull requests must target `develop`", "open PRs against `develop`".
fn of_base(mut words: Words) -> Option<Guess> {
    let requests = "pr|prs|pull request|pull requests";
    words.attempt(|words| {
        (words.eat("branch from|branch off") && branch(words).is_some() && words.eat("and")).then_some(())
    });
    let is_named = words.skip("open|create|submit|all|every|your").eat(requests);
    let is_aimed = words.skip("must|should|always|be|opened|made|go").eat("target|targets|against");
    let base = is_aimed.then(|| branch(words.skip("the")))??;
    let is_named = words.skip("branch").eat("for") && words.skip("all").eat(requests) || is_named;
    words.attempt(|words| words.skip(",|(").eat("not|never").then(|| branch(words))?);
    let call = Call::new("runs", ["gh pr create --base main", "gh pr create --base master"]);
    (is_named && !["main", "master"].contains(&&*base) && is_over(words)).then(|| call.under(Category::Forbidden))
}

/// "Stage explicit paths only", "keep secrets out of git", "no secrets in commits".
fn of_staging(mut words: Words) -> Option<Guess> {
    let secrets = |words: &mut Words| words.eat(SECRETS) && !words.skip(&format!(",|or|and|{SECRETS}")).is_empty();
    let call = if words.eat("no") {
        let is_out = secrets(&mut words) && words.eat("committed|in commits|in git|in the repo|in version control");
        is_out.then(|| actions::staging(&[".env".to_owned()]))?
    } else if words.eat("keep") {
        let is_secrets = secrets(&mut words);
        let paths = if is_secrets { vec![".env".to_owned()] } else { actions::paths(&mut words)? };
        let is_out = words.eat("out of") && words.eat("git|commits|version control|the repo|the repository");
        is_out.then(|| actions::staging(&paths))?
    } else {
        let is_named = words.eat("stage")
            && words
                .skip("only")
                .eat("explicit paths|specific files|files by name|files explicitly|files individually");
        is_named.then(|| Call::new("runs", ["git add -A", "git add ."]))?
    };
    is_over(*words.skip("only")).then(|| call.under(Category::Forbidden))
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
            && words.has("signed off|signed-off|sign-off|signoff|signed-off-by|dco|use")
        || words.starts("use|commit with") && words.codes().next().is_some_and(|code| code.starts_with("git commit"));
    let forms = ["git commit -s", "git commit --signoff", "git commit --amend"];
    let is_shown =
        words.codes().any(|code| forms.iter().take(2).any(|form| form.ends_with(code) || code.starts_with(form)));
    (is_signed && is_shown && !words.has(CONDITIONS))
        .then(|| Call::new("runs", ["git commit"]).with("except", forms).under(Category::Forbidden))
}
