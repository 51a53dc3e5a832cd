//! Findings in the forms that code hosts read: SARIF 2.1.0, and GitHub's annotations.

use std::collections::BTreeMap;

use checkrein_lint::Severity;
use serde_json::{Value, json};

/// The form of a report of findings.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// For a person
    #[default]
    Text,
    /// For a script
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Text, with annotations for GitHub Actions
    Github,
}

/// Something to point out at a place in a file.
pub struct Finding<'a> {
    /// The id of the rule that found it.
    pub rule: &'a str,
    /// What that rule says.
    pub about: &'a str,
    pub level: Severity,
    pub message: String,
    /// The file, from the top of the repository.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
}

/// The name of a level, given a format's word for a note.
fn name(level: Severity, note: &str) -> &str {
    match level {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => note,
    }
}

/// A SARIF log of one run of checkrein.
pub fn sarif(findings: &[Finding]) -> Value {
    let rules: BTreeMap<_, _> = findings.iter().map(|finding| (finding.rule, finding.about)).collect();
    let rules: Vec<_> =
        rules.iter().map(|(id, about)| json!({"id": id, "shortDescription": sarif_text(about)})).collect();
    let result = |Finding { rule, level, message, path, line, .. }: &Finding| {
        let place = json!({"artifactLocation": {"uri": uri(path)}, "region": {"startLine": line.max(&1)}});
        let locations = [json!({"physicalLocation": place})];
        json!({"ruleId": rule, "level": name(*level,"note"), "message": sarif_text(message), "locations": locations})
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "checkrein", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": findings.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

/// In a SARIF message, braces would be a placeholder and `[…](…)` a link.
fn sarif_text(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

fn uri(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte);
    path.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}

/// The workflow command that has GitHub show a finding beside its line.
pub fn annotation(Finding { rule, level, message, path, line, .. }: &Finding) -> String {
    let data =
        |text: &str| crate::output::printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"));
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    format!(
        "::{} file={},line={line},title={}::{}",
        name(*level, "notice"),
        property(path),
        property(rule),
        data(message)
    )
}

/// Text for a workflow's log, where `##[` starts a command anywhere on a line. No line of it may start with `::`.
pub fn for_log(text: &str) -> String {
    text.replace("##[", "## [")
}
