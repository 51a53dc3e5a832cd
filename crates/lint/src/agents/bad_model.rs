//! A model's name in another host's form.

use checkrein_hosts::claude::schema::MODEL_ALIASES;

use crate::definition::Definition;
use crate::text::{listed, quoted};
use crate::{Finding, Host, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "bad-model",
    summary: "A model's name in another host's form.",
    explanation: "opencode wants `provider/model`. Claude Code wants an alias or a full id, with no provider.",
    sample: Sample {
        path: ".opencode/agents/reviewer.md",
        bad: "---\nmodel: sonnet\n---\n",
        good: "---\nmodel: anthropic/claude-sonnet-4-5\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(check),
};

fn check(definition: &Definition) -> Vec<Finding> {
    let finding = |key| {
        let node = definition.node.get(key)?;
        let model = node.text()?;
        let (severity, fault, outcome, help) = match definition.host {
            Host::OPENCODE if !model.contains(['/', '{']) => (
                Severity::Error,
                "names no provider",
                "cannot find the model (version 2 ignores the key)",
                "write it as `provider/model`",
            ),
            Host::CLAUDE if !is_claude(model) => (
                Severity::Warning,
                "is neither an alias nor a Claude model's id",
                "asks for it as written, which only a gateway may answer",
                "use `sonnet`, `opus`, `haiku`, `inherit` or a full id",
            ),
            _ => return None,
        };
        Some(definition.finding(&node.span, severity, &format!("the model {} {fault}", quoted(model)), outcome, help))
    };
    ["model", "small_model"].into_iter().filter_map(finding).collect()
}

fn is_claude(model: &str) -> bool {
    let model = model.trim().trim_end_matches("[1m]").to_lowercase();
    listed(MODEL_ALIASES, &model) || model.starts_with("arn:") || (model.contains("claude") && !model.contains('/'))
}
