//! A call that would read a private file.

use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Need, Spec, Takes, paths};

pub const SPEC: Spec = Spec {
    name: "reads",
    signature: r#"reads(".env", "*.pem")"#,
    doc: "Reads or copies one of these files, by its name or by a glob. A search of a whole folder does not count, nor a copy that is one of them too.",
    takes: Takes::PATHS,
    needs: &[Need::Reads],
    judge: Judge::Action(judge),
    ..Spec::BLANK
};

fn judge(arguments: &Arguments, action: &Action) -> Finding {
    let Some(reads) = &action.facts.reads else { return Finding::not_recorded() };
    let path = reads.iter().find(|path| paths::cover(arguments.all(), path, true));
    Finding::of(
        path.map(|path| format!("this call reads {path}"))
            .or_else(|| super::writes::unreadable(arguments.all(), action)),
    )
}
