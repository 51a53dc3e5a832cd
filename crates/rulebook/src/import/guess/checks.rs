//! Reads the commands that an instruction says must pass.

use super::bans::BANS;
use super::call::Call;
use super::grammar::{ALL_OF, OPENERS, is_conditional, is_explained, is_over};
use super::timing::Timing;
use crate::import::names;
use crate::import::words::Words;

pub const MUST_PASS: &str = "must pass|must succeed|must all pass|must both pass|should pass|must be green|must be clean|\
    must exit|is required|is mandatory|must be formatted|must compile|must complete|must be error-free|must be passing|should succeed|must be run|should be run|must run|needs to pass|need to pass|has to pass|have to pass";
/// These may follow a command, and only say that it passes.
const PASSING: &str = ")|pass|passes|succeeds|exits 0|is clean|is green|locally|first|automatically|cleanly|successfully|\
    without errors|with no errors|with no warnings|with zero errors|with zero warnings|as the final step";
/// With one of these, a command is one of several, or is for someone else to run.
const LOOSE: &str = "e.g|for example|such as|like|or|either|consider|may|can|could|runs|ci will|relevant|affected";
/// These begin the purpose of an order, in which anything may be said.
pub const PURPOSES: &str = "to ensure|to verify|to catch|to check|to make sure|to keep|to avoid|to confirm|to fix|to update|\
    to regenerate|to refresh|to rebuild|to format|to validate|and fix|and report|and commit|so|because|since";
const CHECKING_VERBS: &str = "run|verify|validate|check|format|lint|test|typecheck|type-check|regenerate|rebuild|build|\
    ensure|make sure|confirm|fix all|fix any|use|apply";
/// These say where a check is run, and leave out no work.
const ANYWHERE: &str = "in order|in sequence|on changed files|on all changed files|on the changed files|on touched files|\
    on modified files|on all files|for errors|for type errors|from the repo root|from repo root|from root|in root|\
    from the repository root|from the project root|from the root|at the repo root";

/// Whether these words say that something has to pass.
pub fn demands(words: Words) -> bool {
    words.has(MUST_PASS) || words.has("ensure|make sure") && words.has("pass|passes|succeeds")
}

/// "Run `a`", "`a` must pass", "Lint: `a`". Where the timing `is_implied`, only a command that checks work is meant.
pub fn passing(words: Words, timing: Option<&Timing>, is_implied: bool) -> Option<Call> {
    let mut rest = words;
    let order = rest.until(PURPOSES);
    // With no time, "is required" tells what is to be installed.
    let is_owed = demands(order) && (timing.is_some() || !order.has("is required|is mandatory"));
    if timing.is_none() && !is_owed || is_conditional(order) || rest.has(", if|, unless|, or|if needed") {
        return None;
    }
    let mut clauses = order.after_each(":|,|;|—|(|and|by|with|via|using");
    let is_wanted = |command: &String| {
        let is_tied = timing.is_some_and(Timing::has_paths) && !names::lasts(command) && !names::is_incidental(command);
        names::checks(command) || command.contains("generate") || is_tied
    };
    let commands = clauses.find_map(|clause| {
        let before = order.before(clause);
        let is_free = before.codes().next().is_none() && !before.has(BANS) && !before.has(LOOSE) && !is_placed(before);
        // After "with", code is a command only where it is the means of a check.
        let is_means = before.tails().last().is_some_and(|last| last.starts("by|with|via|using"));
        let is_ordered = !is_means
            || before.has("must be formatted")
            || before.after_each(":|,").any(|mut it| it.skip(OPENERS).starts(CHECKING_VERBS));
        let (commands, is_run) = proof(clause).filter(|_| is_free && is_ordered)?;
        let is_any = timing.is_none_or(|timing| timing.after.is_empty());
        let is_unfit = |command: &String| names::lasts(command) || is_any && names::installs(command);
        let is_meant = (is_run || is_owed) && !is_implied && !is_means && !commands.iter().any(is_unfit);
        (is_meant || commands.iter().all(is_wanted)).then_some(commands)
    });
    Some(passed(commands?, timing.cloned().unwrap_or_default()))
}

