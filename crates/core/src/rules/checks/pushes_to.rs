//! A push that would move a protected branch.

use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Need, Pushed, Spec, Takes, paths};

pub const SPEC: Spec = Spec {
    name: "pushes_to",
    signature: r#"pushes_to("main", "release/*")"#,
    doc: "Would move or delete one of these branches on a remote, however the push is spelt. \
          With `forced = true`, only by force.",
    takes: Takes { named: &["forced"], ..Takes::TEXTS },
    needs: &[Need::Pushes],
    judge: Judge::Action(judge),
    ..Spec::BLANK
};

fn judge(arguments: &Arguments, action: &Action) -> Finding {
    let only_forced = arguments.values("forced").any(|value| value == "true");
    let Some(pushes) = action.facts.of_line(&action.facts.pushes) else { return Finding::not_recorded() };
    let mut pushes = pushes.iter().filter(|push| push.forced || !only_forced);
    let is_named = |Pushed { remote, branch, .. }: &&Pushed| {
        let Some(branch) = branch else { return false };
        let names = [branch.clone(), format!("{remote}/{branch}"), format!("refs/heads/{branch}")];
        arguments.all().any(|pattern| names.iter().any(|name| paths::fnmatch(pattern.trim(), name)))
    };
    match pushes.clone().find(is_named).and_then(|push| push.branch.as_ref()) {
        Some(branch) if only_forced => Finding::Failed(format!("this call overwrites the branch {branch}")),
        Some(branch) => Finding::Failed(format!("this call pushes to {branch}")),
        None if pushes.any(|push| push.branch.is_none()) => Finding::not_judged("the branch of a push is not known"),
        None => Finding::Passed,
    }
}
