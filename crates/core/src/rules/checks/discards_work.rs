//! A command that would destroy changes that are in no commit.

use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Need, Spec};

pub const SPEC: Spec = Spec {
    name: "discards_work",
    signature: "discards_work()",
    doc: "Would destroy changes that are in no commit, as `git reset --hard` does when there are some.",
    needs: &[Need::Losses],
    judge: Judge::Action(judge),
    ..Spec::BLANK
};

const MOST_NAMED: usize = 3;

fn judge(_: &Arguments, action: &Action) -> Finding {
    let Some(lost) = action.facts.of_line(&action.facts.lost) else { return Finding::not_recorded() };
    let named = lost.iter().take(MOST_NAMED).map(String::as_str).collect::<Vec<_>>().join(", ");
    let more = if lost.len() > MOST_NAMED { " and more" } else { "" };
    match lost.first() {
        Some(_) => Finding::Failed(format!("this call destroys uncommitted work in {named}{more}")),
        None if action.facts.may_lose_more => Finding::not_judged("git could not tell what a command would discard"),
        None => Finding::Passed,
    }
}
