//! A call that would change a file beyond the task's scope.

use crate::rules::history::is_work;
use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Need, Spec, Takes, Touched, paths};

pub const SPEC: Spec = Spec {
    name: "writes_outside",
    signature: r#"writes_outside("src/**", "tests/**")"#,
    doc: "Changes any file but these. The system's folder for temporary files is always allowed.",
    takes: Takes { named: &["except_by"], ..Takes::PATHS },
    needs: &[Need::Changes],
    judge: Judge::Action(judge),
    ..Spec::BLANK
};

pub const NO_OUT_OF_SCOPE_WRITES: Spec = Spec {
    name: "no_out_of_scope_writes",
    signature: "no_out_of_scope_writes",
    doc: "Changes a file of the project that the task's `scope_contract.json` forbids, or does not allow.",
    needs: &[Need::Scope, Need::Changes],
    judge: Judge::Action(judge_by_contract),
    ..Spec::BLANK
};

const SOFT: [&str; 3] = ["docs/**", "README.md", "**/*.md"];
/// The files in which an agent keeps track of any task.
const BOOKKEEPING: [&str; 2] = ["agent_state.json", "task_board.json"];

fn judge(arguments: &Arguments, action: &Action) -> Finding {
    let is_temporary = |file: &Touched| paths::is_outside(&file.path) && file.is_among(paths::TEMPORARY.into_iter());
    // Making the folder that the scope lies in is within it.
    let leads_there = |file: &Touched| {
        !file.tree
            && !file.exists
            && arguments.all().any(|pattern| std::path::Path::new(paths::stem(pattern)).starts_with(&file.path))
    };
    let stray = action
        .facts
        .writes
        .iter()
        .find(|file| !file.is_among(arguments.all()) && !is_temporary(file) && !leads_there(file));
    Finding::of(stray.map(|file| format!("{} {}, which is out of scope", action.it("changes", "changed"), file.path)))
}

fn judge_by_contract(_: &Arguments, action: &Action) -> Finding {
    let mut files = action.facts.writes.iter().filter(|file| is_work(&file.path)).peekable();
    let Some(scope) = &action.facts.scope else {
        return files
            .peek()
            .map_or(Finding::Passed, |_| Finding::not_judged("no readable scope_contract.json was found"));
    };
    let it = action.it("changes", "changed");
    Finding::of(files.find_map(|Touched { path, tree, .. }| {
        let own = path.strip_prefix(&scope.package).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path);
        let fits =
            |pattern: &str| paths::fnmatch(pattern, own) || (*tree && paths::fnmatch(pattern, &format!("{own}/*")));
        let among = |patterns: &[String]| patterns.iter().any(|pattern| fits(pattern));
        let is_soft = scope.docs_paths_soft.as_deref().map_or_else(|| SOFT.into_iter().any(fits), among);
        if among(&scope.forbidden_files) {
            Some(format!("{it} {path}, which the scope contract forbids"))
        } else if among(&scope.allowed_files) || is_soft || BOOKKEEPING.contains(&own) {
            None
        } else {
            Some(format!("{it} {path}, and the scope contract allows only {}", scope.allowed_files.join(", ")))
        }
    }))
}
