//! A call that would add banned text to a file.

use crate::rules::spec::{Action, Judge};
use crate::rules::{Added, Arguments, Finding, Need, Spec, Takes, paths};

pub const SPEC: Spec = Spec {
    name: "adds_text",
    signature: r#"adds_text("console.log(", "@ts-ignore", in = "src/**")"#,
    doc: "Adds a line that holds one of these texts, to any file of the project or to those under `in`.",
    takes: Takes { named: &["in", "except_by"], ..Takes::TEXTS },
    needs: &[Need::Added, Need::Changes],
    judge: Judge::Action(judge),
    ..Spec::BLANK
};

fn judge(arguments: &Arguments, action: &Action) -> Finding {
    let Some(added) = &action.facts.added else { return Finding::not_recorded() };
    let counts = |Added { path, .. }: &&Added| match arguments.values("in").next() {
        Some(_) => paths::cover(arguments.values("in"), path, false),
        // The rule itself has to spell the text out.
        None => !paths::is_outside(path) && !paths::cover(["agent-rules.*"].into_iter(), path, false),
    };
    Finding::of(added.iter().filter(counts).find_map(|Added { path, text }| {
        arguments
            .all()
            .find(|banned| text.contains(banned))
            .map(|banned| format!("{} `{banned}` to {path}", action.it("adds", "added")))
    }))
}
