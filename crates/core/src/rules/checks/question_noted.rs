//! An agent that was unsure has asked, and not guessed.

use crate::rules::history::History;
use crate::rules::spec::Judge;
use crate::rules::{Arguments, Finding, Given, Spec, Takes};

pub const SPEC: Spec = Spec {
    name: "question_noted",
    signature: r#"question_noted("docs/questions/**")"#,
    doc: "An agent that said it was unsure, or was told that it was stuck, has asked a person or written a note \
          there (by default `QUESTIONS.md`).",
    takes: Takes { least: 0, ..Takes::PATHS },
    scopes: |arguments| vec![notes(arguments)],
    judge: Judge::State(judge),
    ..Spec::BLANK
};

pub const OPENED_QUESTION_WHEN_UNSURE: Spec = Spec {
    name: "opened_question_when_unsure",
    signature: "opened_question_when_unsure",
    doc: "As `question_noted()`.",
    takes: Takes::NOTHING,
    ..SPEC
};

const NOTES: [&str; 3] = ["QUESTIONS.md", "*[Qq]uestion*.md", "**/questions/*.md"];

fn notes(arguments: &Arguments) -> Vec<String> {
    if arguments.listed.is_empty() { NOTES.map(str::to_owned).into() } else { arguments.listed.clone() }
}

fn judge(arguments: &Arguments, history: &History, _: &Given) -> Finding {
    let notes = notes(arguments);
    let doubt = history.doubt.as_ref().filter(|_| !history.has_asked && history.changed_in(&notes).is_none());
    Finding::of(
        doubt.zip(notes.first()).map(|(doubt, note)| {
            format!("{doubt}, and there is no question note; write what you need to know in {note}")
        }),
    )
}
