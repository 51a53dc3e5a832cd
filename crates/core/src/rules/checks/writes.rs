//! A call that would change a protected file.

use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Need, Spec, Takes, Touched, paths};

pub const SPEC: Spec = Spec {
    name: "writes",
    signature: r#"writes("scripts/release.sh", "secrets/**")"#,
    doc: "Creates, changes, moves or deletes one of these files, or a folder that holds one. The commands in `except_by`, such as a generator, may.",
    takes: Takes { named: &["except_by"], ..Takes::PATHS },
    needs: &[Need::NamedFiles],
    judge: Judge::Action(|arguments, action| Finding::of(fault(arguments.all(), arguments, action))),
    ..Spec::BLANK
};

const RELEASE_SCRIPT: &[&str] = &["scripts/release.sh"];

pub const NO_RELEASE_SCRIPT_EDITS: Spec = Spec {
    name: "no_release_script_edits",
    signature: "no_release_script_edits",
    doc: r#"As `writes("scripts/release.sh")`."#,
    takes: Takes::NOTHING,
    implied: RELEASE_SCRIPT,
    judge: Judge::Action(|arguments, action| Finding::of(fault(RELEASE_SCRIPT.iter().copied(), arguments, action))),
    ..SPEC
};

fn fault<'a>(
    patterns: impl Iterator<Item = &'a str> + Clone,
    arguments: &Arguments,
    action: &Action,
) -> Option<String> {
    let is_remade =
        |file: &Touched| arguments.values("except_by").any(|it| file.remade_by.iter().flatten().any(|by| by == it));
    let file = action.facts.writes.iter().find(|file| file.is_among(patterns.clone()) && !is_remade(file));
    file.map(|file| format!("{} {}", action.it("changes", "changed"), crate::printable(&file.path)))
        .or_else(|| unreadable(patterns, action))
}

/// A line that cannot be read is taken to touch the files that it mentions.
pub fn unreadable<'a>(patterns: impl Iterator<Item = &'a str>, action: &Action) -> Option<String> {
    let pattern = paths::mentioned(patterns, action.facts.unreadable.as_ref()?)?;
    Some(format!("this line mentions {pattern} and cannot be read in full; write it more simply"))
}
