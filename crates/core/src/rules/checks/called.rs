//! The agent has used a tool that it must.

use crate::rules::history::History;
use crate::rules::spec::Judge;
use crate::rules::{Arguments, Finding, Given, Spec, Takes};

pub const SPEC: Spec = Spec {
    name: "called",
    signature: r#"called("Skill", skill = "review")"#,
    doc: "One of these tools was called in this run, with arguments that fit as for `calls`, and did not fail.",
    takes: Takes { named: &["*"], ..Takes::TEXTS },
    judge: Judge::State(judge),
    ..Spec::BLANK
};

fn judge(arguments: &Arguments, history: &History, _: &Given) -> Finding {
    let with = arguments.named.iter().map(|(name, value)| format!(" with `{name}` as `{value}`"));
    let fault = || format!("you have not called {}{}", arguments.listed.join(" or "), with.collect::<String>());
    Finding::of((!history.called.contains(arguments)).then(fault))
}
