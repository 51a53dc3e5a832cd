//! A call of a named tool, with certain arguments.

use serde_json::Value;

use crate::Call;
use crate::policy::names;
use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Spec, Takes, paths};

pub const SPEC: Spec = Spec {
    name: "calls",
    signature: r#"calls("mcp__db__*", env = "prod*")"#,
    doc: "Calls one of these tools. Each named argument must fit too, at any depth of the call's arguments.",
    takes: Takes { named: &["*"], ..Takes::TEXTS },
    judge: Judge::Action(judge),
    ..Spec::BLANK
};

fn judge(arguments: &Arguments, Action { call, .. }: &Action) -> Finding {
    if !names_tool(arguments, &call.tool) {
        return Finding::Passed;
    }
    match misfit(arguments, call) {
        // Arguments too large to keep are known only by an excerpt of their text.
        Some(name) if call.args.as_str().is_some_and(|text| text.starts_with('{')) => {
            Finding::Failed(format!("this call of {} is too large to tell its `{name}`; make it in parts", call.tool))
        }
        Some(_) => Finding::Passed,
        None => Finding::Failed(format!("this call is {}", call.label())),
    }
}

/// Whether a call is of one of these tools, with all these named arguments.
pub fn fits(arguments: &Arguments, call: &Call) -> bool {
    names_tool(arguments, &call.tool) && misfit(arguments, call).is_none()
}

pub fn names_tool(arguments: &Arguments, tool: &str) -> bool {
    arguments.all().any(|pattern| is_tool(pattern, tool))
}

/// The first named argument that the call does not have.
fn misfit<'a>(arguments: &'a Arguments, call: &Call) -> Option<&'a str> {
    let fits = |name: &str| arguments.values(name).any(|pattern| has(&call.args, name, &pattern.to_lowercase(), false));
    arguments.named.iter().map(|(name, _)| name.as_str()).find(|name| !fits(name))
}

/// Hosts spell one server's tool `mcp__db__query`, `mcp_db_query` or `db_query`.
fn is_tool(pattern: &str, tool: &str) -> bool {
    // Most calls are of a host's own tools, which no server's name comes before.
    if pattern.contains("__") && !tool.contains('_') {
        return false;
    }
    let plain = |name: &str| {
        let name = name.to_lowercase().replace("__", "_");
        name.strip_prefix("mcp_").filter(|rest| !rest.starts_with('*')).unwrap_or(&name).to_owned()
    };
    names(pattern, tool)
        || paths::fnmatch(&pattern.to_lowercase(), &tool.to_lowercase())
        || paths::fnmatch(&plain(pattern), &plain(tool))
}

fn has(value: &Value, name: &str, pattern: &str, is_inside: bool) -> bool {
    match value {
        Value::Object(fields) => {
            fields.iter().any(|(key, value)| has(value, name, pattern, is_inside || key.eq_ignore_ascii_case(name)))
        }
        Value::Array(items) => items.iter().any(|item| has(item, name, pattern, is_inside)),
        Value::String(text) => is_inside && paths::fnmatch(pattern, &text.trim().to_lowercase()),
        plain => is_inside && paths::fnmatch(pattern, &plain.to_string()),
    }
}
