//! A rule that is about to be written.

use std::path::Path;

use checkrein_core::rules::{Category, Check, Finding, Rule, Severity};
use checkrein_core::{Policy, one_line};
use checkrein_policy::rules as rule_file;
use serde_json::Value;

use super::guess::Guess;
use crate::examples::{THEN, judge};

/// The rule for a guess, with the examples that hold. None if it is unsound, or would catch what is offered instead.
pub(super) fn of_guess(Guess { category, check, arguments, instead }: Guess, root: &Path) -> Option<Rule> {
    let listed: Vec<_> = arguments.iter().map(|argument| Value::from(argument.as_str()).to_string()).collect();
    let mut rule = of_check(category, &format!("{check}({})", listed.join(", ")))?;
    let first = arguments.first().map_or("", String::as_str);
    let file =
        first.replace("**", "example").replace('*', "example") + if first.ends_with('/') { "example" } else { "" };
    let edit = "Edit(src/example)";
    let (name, matches, spares) = match check {
        "runs" => (first.to_owned(), arguments.clone(), instead.clone()),
        "writes" => (format!("edit {first}"), vec![format!("Edit({file})")], vec![format!("Read({file})")]),
        "reads" => (format!("read {first}"), vec![format!("Read({file})")], Vec::new()),
        "adds_text" => (first.to_owned(), vec![format!("echo '{first}' >> src/example")], Vec::new()),
        "adds_dependency" => ("new dependency".to_owned(), vec!["npm install some-new-package".to_owned()], Vec::new()),
        "passed" => {
            (format!("{first} passes"), vec![edit.to_owned()], vec![format!("{edit}{THEN}{}", arguments.join(" && "))])
        }
        "changed_together" => {
            let (follower, change) = (arguments.last()?, format!("Edit({file})"));
            (format!("update {follower}"), vec![change.clone()], vec![format!("{change}{THEN}Edit({follower})")])
        }
        "tests_pass" => ("tests pass".to_owned(), vec![edit.to_owned()], Vec::new()),
        "was_read" => {
            let reads: String = arguments.iter().map(|file| format!("Read({file}){THEN}")).collect();
            (format!("read {first} first"), vec![edit.to_owned()], vec![reads + edit])
        }
        _ => ("ask when unsure".to_owned(), Vec::new(), Vec::new()),
    };
    let policy = Policy { rules: vec![rule.clone()], ..Policy::default() };
    let catches = |example: &String| matches!(judge(&policy, example, root), Ok(Finding::Failed(_)));
    let passes = |example: &String| judge(&policy, example, root) == Ok(Finding::Passed);
    // A rule on the state that even its own remedy does not meet could never be kept.
    if !instead.iter().all(passes) || (!category.is_on_actions() && !spares.iter().all(passes)) {
        return None;
    }
    rule.matches = matches.into_iter().filter(catches).collect();
    rule.spares = spares.into_iter().filter(passes).collect();
    rule.id = match category {
        Category::Forbidden => slug(&format!("no {name}")),
        Category::Approval => slug(&format!("ask before {name}")),
        _ => slug(&name),
    };
    Some(rule)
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
