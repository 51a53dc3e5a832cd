//! A tool's name that the host does not have.

use std::ops::Range;

use checkrein_hosts::claude::schema as claude;
use checkrein_hosts::gemini::schema as gemini;
use checkrein_hosts::opencode::schema as opencode;
use checkrein_hosts::schema::Node;

use super::permissions::{by_strength, tool_and_argument, tools_in};
use crate::definition::Definition;
use crate::text::{listed, nearest, quoted};
use crate::{Finding, Host, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "unknown-tool",
    summary: "A tool's name that the host does not have.",
    explanation: "A grant of it gives nothing, and a ban of it bans nothing. Gemini CLI rejects the agent.",
    sample: Sample {
        path: ".claude/agents/reviewer.md",
        bad: "---\nname: reviewer\ndescription: Reviews changes.\ntools: Read, chrome-mcp\n---\n",
        good: "---\nname: reviewer\ndescription: Reviews changes.\ntools: Read, mcp__chrome__click\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(check),
};

fn check(definition: &Definition) -> Vec<Finding> {
    let named = |key| definition.node.get(key).map(tools_in).unwrap_or_default();
    match (definition.host, definition.name) {
        (Host::CLAUDE, Some(_)) => {
            let tools = named("tools").into_iter().chain(named("disallowedTools"));
            tools.filter_map(|(call, span)| in_claude(definition, tool_and_argument(call).0, span)).collect()
        }
        (Host::CLAUDE, None) => {
            by_strength(definition).iter().filter_map(|it| in_claude(definition, it.tool, &it.span)).collect()
        }
        (Host::GEMINI, Some(_)) => {
            let tools = definition.node.get("tools").map_or(&[][..], Node::items);
            tools.iter().filter_map(|tool| in_gemini(definition, tool.text()?, &tool.span)).collect()
        }
        (Host::OPENCODE, _) => in_opencode(definition),
        _ => Vec::new(),
    }
}

fn in_claude(definition: &Definition, tool: &str, span: &Range<usize>) -> Option<Finding> {
    if listed(claude::TOOLS, tool) || tool.starts_with("mcp__") || tool.contains('*') {
        return None;
    }
    let could_be_new = tool.starts_with(char::is_uppercase) && tool.chars().all(char::is_alphabetic);
    let (severity, help) = match nearest(tool, claude::TOOLS.split_whitespace()) {
        _ if listed(claude::FORMER_TOOLS, tool) => (Severity::Info, "remove it; only earlier versions had it".into()),
        Some(right) => (Severity::Error, format!("use `{right}`")),
        None if could_be_new => (Severity::Warning, "remove it, unless a later version has it".into()),
        None => (Severity::Error, "an MCP tool is `mcp__SERVER__TOOL`, and a program is run with `Bash`".into()),
    };
    Some(definition.finding(span, severity, &not_a_tool(tool), "neither grants nor bans anything by that name", &help))
}

fn in_gemini(definition: &Definition, tool: &str, span: &Range<usize>) -> Option<Finding> {
    if listed(gemini::TOOLS, tool) || tool == "*" || tool.starts_with("mcp_") || tool.starts_with("discovered_tool_") {
        return None;
    }
    let help = nearest(tool, gemini::TOOLS.split_whitespace())
        .map_or("use a name like `read_file`, `run_shell_command` or `mcp_SERVER_TOOL`".into(), |it| {
            format!("use `{it}`")
        });
    Some(definition.finding(span, Severity::Error, &not_a_tool(tool), definition.schema.if_invalid, &help))
}

/// opencode takes any name, for a custom tool. These are ones that people expect to be its own.
fn in_opencode(definition: &Definition) -> Vec<Finding> {
    let permission = definition.node.get("permission");
    let finding = |(wrong, right): (&str, &str)| {
        let entry = permission?.entry(wrong)?;
        let is_covered = permission?.get(right).is_some_and(|it| it.scalar() == entry.node.scalar());
        let severity = if is_covered { Severity::Info } else { Severity::Warning };
        let fault = format!("`{wrong}` is not a permission");
        Some(definition.finding(&entry.span, severity, &fault, "applies it to no tool", &format!("use `{right}`")))
    };
    opencode::NOT_PERMISSIONS.into_iter().filter_map(finding).collect()
}

fn not_a_tool(name: &str) -> String {
    format!("{} is not a tool", quoted(name))
}
