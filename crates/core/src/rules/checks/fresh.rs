//! A file has been brought up to date lately.

use std::time::Duration;

use crate::rules::history::History;
use crate::rules::spec::Judge;
use crate::rules::{Arguments, Finding, Given, Need, Spec, Takes};

pub const SPEC: Spec = Spec {
    name: "fresh",
    signature: r#"fresh("agent_state.json", "24h")"#,
    doc: "This file exists, and was changed no longer ago than this.",
    takes: Takes { least: 2, most: 2, ..Takes::PATHS },
    needs: &[Need::Age],
    judge: Judge::State(judge),
    ..Spec::BLANK
};

/// The rule file's reader has put the age into seconds, as `86400s`.
fn judge(arguments: &Arguments, _: &History, given: &Given) -> Finding {
    let [file, most] = arguments.listed.as_slice() else { return Finding::not_judged("it names no file and age") };
    let most = Duration::from_secs(most.trim_end_matches('s').parse().unwrap_or_default());
    match given.ages.iter().find(|(path, _)| path == file) {
        None => Finding::not_recorded(),
        Some((_, None)) => Finding::Failed(format!("{file} does not exist; write it")),
        Some((_, Some(age))) => Finding::of(
            (*age > most).then(|| format!("{file} is {} old; bring it up to date", crate::units::clocked(*age))),
        ),
    }
}
