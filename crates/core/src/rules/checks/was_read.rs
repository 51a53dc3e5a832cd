//! The agent has read what it must.

use crate::rules::history::History;
use crate::rules::spec::Judge;
use crate::rules::{Finding, Need, Spec, Takes};

pub const SPEC: Spec = Spec {
    name: "was_read",
    signature: r#"was_read("api/GUIDE.md", before_changing = "api/**")"#,
    doc: "Each of these files was read in this conversation. With `before_changing`, only work on those files owes that.",
    takes: Takes { named: &["before_changing"], ..Takes::PATHS },
    scopes: |arguments| vec![arguments.values("before_changing").map(str::to_owned).collect()],
    needs: &[Need::Reads],
    judge: Judge::State(|arguments, history, _| judge(arguments.all(), history)),
    ..Spec::BLANK
};

const STATE_FILE: &[&str] = &["agent_state.json"];

pub const STATE_FILE_FRESH: Spec = Spec {
    name: "state_file_fresh",
    signature: "state_file_fresh",
    doc: r#"As `was_read("agent_state.json")`."#,
    takes: Takes::NOTHING,
    implied: STATE_FILE,
    judge: Judge::State(|_, history, _| judge(STATE_FILE.iter().copied(), history)),
    ..SPEC
};

fn judge<'a>(patterns: impl Iterator<Item = &'a str>, history: &History) -> Finding {
    let is_known = |pattern: &&str| history.has_read([*pattern].into_iter());
    let unread: Vec<_> = patterns.filter(|pattern| !is_known(pattern)).collect();
    match unread.as_slice() {
        [] => Finding::Passed,
        _ if history.missed_reads => Finding::not_recorded(),
        _ => Finding::Failed(format!("you have not read {}", unread.join(", "))),
    }
}
