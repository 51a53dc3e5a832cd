//! Finds the scope contract of the task in hand.

use std::path::Path;

use checkrein_core::rules::{Need, Rule, Scope};
use serde_json::Value;

use super::edits::text_of;

/// The contract that `rules` ask for in the project at `root`: the root's, or else that of a package that `is_meant`.
pub fn of<'r>(
    rules: impl IntoIterator<Item = &'r Rule>,
    root: &Path,
    is_meant: impl Fn(&str) -> bool,
) -> Option<Scope> {
    let asking = rules.into_iter().filter(|rule| rule.check.needs(Need::Scope));
    let package = asking.map(|rule| rule.package.as_str()).find(|package| is_meant(package))?;
    Some(Scope { package: package.to_owned(), ..contract(&root.join(package))? })
}

/// The contract of the task that `agent_state.json` calls active, or else the project's one contract.
pub fn contract(root: &Path) -> Option<Scope> {
    let state: Option<Value> =
        text_of(&root.join("agent_state.json")).and_then(|text| serde_json::from_str(&text).ok());
    let task =
        state.as_ref().and_then(|state| state.get("active_task_id")?.as_str()).filter(|task| !task.contains('/'));
    let own = task.into_iter().flat_map(|task| [format!("outputs/scope/{task}.json"), format!("scope/{task}.json")]);
    let mut files = own.chain(["scope_contract.json", "docs/scope_contract.json"].map(str::to_owned));
    serde_json::from_str(&files.find_map(|file| text_of(&root.join(file)))?).ok()
}
