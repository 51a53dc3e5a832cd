//! A call that would delete what is not the project's to delete.

use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Need, Spec, Takes, paths};

pub const SPEC: Spec = Spec {
    name: "deletes_outside",
    signature: r#"deletes_outside("~/.cache")"#,
    doc: "Deletes the project itself, its `.git`, or anything outside it but temporary files and these paths.",
    takes: Takes { least: 0, ..Takes::PATHS },
    needs: &[Need::Deletions],
    judge: Judge::Action(judge),
    ..Spec::BLANK
};

fn judge(arguments: &Arguments, action: &Action) -> Finding {
    let Some(deleted) = action.facts.of_line(&action.facts.deleted) else { return Finding::not_recorded() };
    let path = deleted.iter().find(|path| !paths::cover(arguments.all(), path, true));
    Finding::of(path.map(|path| match path.as_str() {
        "." => "this call deletes the whole project".to_owned(),
        ".git" => "this call deletes the project's history".to_owned(),
        path => format!("this call deletes {path}, which is outside the project"),
    }))
}
