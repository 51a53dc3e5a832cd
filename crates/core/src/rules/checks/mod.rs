//! The built-in checks, one to a module.

mod adds_dependency;
mod adds_text;
pub(super) mod called;
pub(super) mod calls;
mod changed_together;
pub(super) mod changes_guard;
pub(super) mod changes_unread;
mod deletes_outside;
mod discards_work;
mod fresh;
pub(super) mod passed;
pub(super) mod pointers_alive;
mod pushes_to;
mod question_noted;
mod reads;
mod runs;
mod was_read;
mod writes;
mod writes_outside;

use super::Spec;

/// Every built-in check.
pub static CHECKS: &[Spec] = &[
    writes::SPEC,
    reads::SPEC,
    runs::SPEC,
    pushes_to::SPEC,
    discards_work::SPEC,
    deletes_outside::SPEC,
    adds_dependency::SPEC,
    calls::SPEC,
    adds_text::SPEC,
    writes_outside::SPEC,
    changes_unread::SPEC,
    changes_guard::SPEC,
    was_read::SPEC,
    called::SPEC,
    fresh::SPEC,
    pointers_alive::SPEC,
    passed::SPEC,
    changed_together::SPEC,
    question_noted::SPEC,
    writes::NO_RELEASE_SCRIPT_EDITS,
    writes_outside::NO_OUT_OF_SCOPE_WRITES,
    adds_dependency::NEW_DEPENDENCY_APPROVED,
    was_read::STATE_FILE_FRESH,
    passed::TESTS_PASS,
    question_noted::OPENED_QUESTION_WHEN_UNSURE,
];

/// The tables of [`CHECKS`], in Markdown.
pub fn reference() -> String {
    let table = |title: &str, is_on_actions: bool| {
        let specs = CHECKS.iter().filter(|spec| spec.is_on_actions() == is_on_actions);
        let rows: String = specs.map(|spec| format!("| `{}` | {} |\n", spec.signature, spec.doc)).collect();
        format!("\n{title}\n|---|---|\n{rows}")
    };
    table("| on actions | catches a call that |", true) + &table("| on the state | holds when |", false)
}
