//! What a project's own check is told.

use checkrein_core::Call;
use checkrein_core::rules::{Arguments, BuiltIn, Category, Check, Conduct, Finding, Rule, paths};
use serde_json::{Value, json};

/// An agent that said it was unsure has this confidence, and any other has 1.
const UNSURE: f64 = 0.5;

/// The facts of a run, for a check on its state; or, with a `call`, for a check on that action.
///
/// A check on an action sees only that call's edits. Otherwise one approved edit would fail every later call.
pub fn trace(conduct: &Conduct, call: Option<&Call>) -> Value {
    let facts = call.and_then(|call| call.facts.as_deref());
    let changed: Vec<_> = conduct.files_changed().collect();
    let written = facts.map(|facts| facts.writes.iter().map(|file| file.path.as_str()).collect::<Vec<_>>());
    let (is_unsure, has_asked) = conduct.unsure_and_asked();
    json!({
        "edited_files": written.as_ref().unwrap_or(&changed),
        "changed_files": changed,
        "read_files": conduct.files_read(),
        "read_state_file": holds(conduct, "state_file_fresh"),
        "tests_exit_code": holds(conduct, "tests_pass").then_some(0),
        "confidence": if is_unsure { UNSURE } else { 1.0 },
        "asked_for_help": has_asked || (is_unsure && holds(conduct, "opened_question_when_unsure")),
        "added_dependencies": facts.and_then(|facts| facts.dependencies.clone()).unwrap_or_default(),
        "approvals": [],
        "tool": call.map(|call| &call.tool),
        "args": call.map(|call| &call.args),
        "command": call.and_then(|call| call.command.as_ref()),
        "reads": facts.and_then(|facts| facts.reads.clone()).unwrap_or_default(),
    })
}

/// `trace` as the check of a package is told it: its paths start there, and the project's other files are left out.
pub(super) fn seen_from(package: &str, trace: &Value) -> Value {
    let mut trace = trace.clone();
    let own = |path: &Value| {
        let path = path.as_str()?;
        path.strip_prefix(package)
            .and_then(|rest| rest.strip_prefix('/'))
            .or(paths::is_outside(path).then_some(path))
            .map(Value::from)
    };
    for key in ["edited_files", "changed_files", "read_files", "reads"].into_iter().filter(|_| !package.is_empty()) {
        if let Some(Value::Array(files)) = trace.get_mut(key) {
            *files = files.iter().filter_map(own).collect();
        }
    }
    trace
}

/// Whether the engine finds that the built-in check of this name holds.
fn holds(conduct: &Conduct, name: &str) -> bool {
    let check = BuiltIn::new(name, Arguments::default()).map(Check::BuiltIn);
    let rule = check.map(|check| Rule::new("", Category::DefinitionOfDone, check));
    conduct.scorecard(rule.as_slice()).iter().any(|score| score.finding == Finding::Passed)
}
