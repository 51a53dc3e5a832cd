//! A change to some files comes with a change to others.

use std::slice;

use crate::rules::history::History;
use crate::rules::spec::Judge;
use crate::rules::{Arguments, Finding, Given, Need, Spec, Takes};

pub const SPEC: Spec = Spec {
    name: "changed_together",
    signature: r#"changed_together("src/api/**", "CHANGELOG.md")"#,
    doc: "If a file of the first pattern was changed, so was one of each of the others.",
    takes: Takes { least: 2, ..Takes::PATHS },
    needs: &[Need::Content],
    scopes: |arguments| arguments.listed.iter().map(|pattern| vec![pattern.clone()]).collect(),
    judge: Judge::State(judge),
    ..Spec::BLANK
};

fn judge(arguments: &Arguments, history: &History, _: &Given) -> Finding {
    if history.missed_facts {
        return Finding::not_recorded();
    }
    let mut changes = arguments.listed.iter().map(|pattern| (pattern, history.changed_in(slice::from_ref(pattern))));
    Finding::of(changes.next().and_then(|(_, changed)| {
        let (changed, (missing, _)) = (changed?, changes.find(|(_, changed)| changed.is_none())?);
        Some(format!("{changed} was changed and {missing} was not"))
    }))
}
