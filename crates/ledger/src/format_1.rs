//! Reads format 1, which kept a run's terms as texts in its memo, and some of the memo's own values as plain text.

use std::collections::BTreeMap;

use checkrein_core::{Entry, Event, Happening, MAIN, Role, RunState, Terms, Verdict};
use serde::de::IgnoredAny;
use serde_json::json;

/// Brings to `run` the terms that a line's `memo` changes, and leaves the rest of it as JSON. False if one is damaged.
pub(crate) fn upgrade(memo: &mut BTreeMap<String, String>, run: &mut RunState) -> bool {
    let Terms { mut settings, mut rule_files, mut limits, .. } = run.terms().clone();
    let (mut happenings, mut is_whole) = (Vec::new(), true);
    memo.retain(|key, value| {
        let mut roles = |role: fn(String) -> Role| {
            let is_same_kind =
                |old: &&Role| std::mem::discriminant(*old) == std::mem::discriminant(&role(String::new()));
            happenings.extend(run.roles().iter().filter(is_same_kind).cloned().map(Happening::Left));
            happenings.extend(value.split_whitespace().map(|name| Happening::Joined(role(name.to_owned()))));
        };
        match key.as_str() {
            "settings" => settings = Some(value.clone()).filter(|path| !path.is_empty()),
            "rule files" => rule_files = value.lines().map(str::to_owned).collect(),
            "limits" if value.is_empty() => limits = Default::default(),
            "limits" => is_whole = serde_json::from_str(value).map(|given| limits = given).is_ok(),
            "guests" => roles(Role::ReportsSteps),
            "metered" => roles(Role::Metered),
            "over" => happenings.push(Happening::Halted),
            _ => return true,
        }
        false
    });
    for (key, value) in memo.iter_mut().filter(|(_, value)| !value.is_empty()) {
        if key.ends_with("approved") {
            *value = json!(value.split(' ').collect::<Vec<_>>()).to_string();
        } else if serde_json::from_str::<IgnoredAny>(value).is_err() {
            *value = json!(value).to_string();
        }
    }
    happenings.push(Happening::Bound(Terms { settings, rule_files, limits, ..Terms::default() }));
    for what in happenings {
        let (steps, event) = (run.spent().steps, Event { at: run.now(), agent: MAIN.to_owned(), what });
        run.restore(&Entry { steps, event, verdict: Verdict::Proceed, caveat: None, breaches: Vec::new() });
    }
    is_whole
}