/// The checking commands that an order names in any other words. An item of a checklist `is_listed`, and needs no verb.
pub fn mentioned(mut words: Words, timing: &Timing, is_listed: bool) -> Option<Call> {
    let order = words.until(&format!("—|{PURPOSES}"));
    let is_ordered = is_listed || order.after_each(":|,").any(|mut it| it.skip(OPENERS).starts(CHECKING_VERBS));
    let is_hedged = is_conditional(order)
        || order.has(LOOSE)
        || order.has("not|never|don't|avoid|skip|no need|uses|will|/")
        || is_placed(order)
        || words.has(
            "if|when|unless|optional|optionally|as needed|only for|only on|, or|— or|( or|not needed|not required",
        );
    let check = |code| {
        let command = names::chain(code)?;
        if names::checks(&command) { Some(command) } else { names::script(&command) }
    };
    let commands: Vec<_> = order.codes().map(check).collect::<Option<_>>()?;
    (is_ordered && !is_hedged && !commands.is_empty()).then(|| passed(commands, timing.clone()))
}

/// "Run it before pushing", said of the checking commands in its `subject`.
pub fn of_pronoun(subject: Words, clause: Words) -> Option<Call> {
    let (timing, others) = Timing::take(clause);
    let mut order = Words(&others);
    let is_run = order.eat("run") && is_over(*order.skip("it|this|them|these|both|command|commands|checks|locally"));
    let is_plain = !subject.has(BANS) && !subject.has("or|e.g|such as") && !is_conditional(subject);
    let commands = subject.codes().map(|code| names::chain(code).filter(|command| names::checks(command)));
    let commands: Vec<_> = commands.collect::<Option<_>>()?;
    (is_run && is_plain && !commands.is_empty()).then_some(passed(commands, timing?))
}

/// The check that these commands pass in time.
pub fn passed(commands: Vec<String>, timing: Timing) -> Call {
    // A check in a folder is for that folder's files.
    let folders: Option<Vec<_>> = commands.iter().map(|it| it.strip_prefix("cd ")?.split(' ').next()).collect();
    let folders = folders.into_iter().flatten().map(|folder| format!("{}/", folder.trim_end_matches('/')));
    let after = if timing.after.is_empty() { folders.collect() } else { timing.after };
    Call::new("passed", commands).with("after", after).with("before", timing.before)
}

/// Whether these words say where, or for what, an order holds.
fn is_placed(words: Words) -> bool {
    words.tails().any(|rest| rest.starts("for|in|from|on|after|before") && !rest.starts(ANYWHERE))
}

/// The commands in `clause`, and whether a verb says to run them.
fn proof(mut clause: Words) -> Option<(Vec<String>, bool)> {
    clause.attempt(|next| {
        next.skip("all|every|each|code|changes|change|commit|commits|pr|prs").eat(MUST_PASS).then_some(())
    });
    let verbs = "run|running|re-run|rerun|execute|ensure|make sure|verify|confirm|check that|validate with|verify with|\
        format with|lint with|check with";
    let is_run = clause.skip(OPENERS).eat(verbs);
    // "Run the tests with `a`".
    if is_run && clause.skip("that|both").0.len() > 1 {
        clause.attempt(|next| {
            let what = next.until("with|using|via|(|:");
            (what.codes().next().is_none() && what.0.len() < 6 && !is_placed(what) && next.eat("with|using|via|(|:"))
                .then_some(())
        });
    }
    let commands = clause.list(ALL_OF, names::chain)?;
    clause.skip(MUST_PASS).skip(&[ANYWHERE, PASSING].join("|"));
    let is_whole = is_explained(clause) && !clause.starts("( or") || clause.skip(",").is_empty();
    is_whole.then_some((commands, is_run))
}
