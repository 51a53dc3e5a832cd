//! A change to some files comes with a change to others.

use crate::rules::history::History;
use crate::rules::spec::Judge;
use crate::rules::{Arguments, Finding, Given, Spec, Takes};

pub const SPEC: Spec = Spec {
    name: "changed_together",
    signature: r#"changed_together("src/api/**", "CHANGELOG.md")"#,
    doc: "If a file of the first pattern was changed, so was one of each of the others.",
    takes: Takes { least: 2, ..Takes::PATHS },
    judge: Judge::State(judge),
    ..Spec::BLANK
};

fn judge(arguments: &Arguments, history: &History, _: &Given) -> Finding {
    if history.missed_facts {
        return Finding::not_recorded();
    }
    Finding::of(history.last_change(arguments.all().take(1)).and_then(|(changed, _)| {
        let missing = arguments.all().skip(1).find(|pattern| history.last_change([*pattern].into_iter()).is_none())?;
        Some(format!("{changed} was changed and {missing} was not"))
    }))
}
