//! A restriction that the host accepts and does not apply.

use checkrein_hosts::schema::{Entry, Node};

use crate::definition::Definition;
use crate::text::listed;
use crate::{Finding, Host, Kind, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "ignored-key",
    summary: "A restriction that the host accepts and does not apply.",
    explanation: "Codex 0.149 and later are reported to give a subagent the sandbox and the MCP servers of its parent \
        (openai/codex issues 40130 and 45482).",
    sample: Sample {
        path: ".codex/agents/reviewer.toml",
        bad: "name = \"a\"\ndescription = \"b\"\ndeveloper_instructions = \"c\"\nsandbox_mode = \"read-only\"\n",
        good: "name = \"a\"\ndescription = \"b\"\ndeveloper_instructions = \"c\"\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(check),
};

fn check(definition: &Definition) -> Vec<Finding> {
    if definition.file.kind != Kind::Agent(Host::CODEX) {
        return Vec::new();
    }
    let servers = definition.node.get("mcp_servers").into_iter().flat_map(Node::entries);
    let is_restriction = |it: &&Entry| {
        listed("enabled_tools disabled_tools", &it.key)
            || (it.key == "enabled" && it.node.scalar().is_some_and(|flag| flag == "false"))
    };
    let restrictions = servers.flat_map(|server| server.node.entries()).filter(is_restriction);
    let finding = |entry: &Entry| {
        let fault = format!("`{}` may not hold in an agent's file", entry.key);
        let outcome = "is reported to ignore it, and to give the agent what its parent has";
        definition.finding(&entry.span, Severity::Warning, &fault, outcome, "restrict the parent session instead")
    };
    definition.node.entry("sandbox_mode").into_iter().chain(restrictions).map(finding).collect()
}
