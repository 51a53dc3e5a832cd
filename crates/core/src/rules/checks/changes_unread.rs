//! A call that would change a file that the agent has not looked at.

use crate::rules::history::is_work;
use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Need, Spec, Takes, Touched};

pub const SPEC: Spec = Spec {
    name: "changes_unread",
    signature: r#"changes_unread("src/**")"#,
    doc: "Changes a file that exists and was not read earlier in the conversation. Paths, if given, narrow it to those.",
    takes: Takes { least: 0, ..Takes::PATHS },
    needs: &[Need::Reads],
    judge: Judge::Action(judge),
    ..Spec::BLANK
};

fn judge(arguments: &Arguments, action: &Action) -> Finding {
    let Some(history) = action.history else { return Finding::needs_a_run() };
    let counts = |file: &&Touched| {
        file.exists && is_work(&file.path) && (arguments.listed.is_empty() || file.is_among(arguments.all()))
    };
    match action.facts.writes.iter().filter(counts).find(|file| !history.knows(&file.path)) {
        Some(_) if history.missed_reads => Finding::not_recorded(),
        unread => Finding::of(
            unread.map(|file| format!("this call changes {}, which you have not read; read it first", file.path)),
        ),
    }
}
