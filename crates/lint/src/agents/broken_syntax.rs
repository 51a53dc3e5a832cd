//! Frontmatter, JSON or TOML that does not parse, or repeats a key.

use crate::text::quoted;
use crate::{File, Finding, Host, Kind, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "broken-syntax",
    summary: "Frontmatter, JSON or TOML that does not parse, or repeats a key.",
    explanation: "opencode then runs the agent with none of its rules. An unquoted `: ` in a top-level value is \
        spared for opencode and Claude Code, which mend it.",
    sample: Sample {
        path: ".opencode/agents/reviewer.md",
        bad: "---\npermission:\n  bash: allow\n    \"rm *\": deny\n---\n",
        good: "---\npermission:\n  bash:\n    \"rm *\": deny\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_host_file(check),
};

fn check(file: &File) -> Vec<Finding> {
    let (document, Some(schema)) = (file.document(), file.schema()) else { return Vec::new() };
    let outcome = format!("{} {}", schema.host, schema.if_broken);
    let language = match file.kind {
        Kind::Agent(host) | Kind::Settings(host) if host.is_toml() => "TOML",
        Kind::Agent(_) => "YAML",
        _ => "JSON",
    };
    let broken = document.broken.iter().map(|(span, why)| {
        let message = format!("this is not valid {language} ({why}): {outcome}");
        Finding::new(file, span.clone(), Severity::Error, message, "mend the indentation, quotes or punctuation here")
    });
    let repeats = document.repeats.iter().map(|span| {
        let key = quoted(file.text().get(span.clone()).unwrap_or_default());
        let (severity, message) = match file.kind {
            Kind::Agent(Host::OPENCODE | Host::GEMINI) => {
                (Severity::Error, format!("{key} is a duplicate key, which is not valid YAML: {outcome}"))
            }
            _ => (Severity::Warning, format!("{key} is a duplicate key: one of its values is lost")),
        };
        Finding::new(file, span.clone(), severity, message, "merge the two")
    });
    broken.chain(repeats).collect()
}
