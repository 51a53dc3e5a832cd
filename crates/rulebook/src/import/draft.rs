//! A rule that is about to be written.

use std::path::Path;

use checkrein_core::rules::{Category, Check, Finding, Rule, Severity};
use checkrein_core::{Policy, one_line};
use checkrein_policy::rules as rule_file;

use super::guess::{Call, Guess};
use crate::examples::{THEN, judge};

/// A draft's name, and the examples that it should catch and let through.
struct Sample {
    name: String,
    matches: Vec<String>,
    spares: Vec<String>,
}

/// The rule for a guess, with the examples that hold. None if it is unsound, or would catch what is offered instead.
pub(super) fn of_guess(Guess { category, call, instead }: Guess, root: &Path) -> Option<Rule> {
    let sample = sample(&call, &instead);
    let tried = |call: &Call| {
        let rule = of_check(category, &call.spelling())?;
        let policy = Policy { rules: vec![rule.clone()], ..Policy::default() };
        let catches = |example: &&String| matches!(judge(&policy, example, root), Ok(Finding::Failed(_)));
        let matches: Vec<_> = sample.matches.iter().filter(catches).cloned().collect();
        let passes = |example: &&String| judge(&policy, example, root) == Ok(Finding::Passed);
        let (spares, caught): (Vec<_>, Vec<_>) = sample.spares.iter().partition(passes);
        let rule = Rule { matches, spares: spares.into_iter().cloned().collect(), ..rule };
        Some((rule, caught))
    };
    let (mut rule, mut caught) = tried(&call)?;
    if call.check == "runs" && !caught.is_empty() {
        (rule, caught) = tried(&call.clone().with("except", caught))?;
    }
    // A rule that catches nothing, or that even its own remedy does not meet, is no rule.
    if !caught.is_empty() || rule.matches.is_empty() && !sample.matches.is_empty() {
        return None;
    }
    rule.id = match (category, call.check) {
        (_, "changes_unread") => slug(&sample.name),
        (Category::Forbidden, _) => slug(&format!("no {}", sample.name)),
        (Category::Approval, _) => slug(&format!("ask before {}", sample.name)),
        _ => slug(&sample.name),
    };
    Some(rule)
}

fn sample(call: &Call, instead: &[String]) -> Sample {
    let first = call.listed.first().map_or("", String::as_str);
    let file = |pattern: &str| {
        pattern.replace("**", "example").replace('*', "example") + if pattern.ends_with('/') { "example" } else { "" }
    };
    let edit = format!(
        "Edit({})",
        call.value("after").or(call.value("before_changing")).map_or("src/example".to_owned(), file)
    );
    let change = format!("Edit({})", file(first));
    let held = call.value("before").map(|command| format!("{THEN}{command}")).unwrap_or_default();
    let (name, matches, spares) = match call.check {
        "runs" => {
            let text = call.value("containing").map(|text| format!(" -m '{text}: x'")).unwrap_or_default();
            let name = call.value("containing").unwrap_or(first).to_owned();
            (name, call.listed.iter().map(|it| format!("{}{text}", example(it))).collect(), instead.to_vec())
        }
        "pushes_to" => (
            format!("push to {first}"),
            vec![format!("git push {}origin {first}", call.value("forced").map_or("", |_| "--force "))],
            vec!["git push origin my-change".to_owned()],
        ),
        "writes_outside" => ("edits elsewhere".to_owned(), vec!["Edit(/elsewhere/example)".to_owned()], vec![change]),
        "calls" => (first.to_owned(), vec![format!("{first}()")], Vec::new()),
        "writes" => (format!("edit {first}"), vec![change], vec![format!("Read({})", file(first))]),
        "reads" => (format!("read {first}"), vec![format!("Read({})", file(first))], Vec::new()),
        "adds_text" => (first.to_owned(), vec![format!("echo '{first}' >> src/example")], Vec::new()),
        "adds_dependency" => ("new dependency".to_owned(), vec!["npm install some-new-package".to_owned()], Vec::new()),
        "passed" => {
            let proofs = call.listed.join(THEN);
            (format!("{first} passes"), vec![format!("{edit}{held}")], vec![format!("{edit}{THEN}{proofs}{held}")])
        }
        "changed_together" => {
            let updates: String = call.listed.iter().skip(1).map(|file| format!("{THEN}Edit({file})")).collect();
            (
                format!("update {}", call.listed.last().map_or("", String::as_str)),
                vec![change.clone()],
                vec![change + &updates],
            )
        }
        "tests_pass" => ("tests pass".to_owned(), vec![edit + &held], Vec::new()),
        "was_read" => {
            let reads: String = call.listed.iter().map(|file| format!("Read({file}){THEN}")).collect();
            (format!("read {first} first"), vec![edit.clone()], vec![reads + &edit])
        }
        "called" => {
            let tool = first.replace('*', "mcp__server__");
            (format!("call {first}"), vec![edit.clone()], vec![format!("{tool}(){THEN}{edit}")])
        }
        "discards_work" => ("lost work".to_owned(), Vec::new(), Vec::new()),
        "changes_unread" => ("read before editing".to_owned(), Vec::new(), Vec::new()),
        _ => ("ask when unsure".to_owned(), Vec::new(), Vec::new()),
    };
    Sample { name, matches, spares }
}

/// A shell line that fits this pattern of a command.
fn example(pattern: &str) -> String {
    let program = if pattern.starts_with('-') { "some-program " } else { "" };
    format!("{program}{}", pattern.replace(['<', '>'], ""))
}

/// The rule with a check as it is spelled in the rule file, if that is a sound one.
pub(super) fn of_check(category: Category, check: &str) -> Option<Rule> {
    let text = format!("## {}\n- category: {}\n- check: {check}\n", slug(check), category.name());
    rule_file::parse(&text, "").strict().ok()?.pop()
}

/// A rule whose check is a function that has yet to be written.
pub(super) fn of_stub(category: Category, text: &str) -> Rule {
    Rule::new(slug(text), category, Check::Function(String::new()))
}

fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| (1..30).contains(&word.len()));
    let slug = words.take(6).collect::<Vec<_>>().join("-").to_lowercase();
    if slug.is_empty() { "rule".to_owned() } else { slug }
}

/// A draft as a section of the rule file. Its prose must open with a word, so that Markdown takes it for prose.
pub(super) fn section(rule: &Rule) -> String {
    let fields =
        [("category", rule.category.name().to_owned()), ("severity", Severity::Warn.name().to_owned())].into_iter();
    let fields = fields
        .chain(rule.expires_at.clone().map(|day| ("expires_at", day)))
        .chain([("check", rule.check.to_string())])
        .chain(rule.matches.iter().map(|example| ("matches", format!("`{example}`"))))
        .chain(rule.spares.iter().map(|example| ("spares", format!("`{example}`"))));
    let fields: String = fields.map(|(key, value)| format!("- {key}: {value}\n")).collect();
    format!("\n## {}\n{fields}\n{}\n", rule.id, rule.prose)
}

/// A draft's check as a Python function that fails. None if it is a built-in one.
pub(super) fn stub(rule: &Rule) -> Option<String> {
    let Check::Function(name) = &rule.check else { return None };
    let prose = one_line(&rule.prose, 300);
    Some(format!(
        "\n\ndef {name}(trace: object) -> bool:\n    # {prose}\n    return False  # TODO: return True when the run keeps to the rule.\n"
    ))
}
