//! Reads something that an agent may do with git, as the check that would catch it.

use super::actions::named;
use super::bans;
use super::call::{Call, Guess};
use super::grammar::is_over;
use crate::import::words::Words;

pub const SKIPPING_HOOKS: &[&str] = &["git commit --no-verify", "git push --no-verify"];

/// "Push directly to `main`".
pub fn to_branch(words: &mut Words) -> Option<Call> {
    let start = *words;
    let is_push = |code: &str| ["git push", "git push --force", "git push -f"].contains(&code).then(|| code.to_owned());
    let push = words.attempt(|words| words.skip("run|use").list("", is_push)?.pop());
    let is_forced = push.as_ref().is_some_and(|push| push.contains('-'))
        || words.skip("direct").eat("force push|force-push|force pushes|force-pushes|force pushing");
    let verbs = "push|pushing|pushes|commit|committing|commits|work|working|make changes|merge";
    let is_named = is_forced || push.is_some() || words.eat(verbs);
    words.attempt(|words| (words.eat("or|and|/") && words.eat(verbs)).then_some(()));
    if is_named && !is_forced && start.starts("push|pushing") && words.starts("directly") && is_over(*words) {
        return Some(Call::new("pushes_to", ["main", "master"]));
    }
    if !(is_named && words.skip("changes|code|directly|straight").eat("to|on|onto|into")) {
        return None;
    }
    let mut branches = Vec::new();
    if words.eat("shared branches|a shared branch|protected branches|a protected branch|the default branch") {
        branches = vec!["main".to_owned(), "master".to_owned()];
    }
    while let Some(branch) = words.attempt(|words| branch(words.skip(",|or|/|the"))) {
        branches.push(branch);
    }
    words.skip("branch|branches|directly|without a pr|without a pull request|without review");
    (!branches.is_empty()).then(|| Call::new("pushes_to", branches).with("forced", is_forced.then_some("true")))
}

/// Steps over the name of a branch.
pub fn branch(words: &mut Words) -> Option<String> {
    let known = ["main", "master", "develop", "development", "dev", "trunk", "production"];
    let spoken = known.into_iter().find(|name| words.eat(name)).map(str::to_owned);
    spoken.or_else(|| {
        let name = words.list("", |code| (!code.contains([' ', '<'])).then(|| code.to_owned()))?.pop()?;
        let is_usual =
            known.iter().chain(&["release", "staging", "beta", "stable", "next", "canary"]).any(|it| *it == name);
        (is_usual || words.starts("branch|branches")).then_some(name)
    })
}

/// "Skip the pre-commit hooks", "bypass with `--no-verify`".
pub fn on_hooks(words: &mut Words) -> Option<Call> {
    let is_skipped = words.eat("skip|skipping|bypass|bypassing|commit|push");
    words.skip("or skip|or bypass|or disable");
    let is_hook = words.skip("the|git|pre-commit|pre-push|commit|them|it").eat("hook|hooks");
    let option = words.attempt(|words| words.eat("with|using|via").then(|| named(words))?);
    let skipping = Call::new("runs", SKIPPING_HOOKS.iter().copied());
    (is_skipped && option.map_or(is_hook, |option| option == skipping || is_hook)).then_some(skipping)
}

/// "Add `Co-Authored-By` lines to commits".
pub fn on_trailers(words: &mut Words) -> Option<Call> {
    const TRAILER: &str = "Co-Authored-By";
    words.skip("add|adding|include|including|append|use|a|any|the");
    let is_slogan = words.eat("generated with claude code");
    let is_agents = words.eat(
        "ai attribution|claude attribution|yourself as a co-author|yourself as co-author|\
        claude as a co-author|claude as co-author|ai co-author|ai co-authors",
    );
    let is_agents = is_agents || words.attempt(mention).is_some();
    let is_trailer = |code: &str| code.trim_end_matches(':').eq_ignore_ascii_case(TRAILER).then(String::new);
    let is_named =
        is_slogan || is_agents || words.eat("co-authored-by|co-author") || words.list("", is_trailer).is_some();
    words.skip("line|lines|trailer|trailers|footer|footers|tags|attribution|agents|to|in|on|any|git|commit|commits|message|messages");
    let text = if is_slogan {
        "Generated with"
    } else if is_agents {
        "Co-Authored-By: Claude"
    } else {
        TRAILER
    };
    is_named.then(|| Call::new("runs", ["git commit"]).with("containing", [text]))
}

/// Steps over "mention Claude or AI", if that is in commits.
fn mention(words: &mut Words) -> Option<()> {
    const AGENTS: &str = "claude|claude code|anthropic|ai|ai tools|ai assistance";
    let is_named = words.eat("mention|reference|credit") && words.eat(AGENTS);
    (is_named && words.skip(&format!(",|or|/|{AGENTS}")).starts("in commit|in commits|in git commit")).then_some(())
}

/// "Run destructive git commands", "discard uncommitted changes".
pub fn losing_work(words: &mut Words) -> Option<Call> {
    let is_run = words.skip("run|running|use|using").eat("destructive git") && words.eat("commands|operations");
    let is_lost = is_run
        || words.eat("discard|discarding|revert|overwrite|destroy")
            && words.skip("the|user|user's|any").eat("uncommitted|local|unstaged")
            && words.eat("changes|work");
    is_lost.then(|| Call::bare("discards_work"))
}

/// "If a hook fails, never skip it". Only then would it be skipped, so that condition takes nothing back.
pub fn despite_failure(sentence: Words) -> Vec<Guess> {
    let bans = sentence.after_each(",|;|—|and|:").filter_map(|clause| bans::read(Words(&[]), clause)).flatten();
    bans.filter(|ban| ban.call.listed.iter().any(|it| it.ends_with("--no-verify")) && ban.call.listed.len() < 3)
        .collect()
}
